package preempt

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// history is what earlier plans mean for later ones. It outlasts a reload.
type history struct {
	// lostAt is when each leaf last lost a pod to a plan, by its path.
	lostAt map[string]int64
	// returned are the pods that have preempted soon after their leaf lost one.
	returned map[*ledger.Pod]bool
	// losses outlast an application's record, which ends if a victim is not replaced at once.
	// The map is swept when it has sweepAt entries.
	losses  map[ledger.ApplicationKey]losses
	sweepAt int

	evicted  resource.Vector // in this round
	roundEnd int64
}

// losses are what plans have taken from an application.
type losses struct {
	times float64 // as a multiple of its size
	last  int64
}

// countFor reports whether they are those of an application that was submitted at a time, and not of an earlier one with its ID.
func (l losses) countFor(submitted int64) bool {
	// A victim's grace period counts for up to 10 minutes, and a Job backs off for up to 10 more.
	const replacedWithin = 20 * time.Minute
	return submitted-l.last < replacedWithin.Microseconds()
}

func newHistory() history {
	return history{lostAt: map[string]int64{}, returned: map[*ledger.Pod]bool{}, losses: map[ledger.ApplicationKey]losses{}}
}

// Pace counts a plan against the cap on each round. If the plan must wait, it
// returns until when. The first of a round never does, however large it is.
func (p *Preempter) Pace(plan *Plan) (time.Time, bool) {
	config := &p.ledger.Config().Preemption
	if config.RoundPercent == 0 || len(plan.Victims) == 0 {
		return time.Time{}, false
	}
	first := p.ledger.Now() >= p.roundEnd
	if first {
		p.evicted = nil
		p.roundEnd = p.ledger.Now() + cmp.Or(config.Round, queue.DefaultRound).Microseconds()
	}
	evicted := slices.Clone(p.evicted)
	for _, v := range plan.Victims {
		evicted.Add(v.Pod.Size().Request, 1)
	}
	if !first && 100*evicted.Share(p.ledger.Tree().Root.Max) > config.RoundPercent {
		return time.UnixMicro(p.roundEnd), true
	}
	p.evicted = evicted
	return time.Time{}, false
}

// Kept records that a plan is carried out for some members of a leaf. The victims must still be on the books.
//
// Queues that are guaranteed different resources each borrow from the other,
// and could take turns for ever. So a pod that preempts soon after its leaf has
// lost one is safe from then on, while its queue is within its guarantee.
func (p *Preempter) Kept(plan *Plan, leaf *queue.Queue, members []*ledger.Pod) {
	const soon = time.Hour
	now := p.ledger.Now()
	lost := p.lostAt[leaf.Path]
	for _, pod := range members {
		if lost != 0 && now-lost < soon.Microseconds() {
			p.returned[pod] = true
		} else {
			delete(p.returned, pod)
		}
	}
	for _, v := range plan.Victims {
		p.lostAt[v.Pod.Seat().Leaf.Path] = now
		p.wearOut(v.Pod)
	}
}

// worn is after how many evictions an application is spared while any other borrower will do.
// Without that, one that has just started again would be the youngest, and go again.
const worn = 3

// Among those, a search meets the less worn of all leaves first.
const moreWorn, mostWorn = 5, 7

// Wear is how often an application has lost as many pods as it has.
func (h *history) Wear(app *ledger.Application) int {
	const slack = 1e-6 // for the sum of fractions
	return int(h.timesLost(app) + slack)
}

func (h *history) timesLost(app *ledger.Application) float64 {
	lost := h.losses[app.Key()]
	if !lost.countFor(app.Submitted()) {
		return 0
	}
	return lost.times
}

// isSpent reports that some losses count for no application, and never will.
func (p *Preempter) isSpent(key ledger.ApplicationKey, lost losses) bool {
	if app := p.ledger.Application(key.Namespace, key.ID); app != nil {
		return !lost.countFor(app.Submitted())
	}
	return !lost.countFor(p.ledger.Now())
}

// wearOut counts a victim against its application.
func (p *Preempter) wearOut(victim *ledger.Pod) {
	if len(p.losses) >= p.sweepAt {
		maps.DeleteFunc(p.losses, p.isSpent)
		p.sweepAt = 2*len(p.losses) + 64
	}
	app := victim.App()
	before := p.Wear(app)
	p.losses[app.Key()] = losses{times: p.timesLost(app) + 1/float64(len(app.Pods())), last: p.ledger.Now()}
	if p.Wear(app) != before {
		p.accountOf(victim.Seat().Leaf, victim.Pool()).roll = nil
	}
}
