package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Likeness is what tells like jobs of one user, apart from their size. It never changes.
type Likeness struct {
	// Name is the workload's, without what differs from run to run.
	Name, Image string
}

// JobKind is what some jobs have in common. Fields that do not count are zero.
type JobKind struct {
	User, Name, Image, Size, Queue string
	MaxRuntime                     time.Duration
}

// History is the latest runs of one kind of job, the oldest first. They are to be read only.
type History struct {
	Kind JobKind
	Runs []time.Duration
}

// Estimate is a learned guess at how long an application's pods run. It plans, and never
// gets a pod evicted. It is not changed once given.
type Estimate struct {
	// Runs are equally likely, the shortest first.
	Runs []time.Duration
	Lengths
}

// Lengths sum up an Estimate in a few round figures. They are zero where there is none.
type Lengths struct {
	// Typical is an average run, and Wary one that few exceed.
	Typical, Wary time.Duration
	// Proven says that several like jobs of the same user have ended. Only then is reserved room lent on it.
	Proven bool
}

// Total is how long a pod is expected to run in all, given that it has run for some time.
// One that has outlasted all like jobs is expected to overrun by as much again, within bounds.
func (e *Estimate) Total(age time.Duration) time.Duration {
	if age < e.Typical {
		return e.Typical
	}
	at, _ := slices.BinarySearch(e.Runs, age+time.Second)
	if longer := e.Runs[at:]; len(longer) > 0 {
		return longer[(len(longer)-1)/2]
	}
	return age + min(max(age-e.Typical, time.Minute), 24*time.Hour)
}

// Estimate is nil while there is none.
func (a *Application) Estimate() *Estimate { return a.estimate }

// Lengths are those of its Estimate.
func (a *Application) Lengths() Lengths {
	if a.estimate == nil {
		return Lengths{}
	}
	return a.estimate.Lengths
}

// SetEstimate gives an application an estimate, which may be nil. It reports whether the Lengths have changed.
func (l *Ledger) SetEstimate(a *Application, estimate *Estimate) bool {
	before := a.Lengths()
	a.estimate = estimate
	if a.Lengths() == before {
		return false
	}
	for i := 0; a.placed > 0 && i < len(a.pods); i++ {
		if p := a.pods[i]; p.State().Placed() {
			l.Outlive(p)
		}
	}
	return true
}

// MaxRuntime is the pod's own, or else its queue's default; 0 if there is none.
func (p *Pod) MaxRuntime() time.Duration { return p.standing.maxRuntime() }

func (s *Standing) maxRuntime() time.Duration { return s.Spec.maxRuntimeIn(s.Seat) }

// BudgetRuntime is the run time that budgets count for a pod that has not started. It is 0 if there is none, or no budget.
func (p *Pod) BudgetRuntime() time.Duration { return p.Spec().budgetRuntimeIn(p.Seat()) }

// TimeLeftIn is the run time that a placed pod would commit if it were moved to a seat with a budget; 0 if there is none.
func (l *Ledger) TimeLeftIn(p *Pod, seat *queue.Seat) time.Duration {
	if p.State() == Held {
		return p.Spec().budgetRuntimeIn(seat)
	}
	moved := p.standing
	l.reseat(p, &moved, seat)
	return time.Duration(max(moved.End-l.now, 0)) * time.Microsecond
}

func (s *PodSpec) budgetRuntimeIn(seat *queue.Seat) time.Duration {
	if seat == nil || !seat.Budgeted() {
		return 0
	}
	return cmp.Or(s.TimedLike, s).maxRuntimeIn(seat)
}

func (s *PodSpec) maxRuntimeIn(seat *queue.Seat) time.Duration {
	if s.MaxRuntime > 0 || seat == nil || s.StandIn || s.endless() {
		return s.MaxRuntime
	}
	settings := seat.Leaf.Settings()
	given := cmp.Or(settings.DefaultMaxRuntime, settings.LargestMaxRuntime)
	return min(given, cmp.Or(settings.LargestMaxRuntime, given))
}

func (s *PodSpec) endless() bool { return s.Endless || s.Daemon }

// Likely is when a placed pod is expected to have gone; 0 if there is no telling. It is no later than its End.
func (p *Pod) Likely() int64 { return p.standing.Likely }

// Lasting reports that no reservation counts on a placed pod ever to end.
func (p *Pod) Lasting() bool { return p.standing.fixed() || p.standing.lasting() }

func (s *Standing) lasting() bool { return s.End == 0 && (s.Stuck || s.Spec.endless()) }

// Outlive works out anew when a placed pod is likely to end.
func (l *Ledger) Outlive(p *Pod) {
	to := p.standing
	l.expect(p, &to)
	l.move(p, to)
}

// Overstay records that a pod's End has passed, and that no other is known.
func (l *Ledger) Overstay(p *Pod) {
	to := p.standing
	to.End = 0
	l.expect(p, &to)
	l.move(p, to)
}

// Stick says whether a placed pod has kept a reservation waiting for too long to be counted on.
func (l *Ledger) Stick(p *Pod, stuck bool) {
	to := p.standing
	to.Stuck = stuck
	l.expect(p, &to)
	l.move(p, to)
}

// expect works out the likely end of a standing whose End is set.
func (l *Ledger) expect(p *Pod, to *Standing) {
	to.Likely = to.End
	if to.App == nil || to.App.estimate == nil || !to.State.Placed() || to.State == Leaving || to.lasting() {
		return
	}
	began := cmp.Or(to.Spec.Began, p.since)
	likely := began + to.App.estimate.Total(time.Duration(l.now-began)*time.Microsecond).Microseconds()
	to.Likely = min(likely, cmp.Or(to.End, likely))
}
