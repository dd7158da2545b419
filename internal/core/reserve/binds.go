package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// Reserved room is lent on an estimate more warily, the longer its gang has waited.
const (
	// waryAfter is when a typical run is no longer enough, and few runs may be too long. That
	// is sooner where max runtimes promise a start, since the room can still be lent on those.
	waryAfter           = 72 * time.Hour
	waryOfPromisedAfter = 24 * time.Hour
	// briefAfter is when it is only lent to work whose runs are brief.
	briefAfter = 96 * time.Hour
	brief      = 30 * time.Minute
)

// rival is a line that reservations may bind.
type rival struct {
	*backlog.Line
	// senior says that it has a reservation itself, which is senior to the one at hand.
	senior            bool
	known, guaranteed bool
}

func (l *rival) withinGuarantee() bool {
	if !l.known {
		r := l.Request()
		l.known = true
		l.guaranteed = r.Seat.Guaranteed(r.Ask.Request, 1<<r.First.Pool())
	}
	return l.guaranteed
}

// binds reports whether a line must leave what the reservation withholds, unless it ends in time.
func (v *Reservation) binds(l *rival) bool {
	r := l.Request()
	switch {
	case r.Seat.Leaf == v.leaf():
		return v.line.Before(l.Line)
	case v.request.Ask.Urgent && !r.Ask.Urgent && v.guaranteed:
		return true
	case l.senior || r.Ask.Urgent && !v.request.Ask.Urgent:
		return false
	case l.withinGuarantee():
		return v.guaranteed && v.line.Before(l.Line)
	case v.overdue:
		return true
	}
	return v.fair && (v.line.Before(l.Line) || v.insists && v.slipsPast(r))
}

// slipsPast reports whether a gang of no higher priority could start on less room than the reservation's.
func (v *Reservation) slipsPast(r *place.Request) bool {
	own := &v.request
	asLarge := own.Ask.Request.FitsIn(r.Ask.Request) && own.Ask.Largest().FitsIn(r.Ask.Largest())
	return r.Priority() <= own.Priority() && !asLarge
}

// lends reports whether a gang will have ended before the reservation needs its room: by its max runtime, or else by an estimate.
func (v *Reservation) lends(r *place.Request, now int64) (onWord, onEstimate bool) {
	if v.until == 0 || r.Ask.Daemon {
		return false, false
	}
	window := v.window(now)
	declared := v.until == v.start && now+r.MaxRuntime.Microseconds() <= v.start
	if r.MaxRuntime > 0 && (declared || r.MaxRuntime <= window) {
		return true, false
	}
	waited := time.Duration(now-v.request.First.Spec().Created) * time.Microsecond
	wary := waited >= waryAfter || v.start != 0 && waited >= waryOfPromisedAfter
	switch {
	case !r.Lengths.Proven:
		return false, false
	case waited >= briefAfter || v.overlent:
		return false, r.Lengths.Wary <= min(window, brief)
	case wary:
		return false, r.Lengths.Wary <= window
	}
	// A typical run is too rough a guess to be held to the last minutes before the start.
	length := r.Lengths.Typical
	keepsPromise := v.start == 0 || now+length.Microseconds() <= v.start
	return false, length <= max(window, v.slack()) && keepsPromise
}

// WithheldFrom returns what the reservations mean for a line's first gang.
func (s *Reservations) WithheldFrom(line *backlog.Line) place.Withheld {
	if len(s.all) == 0 {
		return place.Withheld{Promises: s.promises[:]}
	}
	r, l := line.Request(), rival{Line: line}
	w := place.Withheld{Promises: s.promises[:], AllBind: true}
	for _, v := range s.all {
		if v.isFor(r) {
			l.senior = true
			w.Own = v.shares
			w.Start = v.start
		} else if v.withholding != nil && v.binds(&l) {
			v.addTo(&w, r, s.ledger.Now())
		}
		w.AllBind = w.AllBind && (v.shares == nil || w.Binding&v.bit() != 0)
	}
	return w
}

func (v *Reservation) addTo(w *place.Withheld, r *place.Request, now int64) {
	onWord, onEstimate := v.lends(r, now)
	if onWord {
		w.OnWord |= v.bit()
	}
	if onWord || onEstimate {
		w.Lending |= v.bit()
		return
	}
	w.Binding |= v.bit()
	if v.leaf() == r.Seat.Leaf {
		w.OfLeaf |= v.bit()
	}
	if !v.request.Fast() {
		w.Exclusive |= v.bit()
	}
	if w.Queue == "" && v.shares != nil {
		w.Queue = v.leaf().Path
		w.Until = v.until
	}
}

// Backfills reports whether a line is behind a reservation of its own leaf for what it needs, and has none itself.
func (s *Reservations) Backfills(l *backlog.Line) bool {
	ahead := func(v *Reservation) bool {
		return v.leaf() == l.Request().Seat.Leaf && v.line.Before(l) && (v.quota != nil || v.stake.Resource == s.backlog.Kind(l))
	}
	return slices.ContainsFunc(s.all, ahead) && s.of(l.Request()) == nil
}
