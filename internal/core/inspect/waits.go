package inspect

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
	"github.com/allot-scheduler/allot/internal/resource"
)

// mostObstacles is for how many waits a copy has the obstacle.
const mostObstacles = 512

// Wait is what some pods wait for.
type Wait struct {
	// Reason is nil if they have not been told one.
	Reason *reason.Reason
	// Outdated is set for a quota that by itself no longer stops them. The figures in Reason are then old ones.
	Outdated bool
	// Obstacle is what Inspector.Obstacle returns, unless Unasked is set.
	Obstacle *reason.Obstacle
	Unasked  bool
	// Gang is what each whole gang among them asks for. It is nil for lone pods.
	Gang resource.List
}

var awaitingVictims = &Wait{Reason: reclaim.Preempting}

// waits works out each Wait of a copy once.
type waits struct {
	Inspector
	known     map[waitKey]*Wait
	problems  map[string]*Wait
	pools     map[*backlog.Line]int
	obstacles int
}

type waitKey struct {
	line *backlog.Line // nil for pods that are in none
	told *reason.Reason
}

func newWaits(i Inspector) waits {
	return waits{Inspector: i, known: map[waitKey]*Wait{}, problems: map[string]*Wait{}, pools: map[*backlog.Line]int{}}
}

func (w *waits) of(p *ledger.Pod) *Wait {
	if p.App() == nil {
		return w.ofProblem(p.Spec().Problem)
	}
	key := waitKey{w.backlog.LineOf(p), p.App().Hindrance()}
	if key.told == nil {
		key.told = w.explainer.Told(p)
	}
	wait := w.known[key]
	if wait == nil {
		wait = w.newWait(key.line, key.told)
		w.known[key] = wait
	}
	return wait
}

func (w *waits) ofProblem(problem string) *Wait {
	if w.problems[problem] == nil {
		w.problems[problem] = &Wait{Reason: &reason.Reason{Kind: reason.InvalidPod, Detail: problem}}
	}
	return w.problems[problem]
}

func (w *waits) newWait(line *backlog.Line, told *reason.Reason) *Wait {
	wait := &Wait{Reason: told}
	if told == nil {
		return wait
	}
	if told.Kind.IsQuota() {
		current := w.current(line, told)
		wait.Outdated = current == nil
		wait.Reason = cmp.Or(current, told)
	}
	if !w.isParked(line) {
		return wait
	}
	if r := line.Request(); r.Roster != nil {
		wait.Gang = w.ledger.Names().List(r.Ask.Request)
	}
	w.obstacles++
	wait.Unasked = w.obstacles > mostObstacles
	if !wait.Unasked {
		wait.Obstacle = w.obstacleOf(line)
		wait.Reason = w.recounted(line, wait.Reason)
	}
	return wait
}

// recounted returns a reason of no room with the counts of now. A pod is not told of each change in those.
func (w *waits) recounted(line *backlog.Line, told *reason.Reason) *reason.Reason {
	if told.Kind != reason.NoRoom {
		return told
	}
	current := w.explainer.Current(line)
	if current == nil || current.Kind != reason.NoRoom {
		return told
	}
	current.Start = told.Start // It is promised to the first of the line alone.
	return current
}

// current returns the quota that stops a pod now, or nil. A pod is not told of each change of usage.
func (w *waits) current(line *backlog.Line, told *reason.Reason) *reason.Reason {
	if told.Kind == reason.ResourceQuota {
		why := w.gangs.ResourceQuotaRefusal(told.Subject, resource.List{{Name: told.Resource, Value: told.Need}})
		if why != nil {
			why.Subject = told.Subject
		}
		return why
	}
	if !w.isParked(line) {
		return nil
	}
	why := w.explainer.Current(line)
	if why == nil || !why.Kind.IsQuota() {
		return nil
	}
	return why
}

// poolOf returns the pool that a waiting pod would go to first, among those whose nodes suit it.
func (w *waits) poolOf(p *ledger.Pod) int {
	if len(w.ledger.Tree().Pools) == 1 {
		return 0
	}
	line := w.backlog.LineOf(p)
	if !w.isParked(line) {
		return cmp.Or(w.ledger.Tree().PoolOf(p.Spec().Selector), p.Pool())
	}
	pool, known := w.pools[line]
	if !known {
		r := line.Request()
		meant := w.placer.MeantFor(line.Failure().CohortOf(r))
		pool = r.Seat.First(cmp.Or(meant&r.Seat.Usable, meant, r.Seat.Usable))
		w.pools[line] = pool
	}
	return pool
}

// isParked reports whether a line, which may be nil, has been tried and is blocked.
func (i Inspector) isParked(line *backlog.Line) bool {
	return line != nil && i.backlog.Settled() && line.Parked()
}

// Obstacle says why preemption does not help a waiting pod. It is nil if the pod has
// not been tried, or waits for something that no eviction could bring.
func (i Inspector) Obstacle(uid string) *reason.Obstacle {
	p := i.ledger.Pod(uid)
	if p == nil || !i.isParked(i.backlog.LineOf(p)) {
		return nil
	}
	return i.obstacleOf(i.backlog.LineOf(p))
}

func (i Inspector) obstacleOf(line *backlog.Line) *reason.Obstacle {
	if line.Failure().Stopped() {
		return nil
	}
	return i.reclaimer.Obstacle(line)
}
