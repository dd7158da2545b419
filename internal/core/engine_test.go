package core_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// rig drives an engine by hand. Every bind succeeds.
type rig struct {
	*core.Engine
	t       *testing.T
	now     time.Time
	lookups []decision.Lookup
}

// load reads the settings of one partition, in YAML's flow style.
func load(t *testing.T, partition string) *queue.Config {
	t.Helper()
	loaded, err := config.Load([]byte("partitions: [{" + partition + "}]"))
	if err != nil {
		t.Fatal(err)
	}
	return loaded.Config
}

func open(queues string) string {
	return `queues: [{name: root, submitacl: "*", queues: [` + queues + `]}]`
}

func newRig(t *testing.T, partition string) *rig {
	t.Helper()
	return &rig{Engine: core.New(load(t, partition), place.Anywhere{}), t: t, now: time.Unix(1e9, 0)}
}

func size(vcore, gibibytes int64) resource.List {
	return resource.ListOf(map[string]int64{"vcore": vcore * 1000, "memory": gibibytes << 30})
}

func (r *rig) node(name string, vcore int64) {
	r.Apply(r.now, core.NodeSet{Node: &node.Spec{Name: name, Capacity: size(vcore, 64)}})
}

// submit adds pods of one vcore, a second after the last. They are named ID-0 and so on.
func (r *rig) submit(claim ledger.Submission, count int, edits ...func(*ledger.PodSpec)) {
	r.now = r.now.Add(time.Second)
	for i := range count {
		name := fmt.Sprint(claim.ID, "-", i)
		spec := &ledger.PodSpec{UID: name, Name: name, Namespace: "ns", Created: r.now.UnixMicro(), Request: size(1, 1), Submission: claim}
		for _, edit := range edits {
			edit(spec)
		}
		r.Apply(r.now, core.PodSet{Pod: spec})
	}
}

func in(id, path string) ledger.Submission { return ledger.Submission{ID: id, Queue: path, User: id} }

func priority(p int32) func(*ledger.PodSpec) { return func(s *ledger.PodSpec) { s.Priority = p } }

func (r *rig) end(pods ...string) {
	for _, pod := range pods {
		r.Apply(r.now, core.PodGone{UID: pod})
	}
}

