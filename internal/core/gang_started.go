package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// mending is the least time that a half-started gang gets, unless its own time-out is shorter.
	mending = 30 * time.Second
	// holdsTried bounds the holds that one member looks at, and mostUnplaced a gang's stand-ins that wait.
	holdsTried   = 64
	mostUnplaced = 256
)

// begin starts a gang whose plan has been kept.
func (e *Engine) begin(g *ledger.Gang, plan []place.Placement) {
	g.Phase, g.Roster, g.Hindrance, g.Began = ledger.Started, nil, nil, e.ledger.Now
	life := lifeOf(g)
	life.dismissed = false
	settleDomain(g, plan[0].Pod)
	for _, placement := range plan {
		switch p := placement.Pod; {
		case p.Part == nil:
			e.enlist(g, p, placement.Role)
		case p.Spec.StandIn:
		default:
			if e.recount(p, p.State); hasPlace(p) {
				e.takePlace(p)
			}
		}
	}
	if life.again = life.again && len(plan) < g.Declaration.Minimum(); life.again {
		e.formed(g)
		return
	}
	life.reopened = true // Members may have come while it waited for victims.
	e.setDeadline(g, 0)
	e.refile(g)
	e.unsettleGang(g)
}

// adopt takes over a gang that is found with bound members, as after a restart.
func (e *Engine) adopt(g *ledger.Gang, members []*ledger.Pod) {
	life := lifeOf(g)
	g.Phase, g.Began, life.dismissed = ledger.Started, e.ledger.Now, false
	if g.Declaration == nil {
		e.formed(g)
		return
	}
	byRole := map[*ledger.Places][]*ledger.Pod{}
	for _, p := range members {
		if byRole[p.Part.Role] = append(byRole[p.Part.Role], p); !p.Part.Live() {
			continue
		}
		g.Began = min(g.Began, cmp.Or(p.Spec.Began, p.Since))
		if settleDomain(g, p); hasPlace(p) {
			claimPlace(p)
			e.recount(p, p.State)
		}
	}
	// A pod that came later, or is not what was declared, was in no plan and has not been left behind.
	timeout := g.Declaration.Timeout.Microseconds()
	planned := g.Began + min(cmp.Or(g.Declaration.Timeout, mending), mending).Microseconds()
	for _, p := range members {
		if p.State == ledger.Waiting && hasPlace(p) && p.Spec.Created <= planned &&
			(p.Part.Role.Template == nil || larger(p.Spec.Request, p.Part.Role.Template.Request) == "") {
			p.Part.Owed, life.owing = true, true
		}
	}
	if life.again || !life.owing && timeout != 0 && g.Began+timeout <= e.ledger.Now {
		e.formed(g)
		return
	}
	for _, role := range g.Roles {
		if present := byRole[role]; len(present) < role.Min {
			role.Like = likeness(g, role, present, role.Min-len(present))
		}
	}
	life.reopened = true
	e.setDeadline(g, time.Duration(oneIf(life.owing))*mending)
	e.complete(g)
}

func settleDomain(g *ledger.Gang, p *ledger.Pod) {
	if label := g.Declaration.Require; label != "" && g.Domain == nil && p.Node.Spec != nil {
		if value, has := p.Node.Spec.Labels[label]; has {
			g.Domain = &ledger.Domain{Label: label, Value: value}
		}
	}
}

// setDeadline ends a gang's start at its time-out, or after some least time from now.
func (e *Engine) setDeadline(g *ledger.Gang, least time.Duration) {
	life, timeout := lifeOf(g), g.Declaration.Timeout
	if timeout == 0 && least == 0 {
		return
	}
	at := time.UnixMicro(g.Began).Add(timeout)
	if soonest := e.now.Add(min(least, cmp.Or(timeout, least))); soonest.After(at) {
		at = soonest
	}
	life.overdue = false
	e.reviewAt(g, at, func() { life.overdue = true })
}

