package view

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// How much is remembered.
const (
	keptEvictions = 1000
	keptFinished  = 10_000
	keptStates    = 32 // of each application
	finishedAge   = 3 * 24 * time.Hour
)

// Recorder is the engine's observer. Its methods are called on the engine's goroutine.
type Recorder struct {
	engine *core.Engine
	books  *ledger.Ledger

	courses  map[*ledger.Application]*course
	finished ring[*Application]
	// strays wait in no application, since they cannot be scheduled as they are.
	strays map[*ledger.Pod]struct{}
	// The last pod to have entered a stage, and that stage. The ledger may report several
	// moves of a pod after the last of them, and only one event is recorded for those.
	lastPod   *ledger.Pod
	lastStage stage

	nodes       map[string]*node.Spec
	queues      map[string]*queue.Spec
	vacated     []*queue.Queue
	reservation *place.Reservation
	evictions   ring[*Eviction]
	evicted     map[string]*Eviction // by UID, until the pod has gone
	counts      counts
	// In this turn, how many pods were given a node, and how many preemptions were decided.
	started, preemptions int

	config atomic.Pointer[Config]
	// Events gather in fresh, and are published once in each turn.
	fresh []Event

	mu      sync.Mutex // guards what follows
	events  ring[Event]
	timings Timings
}

// NewRecorder returns a recorder that has heard nothing.
func NewRecorder() *Recorder {
	r := &Recorder{
		queues: map[string]*queue.Spec{}, counts: newCounts(),
		finished: ring[*Application]{most: keptFinished}, evictions: ring[*Eviction]{most: keptEvictions}, events: ring[Event]{most: config.DefaultReporting.Kept},
	}
	r.config.Store(&Config{Reporting: config.DefaultReporting})
	return r
}

// Listen makes the recorder the observer of an engine that has been told nothing yet.
// If it has listened to another engine, only the history and the counts are kept.
func (r *Recorder) Listen(now time.Time, engine *core.Engine) {
	r.engine = engine
	r.books = engine.Books()
	r.courses = map[*ledger.Application]*course{}
	r.strays = map[*ledger.Pod]struct{}{}
	r.lastPod = nil
	r.nodes = map[string]*node.Spec{}
	r.evicted = map[string]*Eviction{}
	r.vacated = nil
	r.reservation = nil
	r.counts.releaseAll()
	engine.Observe(r)
	r.configured(now)
}

// course is what is remembered of an application. Events read its names from any goroutine.
type course struct {
	namespace, id string

	phase   ledger.Phase
	states  []StateChange
	started time.Time
	seat    *queue.Seat
	tally   *tally // of its queue
	waiter  *ledger.Pod
	barred  *reason.Reason // set while a limit on the number of applications stops it

	peak, spent, lost resource.Vector
}

// StateChange is an application's entry into a phase.
type StateChange struct {
	Time  time.Time
	Phase ledger.Phase
}

// stage is a pod's state as the API server has it: absent, without a node, or bound to one.
type stage uint8

const (
	absent stage = iota
	unbound
	bound
)

func stageOf(state ledger.State) stage {
	switch state {
	case ledger.Gone:
		return absent
	case ledger.Away, ledger.Running, ledger.Leaving:
		return bound
	}
	return unbound
}

// Moved implements core.Observer.
func (r *Recorder) Moved(now time.Time, change *ledger.Change) {
	p := change.Pod
	from := &change.From
	if p.Spec.Foreign {
		return
	}
	if p.App == nil && p.State == ledger.Waiting {
		r.strays[p] = struct{}{}
	} else if from.App == nil && len(r.strays) > 0 {
		delete(r.strays, p)
	}
	var c, left *course
	if p.App != nil {
		c = r.follow(now, p.App)
	}
	left = c
	if from.App != nil && from.App != p.App {
		left = r.follow(now, from.App)
	}
	was := stageOf(from.State)
	is := stageOf(p.State)
	if p.Spec.StandIn || left == nil {
		return
	}
	if c != nil && p.State == ledger.Waiting {
		c.waiter = p
	} else if c != nil && p.State.Placed() {
		c.peak.Raise(p.App.Usage.Total(queue.Used))
	}
	if was == is || r.lastPod == p && r.lastStage == is {
		return
	}
	r.lastPod = p
	r.lastStage = is
	switch {
	case is == absent:
		r.podLeft(now, left, p, from)
	case c == nil:
	case is == bound:
		r.podBound(now, c, p, was)
	default:
		r.record(now, Event{Kind: PodRequested, course: c, UID: p.Spec.UID, size: p.Size})
	}
}

