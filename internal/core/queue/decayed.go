package queue

import (
	"cmp"
	"slices"
	"time"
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
