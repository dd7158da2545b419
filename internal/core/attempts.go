package core

import "github.com/allot-scheduler/allot/internal/core/ledger"

// attempts are the binds that have had no outcome. The low half of a number is
// its slot, and the high half counts that slot's uses, so that none comes twice.
type attempts struct {
	slots  []attempt
	vacant []uint32
}

type attempt struct {
	number uint64
	pod    *ledger.Pod // nil in a vacant slot
}

func (s *attempts) begin(p *ledger.Pod) uint64 {
	if len(s.vacant) == 0 {
		slot := uint32(len(s.slots)) //nolint:gosec // There are fewer pods than that.
		s.slots, s.vacant = append(s.slots, attempt{number: uint64(slot)}), append(s.vacant, slot)
	}
	last := len(s.vacant) - 1
	a := &s.slots[s.vacant[last]]
	a.number, a.pod, s.vacant = a.number+1<<32, p, s.vacant[:last]
	return a.number
}

// end returns the pod of the attempt that an outcome answers, or nil if none is open.
func (s *attempts) end(outcome Outcome) *ledger.Pod {
	slot := uint32(outcome.Attempt) //nolint:gosec // The low half is wanted.
	if int(slot) >= len(s.slots) {
		return nil
	}
	a := &s.slots[slot]
	p := a.pod
	if p == nil || a.number != outcome.Attempt || p.Spec.UID != outcome.UID {
		return nil
	}
	a.pod, s.vacant = nil, append(s.vacant, slot)
	return p
}
