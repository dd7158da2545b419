package backlog

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
)

// roll is the pods of a batch, oldest first. Pods mostly arrive in that order
// and leave from the front, so a sorted slice does with a few memory reads what
// a heap would do with many. Each pod's Position is its index.
type roll struct {
	pods   []entry
	first  int // no pod is before this
	sorted int // the pods before this are in order
	count  int
}

// entry has a copy of the pod's age, so that ordering reads no record.
type entry struct {
	pod     [1]*ledger.Pod // nil if it has left
	created int64
}

func (e entry) left() bool { return e.pod[0] == nil }

func (r *roll) add(p *ledger.Pod) {
	p.Position, r.pods = len(r.pods), append(r.pods, entry{[1]*ledger.Pod{p}, p.Spec.Created})
	r.count++
}

func (r *roll) remove(p *ledger.Pod) {
	r.pods[p.Position] = entry{}
	r.count--
}

// settle restores the order of a roll that is not empty.
func (r *roll) settle() {
	from := len(r.pods)
	if r.sorted < from {
		from = r.disorder()
	}
	if len(r.pods) > 4*r.count+128 {
		from, r.first = 0, 0
	}
	if from < len(r.pods) {
		rest := slices.DeleteFunc(r.pods[from:], entry.left)
		warm(rest)
		slices.SortFunc(rest, byAge)
		for i, e := range rest {
			e.pod[0].Position = from + i
		}
		r.pods, r.first = r.pods[:from+len(rest)], min(r.first, from)
	}
	r.sorted = len(r.pods)
	for r.pods[r.first].left() {
		r.first++
	}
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
	for !oldest.left() && at > r.first && (r.pods[at-1].left() || byAge(r.pods[at-1], oldest) > 0) {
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
func (r *roll) head() entry { return r.pods[r.first] }

// prefetch asks for the head's spec, and for the pod after it, whose spec is so at hand to ask for in its turn.
func (r *roll) prefetch() {
	if next := r.first + 1; next < len(r.pods) {
		prefetch.Of(r.pods[next].pod[0])
	}
	prefetch.Start(r.head().pod[0].Spec, ledger.HotBytes)
}
