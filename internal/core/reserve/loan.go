package reserve

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// Lender stands for a gang that has or had a reservation. It is the UID of the gang's first pod.
// A loan so outlasts a reservation that is made anew for the same gang. The zero value is nobody.
type Lender string

// LenderFor returns what stands for a gang in its loans.
func LenderFor(r *place.Request) Lender { return Lender(r.First.Spec().UID) }

// Lend records which pods of a plan have been let onto reserved room or quota.
func (s *Reservations) Lend(plan place.Plan) {
	for _, placement := range plan {
		if placement.Lent && !placement.Pod.Spec().StandIn {
			s.loans[placement.Pod] = s.Lending()
		}
	}
}

// restoreLoan takes the loan of a pod that is found running from its grant.
func (s *Reservations) restoreLoan(p *ledger.Pod) {
	if grant := p.Spec().Granted(); grant != nil && grant.Lender != "" && p.Node() != nil {
		s.loans[p] = Lender(grant.Lender)
	}
}

// Lending returns the gang whose room is lent now.
func (s *Reservations) Lending() Lender {
	if len(s.all) == 0 {
		return ""
	}
	return LenderFor(&s.all[0].request)
}

// LenderOf returns the gang whose reservation a pod was let onto. That may have started or gone since.
func (s *Reservations) LenderOf(p *ledger.Pod) Lender { return s.loans[p] }

// Lent reports whether a pod is on loan from a reservation that is in force.
func (s *Reservations) Lent(p *ledger.Pod) bool {
	lender := s.loans[p]
	return lender != "" && lender == s.Lending()
}

// Forgive ends a pod's loan, and lets it keep the room.
func (s *Reservations) Forgive(p *ledger.Pod) { delete(s.loans, p) }

// forgetOverstayed takes the End from the pods that have shown it to be wrong.
// One that is on loan from the gang keeps it, since it can be evicted.
func (s *Reservations) forgetOverstayed(r *place.Request) {
	now := s.ledger.Now()
	var overstayed []*ledger.Pod
	for pod := range s.ledger.Ending() {
		if pod.End() > now {
			break
		}
		ending := pod.Spec().Enforced || pod.State() == ledger.Leaving
		stuck := now-pod.End() >= ledger.Patience.Microseconds()
		if ending && stuck || !ending && s.loans[pod] != LenderFor(r) {
			overstayed = append(overstayed, pod)
		}
	}
	for _, pod := range overstayed {
		s.ledger.Overstay(pod)
	}
}
