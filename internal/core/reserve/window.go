package reserve

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/place"
)

// Rebarred follows a change in the windows that keep a gang off nodes. Its reservation ends if it is on any of those.
func (s *Reservations) Rebarred(r *place.Request) {
	s.Changed()
	if v := s.of(r); v != nil && s.placer.BarredAt(r, s.timers.Now(), v.shares) {
		s.end(v)
	}
}

// heedWindows has a plan promise no start at which a window would keep its gang off its nodes. The plan stands, since pods may end early.
func (s *Reservations) heedWindows(r *place.Request, p *plan) {
	if p.start != 0 && s.placer.BarredAt(r, time.UnixMicro(p.start), p.shares) {
		p.start = 0
	}
}
