package core

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// handoverTick is how often a gang that waits for its victims looks for room elsewhere, and at whether they are going.
const handoverTick = 5 * time.Second

var preemptingReason = &reason.Reason{Kind: reason.Preempting}

// handover is a plan of preemption under way. Its members are Held on their
// nodes from the start, which keeps the room for them as the victims leave it.
type handover struct {
	roster  *ledger.Roster // nil for a lone pod
	members []*ledger.Pod  // stand-ins too
	victims []*ledger.Pod
	timer   *order.Timer
	// broken is set when the plan no longer holds, and ticked when it is time for a look.
	broken, ticked, listed bool
	place                  int32
}

func placeOfHandover(h *handover) *int32 { return &h.place }

// handovers are all that are under way.
type handovers struct {
	all   order.Bag[*handover]
	byPod map[*ledger.Pod][]*handover // by member and by victim
	due   []*handover
}

// handOver evicts a plan's victims, and holds their room for the gang.
func (e *Engine) handOver(gang *place.Request, plan *preempt.Plan) {
	h := &handover{roster: gang.Roster, victims: plan.Going}
	for _, v := range plan.Victims {
		if !v.Pod.Spec.StandIn {
			h.victims = append(h.victims, v.Pod)
		}
	}
	e.redeem(gang)
	returned := e.preempter.Kept(plan, gang.Seat.Leaf)
	e.dismiss(plan.Victims, &Evict{Why: preempted(gang.Seat, plan), For: gang.Head.Spec})
	for _, seat := range plan.Seats {
		p := e.placer.Member(gang, seat.Cohort, seat.Index)
		if e.ledger.Hold(p, seat.Node); p.Spec.StandIn {
			e.enlist(h.roster.Gang, p, seat.Cohort.Role)
		}
		h.members, p.Returned = append(h.members, p), returned
	}
	if h.roster != nil {
		g := h.roster.Gang
		g.Phase, g.Roster, g.Hindrance = ledger.Claiming, nil, preemptingReason
		settleDomain(g, h.members[0])
		e.refile(g)
	}
	e.followChanges()
	s := &e.handovers
	s.all.Add(h, placeOfHandover)
	for _, p := range slices.Concat(h.members, h.victims) {
		s.byPod[p] = append(s.byPod[p], h)
	}
	if e.tick(h); len(h.victims) == 0 {
		e.listHandover(h)
	}
}

func (e *Engine) tick(h *handover) {
	h.timer = e.timers.At(e.now.Add(handoverTick), func() {
		h.ticked = true
		e.listHandover(h)
	})
}

func (e *Engine) listHandover(h *handover) {
	if !h.listed {
		h.listed, e.handovers.due = true, append(e.handovers.due, h)
	}
}

// followHandover takes note of a move of a member or a victim.
func (e *Engine) followHandover(change *ledger.Change) {
	p, from := change.Pod, &change.From
	for _, h := range e.handovers.byPod[p] {
		if from.State == ledger.Held && (p.State != ledger.Held || from.Size != p.Size) || from.State == ledger.Leaving && p.State == ledger.Running {
			h.broken = true
		}
		if h.broken || p.State == ledger.Gone {
			e.listHandover(h)
		}
	}
}

// reviewHandovers starts the gangs whose victims have gone, and lets those whose plan has failed wait again.
func (e *Engine) reviewHandovers() {
	s := &e.handovers
	for len(s.due) > 0 && e.window > 0 {
		h := s.due[0]
		s.due, h.listed = s.due[1:], false
		for len(h.victims) > 0 && h.victims[0].State == ledger.Gone {
			e.unlink(h, h.victims[0])
			h.victims = h.victims[1:]
		}
		switch {
		case h.broken || (h.ticked || len(h.victims) == 0) && !e.stands(h):
			e.conclude(h, nil)
		case len(h.victims) == 0:
			e.conclude(h, e.takeOver(h))
		case h.ticked:
			if plan := e.placeElsewhere(h); plan != nil {
				e.conclude(h, plan)
			} else {
				h.ticked = false
				e.tick(h)
			}
		}
		e.followChanges()
	}
}