func (r *Recorder) podBound(now time.Time, c *course, p *ledger.Pod, was stage) {
	r.counts.Allocated++
	c.tally.Allocated++
	if was == unbound {
		c.tally.observeWait(now.Sub(time.UnixMicro(p.Spec.Created)))
	}
	r.recordOnNode(now, PodBound, c, p.Spec.UID, &p.Standing)
}

func (r *Recorder) podLeft(now time.Time, c *course, p *ledger.Pod, from *ledger.Standing) {
	if c.waiter == p {
		c.waiter = nil
	}
	if stageOf(from.State) != bound || from.Node == nil {
		r.record(now, Event{Kind: PodWithdrawn, course: c, UID: p.Spec.UID, size: from.Size})
		return
	}
	r.counts.Released++
	c.tally.Released++
	seconds := int(now.Sub(began(p)).Seconds())
	c.spent.AddTimes(from.Size.Request, max(seconds, 0))
	kind := PodReleased
	if r.evicted[p.Spec.UID] != nil {
		delete(r.evicted, p.Spec.UID)
		kind = PodEvicted
		c.lost.AddTimes(from.Size.Request, max(seconds, 0))
	}
	r.recordOnNode(now, kind, c, p.Spec.UID, from)
}

func began(p *ledger.Pod) time.Time {
	if p.Spec.Began != 0 {
		return time.UnixMicro(p.Spec.Began)
	}
	return time.UnixMicro(p.Since)
}

// recordOnNode records that a pod has come to a node or left it.
func (r *Recorder) recordOnNode(now time.Time, kind EventKind, c *course, uid string, s *ledger.Standing) {
	event := Event{Kind: kind, course: c, UID: uid, Node: s.Node.Name, size: s.Size}
	if s.Seat != nil {
		event.Queue = s.Seat.Leaf.Path
		event.User = s.Seat.User.Name
		event.Group = s.Seat.Group
	}
	r.record(now, event)
}

// follow brings an application's course up to date.
func (r *Recorder) follow(now time.Time, app *ledger.Application) *course {
	c := r.courses[app]
	if c == nil {
		c = &course{namespace: app.Namespace, id: app.ID, phase: ledger.PhaseNew, tally: &r.counts.queueless}
		if app.Life.Finished { // It has ended already: the move of its last pod is reported afterwards.
			return c
		}
		r.courses[app] = c
		r.counts.Submitted++
		r.record(now, Event{Kind: ApplicationAdded, course: c})
	}
	if c.seat != app.Seat {
		r.reseat(now, c, app.Seat)
	}
	if phase := app.Phase(); phase != c.phase {
		r.enter(now, c, phase)
	}
	return c
}

func (r *Recorder) reseat(now time.Time, c *course, seat *queue.Seat) {
	old := c.seat
	moves := old == nil || seat == nil || old.Leaf.Path != seat.Leaf.Path
	c.seat = seat
	c.tally = &r.counts.queueless
	if old != nil && moves {
		r.record(now, Event{Kind: QueueLeft, course: c, Queue: old.Leaf.Path})
		r.vacated = append(r.vacated, old.Leaf)
	}
	if seat == nil {
		return
	}
	c.tally = r.counts.tallyOf(seat.Leaf, now)
	if moves {
		r.meetQueue(now, seat.Leaf)
		r.record(now, Event{Kind: QueueEntered, course: c, Queue: seat.Leaf.Path})
	}
}

