// Package yarn converts the configuration of Hadoop YARN's Capacity Scheduler
// to a queues.yaml.
//
// The input is a flat list of settings. As in YARN, the tree is found from
// root.queues, and each part of the conversion asks for the keys that it
// understands. What nothing has asked for by the end is reported as dropped,
// so no setting can vanish unnoticed. The result then goes through the
// scheduler's own loader, which alone decides what is valid.
package yarn

import (
	"errors"
	"regexp"
	"strings"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/text"
)

// Limits on a conversion, besides those of package config.
const (
	// MaxSettings is the most settings in a file.
	MaxSettings = 200_000
	// MaxMappings is the most mapping rules in a file.
	MaxMappings = 10_000
	// MaxEntries is the most notes, parts of rules, pools on queues and
	// inherited properties in a result. A short file can multiply these.
	MaxEntries = 200_000
)

// Result is a converted configuration.
type Result struct {
	YAML   []byte // config.Load accepts it
	Queues int    // root included
	// Notes name what was dropped or approximated, and what the loader warns
	// of. Their lines are those of the input.
	Notes []config.Problem
}

// converter is the state of one conversion.
type converter struct {
	settings
	report
	tree
	labels []string // YARN's node labels; a label's index is its bit in a set
	// usesGroups is set once an ACL or a rule depends on a user's groups.
	usesGroups bool
}

// Convert reads a capacity-scheduler.xml, or the same settings as lines of
// key=value or in the JSON of Amazon EMR. It opens nothing that the text refers
// to. Any error is a *config.Error, with lines of the input.
func Convert(input []byte) (*Result, error) {
	c := &converter{}
	c.read(input)
	if !c.failed() {
		c.findTree()
	}
	if c.failed() {
		return nil, c.refusal()
	}
	c.findLabels()
	root := c.queue(c.root, heritage{})
	rules := c.placement()
	preemption := c.preemptionSwitches()
	c.noteDifferences()
	c.noteUnused()
	if c.failed() {
		return nil, c.refusal()
	}
	out, err := c.document(preemption, rules, root)
	if err != nil {
		c.refuseLine(0, "the result cannot be written: %v", err)
		return nil, c.refusal()
	}
	loaded, err := config.Load(out)
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		c.faults = c.traceBack(refusal.Problems)
		return nil, c.refusal()
	}
	c.notes = append(c.notes, c.traceBack(loaded.Warnings)...)
	return &Result{YAML: out, Queues: loaded.Queues, Notes: byLine(c.notes)}, nil
}

// noteDifferences says once what applies to the whole file.
func (c *converter) noteDifferences() {
	c.noteLine(0, "YARN's defaults for user-limit-factor (1), maximum-am-resource-percent (0.1) and maximum-applications "+
		"are not carried over: where the file sets no limit, a lone user may borrow idle room up to the max, and drivers have no cap")
	if s := c.get(global, "resource-calculator"); s == nil {
		c.noteLine(0, "shares and limits hold in every resource, where YARN by default compares only memory")
	} else if !strings.HasSuffix(s.value, "DominantResourceCalculator") {
		c.note(s, "dropped: shares and limits hold in every resource, not in memory alone")
	}
	if c.usesGroups {
		c.noteLine(0, "Hadoop's group mapping is not in this file: set usergroupresolver, or else a user whose pod "+
			"names no groups has one, named like the user")
	}
}

var lineOfResult = regexp.MustCompile(` \(line \d+\)`)

// traceBack moves the loader's problems from the result, which the user may
// never see, to the lines of the input that declare their queues.
func (c *converter) traceBack(problems []config.Problem) []config.Problem {
	for i, p := range problems {
		problems[i] = config.Problem{Where: p.Where, Message: text.Safe(lineOfResult.ReplaceAllString(p.Message, ""))}
		if q := c.byPath[p.Where]; q != nil {
			problems[i].Line = q.line
		}
	}
	return problems
}
