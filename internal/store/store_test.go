package store

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const savedCopy = "testdata/config-version-1.yaml"

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type rig struct {
	*mockcluster.Cluster
	t *testing.T
}

func onMock(t *testing.T, test func(*testing.T, rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, rig{mockcluster.New(mockcluster.Options{}), t}) })
}

func (r rig) record() *Record[Config] {
	return ConfigFormat.In(must(kubernetes.NewForConfig(r.Config()))(r.t).CoreV1().ConfigMaps("default"))
}

func (r rig) loaded() *Record[Config] {
	record := r.record()
	must(record.Load(r.t.Context()))(r.t)
	return record
}

func (r rig) change(edit func(*v1.ConfigMap)) {
	must(0, mockcluster.Update(r.Cluster, "default", ConfigFormat.ConfigMap, edit))(r.t)
}

func (r rig) writes() int {
	return r.Requests()["create configmaps"] + r.Requests()["update configmaps"]
}

// expect waits, and then compares the stored text. "none" stands for an empty record.
func (r rig) expect(after time.Duration, want string) {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	got := "none"
	if stored := must(r.record().Load(r.t.Context()))(r.t); stored != nil {
		got = string(stored.Text)
	}
	if got != want {
		r.t.Fatalf("%q is stored, want %q", got, want)
	}
}

// mirror returns one that runs, and a way to ask for its last report.
func (r rig) mirror() (*Mirror[Config], func() error) {
	m := NewMirror(r.record())
	var mu sync.Mutex
	var last error
	ctx, stop := context.WithCancel(r.t.Context())
	r.t.Cleanup(stop)
	go m.Run(ctx, func(err error) {
		mu.Lock()
		defer mu.Unlock()
		last = err
	})
	return m, func() error {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return last
	}
}

func withText(text string) *Config { return &Config{Text: []byte(text)} }

func empty(c *v1.ConfigMap) {
	c.Data = nil
	c.BinaryData = nil
}

func saved(t *testing.T) *v1.ConfigMap {
	configMap := &v1.ConfigMap{}
	must(0, yaml.Unmarshal(must(os.ReadFile(savedCopy))(t), configMap))(t)
	return configMap
}

// The file is as version 1 is written, and must never change.
func TestAConfigOfVersion1StillOpens(t *testing.T) {
	got := must(ConfigFormat.Read(saved(t)))(t)
	refused := config.Source{ConfigMap: "allot", Key: "queues.yaml", Text: []byte("partitions: 7")}
	want := &Config{
		Text: []byte("partitions: [{queues: [{name: a, submitacl: '*'}]}]\n"), ConfigMap: "allot", Key: "queues.yaml",
		Settings: map[string]string{"event.maxStreams": "5"}, Loaded: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Refused: Refusal{}.Or(refused, time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC)), Beside: got.Beside,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	loaded := must(got.StandIn(map[string]*v1.ConfigMap{"allot": {ObjectMeta: metav1.ObjectMeta{UID: "uid-1"}}}))(t)
	if loaded.Queues != 2 {
		t.Errorf("it has %d queues", loaded.Queues)
	}
	if source := must(config.FromFile(must(os.ReadFile(savedCopy))(t)))(t); !slices.Equal(source.Text, want.Text) {
		t.Errorf("as a manifest it gives %q", source.Text)
	}
}

func TestATextComesBackByteForByte(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		record := r.loaded()
		for _, text := range []string{"\xff\xfea\x00", "", "a\r\n"} {
			must(0, record.Save(t.Context(), withText(text)))(t)
			r.expect(0, text)
		}
	})
}

func TestNothingIsWrittenBeforeItIsLoaded(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		if err := r.record().Save(t.Context(), withText("a")); !errors.Is(err, errNotLoaded) || r.writes() > 0 {
			t.Errorf("it ended with %v after %d writes", err, r.writes())
		}
	})
}

func TestALateWriteReplacesNothing(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		for _, text := range []string{"made", "changed"} {
			late := r.loaded()
			must(0, r.loaded().Save(t.Context(), withText(text)))(t)
			for range 2 {
				if late.Save(t.Context(), withText("late")) == nil {
					t.Error("the late write went through")
				}
			}
			r.expect(0, text)
		}
	})
}

