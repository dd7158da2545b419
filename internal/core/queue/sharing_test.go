package queue

import (
	"math"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The leaf is guaranteed 100 GiB, pods have 1 GiB, and all users are active.
func TestUserLimitFormula(t *testing.T) {
	for _, c := range []struct {
		name               string
		minPercent, factor float64
		held, weights      float64 // by all users together
		weight, want       float64
	}{
		{"YARN's defaults, one user holding 100", 100, 1, 100, 1, 1, 100},
		{"two users holding 50 each", 25, 1, 100, 2, 1, 51},
		{"five users holding 20 each", 25, 1, 100, 5, 1, 26},
		{"weights 2 and 1 holding 90, the first", 25, 1, 90, 3, 2, 62},
		{"weights 2 and 1 holding 90, the second", 25, 1, 90, 3, 1, 31},
		// YARN's factor is 1 unless set. Ours is off, so a lone user may always borrow.
		{"a lone user without a factor", 25, 0, 150, 1, 1, 151},
		{"a factor alone", 0, 1.5, 10, 4, 1, 150},
	} {
		u := userLimit{
			consumed: c.held / 100, activeUsage: c.held / 100, activeWeight: c.weights, step: 0.01,
			minPercent: c.minPercent, factor: c.factor,
		}
		if got := 100 * u.of(c.weight); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%s: the limit is %g GiB, want %g", c.name, got, c.want)
		}
	}
}

// sharedLeaf is guaranteed half of 20 vcores. It may not use the 80 of an exclusive pool.
func sharedLeaf(settings Settings) (*Tree, *Queue) {
	leaf := &Spec{Name: "a", Terms: Terms{Guaranteed: Capacity{Every: &Share{Form: Percent, Ratio: 50}}, Settings: settings}}
	tree := NewTree(&Config{
		Root: &Spec{Name: "root", Parent: true, Children: []*Spec{leaf}}, Pools: []PoolSpec{{Name: "gpu"}},
	}, resource.NewNames())
	tree.Resize([]node.Pool{{Capacity: podsAndCores(1000, 20)}, {Capacity: podsAndCores(1000, 80)}})
	return tree, tree.Lookup("root.a")
}

func podsAndCores(pods, vcores int64) resource.Vector {
	var v resource.Vector
	v.Set(resource.Pods, pods)
	v.Set(resource.VCore, vcores*1000)
	return v
}

// startUntilRefused starts pods for a seat that has more waiting, up to a number.
func startUntilRefused(s *Seat, ask *Ask, most int) (started int, why reason.Reason) {
	s.Want(true, 1)
	for ; started < most && s.Admit(ask, nil, &why).Pools != 0; started++ {
		s.Use(0, ask.Request, ask.Driver, 1)
	}
	return started, why
}

func TestSharesOfALeaf(t *testing.T) {
	for _, c := range []struct {
		name     string
		settings Settings
		vcores   int64
		driver   bool
		rival    bool // another user waits too
		want     int
		why      reason.Kind
	}{
		{name: "no setting, no limit", vcores: 1, rival: true, want: 20},
		// YARN blocks a user only above the limit, and would start an 11th.
		{name: "a user stops at the factor", settings: Settings{UserLimitFactor: 1}, vcores: 1, want: 10, why: reason.UserShare},
		{name: "one pod may pass the limit", settings: Settings{UserLimitFactor: 0.1}, vcores: 4, want: 1, why: reason.UserShare},
		{name: "a lone user borrows", settings: Settings{MinUserPercent: 25}, vcores: 1, want: 20},
		{name: "a rival leaves the minimum", settings: Settings{MinUserPercent: 50}, vcores: 1, rival: true, want: 5, why: reason.UserShare},
		{
			name: "a weight multiplies the limit", settings: Settings{UserLimitFactor: 0.5, UserWeights: map[string]float64{"ann": 3}},
			vcores: 1, want: 15, why: reason.UserShare,
		},
		{name: "drivers share the usable max", settings: Settings{MaxDriverPercent: 20}, vcores: 1, driver: true, want: 4, why: reason.DriverShare},
		{name: "one driver may always start", settings: Settings{MaxDriverPercent: 1}, vcores: 4, driver: true, want: 1, why: reason.DriverShare},
	} {
		t.Run(c.name, func(t *testing.T) {
			tree, leaf := sharedLeaf(c.settings)
			ask := &Ask{Request: podsAndCores(1, c.vcores), Driver: c.driver}
			if c.rival {
				tree.Seat(leaf, "bob", nil).Want(true, 1)
			}
			if started, why := startUntilRefused(tree.Seat(leaf, "ann", nil), ask, 20); started != c.want || why.Kind != c.why {
				t.Errorf("%d pods started, then %q; want %d, then %q", started, why.Kind, c.want, c.why)
			}
		})
	}
}
