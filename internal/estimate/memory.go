package estimate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Memory is a copy of what an estimator has learnt. Any goroutine may read it.
type Memory struct {
	// Ended is how many jobs the estimator has seen end.
	Ended int64
	kinds []remembered
}

type remembered struct {
	ledger.History
	last int64
}

// Memory takes a copy. It shares the runs, and leaves the sorting to the reader.
func (e *Estimator) Memory() Memory {
	e.catchUp()
	m := Memory{Ended: e.ended, kinds: make([]remembered, 0, len(e.kinds))}
	for k, h := range e.kinds {
		m.kinds = append(m.kinds, remembered{ledger.History{Kind: k, Runs: h.Runs}, h.Last})
	}
	return m
}

// Histories returns every kind, the one that ended longest ago first.
func (m Memory) Histories() []ledger.History {
	sorted := slices.SortedFunc(slices.Values(m.kinds), func(a, b remembered) int {
		if a.last != b.last {
			return cmp.Compare(a.last, b.last)
		}
		return cmp.Compare(fmt.Sprint(a.Kind), fmt.Sprint(b.Kind))
	})
	histories := make([]ledger.History, len(sorted))
	for i, k := range sorted {
		histories[i] = k.History
	}
	return histories
}

// Recall implements application.Estimator. What it is given counts as older than all that it has seen.
func (e *Estimator) Recall(histories []ledger.History) {
	for i, earlier := range histories {
		h := e.kinds[earlier.Kind]
		if h == nil {
			h = &history{Last: int64(i - len(histories))}
			e.kinds[earlier.Kind] = h
		}
		h.Runs = latest(earlier.Runs, h.Runs)
		e.recalled = true
		e.forget()
	}
}
