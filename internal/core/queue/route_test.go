package queue_test

import (
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

func TestPlacementRules(t *testing.T) {
	const (
		queues = `queues: [{name: root, queues: [{name: default, submitacl: " staff"}, {name: Ops, submitacl: ann@example.com},
			{name: users, parent: true, submitacl: "*"}, {name: teams, adminacl: "*", queues: [{name: ml}]}]}]`
		underUsers = "create: true, parent: {name: fixed, value: users}"
		ann, bob   = "ann@example.com", "bob"
	)
	groups := map[string][]string{ann: {"eng", "web", "ml"}, bob: {"staff"}}
	for _, c := range []struct {
		rules, user, asks string
		want              string // a queue, or part of the refusal
	}{
		{"", ann, "OPS", "root.ops"},
		{"", bob, "root.ops", "root.default"},
		{"", ann, "root.users.new", "root.users.new does not exist; user ann@example.com may not submit to root.default"},
		{"{name: provided, create: true}", ann, "root.users.a.b", "root.users.a.b"},
		{"{name: provided, create: true}", ann, "root.teams.ml.x", "cannot be created below the leaf root.teams.ml"},
		{"{name: provided, create: true}", bob, "root.users.a b", `"a b" is not a valid name`},
		{"{name: provided, create: true}", ann, "root.@recovery@", "takes no new applications"},
		{"{name: provided, " + underUsers + "}", ann, "a.b", "root.users.a_dot_b"},
		{"{name: user, " + underUsers + "}", ann, "", "root.users.ann@example_dot_com"},
		{"{name: tag, value: namespace, create: true, parent: {name: tag, value: namespace.parentqueue}}", ann, "", "root.teams.ns"},
		{"{name: primarygroup, " + underUsers + "}", ann, "", "root.users.eng"},
		{"{name: secondarygroup, parent: {name: fixed, value: teams}}", ann, "", "root.teams.ml"},
		{"{name: application, " + underUsers + "}", ann, "", "root.users.j"},
		{"{name: fixed, value: root.teams.ml, filter: {type: Deny, groups: [staff]}}", bob, "", "root.default"},
		{`{name: fixed, value: root.teams.ml, filter: {users: ["^b"]}}`, bob, "", "root.teams.ml"},
		{"{name: reject, filter: {users: [bob]}}", bob, "", "rejects application j"},
	} {
		loaded, err := config.Load([]byte("partitions: [{placementrules: [" + c.rules + "], " + queues + "}]"))
		if err != nil {
			t.Fatal(err)
		}
		q, refusal := queue.NewTree(loaded.Config, resource.NewNames()).Route(&queue.Applicant{
			ID: "j", Queue: c.asks, User: c.user, Groups: groups[c.user], Namespace: &queue.Namespace{Name: "ns", ParentQueue: "root.teams"},
		})
		wantsQueue := !strings.Contains(c.want, " ")
		switch {
		case q != nil && q.Path != c.want:
			t.Errorf("%s puts %s in %s, want %s", c.rules, c.user, q.Path, c.want)
		case q == nil && (wantsQueue || !strings.Contains(refusal.Cause, c.want)):
			t.Errorf("%s refuses %s: %s; want %s", c.rules, c.user, refusal.Cause, c.want)
		}
	}
}