func (r *Recorder) enter(now time.Time, c *course, phase ledger.Phase) {
	switch phase {
	case ledger.PhaseRejected:
		r.counts.Rejected++
	case ledger.PhaseCompleted:
		r.counts.Completed++
		c.tally.Completed++
	case ledger.PhaseFailed:
		r.counts.Failed++
		c.tally.Failed++
	case ledger.PhaseRunning:
		if c.started.IsZero() {
			c.started = now
		}
		if c.barred != nil {
			r.record(now, Event{Kind: ApplicationUnbarred, course: c, Why: c.barred})
			c.barred = nil
		}
	}
	if c.seat != nil && (c.phase == ledger.PhaseNew || c.phase == ledger.PhaseRejected) {
		r.counts.Accepted++
	}
	c.phase = phase
	// Views share the list of states, so it is only ever appended to.
	c.states = append(c.states[max(len(c.states)+1-keptStates, 0):], StateChange{now, phase})
	r.record(now, Event{Kind: ApplicationEntered, course: c, Phase: phase})
}

// Finished implements core.Observer.
func (r *Recorder) Finished(now time.Time, app *ledger.Application) {
	c := r.follow(now, app)
	switch c.phase {
	case ledger.PhaseRejected:
	case ledger.PhaseFailing:
		r.enter(now, c, ledger.PhaseFailed)
	default:
		r.enter(now, c, ledger.PhaseCompleted)
	}
	final := &Application{}
	r.describe(final, app, c)
	final.Phase = c.phase
	final.Finished = now
	final.record = nil
	final.Reason = app.Hindrance
	final.Course = r.courseOf(c, app)
	r.finished.add(final)
	r.reseat(now, c, nil)
	r.record(now, Event{Kind: ApplicationRemoved, course: c})
	c.waiter = nil
	delete(r.courses, app)
}

// Told hears the reasons that Engine.Explain has returned.
func (r *Recorder) Told(now time.Time, waits []core.Wait) {
	for _, wait := range waits {
		p := r.books.Pod(wait.Pod.UID)
		if p == nil || p.App == nil || wait.Reason == nil {
			continue
		}
		c := r.follow(now, p.App)
		r.record(now, Event{Kind: PodTold, course: c, UID: p.Spec.UID, size: p.Size, Why: wait.Reason})
		if wait.Reason.Resource == reason.Applications && c.barred == nil {
			c.barred = wait.Reason
			r.record(now, Event{Kind: ApplicationBarred, course: c, Why: wait.Reason})
		}
	}
}

// Decided implements core.Observer.
func (r *Recorder) Decided(now time.Time, decision core.Decision) {
	if start, ok := decision.(*core.Start); ok {
		r.started += len(start.Members)
	}
	if evict, ok := decision.(*core.Evict); ok {
		r.evicting(now, evict)
		if evict.For != nil {
			r.preemptions++
		}
	}
}

// Applied implements core.Observer.
func (r *Recorder) Applied(now time.Time, event core.Event) {
	switch event := event.(type) {
	case core.NodeSet:
		r.nodeSet(now, event.Node)
	case core.NodeGone:
		if r.nodes[event.Name] != nil {
			delete(r.nodes, event.Name)
			r.counts.Decommissioned++
			r.record(now, Event{Kind: NodeRemoved, Node: event.Name})
		}
	case core.Configured:
		r.configured(now)
	case core.Outcome:
		if event.Failure != "" {
			r.counts.BindsFailed++
		}
	case core.Spared:
		if eviction := r.evicted[event.UID]; eviction != nil {
			eviction.Spared = true
			delete(r.evicted, event.UID)
		}
	}
}

func (r *Recorder) nodeSet(now time.Time, spec *node.Spec) {
	old := r.nodes[spec.Name]
	event := Event{Kind: NodeAdded, Node: spec.Name, size: &ledger.Size{List: spec.Capacity}}
	r.nodes[spec.Name] = spec
	if old == nil {
		r.record(now, event)
		return
	}
	event.Kind = NodeResized
	if !slices.Equal(old.Capacity, spec.Capacity) {
		r.record(now, event)
	}
	if cordoned(old) != cordoned(spec) {
		r.record(now, Event{Kind: NodeCordonChanged, Node: spec.Name})
	}
}
