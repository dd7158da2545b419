package explain

import (
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Current returns what blocks a line now, with the figures of now, or nil if the line is about to be tried.
// A line that lacks only nodes has reason.NoRoom, even if its pods are told of a quota that earlier pods will fill.
func (e *Explainer) Current(l *backlog.Line) *reason.Reason {
	why, _ := e.diagnose(l)
	return why
}
