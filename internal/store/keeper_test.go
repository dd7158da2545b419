package store_test

import (
	"errors"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

var saveUsage = flag.Bool("save-usage", false, "write the saved copy of a new version of the usage's format")

// One core is in use from this time on, two days before a month ends.
var began = time.Date(2027, 1, 30, 0, 0, 0, 0, time.UTC)

func after(hours int) time.Time { return began.Add(time.Duration(hours) * time.Hour) }

// leader is a keeper and its meter.
type leader struct {
	*store.Keeper
	t      *testing.T
	meter  *usage.Meter
	faults map[string]error
}

func lead(t *testing.T, cluster *mockcluster.Cluster, now time.Time) *leader {
	l := &leader{t: t, faults: map[string]error{}, meter: usage.NewMeter(func(q *queue.Identity) string { return q.Path })}
	l.Keeper = store.NewKeeper(kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1().ConfigMaps("default"), func(name string, err error) { l.faults[name] = err })
	l.open(now)
	return l
}

func (l *leader) open(now time.Time) {
	stored, err := l.Load(l.t.Context(), now, time.UTC)
	if err != nil {
		l.t.Fatal(err)
	}
	l.meter.Open(now, time.UTC, stored.Books, slices.Values([]ledger.Charge{{
		Request: resource.List{{Name: "vcore", Value: 1000}}, Node: "n", Began: began.UnixMicro(), Namespace: "ns", Pool: "default",
		Account: ledger.Account{Queue: &queue.Identity{Path: "root.a"}, User: "ann"},
	}}))
}

func (l *leader) save(now time.Time) error {
	return l.Save(l.t.Context(), &store.Checkpoint{
		Books: l.meter.Books(now), Decayed: []queue.Decayed{{Queue: "root.a", Value: 0.5, HalfLife: time.Hour}},
		Evictions: []store.Eviction{{Time: began, Pod: store.PodName{Name: "victim"}, Cause: store.Cause{Kind: "Preempted"}}},
	})
}

func (l *leader) mustSave(now time.Time) {
	l.t.Helper()
	if err := l.save(now); err != nil {
		l.t.Fatal(err)
	}
}

func (l *leader) expect(now time.Time, hours float64) {
	l.t.Helper()
	books := l.meter.Books(now)
	span, err := books.Span(0, books.Today)
	got := span.Report(usage.Dimensions["queue"], func(usage.Key) bool { return true }).Total.Hours(usage.Used)["vcore"]
	if err != nil || got != hours {
		l.t.Errorf("there are %v hours, want %v (%v)", got, hours, err)
	}
}

func TestACrashBetweenAnyTwoWritesCountsNothingTwice(t *testing.T) {
	for crashed, writes := true, 0; crashed; writes++ {
		cluster := mockcluster.New(mockcluster.Options{})
		first := lead(t, cluster, began)
		first.mustSave(after(5))
		left := writes
		cluster.Intercept(func(r mockcluster.Request) (fault mockcluster.Fault) {
			if r.Verb != "get" {
				left--
			}
			if left < 0 {
				fault.Err = errors.New("no route")
			}
			return fault
		})
		crashed = first.save(after(200)) != nil
		cluster.Intercept(nil)
		if !crashed && writes < 4 {
			t.Fatalf("there were only %d writes", writes)
		}
		lead(t, cluster, after(210)).expect(after(220), 220)
	}
}

func TestWhatAnotherHasWrittenIsNotOverwritten(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	earlier := lead(t, cluster, began)
	later := lead(t, cluster, after(30))
	earlier.mustSave(after(29))
	if err := later.save(after(31)); !errors.Is(err, store.ErrSuperseded) {
		t.Fatalf("a leader that had not read the history got %v", err)
	}
	later.open(after(31))
	later.mustSave(after(32))
	later.expect(after(32), 32)
	if err := earlier.save(after(33)); !errors.Is(err, store.ErrSuperseded) {
		t.Errorf("a late write got %v", err)
	}
}

func TestADamagedOrNewerRecordIsLeftAloneUntilItIsMended(t *testing.T) {
	for want, spoil := range map[error]func(*v1.ConfigMap){
		store.ErrNewer:   func(c *v1.ConfigMap) { c.Data["version"] = "2" },
		store.ErrDamaged: func(c *v1.ConfigMap) { c.BinaryData["junk.gz"] = []byte("junk") },
	} {
		for i := range 2 {
			cluster := mockcluster.New(mockcluster.Options{})
			lead(t, cluster, began).mustSave(after(30))
			whole := mockcluster.List[v1.ConfigMap](cluster, "default")[i].DeepCopy()
			edit := func(change func(*v1.ConfigMap)) {
				if err := mockcluster.Update(cluster, "default", whole.Name, change); err != nil {
					t.Fatal(err)
				}
			}
			edit(spoil)
			l := lead(t, cluster, after(31))
			for range 2 {
				_ = l.save(after(32))
				if !errors.Is(l.faults[whole.Name], want) {
					t.Errorf("%s: %v, want %v", whole.Name, l.faults[whole.Name], want)
				}
			}
			edit(func(c *v1.ConfigMap) {
				c.Data = whole.Data
				c.BinaryData = whole.BinaryData
			})
			if err := l.save(after(33)); !errors.Is(err, store.ErrSuperseded) {
				t.Errorf("%s was mended, and is not read again: %v", whole.Name, err)
			}
			l.open(after(34))
			l.expect(after(35), 35)
		}
	}
}

func TestUsageOfVersion1Opens(t *testing.T) {
	const path = "testdata/usage-version-1.yaml"
	if *saveUsage {
		cluster := mockcluster.New(mockcluster.Options{})
		lead(t, cluster, began).mustSave(after(60))
		text, _ := yaml.Marshal(mockcluster.List[v1.ConfigMap](cluster, "default"))
		_ = os.WriteFile(path, text, 0o644)
	}
	text, err := os.ReadFile(path)
	var saved []*v1.ConfigMap
	err = errors.Join(err, yaml.Unmarshal(text, &saved))
	cluster := mockcluster.New(mockcluster.Options{})
	for _, configMap := range saved {
		configMap.ResourceVersion = ""
		err = errors.Join(err, cluster.Add(configMap))
	}
	if err != nil {
		t.Fatal(err)
	}
	l := lead(t, cluster, after(60))
	l.expect(after(60), 60)
	l.expect(after(24*200), 24*200) // January is then a month alone.
	stored, err := l.Load(t.Context(), after(60), time.UTC)
	if err != nil || stored.Decayed[0].Value != 0.5 || stored.Evictions[0].Pod.Name != "victim" {
		t.Errorf("%+v, %v", stored, err)
	}
}

func TestMendingTheStoreKeepsTheDaysThatWereCountedMeanwhile(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	lead(t, cluster, began).mustSave(after(24))
	cluster.Intercept(func(mockcluster.Request) mockcluster.Fault {
		return mockcluster.Fault{Err: apierrors.NewForbidden(v1.Resource("configmaps"), "", errors.New("no right"))}
	})
	l := lead(t, cluster, after(24))
	cluster.Intercept(nil)
	if err := l.save(after(100)); !errors.Is(err, store.ErrSuperseded) {
		t.Fatalf("the mended store is not read again: %v", err)
	}
	stored, err := l.Load(t.Context(), after(100), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	l.meter.Open(after(100), time.UTC, stored.Books, slices.Values([]ledger.Charge{})) // The pod has ended.
	l.expect(after(101), 100)
	l.mustSave(after(101))
	l.expect(after(24*200), 100) // January is then a month alone.
}
