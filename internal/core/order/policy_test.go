package order

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// rankedNames returns the names in the order of a policy.
func rankedNames(policy Policy, facts map[string]Facts) string {
	return strings.Join(slices.SortedFunc(maps.Keys(facts), func(a, b string) int {
		key := func(name string) *Key {
			return &Key{Rank: policy.Rank(facts[name]), Since: facts[name].Submitted, Name: name}
		}
		return key(a).Compare(key(b))
	}), " ")
}

func TestApplicationPolicies(t *testing.T) {
	three := func(priorityFirst bool) map[string]Facts {
		return map[string]Facts{
			"old":    {Submitted: 1, Share: 0.5, PriorityFirst: priorityFirst},
			"light":  {Submitted: 2, Share: 0.1, PriorityFirst: priorityFirst},
			"urgent": {Submitted: 3, Share: 0.9, Priority: 7, PriorityFirst: priorityFirst},
		}
	}
	// YARN scores these 622 and 461, in MiB. Shares of one guarantee keep the ratio.
	sized := map[string]Facts{"small": {Share: 8192e-6, Demand: 9216}, "large": {Share: 9216e-6, Demand: 1 << 20}, "unstarted": {Demand: 1}}
	for _, c := range []struct {
		name, policy string
		facts        map[string]Facts
		want         string
	}{
		{"fifo is the default", "", three(true), "urgent old light"},
		{"fifo without priority", "fifo", three(false), "old light urgent"},
		// YARN's fair ignores priority. Ours does so only on request, as YuniKorn's.
		{"fair", "fair", three(true), "urgent light old"},
		{"fair as in YARN", "fair", three(false), "light old urgent"},
		{"fair ties go to the older", "fair", map[string]Facts{"a": {Share: 0.2, Submitted: 2}, "b": {Share: 0.2, Submitted: 1}}, "b a"},
		{"fair ignores demand", "fair", sized, "unstarted small large"},
		{"size-based weight", "fair-by-size", sized, "unstarted large small"},
	} {
		if got := rankedNames(ApplicationPolicies[c.policy], c.facts); got != c.want {
			t.Errorf("%s: the order is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestQueuePolicies(t *testing.T) {
	used := func(priority int32, utilization float64) Facts {
		return Facts{Priority: priority, PriorityFirst: true, Share: utilization, Utilization: utilization, Guarantee: 0.25}
	}
	four := map[string]Facts{"A": used(0, 0.2), "B": used(5, 0.9), "C": used(9, 1.1), "D": used(0, 1)}
	// Without guarantees YARN compares shares of the partition, and we shares of each one's max.
	mixed := map[string]Facts{"over": used(0, 3), "busy": {Share: 0.5}, "idle": {Share: 0.1}}
	for _, c := range []struct {
		name, policy string
		facts        map[string]Facts
		want         string
	}{
		{"utilization", "utilization", four, "A B D C"},
		{"priority on each side of the guarantee", "priority-utilization", four, "B A C D"},
		// YARN's default is utilization. Ours is YuniKorn's, in which priority comes first.
		{"fair is the default", "", four, "C B A D"},
		{"a guarantee goes first", "utilization", mixed, "over idle busy"},
		{"ties go to the larger guarantee", "utilization", map[string]Facts{"a": {Guarantee: 0.1}, "b": {Guarantee: 0.2}}, "b a"},
	} {
		if got := rankedNames(QueuePolicies[c.policy], c.facts); got != c.want {
			t.Errorf("%s: the order is %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOnlySteadyPoliciesIgnoreUsage(t *testing.T) {
	for _, policies := range []Policies{ApplicationPolicies, QueuePolicies} {
		for name, policy := range policies {
			same := policy.Rank(Facts{}) == policy.Rank(Facts{Share: 1, Utilization: 1, Demand: 9})
			if same != policy.Steady() {
				t.Errorf("%q: Steady is %t, but the rank says %t", name, policy.Steady(), same)
			}
		}
	}
}

func TestDecayHalvesThePast(t *testing.T) {
	hour := time.Hour.Microseconds()
	var d Decay
	d.Set(0, time.Hour, 0.8)
	d.Set(hour, time.Hour, 0)
	for hours, want := range map[int64]float64{1: 0.4, 2: 0.2, 4: 0.05} {
		if got := d.Value(hours*hour, time.Hour); math.Abs(got-want) > 1e-9 {
			t.Errorf("after %d hours the usage is %g, want %g", hours, got, want)
		}
	}
	if early, late := d.Key(hour, time.Hour), d.Key(9*hour, time.Hour); math.Abs(early-late) > 1e-9 {
		t.Errorf("the key of an idle user moved from %g to %g", early, late)
	}
}
