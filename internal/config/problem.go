package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxProblems limits the errors, and the warnings, that are kept of one text.
const maxProblems = 1000

// Problem is one error or warning.
type Problem struct {
	Line    int    // from 1; 0 if it is about the whole text
	Where   string // a queue's path or a section such as placementrules; may be empty
	Message string // of a conflict, names both sides and the line of the other
}

// String writes the problem as "line 7: root.a: message".
func (p Problem) String() string {
	text := p.Message
	if p.Where != "" {
		text = p.Where + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Report writes problems as compilers do, one to a line: "queues.yaml:7: error: root.a: message".
func Report(file, severity string, problems []Problem) (lines []string) {
	for _, problem := range problems {
		position := file
		if problem.Line > 0 {
			position = fmt.Sprintf("%s:%d", file, problem.Line)
		}
		problem.Line = 0
		lines = append(lines, fmt.Sprintf("%s: %s: %s", position, severity, problem))
	}
	return lines
}

// Error is the refusal of a configuration. Both lists are in order of line.
type Error struct {
	Problems []Problem // never empty
	Warnings []Problem
}

// Error lists the problems, one to a line, without the warnings.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

type problemList struct {
	kept  []Problem
	count int
}

func (l *problemList) add(line int, where, format string, args ...any) {
	l.count++
	if l.count <= maxProblems {
		l.kept = append(l.kept, Problem{line, where, fmt.Sprintf(format, args...)})
	}
}

func (l *problemList) sorted() []Problem {
	slices.SortStableFunc(l.kept, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if more := l.count - len(l.kept); more > 0 {
		return append(l.kept, Problem{Message: fmt.Sprintf("%d more are not shown", more)})
	}
	return l.kept
}

// findings are what all the readers of one text share.
type findings struct {
	errors, warnings   problemList
	queues, properties int // read so far, to enforce the limits
	sawCPU             bool
}

func (f *findings) refusal() error {
	if f.errors.count == 0 {
		return nil
	}
	return &Error{Problems: f.errors.sorted(), Warnings: f.warnings.sorted()}
}

// overLimit reports that reading was cut short, so that drafts are incomplete.
func (f *findings) overLimit() bool {
	return f.queues > MaxQueues || f.properties > MaxProperties
}

// reader reads one part of the text and files problems under its name.
type reader struct {
	*findings
	where string
	// unused is set in a part that has no effect, where a bad quantity only warns.
	unused bool
	// cpuApart takes cpu for a resource of its own, as YuniKorn does.
	cpuApart bool
}

// quietReader is for a second look at what is reported elsewhere.
func quietReader() reader { return reader{findings: &findings{}} }

func (r reader) at(where string) reader {
	r.where = where
	return r
}

func (r reader) errorf(line int, format string, args ...any) {
	r.errors.add(line, r.where, format, args...)
}

func (r reader) warnf(line int, format string, args ...any) {
	r.warnings.add(line, r.where, format, args...)
}

// nearest returns the known word that a word is likely a misspelling of, or "".
func nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best := ""
	least := min(len(word)/4+1, 3) + 1
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance < least {
			best = candidate
			least = distance
		}
	}
	return best
}

// suggest ends a message about an unknown word with its near match, if any.
func suggest(word string, known []string) string {
	if match := nearest(word, known); match != "" {
		return "; did you mean " + match + "?"
	}
	return ""
}

// suggestOrList is like suggest, and falls back on listing the known words.
func suggestOrList(word string, known []string) string {
	return cmp.Or(suggest(word, known), "; use "+oneOf(known))
}

// oneOf writes "a, b or c".
func oneOf(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
