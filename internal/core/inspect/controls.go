package inspect

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Subject is what an operator's order needs to know of an application.
type Subject struct {
	User      string
	Queue     *queue.Identity // nil if it has none
	Submitted int64
	// Oldest is nil if it has no pods.
	Oldest *ledger.PodSpec
	// Priority is the highest of its pods', or order.NoPriority.
	Priority int32
	Running  int // pods that are bound or being bound, and not leaving
}

// Subject describes an application that is under way, or returns nil.
func (i Inspector) Subject(namespace, id string) *Subject {
	app := i.ledger.Application(namespace, id)
	if app == nil {
		return nil
	}
	s := &Subject{User: app.First().Submission.User, Queue: app.Account().Queue, Submitted: app.Submitted(), Priority: order.NoPriority}
	for _, p := range app.Pods() {
		spec := p.Spec()
		s.Priority = max(s.Priority, spec.Priority)
		if !spec.StandIn && (s.Oldest == nil || spec.CompareAge(s.Oldest) < 0) {
			s.Oldest = spec
		}
		if p.State() == ledger.Binding || p.State() == ledger.Running {
			s.Running++
		}
	}
	return s
}

// Exists reports whether an application is under way.
func (i Inspector) Exists(namespace, id string) bool {
	return i.ledger.Application(namespace, id) != nil
}
