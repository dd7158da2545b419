package core_test

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

func TestAHoldOnADeletedNodeMovesToAnother(t *testing.T) {
	declaration := &ledger.Declaration{Roles: []ledger.Role{
		{Name: "driver", Min: 1, Template: &ledger.PodSpec{Request: size(1, 1)}},
		{Name: "executor", Min: 1, Template: &ledger.PodSpec{Request: size(2, 1)}},
	}}
	as := func(role string, vcore int64) func(*ledger.PodSpec) {
		return func(s *ledger.PodSpec) {
			s.UID, s.Name, s.Request = role, role, size(vcore, 1)
			s.Member = &ledger.Membership{Role: role, Declares: declaration}
		}
	}
	r := newRig(t, open("{name: a}"))
	r.node("small", 1)
	r.node("old", 2)
	r.submit(in("spark", "root.a"), 1, as("driver", 1))
	r.expect("driver@small")

	r.Apply(r.now, core.NodeGone{Name: "old"})
	r.node("new", 2)
	r.submit(in("other", "root.a"), 1)
	r.expect("")
	r.submit(in("spark", "root.a"), 1, as("executor", 2))
	r.expect("executor@new")
}