// step returns what has started, in order, as "pod@node".
func (r *rig) step() (started []string) {
	r.t.Helper()
	decisions, _ := r.Step(r.now, 1000)
	for _, d := range decisions {
		switch d := d.(type) {
		case decision.Lookup:
			r.lookups = append(r.lookups, d)
		case *decision.Start:
			for _, m := range d.Members {
				started = append(started, m.Pod.Name+"@"+m.Node)
				r.Apply(r.now, core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
			}
		}
	}
	if err := r.Audit(); err != nil {
		r.t.Fatal(err)
	}
	return started
}

func (r *rig) expect(want string) {
	r.t.Helper()
	if got := strings.ReplaceAll(strings.Join(r.step(), " ")+" ", "@n ", " "); strings.TrimSpace(got) != want {
		r.t.Fatalf("started %q, want %q", got, want)
	}
}

func (r *rig) app(id string) *inspect.Application { return r.Inspect().Application("ns", id) }

func TestNodePolicies(t *testing.T) {
	for policy, want := range map[string]string{
		"{type: fair}":       "j-0@a j-1@b j-2@b j-3@b",
		"{type: binpacking}": "j-0@a j-1@a j-2@b j-3@b",
		// Both nodes have the same memory, so by memory alone they take turns.
		"{resourceweights: {memory: 1}}": "j-0@a j-1@b j-2@a j-3@b",
	} {
		r := newRig(t, "nodesortpolicy: "+policy+", "+open("{name: a}"))
		r.node("a", 2)
		r.node("b", 5)
		r.submit(in("j", "root.a"), 4)
		r.expect(want)
	}
}

func TestQueuePriorities(t *testing.T) {
	for properties, want := range map[string]string{
		"{}":                      "high-0 high-1 low-0 low-1",
		`{priority.offset: "-9"}`: "low-0 low-1 high-0 high-1",
		`{priority.policy: fence, priority.offset: "3"}`: "low-0 high-0 low-1 high-1",
	} {
		r := newRig(t, open("{name: a}, {name: b, properties: "+properties+", queues: [{name: c}]}"))
		r.node("n", 4)
		r.submit(in("low", "root.a"), 2, priority(3))
		r.submit(in("high", "root.b.c"), 2, priority(8))
		r.expect(want)
	}
}

func TestPlacement(t *testing.T) {
	queues := `queues: [{name: root, queues: [{name: default, submitacl: " staff"}, {name: Ops, submitacl: ann@example.com},
		{name: users, parent: true, submitacl: "*"}, {name: teams, adminacl: "*", queues: [{name: ml}]}]}]`
	ann := ledger.Submission{ID: "j", User: "ann@example.com", Groups: []string{"eng", "web", "ml"}}
	bob := ledger.Submission{ID: "j", User: "bob", Groups: []string{"staff"}}
	asks := func(c ledger.Submission, path string) ledger.Submission { c.Queue = path; return c }
	const underUsers = "create: true, parent: {name: fixed, value: users}"
	for _, c := range []struct {
		rules string
		claim ledger.Submission
		want  string // a queue, or part of the refusal
	}{
		{"", asks(ann, "OPS"), "root.ops"},
		{"", asks(bob, "root.ops"), "root.default"},
		{"", asks(ann, "root.users.new"), "root.users.new does not exist; user ann@example.com may not submit to root.default"},
		{"{name: provided, create: true}", asks(ann, "root.users.a.b"), "root.users.a.b"},
		{"{name: provided, create: true}", asks(ann, "root.teams.ml.x"), "cannot be created below the leaf root.teams.ml"},
		{"{name: provided, create: true}", asks(bob, "root.users.a b"), `"a b" is not a valid name`},
		{"{name: provided, create: true}", asks(ann, "root.@recovery@"), "takes no new applications"},
		{"{name: provided, " + underUsers + "}", asks(ann, "a.b"), "root.users.a_dot_b"},
		{"{name: user, " + underUsers + "}", ann, "root.users.ann@example_dot_com"},
		{"{name: tag, value: namespace, create: true, parent: {name: tag, value: namespace.parentqueue}}", ann, "root.teams.ns"},
		{"{name: primarygroup, " + underUsers + "}", ann, "root.users.eng"},
		{"{name: secondarygroup, parent: {name: fixed, value: teams}}", ann, "root.teams.ml"},
		{"{name: application, " + underUsers + "}", ann, "root.users.j"},
		{"{name: fixed, value: root.teams.ml, filter: {type: Deny, groups: [staff]}}", bob, "root.default"},
		{`{name: fixed, value: root.teams.ml, filter: {users: ["^b"]}}`, bob, "root.teams.ml"},
		{"{name: reject, filter: {users: [bob]}}", bob, "rejects application j"},
	} {
		r := newRig(t, "placementrules: ["+c.rules+"], "+queues)
		r.Apply(r.now, core.NamespaceSet{Namespace: &queue.Namespace{Name: "ns", ParentQueue: "root.teams"}})
		r.submit(c.claim, 1)
		r.step()
		if got, why := r.app("j").Queue, r.Explain()[0].Reason.String(); got != c.want && (got != "" || !strings.Contains(why, c.want)) {
			t.Errorf("%s puts %v in %q (%s), want %s", c.rules, c.claim, got, why, c.want)
		}
	}
}

func TestTheOldestPodDefinesTheApplicationInAnyOrder(t *testing.T) {
	r := newRig(t, open("{name: a}, {name: b}"))
	r.submit(in("j", "root.a"), 1)
	r.submit(in("j", "root.b"), 1, func(s *ledger.PodSpec) { s.UID, s.Created = "older", 0 })
	if r.step(); r.app("j").Queue != "root.b" {
		t.Errorf("the application is in %s", r.app("j").Queue)
	}
}

func TestAnApplicationsCourse(t *testing.T) {
	r := newRig(t, `placementrules: [{name: provided, create: true}], `+open(""))
	phase := func(want ledger.Phase, queues int) {
		t.Helper()
		if got := r.app("j").Phase; got != want || len(r.Inspect().Tree().Root().Children) != queues {
			t.Fatalf("the phase is %q with %d queues, want %q with %d", got, len(r.Inspect().Tree().Root().Children), want, queues)
		}
	}
	wait := func(d time.Duration) { r.now = r.now.Add(d); r.step() }
	r.submit(in("j", "root.new"), 1)
	phase(ledger.PhaseNew, 0)
	r.step()
	phase(ledger.PhaseAccepted, 1)
	r.node("n", 1)
	r.step()
	phase(ledger.PhaseRunning, 1)
	r.end("j-0")
	wait(20 * time.Second)
	phase(ledger.PhaseCompleting, 1)
	r.submit(in("j", ""), 1)
	wait(time.Minute)
	phase(ledger.PhaseRunning, 1)
	r.end("j-0")
	if wait(30 * time.Second); r.app("j") != nil || len(r.Inspect().Tree().Root().Children) != 0 {
		t.Error("the application or its queue has outlived its pods")
	}
}

func TestDynamicQueuesAreBounded(t *testing.T) {
	r := newRig(t, `placementrules: [{name: user, create: true}], `+open(""))
	for i := range queue.MaxDynamicChildren + 5 {
		r.submit(in(fmt.Sprint("u", i), ""), 1)
	}
	r.Step(r.now, 0)
	if last := r.app("u10004"); len(r.Inspect().Tree().Root().Children) != queue.MaxDynamicChildren || last.Phase != ledger.PhaseRejected {
		t.Fatalf("there are %d queues, and the last application is %s", len(r.Inspect().Tree().Root().Children), last.Phase)
	}
	for i := range queue.MaxDynamicChildren + 5 {
		r.end(fmt.Sprint("u", i, "-0"))
	}
	r.now = r.now.Add(time.Minute)
	if r.step(); r.Inspect().Counts().Applications != 0 || len(r.Inspect().Tree().Root().Children) != 0 {
		t.Errorf("%d applications and %d queues are left", r.Inspect().Counts().Applications, len(r.Inspect().Tree().Root().Children))
	}
}

func TestASlowDirectoryDelaysOnlyThoseWhoWaitOnIt(t *testing.T) {
	r := newRig(t, `usergroupresolver: {type: ldap}, queues: [{name: a, submitacl: " staff", resources: {max: {vcore: 3}}}]`)
	r.node("n", 9)
	r.submit(in("running", "root.a"), 1, func(s *ledger.PodSpec) { s.Node = "n" })
	r.submit(in("ann", "root.a"), 1)
	r.submit(ledger.Submission{ID: "known", Queue: "root.a", User: "bob", Groups: []string{"staff"}}, 3)
	r.expect("known-0 known-1") // The running pod counts, though its user's groups are unknown.
	r.end("known-0", "known-1", "known-2")
	r.Apply(r.now, core.GroupsFound{Lookup: r.lookups[1], Failure: "down"})
	r.expect("")
	r.now = r.now.Add(30 * time.Second)
	r.expect("")
	r.Apply(r.now, core.GroupsFound{Lookup: r.lookups[2], Groups: []string{"staff"}})
	r.expect("ann-0")
}

func TestAnApplicationIsTrackedUnderOneGroup(t *testing.T) {
	r := newRig(t, open(`{name: dept, limits: [{groups: [eng], maxresources: {vcore: 5}}], queues: [{name: a, limits: [
		{groups: [web], maxresources: {vcore: 1}}, {groups: [ml], maxresources: {vcore: 2}}, {groups: ["*"], maxresources: {vcore: 3}}]}]}`))
	r.node("n", 99)
	member := func(id string, groups ...string) ledger.Submission {
		return ledger.Submission{ID: id, Queue: "root.dept.a", User: id, Groups: groups}
	}
	r.submit(member("both", "ml", "web"), 9) // The first in the configuration decides.
	r.submit(member("eng", "eng"), 2)        // The leaf's wildcard beats a name higher up,
	r.submit(member("other", "ops"), 9)      // and is one pool.
	r.expect("both-0 eng-0 eng-1 other-0")
}

func TestDecayedUsageGoesBeforeAge(t *testing.T) {
	for name, queues := range map[string][3]string{
		"among queues": {`{name: p, properties: {usage.halflife: 1h}, queues: [{name: a}, {name: b}]}`, "root.p.a", "root.p.b"},
		"among users":  {`{name: a, properties: {usage.halflife: 1h}}`, "root.a", "root.a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, open(queues[0]))
			r.node("n", 1)
			r.submit(in("busy", queues[1]), 3)
			r.submit(in("idle", queues[2]), 3)
			turn := func(minutes time.Duration, ends, starts string) {
				t.Helper()
				r.now = r.now.Add(minutes * time.Minute)
				r.end(ends)
				r.expect(starts)
			}
			turn(0, "", "busy-0")
			turn(30, "busy-0", "idle-0")
			r.Apply(r.now, core.Configured{Config: load(t, open(queues[0]))})
			turn(5, "idle-0", "idle-1")
			turn(25, "idle-1", "busy-1") // Both have had half an hour, and that of busy has faded more.
		})
	}
}

