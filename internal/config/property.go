package config

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

const (
	stateKey         = "queue.state"
	quotaDelayKey    = "quota.preemption.delay"
	userWeightPrefix = "user.weight."
	maxFactor        = 1_000_000
)

// property is a known key of a queue's properties.
type property struct {
	want      string // the good values, for messages
	otherwise string // the default, which a bad value stands for
	// set reports whether the text is good, and if so stores it.
	set func(s *queue.Settings, text string) bool
	// resets reports that children get the default instead of this text. Nil means never.
	resets func(text string) bool
}

var properties = map[string]property{
	"application.sort.policy": choice("fifo", append(order.ApplicationPolicies.Names(), "stateaware"), func(s *queue.Settings, v string) {
		s.ApplicationOrder = strings.Replace(v, "stateaware", "fifo", 1)
	}),
	"queue.sort.policy": choice("fair", order.QueuePolicies.Names(), func(s *queue.Settings, v string) { s.QueueOrder = v }),
	"application.sort.priority": choice("enabled", []string{"enabled", "disabled"}, func(s *queue.Settings, v string) {
		s.IgnorePriority = v == "disabled"
	}).anyCase(),
	"priority.policy": choice("default", []string{"default", "fence"}, func(s *queue.Settings, v string) {
		s.PriorityFence = v == "fence"
	}).anyCase().inheritedOnly(),
	"priority.offset": whole(math.MinInt32, math.MaxInt32, func(s *queue.Settings, v int64) { s.PriorityOffset = int32(v) }).inheritedOnly(),
	stateKey: choice("running", []string{"running", "stopped"}, func(s *queue.Settings, v string) {
		s.Stopped = v == "stopped"
	}).anyCase().inheritedOnly(),

	"usage.halflife":           duration("0", func(s *queue.Settings, v time.Duration) { s.HalfLife = v }),
	"application.max.lifetime": duration("0", func(s *queue.Settings, v time.Duration) { s.MaxLifetime = v }),
	"maxruntime.default":       duration("0", func(s *queue.Settings, v time.Duration) { s.DefaultMaxRuntime = v }),
	"maxruntime.largest":       duration("0", func(s *queue.Settings, v time.Duration) { s.LargestMaxRuntime = v }),
	"user.min.percent":         percentage(func(s *queue.Settings, v float64) { s.MinUserPercent = v }),
	"driver.max.percent":       percentage(func(s *queue.Settings, v float64) { s.MaxDriverPercent = v }),
	"user.limit.factor":        decimal("0", 0, maxFactor, func(s *queue.Settings, v float64) { s.UserLimitFactor = v }),

	"preemption.policy": choice("default", []string{"default", "fence", "disabled"}, func(s *queue.Settings, v string) {
		s.PreemptionFence = v == "fence"
		s.Protected = v == "disabled"
	}).anyCase().inheritedOnly("disabled"),
	"preemption.intraqueue": choice("disabled", []string{"disabled", string(queue.ByPriority), string(queue.ByUserLimit)}, func(s *queue.Settings, v string) {
		s.Intraqueue = queue.Intraqueue(strings.TrimPrefix(v, "disabled"))
	}).anyCase(),
	"preemption.delay":      duration(queue.DefaultPreemptionDelay.String(), func(s *queue.Settings, v time.Duration) { s.PreemptionDelay = v }),
	"preemption.minruntime": duration("0", func(s *queue.Settings, v time.Duration) { s.MinRuntime = v }),
	quotaDelayKey:           duration("0", func(s *queue.Settings, v time.Duration) { s.QuotaDelay = v }),

	"gang.timeout.max": duration(queue.DefaultMaxGangTimeout.String(), func(s *queue.Settings, v time.Duration) { s.MaxGangTimeout = v }),

	// These are checked and kept as text.
	"application.unschedasks.backoff":       whole(0, math.MaxInt64, ignore),
	"application.unschedasks.backoff.delay": duration("30s", ignore),
}

var propertyKeys = slices.Sorted(maps.Keys(properties))

func ignore[T any](*queue.Settings, T) {}

// parsed makes a property from a parser and the field that its value goes in.
func parsed[T any](want, otherwise string, parse func(string) (T, bool), store func(*queue.Settings, T)) property {
	return property{want: want, otherwise: otherwise, set: func(s *queue.Settings, text string) bool {
		value, ok := parse(text)
		if ok {
			store(s, value)
		}
		return ok
	}}
}

func choice(otherwise string, words []string, store func(*queue.Settings, string)) property {
	return parsed(oneOf(words), otherwise, func(text string) (string, bool) { return text, slices.Contains(words, text) }, store)
}

