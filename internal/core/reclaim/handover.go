package reclaim

import (
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// handoverTick is how often a gang that waits for its victims looks for room elsewhere, and at whether they are going.
const handoverTick = 5 * time.Second

// Preempting is the reason of a pod that waits for its victims.
var Preempting = &reason.Reason{Kind: reason.Preempting}

// handover is a plan of preemption under way. Its members are Held on their
// nodes from the start, which keeps the room for them as the victims leave it.
type handover struct {
	gang    *gang.Gang    // nil for a lone pod
	roster  *place.Roster // likewise
	members []*ledger.Pod // stand-ins too
	victims []*ledger.Pod // from the first that has not gone
	tick    *timer.Timer  // once it has run, it is time for a look
	broken  bool          // the plan no longer holds
	listed  bool          // for review
	index   int32
}

func indexOfHandover(h *handover) *int32 { return &h.index }

// handovers are all that are under way.
type handovers struct {
	all   order.Bag[*handover]
	byPod map[*ledger.Pod][]*handover // by member and by victim
	due   []*handover
}

func (s *handovers) add(h *handover) {
	s.all.Add(h, indexOfHandover)
	for _, p := range slices.Concat(h.members, h.victims) {
		s.byPod[p] = append(s.byPod[p], h)
	}
}

func (s *handovers) remove(h *handover) {
	s.all.Remove(h, indexOfHandover)
	for _, p := range slices.Concat(h.members, h.victims) {
		s.unlink(h, p)
	}
}

func (s *handovers) unlink(h *handover, p *ledger.Pod) {
	s.byPod[p] = slices.DeleteFunc(s.byPod[p], func(other *handover) bool { return other == h })
	if len(s.byPod[p]) == 0 {
		delete(s.byPod, p)
	}
}

func (s *handovers) list(h *handover) {
	if !h.listed {
		h.listed = true
		s.due = append(s.due, h)
	}
}

// follow takes note of a move of a member or a victim.
func (s *handovers) follow(change *ledger.Change) {
	p, from := change.Pod, &change.From
	for _, h := range s.byPod[p] {
		lostRoom := from.State == ledger.Held && (p.State() != ledger.Held || from.Size != p.Size())
		spared := from.State == ledger.Leaving && p.State() == ledger.Running
		h.broken = h.broken || lostRoom || spared
		if h.broken || p.State() == ledger.Gone {
			s.list(h)
		}
	}
}

// Awaiting yields the pods and stand-ins that wait for their victims.
func (c *Reclaimer) Awaiting() iter.Seq[*ledger.Pod] {
	return func(yield func(*ledger.Pod) bool) {
		for _, h := range c.handovers.all {
			for _, p := range h.members {
				if p.State() == ledger.Held && !yield(p) {
					return
				}
			}
		}
	}
}

// handOver evicts a plan's victims, and holds their room for the gang.
func (c *Reclaimer) handOver(r *place.Request, plan *preempt.Plan) {
	parts := &c.parts
	h := &handover{gang: parts.Gangs.Of(r), roster: r.Roster, victims: plan.Going}
	for _, v := range plan.Victims {
		if !v.Pod.Spec().StandIn {
			h.victims = append(h.victims, v.Pod)
		}
	}
	var held place.Plan
	for _, target := range plan.Targets {
		cohort := &r.Cohorts[target.Cohort]
		p := parts.Placer.Member(r, cohort, target.Member)
		h.members = append(h.members, p)
		held = append(held, place.Placement{Pod: p, Role: cohort.Role})
	}
	parts.Reservations.Redeem(r)
	parts.Preempter.Kept(plan, r.Seat.Leaf, h.members)
	c.evictFor(r, plan)
	for i, p := range h.members {
		parts.Ledger.Hold(p, plan.Targets[i].Node, plan.Targets[i].Devices...)
	}
	if h.gang != nil {
		parts.Gangs.AwaitVictims(h.gang, held, Preempting)
	}
	parts.Ledger.Publish() // The handover is not to follow its own moves.
	c.handovers.add(h)
	c.tickAgain(h)
	if len(h.victims) == 0 {
		c.handovers.list(h)
	}
}

func (c *Reclaimer) tickAgain(h *handover) {
	h.tick = c.parts.Timers.After(handoverTick, func() { c.handovers.list(h) })
}

// HandoversDue reports whether ReviewHandovers has work.
func (c *Reclaimer) HandoversDue() bool { return len(c.handovers.due) > 0 }

// ReviewHandovers starts the gangs whose victims have gone, and lets those whose plan has failed wait again.
// It stops when no more binds may be asked for.
func (c *Reclaimer) ReviewHandovers() {
	s := &c.handovers
	for len(s.due) > 0 && !c.parts.Outbox.Full() {
		h := s.due[0]
		s.due = s.due[1:]
		h.listed = false
		c.review(h)
		c.parts.Ledger.Publish()
	}
}

func (c *Reclaimer) review(h *handover) {
	for len(h.victims) > 0 && h.victims[0].State() == ledger.Gone {
		c.handovers.unlink(h, h.victims[0])
		h.victims = h.victims[1:]
	}
	if len(h.victims) == 0 && !h.broken {
		c.awaitClaims(h)
	}
	switch {
	case h.broken:
		c.conclude(h, nil)
	case len(h.victims) > 0 && h.tick.Pending():
		// One victim has gone, and others have not.
	case !c.stands(h):
		c.conclude(h, nil)
	case len(h.victims) == 0:
		c.conclude(h, c.takeOver(h))
	default:
		if plan := c.placeElsewhere(h); plan != nil {
			c.conclude(h, plan)
		} else {
			c.tickAgain(h)
		}
	}
}

// awaitClaims makes victims of the claims that have outlived their pods, and still have what the members need.
func (c *Reclaimer) awaitClaims(h *handover) {
	for _, p := range h.members {
		if p.State() != ledger.Held || !c.overdrawn(h, p) {
			continue
		}
		for _, other := range c.parts.Ledger.On(p.Node()) {
			if other.Spec().LoneClaim && evict.Going(other, c.parts.Ledger.Now()) && !slices.Contains(h.victims, other) {
				h.victims = append(h.victims, other)
				c.handovers.byPod[other] = append(c.handovers.byPod[other], h)
			}
		}
	}
}

// stands reports whether a plan can still come true.
func (c *Reclaimer) stands(h *handover) bool {
	gangs := c.parts.Gangs
	for _, p := range h.members {
		if !gangs.MayUse(p, p.Node()) || p.Spec().Problem != "" || p.App().Hindrance() != nil {
			return false
		}
		if m := gangs.MemberOf(p); h.gang != nil && (m == nil || m.Gang() != h.gang) {
			return false
		}
	}
	stays := func(p *ledger.Pod) bool { return p.State() != ledger.Gone && !evict.Going(p, c.parts.Ledger.Now()) }
	return !slices.ContainsFunc(h.victims, stays)
}

// takeOver books the members where they are held, if the nodes still have room and the constraints agree.
func (c *Reclaimer) takeOver(h *handover) place.Plan {
	if slices.ContainsFunc(h.members, func(p *ledger.Pod) bool { return c.overdrawn(h, p) }) {
		return nil
	}
	spots := make([]place.Spot, len(h.members))
	for i, p := range h.members {
		spots[i] = place.Spot{Pod: p, Node: p.Node(), Devices: p.Devices()}
		c.parts.Ledger.Unbind(p)
	}
	return c.parts.Placer.PlaceAt(spots...)
}

// overdrawn reports whether a member's node lacks room for it, apart from what is held for other handovers.
func (c *Reclaimer) overdrawn(h *handover, p *ledger.Pod) bool {
	room, request := p.Node().Free(), p.Size().Request
	if room.Overdraft(request, p.Devices()) == nil {
		return false
	}
	room = room.Clone()
	for _, other := range c.parts.Ledger.On(p.Node()) {
		if by := c.handovers.byPod[other]; other.State() == ledger.Held && len(by) > 0 && by[0] != h {
			room.Give(other.Size().Request, other.Devices()...)
		}
	}
	return room.Overdraft(request, p.Devices()) != nil
}

// placeElsewhere books a gang on room that has come free without its victims. Its stand-ins are left lifted.
func (c *Reclaimer) placeElsewhere(h *handover) place.Plan {
	parts := &c.parts
	mark := parts.Ledger.Mark()
	for _, p := range h.members {
		if p.Spec().StandIn {
			parts.Ledger.Lift(p)
		} else {
			parts.Ledger.Unbind(p)
		}
	}
	first := h.members[max(0, slices.IndexFunc(h.members, func(p *ledger.Pod) bool { return !p.Spec().StandIn }))]
	terms := place.Terms{Roster: h.roster}
	if h.gang == nil {
		terms, _ = parts.Gangs.TermsOf(first)
		terms.Roster = nil // It may have joined a gang since, and is still placed alone.
	}
	r := parts.Placer.NewRequest(first, terms)
	defer parts.Placer.Release(r)
	var plan place.Plan
	if verdict := r.Seat.Admit(&r.Ask, nil, nil); verdict.Pools != 0 {
		plan, _ = parts.Placer.Place(r, place.Within(verdict), nil)
	}
	if plan == nil {
		parts.Ledger.Rollback(mark)
	}
	return plan
}

// conclude ends a handover: with a plan its gang starts, and with none it waits again.
func (c *Reclaimer) conclude(h *handover, plan place.Plan) {
	parts := &c.parts
	h.tick.Stop()
	c.handovers.remove(h)
	if plan == nil {
		c.deferrals.reviewAllNow() // Its line may have failed only for the room that it held.
	}
	for _, p := range h.members {
		switch state := p.State(); {
		case state == ledger.Gone || plan != nil && state >= ledger.Held:
		case p.Spec().StandIn:
			parts.Gangs.Drop(p)
		case state == ledger.Held:
			parts.Ledger.Unbind(p)
		}
	}
	switch {
	case h.gang == nil:
	case plan == nil:
		parts.Gangs.Abandon(h.gang)
	default:
		parts.Gangs.Start(h.gang, plan)
	}
	parts.Binder.Bind(plan, h.gang.DeclaredMinimum())
}
