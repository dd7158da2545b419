package backlog

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
)

// roll is the pods of a batch, oldest first. Pods mostly arrive in that order
// and leave from the front, so a sorted slice does with a few memory reads what
// a heap would do with many. Each pod's Position is its index plus dropped.
type roll struct {
	pods    []entry
	dropped int // from the front
	sorted  int // the pods before this are in order
	count   int
}

// entry has a copy of the pod's age, so that ordering reads no record.
type entry struct {
	pod     [1]*ledger.Pod // nil if it has left
	created int64
}

func (e entry) left() bool { return e.pod[0] == nil }

// add reports whether the roll must be settled again.
func (r *roll) add(p *ledger.Pod) (unsettled bool) {
	size := len(r.pods)
	if size == cap(r.pods) && size > 1 {
		r.pods = slices.Grow(r.pods, max(size, 6))
	}
	p.Position, r.pods = r.dropped+size, append(r.pods, entry{[1]*ledger.Pod{p}, p.Spec.Created})
	if r.count++; size == 0 || r.sorted < size || r.pods[size-1].left() || r.pods[size-1].created >= p.Spec.Created {
		return true
	}
	r.sorted++
	return false
}

func (r *roll) remove(p *ledger.Pod) {
	r.pods[p.Position-r.dropped] = entry{}
	r.count--
}

// settle restores the order of a roll that is not empty.
func (r *roll) settle() {
	from := len(r.pods)
	if from > 4*r.count+128 {
		from = 0
	} else if r.sorted < from {
		from = r.disorder()
	}
	if from < len(r.pods) {
		rest := slices.DeleteFunc(r.pods[from:], entry.left)
		warm(rest)
		slices.SortFunc(rest, byAge)
		for i, e := range rest {
			e.pod[0].Position = r.dropped + from + i
		}
		r.pods = r.pods[:from+len(rest)]
	}
	for r.pods[0].left() {
		r.pods, r.dropped = r.pods[1:], r.dropped+1
	}
	r.sorted = len(r.pods)
}

// disorder returns the first index that the pods added since the last settle displace.
func (r *roll) disorder() int {
	if r.sorted == 0 {
		return 0
	}
	var oldest entry
	for _, e := range r.pods[r.sorted:] {
		if !e.left() && (oldest.left() || byAge(e, oldest) < 0) {
			oldest = e
		}
	}
	at := r.sorted
	for !oldest.left() && at > 0 && (r.pods[at-1].left() || byAge(r.pods[at-1], oldest) > 0) {
		at--
	}
	return at
}

// warm prefetches what a sort will read, if that is little enough to stay at hand.
func warm(entries []entry) {
	const most = 512
	if len(entries) > most {
		return
	}
	for _, e := range entries {
		prefetch.Start(e.pod[0], 1)
	}
	for _, e := range entries {
		prefetch.Start(e.pod[0].Spec, ledger.HotBytes)
	}
	for _, e := range entries {
		prefetch.Text(e.pod[0].Spec.Name)
	}
}

func byAge(a, b entry) int {
	if a.created != b.created {
		return cmp.Compare(a.created, b.created)
	}
	return a.pod[0].Spec.CompareAge(b.pod[0].Spec)
}

// head is the first pod of a settled roll.
func (r *roll) head() entry { return r.pods[0] }

// prefetch asks for the head's spec, and for the pod after it, whose spec is so at hand to ask for in its turn.
func (r *roll) prefetch() {
	if len(r.pods) > 1 {
		prefetch.Of(r.pods[1].pod[0])
	}
	prefetch.Start(r.head().pod[0].Spec, ledger.HotBytes)
}
