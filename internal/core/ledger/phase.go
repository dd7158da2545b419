package ledger

import "github.com/allot-scheduler/allot/internal/core/reason"

// Phase is an application's state, by YuniKorn's names.
type Phase string

// The phases.
const (
	PhaseNew        Phase = "New"
	PhaseAccepted   Phase = "Accepted"
	PhaseRunning    Phase = "Running"
	PhaseCompleting Phase = "Completing"
	PhaseCompleted  Phase = "Completed"
	PhaseFailing    Phase = "Failing"
	PhaseFailed     Phase = "Failed"
	PhaseRejected   Phase = "Rejected"
)

// Phase is the state of an application that has not ended.
func (a *Application) Phase() Phase {
	switch {
	case a.seat == nil && a.HinderedBy(reason.ApplicationRefused):
		return PhaseRejected
	case a.seat == nil:
		return PhaseNew
	case a.HinderedBy(reason.LifetimeExceeded):
		return PhaseFailing
	case len(a.pods) == 0:
		return PhaseCompleting
	case a.ran || a.placed > a.held:
		return PhaseRunning
	}
	return PhaseAccepted
}

// final returns the phase in which an application ends, from its last.
func (p Phase) final() Phase {
	switch p {
	case PhaseRejected:
		return PhaseRejected
	case PhaseFailing:
		return PhaseFailed
	}
	return PhaseCompleted
}
