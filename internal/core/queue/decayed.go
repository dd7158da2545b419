package queue

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// Decayed is the decayed usage of a queue, or of a user in a leaf, at some time.
type Decayed struct {
	Queue, User string
	// Value is the usage as a share, and Share what was in use at the time.
	Value, Share float64
	Time         int64
	HalfLife     time.Duration
}

// Decayed returns all decayed usage, the greatest first.
func (t *Tree) Decayed() []Decayed {
	all := make([]Decayed, 0, len(t.decays))
	for key, d := range t.decays {
		value, share, at := d.State()
		all = append(all, Decayed{Queue: key.path, User: key.user, Value: value, Share: share, Time: at, HalfLife: d.halfLife})
	}
	slices.SortFunc(all, func(a, b Decayed) int {
		return cmp.Or(cmp.Compare(b.Value+b.Share, a.Value+a.Share), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.User, b.User))
	})
	return all
}

// Recall puts the decayed usage of an earlier engine in place of what this one has gathered.
// That engine's shares are taken to have been in use until a time, and none from then until now.
func (t *Tree) Recall(all []Decayed, until int64) {
	for _, past := range all {
		if past.HalfLife <= 0 {
			continue
		}
		key := decayKey{past.Queue, past.User}
		var inUse float64
		if d := t.decays[key]; d != nil {
			_, inUse, _ = d.State()
		}
		d := &decay{halfLife: past.HalfLife}
		d.Restore(past.Value, past.Share, past.Time)
		d.Set(max(until, past.Time), d.halfLife, 0)
		d.Set(t.now, d.halfLife, inUse)
		t.decays[key] = d
	}
	t.stale = true // so that the order is worked out again
}

// history is the decayed usage of queues and users. It outlives both, and
// reloads. Decayed and Recall carry it over a restart.
type history struct {
	now     int64 // microseconds
	decays  map[decayKey]*decay
	sweepAt int
}

type decayKey struct{ path, user string }

type decay struct {
	order.Decay
	halfLife time.Duration
}

// inherit takes over a history. All shares start at zero, and are booked again.
func (h *history) inherit(old *history) {
	*h = *old
	*old = history{decays: map[decayKey]*decay{}}
	for _, d := range h.decays {
		d.Set(h.now, d.halfLife, 0)
	}
}

// Recent orders the queue among equal siblings, by its decayed usage.
func (q *Queue) Recent() float64 { return q.tree.recent(q.decayKey(), q.Parent.Settings().HalfLife) }

// Recent orders the seat's user among equals in the leaf, by decayed usage.
func (s *Seat) Recent() float64 {
	return s.Leaf.tree.recent(decayKey{s.Leaf.Path, s.User.Name}, s.Leaf.Settings().HalfLife)
}

func (q *Queue) decayKey() decayKey {
	if q.Origin == Remnant {
		return decayKey{path: q.Path + "."}
	}
	return decayKey{path: q.Path}
}

func (h *history) recent(key decayKey, halfLife time.Duration) float64 {
	if halfLife == 0 {
		return 0
	}
	var none decay
	d := h.decays[key]
	if d == nil {
		d = &none
	}
	return d.Key(h.now, halfLife)
}

// remember records the share that a queue or a user has from now on.
func (h *history) remember(key decayKey, halfLife time.Duration, share float64) {
	d := h.decays[key]
	if d == nil {
		if len(h.decays) >= h.sweepAt {
			const forgotten = 1e-9
			maps.DeleteFunc(h.decays, func(_ decayKey, d *decay) bool { return d.Idle() && d.Value(h.now, d.halfLife) < forgotten })
			h.sweepAt = 2*len(h.decays) + 64
		}
		d = &decay{}
		h.decays[key] = d
	}
	d.halfLife = halfLife
	d.Set(h.now, halfLife, share)
}

// rememberUsage records the shares of a queue, after its usage or its capacity has changed.
func (q *Queue) rememberUsage() {
	if q.Parent != nil && q.Parent.Settings().HalfLife > 0 {
		q.tree.remember(q.decayKey(), q.Parent.Settings().HalfLife, q.Usage.Total(Used).Share(q.basis))
	}
}
