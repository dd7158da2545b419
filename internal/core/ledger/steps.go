package ledger

import (
	"cmp"
	"strconv"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Hold keeps room on a node for a waiting pod: on some devices, or on those that the node chooses.
func (l *Ledger) Hold(p *Pod, n *node.Node, devices ...node.Part) { l.step(p, Held, n, devices...) }

// Bind gives a waiting pod room on a node, as Hold does.
func (l *Ledger) Bind(p *Pod, n *node.Node, devices ...node.Part) { l.step(p, Binding, n, devices...) }

// Attempt numbers a bind that is being asked for. No number comes twice. The minimum is zero for a pod that starts alone.
func (l *Ledger) Attempt(p *Pod, gangMinimum int) uint64 {
	p.alone = gangMinimum == 0
	p.gangMinimum = gangMinimum
	p.App().served = l.Now()
	l.attempts++
	p.attempt = l.attempts
	return p.attempt
}

// Unbind gives back the room of a pod that is not bound.
func (l *Ledger) Unbind(p *Pod) { l.step(p, Waiting, nil) }

// Refuse is Unbind for a pod whose bind has failed.
func (l *Ledger) Refuse(p *Pod) {
	p.refusedBy = p.Node().Name
	l.Unbind(p)
}

// Confirm records that a pod's bind has succeeded, or that it is not leaving after all.
func (l *Ledger) Confirm(p *Pod) {
	p.dismissal = nil
	l.step(p, Running, p.Node())
}

// Dismiss records that a running pod has been told to go, and why.
func (l *Ledger) Dismiss(p *Pod, why *reason.Reason) {
	p.dismissal = why
	l.step(p, Leaving, p.Node())
}

// Remove takes a pod off the books for good. No trial may undo it.
func (l *Ledger) Remove(p *Pod) { l.move(p, Standing{Spec: p.Spec()}) }

// Lift takes a pod off a node that the cluster has, for a trial.
func (l *Ledger) Lift(p *Pod) { l.step(p, Away, nil) }

// LiftBut is Lift for a pod whose claims other pods go on using. Until it is restored, it stands for those claims alone.
func (l *Ledger) LiftBut(p *Pod, remnant Remnant) {
	to := p.standing
	to.Size = remnant.Size
	to.Devices = remnant.Devices
	to.remnant = true
	l.move(p, to)
}

// Restore puts a lifted pod back as it stood, without undoing what came after.
func (l *Ledger) Restore(p *Pod, stood Standing) { l.move(p, stood) }

// Expect counts a waiting pod as pending in another pool.
func (l *Ledger) Expect(p *Pod, pool int) {
	to := p.standing
	to.Pool = pool
	l.move(p, to)
}

// StandIn adds a waiting record for a member of a gang that does not exist yet.
// It has the gang's age and priority, and asks for what a like pod does.
func (l *Ledger) StandIn(app *Application, gang *GangSpec, like *PodSpec) *Pod {
	return l.Record(nil, l.nextStandIn(gang, like), app)
}

// Lead is StandIn for the one that waits for a gang with no pods. It has the gang's own name.
func (l *Ledger) Lead(app *Application, gang *GangSpec, like *PodSpec) *Pod {
	spec := l.nextStandIn(gang, like)
	spec.Name = gang.Name
	return l.Record(nil, spec, app)
}

func (l *Ledger) nextStandIn(gang *GangSpec, like *PodSpec) *PodSpec {
	l.standIns++
	return gang.StandIn("-hold-"+strconv.FormatUint(l.standIns, 36), like)
}

func (l *Ledger) step(p *Pod, state State, n *node.Node, devices ...node.Part) {
	to := p.standing
	to.State = state
	to.Node = n
	if devices != nil {
		to.Devices = devices
	} else {
		l.assign(&p.standing, &to)
	}
	l.time(p, &to)
	l.move(p, to.inPool())
}

// time works out when a pod began and when it ends, for a standing that it is about to get.
func (l *Ledger) time(p *Pod, to *Standing) {
	spec := to.Spec
	if to.State.Placed() && p.State() < Binding {
		p.since = l.now
		if grant := spec.Granted(); grant != nil {
			p.since = min(grant.Began, l.now)
		}
	}
	switch {
	case to.State < Binding:
		to.End = 0
	case spec.Deleted != 0:
		to.End = spec.Deleted
	case to.State == Leaving && p.State() == Leaving:
		// Its grace period is running already.
	case to.State == Leaving:
		to.End = l.now + spec.Grace.Microseconds()
	case to.maxRuntime() > 0:
		to.End = cmp.Or(spec.Began, p.since) + to.maxRuntime().Microseconds()
		to.End = min(to.End, cmp.Or(spec.Deadline, to.End))
	default:
		to.End = 0
	}
	l.expect(p, to)
}
