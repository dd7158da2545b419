package preempt

import (
	"cmp"
	"math"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// harm is what it costs to take some victims. Earlier fields weigh more.
type harm struct {
	evicts   bool    // false for pods that are leaving anyway
	breaks   int     // victims that a disruption budget forbids
	optedOut bool    // a victim has opted out of preemption
	wear     int     // how often a victim's application has been evicted; below worn it only adds to lost
	atIdeal  bool    // a queue is not above its ideal share
	owned    bool    // a victim has room that was not merely lent to it
	leader   bool    // others depend on a victim
	distance float64 // of the nearest queue from its ideal; more is better
	priority int32

	victims int
	needed  bool        // a gang goes below its minimum
	lost    float64     // the work that the victims have done, in seconds of the whole cluster
	oldest  *ledger.Pod // of the victims
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// compareRules is negative if a is preferred whatever the numbers of victims.
func (a *harm) compareRules(b *harm) int {
	return cmp.Or(compareBools(a.evicts, b.evicts), a.breaks-b.breaks)
}

func (a *harm) compareKinds(b *harm) int {
	return cmp.Or(
		compareBools(a.optedOut, b.optedOut),
		max(a.wear, worn-1)-max(b.wear, worn-1),
		compareBools(a.atIdeal, b.atIdeal),
		compareBools(a.owned, b.owned),
		compareBools(a.leader, b.leader),
		cmp.Compare(b.distance, a.distance),
		cmp.Compare(a.priority, b.priority))
}

func (a *harm) compareRest(b *harm) int {
	if c := cmp.Or(compareBools(a.needed, b.needed), cmp.Compare(a.lost, b.lost)); c != 0 || a.oldest == nil || b.oldest == nil {
		return c
	}
	return byYouth(a.oldest, b.oldest)
}

// compare is negative if a is the lesser harm.
func (a *harm) compare(b *harm) int {
	return cmp.Or(a.compareRules(b), a.compareKinds(b), a.victims-b.victims, a.compareRest(b))
}

// add makes a harm that of both.
func (a *harm) add(b *harm) {
	if !b.evicts {
		return
	}
	if !a.evicts {
		*a = *b
		return
	}
	a.breaks += b.breaks
	a.atIdeal = a.atIdeal || b.atIdeal
	a.owned = a.owned || b.owned
	a.optedOut = a.optedOut || b.optedOut
	a.leader = a.leader || b.leader
	a.distance = min(a.distance, b.distance)
	a.priority = max(a.priority, b.priority)
	a.wear = max(a.wear, b.wear)
	a.victims += b.victims
	a.lost += b.lost
	a.needed = a.needed || b.needed
	if byYouth(b.oldest, a.oldest) > 0 {
		a.oldest = b.oldest
	}
}

// harmOf is what can be told of one victim from itself alone.
func (p *Preempter) harmOf(pod *ledger.Pod) harm {
	spec := pod.Spec()
	return harm{
		evicts: true, owned: !p.lent(pod), optedOut: spec.OptedOut, leader: p.evictor.Leads(pod),
		wear: p.Wear(pod.App()), priority: spec.Priority, victims: 1, lost: p.workOf(pod), oldest: pod,
	}
}

// workOf is what a pod has done since its start, in seconds of the whole cluster.
// It counts double for each time that its application has been evicted.
func (p *Preempter) workOf(pod *ledger.Pod) float64 {
	ran := time.Duration(max(p.ledger.Now()-pod.Began(), 0)) * time.Microsecond
	return math.Ldexp(ran.Seconds()*pod.Size().Request.Share(p.ledger.Tree().Root.Max), p.Wear(pod.App()))
}

// byYouth is negative if a has run for less time than b. The order is total.
func byYouth(a, b *ledger.Pod) int {
	if c := cmp.Compare(b.Began(), a.Began()); c != 0 {
		return c
	}
	return ledger.ByAge(b, a)
}
