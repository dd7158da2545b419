package reserve

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// A pod that is let onto reserved room on the word of its max runtime is on loan, and may be
// evicted if it breaks that word. One that is let on by an estimate is not.

// Lender stands for a gang that has or had a reservation. It is the UID of the gang's first pod.
// A loan so outlasts a reservation that is made anew for the same gang. The zero value is nobody.
type Lender string

// LenderFor returns what stands for a gang in its loans.
func LenderFor(r *place.Request) Lender { return Lender(r.First.Spec().UID) }

type loans struct {
	byPod    map[*ledger.Pod]Lender
	byLender map[Lender]map[*ledger.Pod]bool
	// lending changes whenever a reservation that has loans begins or ends.
	lending uint64
}

func newLoans() loans {
	return loans{byPod: map[*ledger.Pod]Lender{}, byLender: map[Lender]map[*ledger.Pod]bool{}}
}

func (l *loans) lend(p *ledger.Pod, lender Lender) {
	l.Forgive(p)
	l.byPod[p] = lender
	if l.byLender[lender] == nil {
		l.byLender[lender] = map[*ledger.Pod]bool{}
	}
	l.byLender[lender][p] = true
}

// Forgive ends a pod's loan, if it has one, and lets it keep the room.
func (l *loans) Forgive(p *ledger.Pod) {
	lender := l.byPod[p]
	if lender == "" {
		return
	}
	delete(l.byPod, p)
	delete(l.byLender[lender], p)
	if len(l.byLender[lender]) == 0 {
		delete(l.byLender, lender)
	}
}

// LenderOf returns the gang whose reservation a pod was let onto. That may have started or gone since.
func (l *loans) LenderOf(p *ledger.Pod) Lender { return l.byPod[p] }

// AnyLoan reports whether any pod that is on loan from a gang passes a test, which must only read.
func (l *loans) AnyLoan(lender Lender, test func(*ledger.Pod) bool) bool {
	for p := range l.byLender[lender] {
		if test(p) {
			return true
		}
	}
	return false
}

// Lending changes whenever Lent does for a pod that stays where it is.
func (l *loans) Lending() uint64 { return l.lending }

func (l *loans) hasLent(v *Reservation) bool { return len(l.byLender[LenderFor(&v.request)]) > 0 }

// noteLender follows the beginning or the end of a reservation.
func (l *loans) noteLender(v *Reservation) {
	if l.hasLent(v) {
		l.lending++
	}
}

// Lend records which pods of a plan have been let onto reserved room or quota, within what was withheld from their gang.
func (s *Reservations) Lend(plan place.Plan, withheld *place.Withheld) {
	for _, v := range s.all {
		v.guessed = v.guessed || withheld.Lending&^withheld.OnWord&v.bit() != 0
	}
	for _, placement := range plan {
		p := placement.Pod
		if !placement.Lent || p.Spec().StandIn {
			continue
		}
		lenders := withheld.OnWord
		at := slices.IndexFunc(s.all, func(v *Reservation) bool { return p.Node().Withholds(lenders & v.bit()) })
		if at < 0 {
			at = slices.IndexFunc(s.all, func(v *Reservation) bool { return lenders&v.bit() != 0 })
		}
		s.lend(p, LenderFor(&s.all[at].request))
	}
}

// restoreLoan takes the loan of a pod that is found running from its grant.
func (s *Reservations) restoreLoan(p *ledger.Pod) {
	if grant := p.Spec().Granted(); grant != nil && grant.Lender != "" && p.Node() != nil {
		s.lend(p, Lender(grant.Lender))
	}
}

// Lent reports whether a pod is on loan from a reservation that is in force.
func (s *Reservations) Lent(p *ledger.Pod) bool {
	lender := s.byPod[p]
	return lender != "" && slices.ContainsFunc(s.all, func(v *Reservation) bool { return LenderFor(&v.request) == lender })
}

// outlive works out new ends for the pods that have shown theirs to be wrong.
// One that has passed its max runtime on loan keeps its end, since it can be evicted.
func (s *Reservations) outlive() {
	now := s.ledger.Now()
	var late []*ledger.Pod
	for pod := range s.ledger.Ending() {
		if pod.Likely() > now {
			break
		}
		late = append(late, pod)
	}
	for _, pod := range late {
		ending := pod.Spec().Enforced || pod.State() == ledger.Leaving
		switch {
		case pod.End() == 0 || pod.End() > now:
			s.ledger.Outlive(pod)
		case ending && now-pod.End() >= ledger.Patience.Microseconds(), !ending && !s.Lent(pod):
			s.ledger.Overstay(pod)
		}
	}
}