// stands reports whether a plan can still come true.
func (e *Engine) stands(h *handover) bool {
	return !slices.ContainsFunc(h.members, func(p *ledger.Pod) bool {
		return !e.stillSuits(p, p.Node) || p.Spec.Problem != "" || p.App.Hindrance != nil ||
			h.roster != nil && (p.Part == nil || p.Part.Gang != h.roster.Gang)
	}) && !slices.ContainsFunc(h.victims, func(p *ledger.Pod) bool { return p.State != ledger.Gone && !preempt.Going(p, e.ledger.Now) })
}

// takeOver books the members where they are held, if the nodes still have room and the constraints agree.
func (e *Engine) takeOver(h *handover) []place.Placement {
	var spots []place.Spot
	for i, p := range h.members {
		if (i == 0 || p.Node != h.members[i-1].Node || p.Size != h.members[i-1].Size) && e.overdrawn(h, p) {
			return nil
		}
	}
	for _, p := range h.members {
		spots = append(spots, place.Spot{Pod: p, Node: p.Node})
		e.ledger.Unbind(p)
	}
	return e.placer.PlaceAt(spots)
}

// overdrawn reports whether a member's node lacks room for it, apart from what is held for other handovers.
func (e *Engine) overdrawn(h *handover, p *ledger.Pod) bool {
	var free resource.Vector
	for i, asked := range p.Size.Request {
		id := resource.ID(i)
		if asked <= 0 || p.Node.Free().At(id) >= 0 {
			continue
		}
		if free == nil {
			free = slices.Clone(p.Node.Free())
			for _, other := range e.ledger.On(p.Node) {
				if by := e.handovers.byPod[other]; other.State == ledger.Held && len(by) > 0 && by[0] != h {
					free.Add(other.Size.Request, 1)
				}
			}
		}
		if free.At(id) < 0 {
			return true
		}
	}
	return false
}

// placeElsewhere books a gang on room that has come free without its victims.
func (e *Engine) placeElsewhere(h *handover) []place.Placement {
	mark := e.ledger.Mark()
	var head []*ledger.Pod
	for _, p := range h.members {
		if p.Spec.StandIn {
			e.ledger.Lift(p)
		} else if e.ledger.Unbind(p); head == nil {
			head = []*ledger.Pod{p}
		}
	}
	var gang place.Request
	e.placer.Init(&gang, head[0], h.roster)
	defer e.placer.Release(&gang)
	gang.Lead(head)
	var plan []place.Placement
	if verdict := gang.Seat.Admit(&gang.Ask, nil); verdict.Pools != 0 {
		plan = e.placer.Place(&gang, &verdict)
	}
	if plan == nil {
		e.ledger.Rollback(mark)
	}
	return plan
}

// conclude ends a handover: with a plan its gang starts, and with none it waits again.
func (e *Engine) conclude(h *handover, plan []place.Placement) {
	e.timers.Cancel(h.timer)
	e.handovers.all.Remove(h, placeOfHandover)
	for _, p := range slices.Concat(h.members, h.victims) {
		e.unlink(h, p)
	}
	for _, p := range h.members {
		switch {
		case p.Spec.StandIn && p.State != ledger.Gone && (plan == nil || p.State != ledger.Held):
			e.removePod(p)
		case plan == nil && !p.Spec.StandIn && (p.State == ledger.Held || p.State == ledger.Waiting):
			e.ledger.Unbind(p)
			e.setPod(p.Spec) // What was let pass while it had room counts again.
		}
	}
	if h.roster != nil {
		g := h.roster.Gang
		if g.Domain = nil; plan != nil {
			e.begin(g, plan)
		} else {
			g.Phase = ledger.Forming
			e.unsettleGang(g)
		}
	}
	e.bind(plan)
}

func (e *Engine) unlink(h *handover, p *ledger.Pod) {
	byPod := e.handovers.byPod
	if byPod[p] = slices.DeleteFunc(byPod[p], func(other *handover) bool { return other == h }); len(byPod[p]) == 0 {
		delete(byPod, p)
	}
}

// explainHandovers tells the members what they wait for.
func (e *Engine) explainHandovers(tell func(*ledger.Pod)) {
	for _, h := range e.handovers.all {
		for _, p := range h.members {
			if p.Told != preemptingReason && p.State == ledger.Held {
				p.Told = preemptingReason
				tell(p)
			}
		}
	}
}