func (e *Engine) enlist(g *ledger.Gang, standIn *ledger.Pod, role *ledger.Places) {
	g.Enlist(standIn, role)
	standIn.Part.Urgent = true
	e.recount(standIn, standIn.State)
}

// hasPlace reports whether a real member could take one of its role's places.
func hasPlace(p *ledger.Pod) bool {
	part := p.Part
	return part.Role != nil && !part.Counts && part.Doom == nil && part.Role.Taken < part.Role.Min && p.State != ledger.Leaving
}

func claimPlace(p *ledger.Pod) {
	p.Part.Counts = true
	p.Part.Role.Taken++
}

// takePlace counts a member among the minimum, and warns if it is larger than declared.
func (e *Engine) takePlace(p *ledger.Pod) {
	claimPlace(p)
	e.recount(p, p.State)
	if template := p.Part.Role.Template; template != nil {
		if name := larger(p.Spec.Request, template.Request); name != "" {
			asked, _ := p.Spec.Request.Get(name)
			declared, _ := template.Request.Get(name)
			e.warn(p, fmt.Sprintf("it asks for %s %s, where minResource has %s, and is placed at its real size",
				resource.Round(name, asked), name, resource.Round(name, declared)))
		}
	}
}

func (e *Engine) warn(p *ledger.Pod, detail string) {
	if !p.Part.Warned {
		p.Part.Warned = true
		e.decisions = append(e.decisions, Warn{p.Spec, &reason.Reason{Kind: reason.MemberMismatch, Detail: detail}})
	}
}

// welcome takes in a member that comes after its gang has started.
func (e *Engine) welcome(g *ledger.Gang, p *ledger.Pod) {
	if g.Phase == ledger.Formed {
		return // It may have been scaled since, which changes the declaration.
	}
	if problem := mismatch(g, p); problem != "" {
		e.warn(p, problem)
	}
	lifeOf(g).arrivals = append(lifeOf(g).arrivals, p)
}

// leftBehind follows up a member whose bind has failed. A stand-in keeps room for it while it backs off.
func (e *Engine) leftBehind(p *ledger.Pod) {
	part := p.Part
	g, life := part.Gang, lifeOf(part.Gang)
	if g.Phase != ledger.Started || !part.Counts {
		return
	}
	if part.Owed = true; part.Role.Like == nil {
		part.Role.Like = p.Spec
	}
	if vacate(part); !life.owing {
		life.owing = true
		e.setDeadline(g, mending)
	}
}

// complete reviews a gang that has started and is not yet whole.
func (e *Engine) complete(g *ledger.Gang) {
	life := lifeOf(g)
	arrivals := life.arrivals
	if life.arrivals = nil; life.reopened {
		arrivals = slices.DeleteFunc(slices.Clone(g.Members), func(p *ledger.Pod) bool { return p.Spec.StandIn || !hasPlace(p) })
		slices.SortFunc(arrivals, func(a, b *ledger.Pod) int {
			return cmp.Or(oneIf(b.State.Placed())-oneIf(a.State.Placed()), a.Spec.CompareAge(b.Spec))
		})
		life.reopened = false
	}
	for i, p := range arrivals {
		if e.window <= 0 {
			life.arrivals = arrivals[i:]
			e.unsettleGang(g)
			return
		}
		if p.Part != nil && p.Part.Gang == g && hasPlace(p) && !p.BackingOff() {
			e.takePlace(p)
			e.relieve(p)
		}
	}
	switch {
	case !slices.ContainsFunc(g.Roles, func(role *ledger.Places) bool { return role.Ran < role.Min }):
		e.formed(g)
	case life.overdue:
		e.timeOut(g)
	default:
		for _, role := range g.Roles {
			for role.Like != nil && role.Open() > 0 && life.unplaced < mostUnplaced {
				e.enlist(g, e.ledger.StandIn(g, role.Like), role)
			}
		}
	}
}

