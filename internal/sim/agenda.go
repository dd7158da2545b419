package sim

import (
	"math/bits"
	"time"
)

// agenda has the pods that are due: running ones to end, and delayed ones to be
// asked for. Those of one instant come in the order in which they were added.
//
// It is a radix heap, which reads memory in order, where a binary heap misses
// the cache at every level. An entry's bucket is the highest bit in which its
// time differs from that of the last one taken.
type agenda struct {
	buckets [64][]appointment
	least   [64]time.Duration // in each bucket
	filled  uint64            // the buckets that have entries
	taken   int               // from bucket 0
	last    time.Duration
	pending int // entries that are not cancelled
}

type appointment struct {
	at  time.Duration
	pod *pod
}

// add makes a pod due at a time, which must not be before that of the last pop.
func (a *agenda) add(p *pod, at time.Duration) {
	p.due = true
	a.pending++
	a.file(appointment{at, p})
}

func (a *agenda) file(entry appointment) {
	i := bits.Len64(uint64(entry.at ^ a.last)) //nolint:gosec // No time is negative.
	if a.filled&(1<<i) == 0 || entry.at < a.least[i] {
		a.least[i] = entry.at
	}
	a.buckets[i] = append(a.buckets[i], entry)
	a.filled |= 1 << i
}

// cancel leaves the entry where it is. The pod must not be added again.
func (a *agenda) cancel(p *pod) {
	if !p.due {
		return
	}
	p.due = false
	a.pending--
	if a.pending == 0 && a.filled != 0 {
		*a = agenda{last: a.last} // Cancelled entries would make next return a time that has passed.
	}
}

func (a *agenda) next() time.Duration {
	if a.pending == 0 {
		return never
	}
	return a.least[bits.TrailingZeros64(a.filled)]
}

// pop takes the entry of next. It returns nil if that was cancelled.
func (a *agenda) pop() *pod {
	if i := bits.TrailingZeros64(a.filled); i > 0 {
		entries := a.buckets[i]
		a.last = a.least[i]
		a.buckets[i] = entries[:0]
		a.filled &^= 1 << i
		for _, entry := range entries {
			a.file(entry)
		}
		clear(entries)
	}
	now := a.buckets[0]
	p := now[a.taken].pod
	a.taken++
	if a.taken == len(now) {
		clear(now)
		a.buckets[0] = now[:0]
		a.taken = 0
		a.filled &^= 1
	}
	if !p.due {
		return nil
	}
	a.cancel(p)
	return p
}
