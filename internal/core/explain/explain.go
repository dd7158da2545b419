// Package explain says why each pod waits, and which pods autoscalers should see.
//
// It only reads: no decision depends on whether or when it is called. The reasons
// come from how the backlog's lines were parked, and their figures are worked out afresh.
package explain

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Wait is a pod's new reason.
type Wait struct {
	Pod    *ledger.PodSpec
	Reason *reason.Reason
	// Gang is set if the reason is that of a workload that waits without pods. Pod is then a stand-in.
	Gang *ledger.GangSpec
}

// Explainer remembers what each waiting pod has been told.
type Explainer struct {
	ledger    *ledger.Ledger
	placer    *place.Placer
	backlog   *backlog.Backlog
	gangs     *gang.Gangs
	reclaimer *reclaim.Reclaimer

	told    map[*ledger.Pod]*reason.Reason
	batches map[*backlog.Batch]report // as of the last pass
	hidden  []Demand                  // likewise
	pass    *pass                     // nil unless one is under way
}

// New returns an explainer that has told nothing.
func New(l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, gangs *gang.Gangs, reclaimer *reclaim.Reclaimer) *Explainer {
	return &Explainer{ledger: l, placer: placer, backlog: b, gangs: gangs, reclaimer: reclaimer, told: map[*ledger.Pod]*reason.Reason{}}
}

// Told returns the last reason that a waiting pod was given, or nil.
// A pod is not told of each member that joins its gang, so that count is brought up to date here.
func (e *Explainer) Told(p *ledger.Pod) *reason.Reason {
	told := e.told[p]
	if _, latest := e.gangs.TermsOf(p); reason.Same(latest, told) {
		return latest
	}
	return told
}

// Follow implements ledger.Follower. It forgets the reason of a pod that has been given room, or has gone.
func (e *Explainer) Follow(change *ledger.Change) {
	state := change.Pod.State()
	if state != ledger.Waiting && state != change.From.State && change.From.State <= ledger.Held {
		delete(e.told, change.Pod)
	}
}

// Explain returns the blocked pods whose reason is no longer the same. It looks at every line.
// Pods may not have come or gone since the last step, or it returns nothing.
func (e *Explainer) Explain() []Wait {
	e.dropPass()
	waits, _ := e.goOn(math.MaxInt)
	return waits
}

// ExplainSome is Explain in slices of bounded work, between which the engine may go on. It reports whether this was the last.
func (e *Explainer) ExplainSome() (waits []Wait, done bool) { return e.goOn(stepsInSlice) }

func (e *Explainer) goOn(steps int) (waits []Wait, done bool) {
	if !e.backlog.Settled() {
		return nil, false
	}
	if e.pass != nil && e.pass.tree != e.ledger.Tree() {
		e.dropPass()
	}
	if e.pass == nil {
		e.pass = e.newPass()
	}
	p := e.pass
	for ; steps > 0 && !done; steps-- {
		done = !p.step()
	}
	if done {
		p.end()
		e.pass = nil
	}
	waits = p.waits
	p.waits = nil
	return waits, done
}

// dropPass gives up a pass that is under way. It has told some pods other than the last did.
func (e *Explainer) dropPass() {
	if e.pass != nil {
		e.pass = nil
		e.batches = nil
	}
}

// shutOut returns a cohort that only suits pools which its queue may not use, or nil.
func (e *Explainer) shutOut(r *place.Request) *place.Cohort {
	for i := range r.Cohorts {
		c := &r.Cohorts[i]
		if meant := e.placer.MeantFor(c); meant != 0 && meant&r.Seat.Pools(&r.Ask) == 0 {
			return c
		}
	}
	return nil
}

// diagnose returns what blocks a line, and the pool that it would go to first.
// There is no reason for a line that is about to be tried.
func (e *Explainer) diagnose(l *backlog.Line) (*reason.Reason, int) {
	if !l.Parked() {
		return nil, 0
	}
	r, failure := l.Request(), l.Failure()
	withheld := e.backlog.WithheldFrom(l)
	if l.Verdict().Promised {
		withheld.Binding |= l.Binding()
	}
	quota := &reason.Reason{}
	verdict := withheld.Admit(r, quota)
	if verdict.Pools&^l.Verdict().Pools != 0 {
		return nil, 0
	}
	cohort := cmp.Or(e.shutOut(r), failure.CohortOf(r))
	meant, usable := e.placer.MeantFor(cohort), r.Seat.Pools(&r.Ask)
	pool := r.Seat.First(cmp.Or(meant&verdict.Pools, meant&usable, r.Seat.Usable))
	noRoom := func(pools uint64) *reason.Reason {
		return e.placer.NoRoom(r, place.Limits{Pools: pools, Withheld: withheld}, failure)
	}

	// Unless a case returns, a quota is in the way, and these are the pools in which it is.
	var closed uint64
	switch {
	case failure.Stopped():
		return failure.Stop, pool
	case !verdict.ByPool:
		closed = usable & meant
	case meant == 0 || meant&verdict.Pools&^verdict.Partly != 0:
		return noRoom(verdict.Pools), pool
	case meant&usable == 0:
		name := e.ledger.Tree().Pools[bits.TrailingZeros64(meant)]
		return &reason.Reason{Kind: reason.PoolClosed, Queue: r.Seat.Leaf.Path, Pool: name}, pool
	default:
		closed = 1 << pool
		// The max of a pool is about the members that need that pool.
		var part resource.Vector
		part.AddTimes(cohort.Size.Request, cohort.Count())
		if !r.Seat.FullIn(pool, part, quota) && verdict.Pools&closed != 0 {
			return noRoom(verdict.Pools), pool
		}
	}
	// A limit that grows with the cluster does not hide a lack of nodes.
	if quota.LimitGrows && !e.placer.HasRoom(r, place.Limits{Pools: closed}, failure) {
		return noRoom(verdict.Pools | closed), pool
	}
	if r.Members > 1 {
		quota.Members = r.Pods()
	}
	return quota, pool
}
