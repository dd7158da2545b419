package reserve

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// foreseeQuota finds when the pods under the quota that a gang lacks will have freed enough of it.
// It returns nil if those that end by themselves never will.
func (s *Reservations) foreseeQuota(v *Reservation) *plan {
	r := v.line.Request()
	pool := r.First.Pool()
	if s.isHopeless(r) {
		return nil
	}
	short := r.Seat.Awaits(&r.Ask, pool)
	if short == nil || short.Quota() != v.stake.Quota {
		// The quota has eased since the gang was parked, and it is about to be tried.
		s.backlog.Wake(v.line)
		return &plan{quota: v.line.Shortage(), pools: 1 << pool}
	}
	v.cost = 0
	return s.foreseeRelief(v, short, pool)
}

// heedQuota has a plan for nodes promise no start before the gang has its quota, which may have been lent until a later start.
func (s *Reservations) heedQuota(v *Reservation, p *plan) {
	if p.start == 0 {
		return
	}
	r := v.line.Request()
	pool := bits.TrailingZeros64(p.pools)
	short := r.Seat.Awaits(&r.Ask, pool)
	if short == nil {
		return
	}
	relief := s.foreseeRelief(v, short, pool)
	if relief == nil || relief.start == 0 {
		p.start = 0
		return
	}
	p.ends.join(relief.ends)
	p.schedule(max(p.until, relief.until), p.ends)
}

// foreseeRelief lets the pods under a quota end in order until it has enough. It returns nil if it never will.
func (s *Reservations) foreseeRelief(v *Reservation, short *queue.Shortage, pool int) *plan {
	pods := s.under(short)
	v.cost += len(pods)
	pods = slices.DeleteFunc(pods, (*ledger.Pod).Lasting)
	slices.SortFunc(pods, func(a, b *ledger.Pod) int {
		return cmp.Or(oneIf(a.Likely() == 0)-oneIf(b.Likely() == 0), a.Compare(b))
	})
	p := &plan{quota: short, pools: 1 << pool}
	lack := slices.Clone(short.Lack)
	var ends endings
	for _, pod := range pods {
		lack.Add(pod.Size().Request, -1)
		ends.add(pod, v.began)
		if !slices.ContainsFunc(lack, func(amount int64) bool { return amount > 0 }) {
			p.schedule(pod.Likely(), ends)
			return p
		}
	}
	return nil
}

// under returns the placed pods that a quota counts.
func (s *Reservations) under(short *queue.Shortage) []*ledger.Pod {
	var pods []*ledger.Pod
	for q := range short.Queue().All() {
		for _, app := range s.ledger.In(q) {
			for i := 0; app.Placed() > 0 && i < len(app.Pods()); i++ {
				if p := app.Pods()[i]; p.State().Placed() && short.Counts(p.Seat(), p.Pool()) {
					pods = append(pods, p)
				}
			}
		}
	}
	return pods
}
