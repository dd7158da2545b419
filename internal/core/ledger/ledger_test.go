package ledger

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// books are a ledger with the leaves a and b, and the node n. That is in the one pool that is declared.
type books struct {
	*Ledger
	t *testing.T
	n *node.Node
	// mirrored is the node of each pod, as the mirror was told.
	mirrored map[string]string
}

func configWithPool(t *testing.T, pool string) *queue.Config {
	t.Helper()
	loaded, err := config.Load([]byte(`partitions: [{nodepools: [{name: ` + pool + `, selector: {kind: fast}}],
  queues: [{name: root, queues: [{name: a, limits: [{users: [ann], maxresources: {vcore: 2}}]}, {name: b}]}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Config
}

func newBooks(t *testing.T) *books {
	t.Helper()
	b := &books{t: t, mirrored: map[string]string{}}
	b.Ledger = New(configWithPool(t, "fast"), b)
	b.SetTime(time.Unix(100, 0))
	b.n = b.SetNode(&node.Spec{Name: "n", Capacity: cores(4), Labels: map[string]string{"kind": "fast"}})
	return b
}

func (*books) Assigned(*PodSpec, node.Assignment) {}

func (b *books) Moved(pod *PodSpec, node string) {
	delete(b.mirrored, pod.UID)
	if node != "" {
		b.mirrored[pod.UID] = node
	}
}

func cores(count int64) resource.List {
	return resource.List{{Name: resource.VCoreName, Value: 1000 * count}}
}

func (b *books) seat(app *Application, leaf string) {
	b.Seat(app, b.Tree().Seat(b.Tree().Lookup(leaf), "ann", nil))
}

// add records a waiting pod of one vcore in the application job, which is in root.a.
func (b *books) add(name string) *Pod {
	spec := &PodSpec{UID: name, Name: name, Namespace: "ns", Request: cores(1), Submission: Submission{ID: "job", User: "ann"}}
	app := b.Application("ns", "job")
	if app == nil {
		app = b.Open(spec)
		b.seat(app, "root.a")
	}
	return b.Record(nil, spec, app)
}

// run is add for a pod that is bound to n.
func (b *books) run(name string) *Pod {
	p := b.add(name)
	b.change(p, func(spec *PodSpec) { spec.Node = "n" })
	return p
}

func (b *books) change(p *Pod, edit func(*PodSpec)) {
	spec := new(*p.Spec())
	edit(spec)
	b.Record(p, spec, p.App())
}

func (b *books) standIn(like *Pod) *Pod {
	return b.StandIn(like.App(), &GangSpec{UID: "gang", Name: "gang"}, like.Spec())
}

// totals audits the books, and describes root.a, the node and the mirror.
func (b *books) totals() string {
	b.t.Helper()
	if err := b.Audit(); err != nil {
		b.t.Fatal(err)
	}
	leaf := b.Tree().Lookup("root.a")
	of := func(kind queue.Kind) int64 { return leaf.Usage.Total(kind).At(resource.VCore) / 1000 }
	return fmt.Sprintf("used %d, held %d, leaving %d, pending %d, on n %d, %v",
		of(queue.Used), of(queue.Held), of(queue.Leaving), of(queue.Pending), b.n.Used.At(resource.VCore)/1000, b.mirrored)
}

func (b *books) expectTotals(want string) {
	b.t.Helper()
	if got := b.totals(); got != want {
		b.t.Fatalf("the totals are\n%s, want\n%s", got, want)
	}
}

func TestEachStateCountsInItsTotals(t *testing.T) {
	b := newBooks(t)
	p := b.add("p")
	b.expectTotals("used 0, held 0, leaving 0, pending 1, on n 0, map[]")
	b.Hold(p, b.n)
	b.expectTotals("used 1, held 1, leaving 0, pending 0, on n 1, map[p:n]")
	b.Unbind(p)
	b.expectTotals("used 0, held 0, leaving 0, pending 1, on n 0, map[]")
	b.Bind(p, b.n)
	b.expectTotals("used 1, held 0, leaving 0, pending 0, on n 1, map[p:n]")
	b.Confirm(p)
	b.expectTotals("used 1, held 0, leaving 0, pending 0, on n 1, map[p:n]")
	b.Dismiss(p, nil)
	b.expectTotals("used 1, held 0, leaving 1, pending 0, on n 1, map[p:n]")
	b.Remove(p)
	b.expectTotals("used 0, held 0, leaving 0, pending 0, on n 0, map[]")
}

func TestABoundPodIsCountedBeyondItsLimitAndBeforeItsNode(t *testing.T) {
	b := newBooks(t)
	b.change(b.add("p"), func(spec *PodSpec) {
		spec.Node = "late"
		spec.Request = cores(9)
	})
	b.expectTotals("used 9, held 0, leaving 0, pending 0, on n 0, map[p:late]")

	late := b.SetNode(&node.Spec{Name: "late", Capacity: cores(4), Labels: map[string]string{"kind": "fast"}})
	inPool := b.Tree().Root.Usage.In(queue.Used, late.Pool)
	if late.Pool != 1 || late.Used.At(resource.VCore) != 9000 || inPool.At(resource.VCore) != 9000 {
		t.Errorf("the node is in pool %d with %v, and that pool has %v", late.Pool, late.Used, inPool)
	}
}

func TestAPlacedPodStaysPlacedWhileTheClustersWordLags(t *testing.T) {
	b := newBooks(t)
	p := b.add("p")
	b.Bind(p, b.n)
	b.change(p, func(spec *PodSpec) { spec.Request = cores(2) })
	b.expectTotals("used 2, held 0, leaving 0, pending 0, on n 2, map[p:n]")
}

// followed collects the changes that are published.
type followed []string

func (f *followed) Follow(change *Change) { *f = append(*f, change.Pod.Spec().Name) }

func TestRollbackUndoesATrialAndNothingBeforeItsMark(t *testing.T) {
	b := newBooks(t)
	victim := b.run("victim")
	kept := b.add("kept")
	tried := b.add("tried")
	b.Publish()
	var heard followed
	b.AddFollowers(&heard)
	b.Bind(kept, b.n)
	before := b.totals()
	stood := []Standing{victim.Standing(), kept.Standing(), tried.Standing()}

	mark := b.Mark()
	b.Lift(victim)
	b.Bind(tried, b.n)
	standIn := b.standIn(tried)
	b.Hold(standIn, b.n)
	if b.mirrored["victim"] != "" || b.mirrored["tried"] != "n" || b.Counts() != (Counts{Placed: 3, Held: 1, StandIns: 1}) {
		t.Fatalf("in the trial the mirror has %v, and the counts are %+v", b.mirrored, b.Counts())
	}
	b.Rollback(mark)

	b.expectTotals(before)
	if !reflect.DeepEqual(stood, []Standing{victim.Standing(), kept.Standing(), tried.Standing()}) {
		t.Error("a pod does not stand where it stood")
	}
	if b.Pod(standIn.Spec().UID) != nil {
		t.Error("the stand-in has outlived its trial")
	}
	b.Publish()
	if !slices.Equal(heard, followed{"kept"}) {
		t.Errorf("the followers have heard of %v", heard)
	}
}

func TestATrialDoesNotLeaveItsApplicationStarted(t *testing.T) {
	b := newBooks(t)
	p := b.add("p")
	mark := b.Mark()
	b.Bind(p, b.n)
	if b.Tree().Root.Started != 1 {
		t.Fatal("the application does not count as started in the trial")
	}
	b.Rollback(mark)
	if p.App().Started() || b.Tree().Root.Started != 0 {
		t.Error("it still does after the trial")
	}
}

func TestAPodEndsByItsMaxRuntimeOrItsGracePeriod(t *testing.T) {
	b := newBooks(t)
	b.run("endless")
	timed := b.run("timed")
	b.change(timed, func(spec *PodSpec) { spec.MaxRuntime = time.Hour })
	victim := b.run("victim")
	b.change(victim, func(spec *PodSpec) { spec.Grace = time.Minute })
	b.Dismiss(victim, nil)
	var got []string
	for p := range b.Ending() {
		got = append(got, fmt.Sprint(p.Spec().Name, " in ", time.Duration(p.End()-b.Now())*time.Microsecond))
	}
	if !slices.Equal(got, []string{"victim in 1m0s", "timed in 1h0m0s"}) {
		t.Errorf("the ends are %q", got)
	}
}

func TestAResourceCountsFromWhenANodeNamesIt(t *testing.T) {
	b := newBooks(t)
	gpus := resource.List{{Name: "gpu", Value: 2}}
	p := b.add("p")
	b.change(p, func(spec *PodSpec) { spec.Request = gpus })
	if !p.Size().Unknown {
		t.Fatal("a pod alone has made a resource known")
	}
	b.SetNode(&node.Spec{Name: "g", Capacity: gpus})
	if pending := b.Names().List(b.Tree().Root.Usage.Total(queue.Pending)); p.Size().Unknown || !slices.Equal(pending, gpus) {
		t.Errorf("%v is pending", pending)
	}
}