func TestAWriteKeepsTheChartsMetadata(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		annotations := map[string]string{"meta.helm.sh/release-name": "allot"}
		must(0, r.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: ConfigFormat.ConfigMap, Annotations: annotations}}))(t)
		must(0, r.loaded().Save(t.Context(), withText("a")))(t)
		written := must(mockcluster.Get[v1.ConfigMap](r.Cluster, "default", ConfigFormat.ConfigMap))(t)
		if !cmp.Equal(written.Annotations, annotations) || r.Requests()["create configmaps"] > 0 {
			t.Errorf("after %v it has %v", r.Requests(), written.Annotations)
		}
	})
}

func TestWhatCannotBeReadIsNeverOverwritten(t *testing.T) {
	zipped := func(text string) []byte { return must(pack(Files{"a": []byte(text)}))(t)["a.gz"] }
	const text, about = "queues.yaml.gz", "about.json.gz"
	for want, damage := range map[string]func(*v1.ConfigMap){
		"has version 2":         func(c *v1.ConfigMap) { c.Data[versionKey] = "2" },
		"names no version":      func(c *v1.ConfigMap) { c.Data = map[string]string{"notes": "somebody's"} },
		"invalid checksum":      func(c *v1.ConfigMap) { c.BinaryData[text][len(c.BinaryData[text])-5]++ },
		"unexpected EOF":        func(c *v1.ConfigMap) { c.BinaryData[text] = c.BinaryData[text][:20] },
		"invalid header":        func(c *v1.ConfigMap) { c.BinaryData[text] = []byte("partitions: []") },
		"lacks queues.yaml":     func(c *v1.ConfigMap) { delete(c.BinaryData, text) },
		"about.json: invalid":   func(c *v1.ConfigMap) { c.BinaryData[about] = zipped("{a") },
		"larger than the limit": func(c *v1.ConfigMap) { c.BinaryData[text] = slices.Repeat(zipped(strings.Repeat(" ", 1<<20)), 33) },
	} {
		onMock(t, func(t *testing.T, r rig) {
			configMap := saved(t)
			damage(configMap)
			must(0, r.Add(configMap))(t)
			m, report := r.mirror()
			m.Set(withText("a"))
			time.Sleep(2 * time.Second)
			if err := report(); !Lasting(err) || !strings.Contains(err.Error(), want) || r.writes() > 0 {
				t.Errorf("after %d writes the error is %v, want %q", r.writes(), err, want)
			}
			r.change(empty)
			r.expect(checkEvery, "a")
		})
	}
}

func TestAMirrorWritesOnlyWhatIsNew(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		m, _ := r.mirror()
		r.expect(time.Hour, "none")
		for _, text := range []string{"a", "a", "b"} {
			m.Set(withText(text))
			r.expect(time.Hour, text)
		}
		if r.writes() != 2 {
			t.Errorf("it wrote %d times", r.writes())
		}
		must(0, mockcluster.Delete[v1.ConfigMap](r.Cluster, "default", ConfigFormat.ConfigMap))(t)
		r.expect(checkEvery, "b")
	})
}

func TestAMirrorOutlastsFaults(t *testing.T) {
	for _, fault := range []mockcluster.Fault{
		{Err: apierrors.NewForbidden(v1.Resource("configmaps"), "", errors.New("no right"))},
		{Err: errors.New("unreachable")},
		{LoseReply: true},
		{Delay: 2 * requestTimeout},
	} {
		onMock(t, func(t *testing.T, r rig) {
			r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
				if request.Verb == "get" {
					return mockcluster.Fault{}
				}
				return fault
			})
			m, report := r.mirror()
			m.Set(withText("a"))
			synctest.Wait()
			m.Set(withText("b"))
			time.Sleep(time.Hour)
			if r.writes() > 70 {
				t.Errorf("it tried %d times in an hour", r.writes())
			}
			r.Intercept(nil)
			r.expect(checkEvery, "b")
			must(0, report())(t)
		})
	}
}

func TestAValueThatIsTooLargeLeavesNoEarlierOne(t *testing.T) {
	onMock(t, func(t *testing.T, r rig) {
		m, report := r.mirror()
		m.Set(withText("a"))
		r.expect(0, "a")
		noise := make([]byte, MaxStored)
		must(rand.Read(noise))(t)
		m.Set(&Config{Text: noise})
		r.expect(0, "none")
		if err := report(); !errors.Is(err, ErrTooLarge) {
			t.Errorf("the error is %v", err)
		}
	})
}
