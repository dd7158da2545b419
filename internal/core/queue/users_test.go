package queue

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// TestAShareThatAdmitsAParkedAskIsEased has users start and end pods, and parks each ask that their share refuses.
func TestAShareThatAdmitsAParkedAskIsEased(t *testing.T) {
	refusals := 0
	rapid.Check(t, func(t *rapid.T) {
		tree, leaf := sharedLeaf(Settings{
			MinUserPercent:  rapid.SampledFrom([]float64{0.01, 10, 25}).Draw(t, "percent"),
			UserLimitFactor: rapid.SampledFrom([]float64{0, 0.5}).Draw(t, "factor"),
			UserWeights:     map[string]float64{"0": 1.5, "1": 0.3},
		})
		type user struct {
			*Seat
			running, parked []*Ask
			wants           bool
		}
		users := make([]*user, 5)
		for i := range users {
			users[i] = &user{Seat: tree.Seat(leaf, fmt.Sprint(i), nil)}
		}
		for range 100 {
			u := users[rapid.IntRange(0, len(users)-1).Draw(t, "user")]
			ask := &Ask{Request: podsAndCores(1, rapid.Int64Range(1, 3).Draw(t, "cores"))}
			switch action := rapid.IntRange(0, 3).Draw(t, "action"); {
			case action == 0 && len(u.running) > 0:
				u.Use(0, u.running[0].Request, false, -1)
				u.running = u.running[1:]
			case !u.wants:
				u.Want(true, 1)
				u.wants = true
			case action == 1 && u.parked == nil:
				u.Want(true, -1)
				u.wants = false
			case u.Admit(ask, nil, nil).Gate == nil:
				u.Use(0, ask.Request, false, 1)
				u.running = append(u.running, ask)
			default:
				u.member.gate.Watch(ask)
				u.parked = append(u.parked, ask)
				refusals++
			}
			eased := map[*Gate]bool{}
			tree.TakeEased(func(g *Gate) { eased[g] = true })
			for _, u := range users {
				for _, ask := range u.parked {
					if u.Admit(ask, nil, nil).Gate != nil {
						continue
					}
					if !eased[&u.member.gate] {
						t.Fatalf("user %s may have %v, and is not told", u.User.Name, ask.Request)
					}
					u.member.gate.Unwatch()
					u.parked = nil
					break
				}
			}
		}
	})
	if refusals == 0 {
		t.Error("no ask was ever parked")
	}
}