func TestUsageByPool(t *testing.T) {
	r := newRig(t, `nodepools: [{name: fast, selector: {kind: fast}}], `+open("{name: a, pools: {fast: {guaranteed: 100%}}}"))
	r.node("n", 1)
	r.Apply(r.now, core.NodeSet{Node: &node.Spec{Name: "f", Capacity: size(2, 64), Labels: map[string]string{"kind": "fast"}}})
	r.submit(in("j", "root.a"), 4)
	r.expect("j-0@f j-1@f j-2")
	leaf := r.Inspect().Tree().Root().Children[0]
	var got []string
	for _, in := range leaf.Pools {
		got = append(got, fmt.Sprintf("%s used, %s pending", in.Used, in.Pending))
	}
	if want := []string{"memory=1Gi,vcore=1 used,  pending", "memory=2Gi,vcore=2 used, memory=1Gi,vcore=1 pending"}; !slices.Equal(got, want) {
		t.Errorf("the queue has %q", got)
	}
	if got := fmt.Sprint(r.app("j").UsedIn); got != "[memory=1Gi,vcore=1 memory=2Gi,vcore=2]" {
		t.Errorf("the application has %s", got)
	}
	if leaf.Used.String() != "memory=3Gi,vcore=3" {
		t.Errorf("the total is %s", leaf.Used)
	}
}

