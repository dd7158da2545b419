package yarn

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

// report collects what the user is told: notes on a conversion that goes on,
// and faults that end it.
type report struct {
	notes, faults []config.Problem
	seen          map[config.Problem]bool // many queues may read one setting
	entries       int
}

func (r *report) note(s *setting, format string, args ...any) {
	r.add(&r.notes, s.line, s.name(), format, args...)
}

func (r *report) noteLine(line int, format string, args ...any) {
	r.add(&r.notes, line, "", format, args...)
}

func (r *report) refuse(s *setting, format string, args ...any) {
	r.add(&r.faults, s.line, s.name(), format, args...)
}

func (r *report) refuseLine(line int, format string, args ...any) {
	r.add(&r.faults, line, "", format, args...)
}

func (r *report) add(list *[]config.Problem, line int, where, format string, args ...any) {
	p := config.Problem{Line: line, Where: text.Safe(where), Message: text.Safe(fmt.Sprintf(format, args...))}
	if r.seen[p] || !r.spend(1) {
		return
	}
	if r.seen == nil {
		r.seen = map[config.Problem]bool{}
	}
	r.seen[p] = true
	*list = append(*list, p)
}

// spend counts entries of the result, and reports whether they are within MaxEntries.
func (r *report) spend(entries int) bool {
	r.entries += entries
	return !r.exhausted()
}

func (r *report) exhausted() bool { return r.entries > MaxEntries }

func (r *report) failed() bool { return len(r.faults) > 0 || r.exhausted() }

func (r *report) refusal() error {
	if r.exhausted() {
		message := fmt.Sprintf("the result would have more than the limit of %d notes, rules, pools on queues and inherited properties", MaxEntries)
		return &config.Error{Problems: []config.Problem{{Message: message}}}
	}
	return &config.Error{Problems: byLine(r.faults)}
}

func byLine(problems []config.Problem) []config.Problem {
	slices.SortStableFunc(problems, func(a, b config.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}