func whole(least, most int64, store func(*queue.Settings, int64)) property {
	want := "a whole number from " + strconv.FormatInt(least, 10) + " to " + strconv.FormatInt(most, 10)
	return parsed(want, "0", func(text string) (int64, bool) {
		value, err := strconv.ParseInt(text, 10, 64)
		return value, err == nil && value >= least && value <= most
	}, store)
}

func decimal(otherwise string, least, most float64, store func(*queue.Settings, float64)) property {
	want := "a number from " + strconv.FormatFloat(least, 'f', -1, 64) + " to " + strconv.FormatFloat(most, 'f', -1, 64)
	return parsed(want, otherwise, func(text string) (float64, bool) {
		value, err := strconv.ParseFloat(text, 64)
		return value, err == nil && value >= least && value <= most
	}, store)
}

func percentage(store func(*queue.Settings, float64)) property {
	return decimal("0", 0, 100, store).after(func(text string) string { return strings.TrimSuffix(text, "%") })
}

// duration takes 0 only where that is the default, which means off.
func duration(otherwise string, store func(*queue.Settings, time.Duration)) property {
	return parsed("a duration such as 45s or 2h30m", otherwise, func(text string) (time.Duration, bool) {
		value, err := time.ParseDuration(text)
		return value, err == nil && (value > 0 || value == 0 && otherwise == "0")
	}, store)
}

func userWeight(user string) property {
	return decimal("1", 0.001, maxFactor, func(s *queue.Settings, weight float64) {
		if s.UserWeights == nil {
			s.UserWeights = map[string]float64{}
		}
		s.UserWeights[user] = weight
	})
}

// after returns the same property, with its text tidied before it is parsed.
func (p property) after(tidy func(string) string) property {
	set := p.set
	p.set = func(s *queue.Settings, text string) bool { return set(s, tidy(text)) }
	return p
}

func (p property) anyCase() property { return p.after(strings.ToLower) }

// inheritedOnly passes on no values but the given ones.
func (p property) inheritedOnly(values ...string) property {
	p.resets = func(text string) bool { return !slices.Contains(values, strings.ToLower(text)) }
	return p
}

func propertyNamed(key string) (property, bool) {
	if user, ok := strings.CutPrefix(key, userWeightPrefix); ok && user != "" {
		return userWeight(user), true
	}
	p, ok := properties[key]
	return p, ok
}

// inheritance is the properties in force at a queue. Queues that set none
// share their maps, so a map is copied before it is written.
type inheritance struct {
	properties map[string]string
	settings   queue.Settings
	stoppedBy  string // the path of the highest stopped queue
	stoppedAt  int    // and the line that stops it
}

// inherit lays a queue's own properties over the inherited ones.
func (r reader) inherit(in inheritance, f field) inheritance {
	entries := r.entries(f)
	if len(entries) == 0 || r.overLimit() {
		return in
	}
	r.properties += len(in.properties) + len(entries)
	if r.overLimit() {
		r.errorf(f.line, "with inherited ones, the queues have more than the limit of %d properties", MaxProperties)
		return in
	}
	out := in
	out.properties = make(map[string]string, len(in.properties)+len(entries))
	maps.Copy(out.properties, in.properties)
	out.settings.UserWeights = maps.Clone(in.settings.UserWeights)
	for _, entry := range entries {
		written := r.text(entry)
		out.properties[entry.key] = written
		if p, known := propertyNamed(entry.key); !known {
			r.warnf(entry.line, "the property %s is unknown and has no effect%s", text.Quote(entry.key), suggest(entry.key, propertyKeys))
		} else if !p.set(&out.settings, written) {
			p.set(&out.settings, p.otherwise)
			r.warnf(entry.line, "%s is %s, which is not %s; the default, %s, is used", entry.key, text.Quote(written), p.want, p.otherwise)
		}
	}
	switch state := entries.get(stateKey); {
	case state.node == nil:
	case in.stoppedBy == "" && out.settings.Stopped:
		out.stoppedBy = r.where
		out.stoppedAt = state.line
	case in.stoppedBy != "" && !out.settings.Stopped:
		r.warnf(state.line, "this queue is stopped whatever its %s says, because %s is (line %d)", stateKey, in.stoppedBy, in.stoppedAt)
	}
	return out
}

// passed returns what a queue's children inherit.
func (in inheritance) passed() inheritance {
	copied := false
	for key, p := range properties {
		text, set := in.properties[key]
		if !set || p.resets == nil || !p.resets(text) || text == p.otherwise {
			continue
		}
		if !copied {
			in.properties = maps.Clone(in.properties)
			copied = true
		}
		p.set(&in.settings, p.otherwise)
		in.properties[key] = p.otherwise
		if key == stateKey {
			delete(in.properties, key) // "running" would be untrue below a stopped queue
		}
	}
	return in
}
