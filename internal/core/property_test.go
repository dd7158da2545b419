package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 1500) }

// long skips a test under -short, as the race detector runs them: the core has no goroutine to race.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is long")
	}
}

// TestEngineProperties plays random events on three engines. The first two must
// agree, which is determinism. The third forgets all that it has parked and
// cached before each decision, and must agree too: parking and cached keys
// change the cost of a decision, never the decision.
func TestEngineProperties(t *testing.T) {
	long(t)
	reached := map[reason.Kind]bool{}
	rapid.Check(t, func(t *rapid.T) {
		config := drawConfig(t)
		w := &world{now: time.Unix(1e9, 0), pods: map[string]*ledger.PodSpec{}}
		for range 3 {
			w.engines = append(w.engines, New(config, placetest.New()))
		}
		for range 3 {
			w.setNode(t)
		}
		actions := w.actions()
		actions[""] = func(t *rapid.T) {
			w.audit(t)
			for range pick(t, "decisions", 100, 100, 0, 2) {
				if !w.decide(t) {
					w.checkQuiet(t, reached)
					break
				}
			}
		}
		t.Repeat(actions)
	})
	for _, kind := range []reason.Kind{
		reason.NoRoom, reason.QueueMax, reason.MaxApplications, reason.UserLimit, reason.GroupLimit, reason.UserShare,
		reason.DriverShare, reason.PodTooLarge, reason.PoolClosed, reason.QueueStopped, reason.LifetimeExceeded,
		reason.ApplicationRefused, reason.GroupLookup, reason.InvalidPod, reason.BindFailed,
	} {
		if !reached[kind] && !t.Failed() {
			t.Errorf("no pod ever waited for %s", kind)
		}
	}
}

func (w *world) audit(t *rapid.T) {
	e := w.engines[0]
	if err := e.Audit(); err != nil {
		t.Fatal(err)
	}
	if len(e.ledger.Pods) != len(w.pods) {
		t.Fatalf("the books have %d pods, and the cluster %d", len(e.ledger.Pods), len(w.pods))
	}
}

// decide lets each engine start one gang, and reports whether they did.
func (w *world) decide(t *rapid.T) bool {
	forgetful := w.engines[2]
	forgetful.Step(w.now, 0)
	forgetful.ledger.Nodes.Arrange(forgetful.ledger.Tree.Layout())
	forgetful.ledger.TakeChanges(func(*ledger.Change) {})
	for q := range forgetful.ledger.Tree.All() {
		q.Backlog = nil
	}
	forgetful.fileAll()

	var said [3][]string
	started := false
	for i, e := range w.engines {
		decisions, _ := e.Step(w.now, 1)
		for _, decision := range decisions {
			switch decision := decision.(type) {
			case *Start:
				for _, m := range decision.Members {
					said[i] = append(said[i], fmt.Sprint(m.Pod.Name, " on ", m.Node))
					if started = true; i == 0 {
						w.binds = append(w.binds, m)
						checkStart(t, e.ledger.Pod(m.Pod.UID), e.ledger.Names)
					}
				}
			case Lookup:
				if i == 0 {
					w.lookups = append(w.lookups, decision)
				}
			}
		}
	}
	if !slices.Equal(said[0], said[1]) || !slices.Equal(said[0], said[2]) {
		t.Fatalf("equal events gave %v, %v and, with nothing cached, %v", said[0], said[1], said[2])
	}
	w.audit(t)
	return started
}

// checkStart holds a pod that has just been placed to its node and to the absolute max of its queues.
func checkStart(t *rapid.T, p *ledger.Pod, names *resource.Names) {
	for _, amount := range p.Spec.Request {
		id, _ := names.Lookup(amount.Name)
		if p.Node.Used.At(id) > p.Node.Capacity.At(id) {
			t.Fatalf("%s overcommits %s in %s", p.Spec.Name, p.Node.Name, amount.Name)
		}
		for q := p.Seat.Leaf; q != nil; q = q.Parent {
			if most, ok := q.Spec.Max.ByName[amount.Name]; ok && q.Usage.Total(queue.Used).At(id) > most.Amount {
				t.Fatalf("%s takes %s above its max", p.Spec.Name, q.Path)
			}
		}
	}
}

// checkQuiet looks at an engine that has nothing to start. No pod may wait that
// a walk over all nodes could place, and every one must have been told why.
func (w *world) checkQuiet(t *rapid.T, reached map[reason.Kind]bool) {
	for _, e := range w.engines {
		e.Explain()
	}
	e := w.engines[0]
	marked := map[*queue.Queue]int64{}
	for _, p := range e.ledger.Pods {
		if p.State != ledger.Waiting {
			continue
		}
		if p.Told == nil {
			t.Fatalf("%s waits with no reason", p.Spec.Name)
		}
		reached[p.Told.Kind] = true
		if fresh := w.engines[2].ledger.Pod(p.Spec.UID).Told; fresh == nil || fresh.Kind != p.Told.Kind {
			t.Fatalf("%s was told %q, and with nothing cached %q", p.Spec.Name, p.Told, fresh)
		}
		if p.Seat == nil || p.App.Hindrance != nil || p.Setback != nil && p.Setback.Retry.Pending() {
			continue
		}
		verdict := p.Seat.Admit(&queue.Ask{Request: p.Size.Request, Starts: !p.App.Started, Driver: p.Spec.Driver, Daemon: p.Spec.Daemon}, nil)
		for n := range e.ledger.Nodes.All() {
			if verdict.Pools&(1<<n.Pool) != 0 && suits(e, p, n) {
				t.Fatalf("%s waits (%s), and could start on %s", p.Spec.Name, p.Told, n.Name)
			}
		}
		for q := p.Seat.Leaf; q != nil && p.Told.Kind == reason.NoRoom; q = q.Parent {
			marked[q] += p.Size.Request.At(resource.VCore)
			if most, ok := q.Spec.Max.ByName["vcore"]; ok && marked[q]+q.Usage.Total(queue.Used).At(resource.VCore) > most.Amount {
				t.Fatalf("more pods of %s ask for nodes than its max would let run", q.Path)
			}
		}
	}
}

func suits(e *Engine, p *ledger.Pod, n *node.Node) bool {
	class := p.Spec.Class
	if n.Spec == nil || class.Pinned != "" && class.Pinned != n.Name || e.constraints.Rate(p.Spec, n.Spec).Refusal != "" {
		return false
	}
	for _, amount := range p.Spec.Request {
		free, _ := n.Spec.Capacity.Get(amount.Name)
		for _, other := range e.ledger.On(n) {
			used, _ := other.Spec.Request.Get(amount.Name)
			if free -= used; !class.Fast() && other.Spec.Class.Peers == class.Peers {
				return false
			}
		}
		if amount.Value > free {
			return false
		}
	}
	return true
}
