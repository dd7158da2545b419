package ledger

import "time"

// Grant is what allot decided about a pod when it bound it. It travels with the
// pod, so that neither an edit of the pod nor a restart of allot can change it.
type Grant struct {
	// Group is the one that limits counted the application under, if any.
	Application, Queue, User, Group string
	Began                           int64
	MaxRuntime                      time.Duration
	// Lender stands for the gang whose reserved room the pod was let onto, if any.
	Lender      string
	Unevictable bool
	Driver      bool
	// InGang is set for a pod that was started as part of its gang's minimum, and not alone.
	InGang bool
	// GangMinimum is the size that this minimum was declared to have, or zero if that is not known.
	GangMinimum int
}

// Owner is the part of a Grant that all pods of an application share. It never changes.
type Owner struct{ Application, Queue, User, Group string }

// AsGranted returns a pod's description without the edits that would undo what was
// decided when it was given room. The pod's record is nil if it is new.
func AsGranted(p *Pod, spec *PodSpec) *PodSpec {
	switch {
	case p != nil && p.State() >= Binding:
		given := p.Spec()
		return spec.keeping(&Grant{Application: given.Submission.ID, User: given.Submission.User, MaxRuntime: given.MaxRuntime, Driver: given.Driver})
	case spec.Granted() != nil:
		return spec.keeping(spec.Grant)
	}
	return spec
}

// Granted returns the Grant of a bound pod, or nil. One on a pod that is not bound means nothing.
func (s *PodSpec) Granted() *Grant {
	if s.Node == "" {
		return nil
	}
	return s.Grant
}

// keeping returns the description as a grant has it. A max runtime may still be declared, or made shorter.
func (s *PodSpec) keeping(grant *Grant) *PodSpec {
	extended := grant.MaxRuntime > 0 && (s.MaxRuntime == 0 || s.MaxRuntime > grant.MaxRuntime)
	if !extended && s.Driver == grant.Driver && s.Submission.ID == grant.Application && s.Submission.User == grant.User {
		return s
	}
	kept := *s
	kept.Driver = grant.Driver
	kept.Submission.ID = grant.Application
	kept.Submission.User = grant.User
	if extended {
		kept.MaxRuntime = grant.MaxRuntime
		kept.Enforced = false
	}
	return &kept
}

// Shield says whether a waiting pod is unevictable through its gang, whatever it says itself.
func (l *Ledger) Shield(p *Pod, shielded bool) {
	p.shielded = shielded
	to := p.standing
	to.Unevictable = shielded || p.Spec().Unevictable
	if p.State() == Waiting && to.Unevictable != p.Unevictable() {
		l.move(p, to)
	}
}

// believe takes over what a description says of a pod that the ledger has not given room.
// A bound pod is taken at the word of its grant alone.
func (p *Pod) believe(to *Standing) {
	spec := to.Spec
	grant := spec.Granted()
	switch {
	case spec.Node == "":
		to.Unevictable = spec.Unevictable || p.shielded
	case grant == nil:
		to.Unevictable = false
		p.alone = false
		p.gangMinimum = 0
	default:
		to.Unevictable = grant.Unevictable
		p.alone = !grant.InGang
		p.gangMinimum = grant.GangMinimum
	}
}
