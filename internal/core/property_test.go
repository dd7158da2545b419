package core

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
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
// cached, and must agree too: that changes the cost of a decision, never the decision.
// With reservations off, it forgets before each decision. With them on, forgetting may move one
// by a second, so it forgets whenever it is at rest, and must then find nothing to start or evict.
func TestEngineProperties(t *testing.T) {
	long(t)
	reached := map[reason.Kind]bool{}
	rapid.Check(t, func(t *rapid.T) {
		w := &world{now: time.Unix(1e9, 0), pods: map[string]*ledger.PodSpec{}, unreserved: rapid.Bool().Draw(t, "unreserved")}
		config := w.drawConfig(t)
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
				if !w.decide(t, reached) {
					w.checkForgetting(t, reached)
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
		reason.NotLent, reason.Unevictable, reason.ResourceQuota, reason.GangIncomplete, reason.RoomReserved, reason.Preempting, reason.Preempted, reason.QuotaLowered,
	} {
		if !reached[kind] && !t.Failed() {
			t.Errorf("no pod was ever told %s", kind)
		}
	}
}

func (w *world) audit(t *rapid.T) {
	e := w.engines[0]
	if err := e.Audit(); err != nil {
		t.Fatal(err)
	}
	if len(e.ledger.Pods())-e.ledger.Counts().StandIns != len(w.pods) {
		t.Fatalf("the books have %d pods, and the cluster %d", len(e.ledger.Pods()), len(w.pods))
	}
}

// decide lets each engine take one step, and reports whether they have decided anything.
// A second passes first, in which an engine gathers the changes that bear on preemption and reservations.
func (w *world) decide(t *rapid.T, reached map[reason.Kind]bool) bool {
	before := w.now
	w.now = w.now.Add(time.Second)
	var said [3]string
	for i, e := range w.engines {
		first, _ := e.Step(before, 0)
		second, _ := e.Step(w.now, 0)
		if i == 2 && w.unreserved {
			e.forget()
		}
		decisions, _ := e.Step(w.now, 1)
		for _, d := range slices.Concat(first, second, decisions) {
			said[i] += describe(d) + "; "
			if i == 0 {
				w.enter(t, d, reached)
			}
		}
	}
	if said[0] != said[1] || w.unreserved && said[0] != said[2] {
		t.Fatalf("equal events gave %q, %q and, with nothing cached, %q", said[0], said[1], said[2])
	}
	w.audit(t)
	return said[0]+said[2] != ""
}

// checkForgetting has an engine that has nothing to start forget its caches. It must find nothing then either.
func (w *world) checkForgetting(t *rapid.T, reached map[reason.Kind]bool) {
	for w.decide(t, reached) {
		t.Log("a timer has run")
	}
	e := w.engines[2]
	// Which of several reservations yields to which follows from their past, and is no cache.
	if len(e.reservations.All()) > 1 {
		return
	}
	e.forget()
	if decisions, _ := e.Step(w.now, 1); len(decisions) > 0 {
		t.Fatalf("with nothing cached, an engine at rest goes on: %s", describe(decisions[0]))
	}
}

// enter takes note of a decision of the first engine.
func (w *world) enter(t *rapid.T, d decision.Decision, reached map[reason.Kind]bool) {
	books := w.engines[0].ledger
	switch d := d.(type) {
	case *decision.Start:
		for _, m := range d.Members {
			w.binds = append(w.binds, m)
			checkStart(t, books.Pod(m.Pod.UID), books.Names())
		}
	case *decision.Evict:
		reached[d.Why.Kind] = true
	case decision.Lookup:
		w.lookups = append(w.lookups, d)
	}
}

// checkStart holds a pod that has just been placed to its node and to the absolute max of its queues.
func checkStart(t *rapid.T, p *ledger.Pod, names *resource.Names) {
	for _, amount := range p.Spec().Request {
		id, _ := names.Lookup(amount.Name)
		if p.Node().Used.At(id) > p.Node().Capacity.At(id) {
			t.Fatalf("%s overcommits %s in %s", p.Spec().Name, p.Node().Name, amount.Name)
		}
		for q := p.Seat().Leaf; q != nil; q = q.Parent {
			if most, ok := q.Spec.Max.ByName[amount.Name]; ok && q.Usage.Total(queue.Used).At(id) > most.Amount {
				t.Fatalf("%s takes %s above its max", p.Spec().Name, q.Path)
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
	for _, p := range e.ledger.Pods() {
		if p.State() != ledger.Waiting || p.Spec().StandIn {
			continue
		}
		if e.explainer.Told(p) == nil {
			t.Fatalf("%s waits with no reason", p.Spec().Name)
		}
		reached[e.explainer.Told(p).Kind] = true
		if fresh := w.engines[2].explainer.Told(w.engines[2].ledger.Pod(p.Spec().UID)); w.unreserved && (fresh == nil || fresh.Kind != e.explainer.Told(p).Kind) {
			t.Fatalf("%s was told %q, and with nothing cached %q", p.Spec().Name, e.explainer.Told(p), fresh)
		}
		if p.Seat() == nil || p.App().Hindrance() != nil || e.binder.BackingOff(p) != nil || e.gangs.MemberOf(p) != nil {
			continue
		}
		ask := queue.Ask{Request: p.Size().Request, Starts: !p.App().Started(), Driver: p.Spec().Driver, Daemon: p.Spec().TrustedDaemon(), MaxRuntime: p.MaxRuntime()}
		if p.Spec().Unevictable {
			ask.Unevictable = ask.Request
		}
		verdict := p.Seat().Admit(&ask, nil, nil)
		for n := range e.ledger.Nodes().All() {
			if len(e.reservations.All()) == 0 && verdict.Pools&(1<<n.Pool) != 0 && suits(e, p, n) {
				t.Fatalf("%s waits (%s), and could start on %s", p.Spec().Name, e.explainer.Told(p), n.Name)
			}
		}
		for q := p.Seat().Leaf; q != nil && e.explainer.Told(p).Kind == reason.NoRoom; q = q.Parent {
			marked[q] += p.Size().Request.At(resource.VCore)
			if most, ok := q.Spec.Max.ByName["vcore"]; ok && marked[q]+q.Usage.Total(queue.Used).At(resource.VCore) > most.Amount {
				t.Fatalf("more pods of %s ask for nodes than its max would let run", q.Path)
			}
		}
	}
}

func suits(e *Engine, p *ledger.Pod, n *node.Node) bool {
	class := p.Spec().Class
	if n.Spec == nil || class.Pinned != "" && class.Pinned != n.Name || e.constraints.Rate(p.Spec(), n.Spec).Refusal != "" {
		return false
	}
	for _, amount := range p.Spec().Request {
		free, _ := n.Spec.Capacity.Get(amount.Name)
		for _, other := range e.ledger.On(n) {
			used, _ := other.Spec().Request.Get(amount.Name)
			free -= used
			if !class.Fast() && other.Spec().Class.Peers == class.Peers {
				return false
			}
		}
		if amount.Value > free {
			return false
		}
	}
	return true
}

// forget drops all that an engine has parked and cached.
func (e *Engine) forget() {
	e.ledger.Nodes().Arrange(e.ledger.Tree().Layout())
	e.placer.Reset()
	e.backlog.Reset()
	e.preempter.Reset()
}
