// Package config turns queues.yaml into the core's plain values.
//
// FromConfigMaps and FromFile find the text, and Load reads it in three steps:
// it parses YAML within fixed limits, reads the nodes into drafts that remember
// their lines, and checks the drafts against each other in one walk down the
// tree. No step stops at a problem that it can read past, so one run reports
// them all.
package config

import (
	"bytes"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Limits on a configuration, besides queue.MaxDepth and queue.MaxPools.
const (
	// MaxSize is the most bytes of text, after gunzipping.
	MaxSize = 8 << 20
	// MaxValues is the most YAML keys and values once aliases are expanded.
	// A long one counts once more for every 32 bytes.
	MaxValues = 2_000_000
	// MaxQueues is the most queues in a file.
	MaxQueues = 50_000
	// MaxResources is the most resources in one map of quantities.
	MaxResources = 100
	// MaxProperties is the most properties, inherited ones included, summed
	// over the queues that set any.
	MaxProperties = 1_000_000
)

// Builtin is the configuration that an empty text stands for: everyone may
// submit, and each namespace gets a queue.
const Builtin = `partitions:
  - name: default
    placementrules:
      - name: tag
        value: namespace
        create: true
    queues:
      - name: root
        submitacl: '*'
`

// Loaded is a configuration that was accepted.
type Loaded struct {
	Config   *queue.Config // of the partition default
	Text     []byte        // that it was read from
	Queues   int           // in Config, root included
	Builtin  bool          // the text was empty
	Warnings []Problem     // in order of line
}

// Doubts are the warnings for someone who has handed in a text: an empty one is
// as likely the work of a failed export as a choice.
func (l *Loaded) Doubts() []Problem {
	if l.Builtin {
		return []Problem{{Message: "the text is empty, so everyone may submit and each namespace gets a queue"}}
	}
	return l.Warnings
}

// Load reads and checks the text of a queues.yaml. Any error is an *Error.
func Load(text []byte) (*Loaded, error) {
	return Source{Text: text}.Load()
}

// Load is like the function Load, and counts lines as the source's file does.
func (s Source) Load() (*Loaded, error) {
	r := reader{findings: &findings{}}
	var chosen *partition
	builtin := false
	if text, ok := r.plainText(s.Text); ok {
		builtin = len(bytes.TrimSpace(text)) == 0
		if builtin {
			text = []byte(Builtin)
		}
		chosen = r.chosenPartition(text, s.LinesBefore)
		r.excuseCPU(text)
	}
	if err := r.refusal(); err != nil {
		return nil, err
	}
	return &Loaded{Config: &chosen.config, Text: s.Text, Queues: chosen.queues, Builtin: builtin, Warnings: r.warnings.sorted()}, nil
}

// chosenPartition reads and checks a text. It may return nil if it has found an error.
func (r reader) chosenPartition(text []byte, linesBefore int) *partition {
	top := r.document(text, linesBefore)
	if top == nil {
		return nil
	}
	return r.partitions(top)
}