// relieve has a member that has taken a place take over from a stand-in. If no
// hold will do for it, it gives one up and goes before all other work.
func (e *Engine) relieve(p *ledger.Pod) {
	role := p.Part.Role
	if p.State == ledger.Waiting && p.Seat != nil && p.App.Hindrance == nil {
		for i := range min(len(role.StandIns), holdsTried) {
			hold := role.StandIns[len(role.StandIns)-1-i]
			if plan := e.takeHold(p, hold); plan != nil {
				e.removePod(hold)
				e.bind(plan)
				return
			}
		}
	}
	if role.Open() < 0 {
		at := slices.IndexFunc(role.StandIns, func(s *ledger.Pod) bool { return s.Node == nil || s.Node == p.Node })
		e.removePod(role.StandIns[max(at, 0)])
	}
	if p.State == ledger.Waiting {
		p.Part.Urgent = true
		e.backlog.File(p)
	}
}

// stillSuits reports that a node which holds room for a pod has not gone, or moved to a pool or a domain that the pod may not use.
func (e *Engine) stillSuits(p *ledger.Pod, n *node.Node) bool {
	return p.Seat != nil && e.placer.Allows(p.Spec, n) && p.Seat.Pools(&queue.Ask{Daemon: p.Spec.Daemon})&(1<<n.Pool) != 0 && (p.Part == nil || p.Part.Gang.Domain.Has(n))
}

// takeHold books a pod in place of a hold, which it leaves lifted.
func (e *Engine) takeHold(p, hold *ledger.Pod) []place.Placement {
	n := hold.Node
	if n == nil || !e.stillSuits(p, n) || p.Size.Unknown || p.Setback != nil && p.Setback.Node == n.Name {
		return nil
	}
	for i, need := range p.Size.Request {
		if id := resource.ID(i); need > 0 && need-hold.Size.Request.At(id) > n.Free().At(id) {
			return nil
		}
	}
	mark := e.ledger.Mark()
	e.ledger.Lift(hold)
	var plan []place.Placement
	if p.Size.Request.FitsIn(hold.Size.Request) || p.Seat.Admit(&queue.Ask{Request: p.Size.Request, Urgent: true}, nil).Pools&(1<<n.Pool) != 0 {
		plan = e.placer.PlaceAt([]place.Spot{{Pod: p, Node: n}})
	}
	if plan == nil {
		e.ledger.Rollback(mark)
	}
	return plan
}

// timeOut ends the holds of a gang that is not whole in time, and its start once no bind is in doubt.
func (e *Engine) timeOut(g *ledger.Gang) {
	e.dropStandIns(g)
	if slices.ContainsFunc(g.Members, func(p *ledger.Pod) bool { return p.State == ledger.Binding }) {
		return
	}
	halfStarted := slices.ContainsFunc(g.Members, func(p *ledger.Pod) bool { return p.Part.Owed && (p.Part.Counts || hasPlace(p)) })
	timedOut := &reason.Reason{Kind: reason.GangTimedOut, Detail: g.Declaration.Timeout.String()}
	var running []*ledger.Pod
	for _, p := range g.Members {
		if p.State == ledger.Running {
			running = append(running, p)
		} else if p.State == ledger.Waiting && g.Declaration.Hard && p.Part.Doom == nil {
			p.Part.Doom = timedOut
			e.decisions = append(e.decisions, Fail{p.Spec, timedOut})
		}
	}
	if halfStarted {
		e.evict(&reason.Reason{Kind: reason.GangHalfStarted}, running...)
	}
	if !halfStarted || e.ledger.Tree.Config.Preemption.ObserveOnly {
		e.formed(g)
	}
}

// formed makes a gang's members ordinary for good.
func (e *Engine) formed(g *ledger.Gang) {
	e.dropStandIns(g)
	life := lifeOf(g)
	e.timers.Cancel(life.timer)
	g.Phase, life.arrivals = ledger.Formed, nil
	for _, p := range g.Members {
		part := p.Part
		if part.Urgent = false; p.Spec.Member.Formed && !part.Witness && p.State != ledger.Leaving {
			part.Witness = true
			life.witnesses++
		}
	}
	e.refile(g)
	e.witness(g)
}