func TestTheIndexVisitsFewNodes(t *testing.T) {
	for _, policy := range []string{"fair", "binpacking"} {
		r := newRig(t, "nodesortpolicy: {type: "+policy+"}, "+open("{name: a}"))
		for i := range 500 {
			r.node(fmt.Sprint("n", i), 2)
		}
		r.submit(in("j", "root.a"), 1100)
		if started, visited := len(r.step())+len(r.step()), r.Inspect().Counts().NodesVisited; started != 1000 || visited > 1100 {
			t.Errorf("%s: %d pods started after %d visits", policy, started, visited)
		}
	}
}

// failing are constraints whose plugins fail while broken is set.
type failing struct {
	place.Anywhere
	place.Trial
	broken bool
	tries  int
}

func (f *failing) Begin(*ledger.PodSpec) (place.Trial, *reason.Reason) {
	if f.tries++; f.broken {
		return f, nil
	}
	return nil, nil
}

func (f *failing) Filter(*node.Spec) (string, error) { return "", errors.New("timed out") }

func TestAPluginsErrorEndsTheStepAndBacksOffThatShapeAlone(t *testing.T) {
	plugins := &failing{broken: true}
	r := &rig{Engine: core.New(load(t, open("{name: a}")), plugins), t: t, now: time.Unix(1e9, 0)}
	r.node("n", 9)
	r.submit(in("odd", "root.a"), 2, func(s *ledger.PodSpec) { s.Class.Peers = unique.Make("claims") })
	r.submit(in("plain", "root.a"), 1)
	r.expect("")
	r.expect("plain-0")
	for range 60 {
		r.now = r.now.Add(time.Second)
		r.step()
	}
	if waits := r.Explain(); plugins.tries != 6 || len(waits) != 2 || waits[0].Reason.Kind != reason.ConstraintError {
		t.Fatalf("after %d tries in a minute the pods are told %v", plugins.tries, waits)
	}
	plugins.broken, r.now = false, r.now.Add(30*time.Second)
	r.expect("odd-0 odd-1")
}
