package ledger

import "github.com/allot-scheduler/allot/internal/core/reason"

// Precedence stands for the priorities of an application's pods in the order of its leaf, and nowhere else.
type Precedence struct {
	Priority int32
	// OnlyLowers leaves an application whose pods have a lower priority at that.
	OnlyLowers bool
}

// Over returns the priority of an application whose pods have one. The receiver may be nil.
func (p *Precedence) Over(pods int32) int32 {
	switch {
	case p == nil:
		return pods
	case p.OnlyLowers:
		return min(pods, p.Priority)
	}
	return p.Priority
}

// Priority orders the application in its leaf, while any of its pods waits.
func (a *Application) Priority() int32 { return a.precedence.Over(a.priorities.Highest()) }

// SetPrecedence gives an application a precedence, or with nil none.
func (l *Ledger) SetPrecedence(a *Application, p *Precedence) { a.precedence = p }

// Pause is like Hinder, and is lifted apart from it.
func (l *Ledger) Pause(a *Application, why *reason.Reason) {
	a.pause = why
	a.settle()
}

// Paused reports that an order keeps the application's pods waiting.
func (a *Application) Paused() bool { return a.pause != nil }

// Backdate has an application count as submitted no later than a time.
func (l *Ledger) Backdate(a *Application, submitted int64) { a.submitted = min(a.submitted, submitted) }
