package core

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

var (
	soakEvents = flag.Int("soak.events", 150_000, "events that TestSoak plays")
	soakBurst  = flag.Int("soak.burst", 1, "things that happen between two steps of the engine; more plays more events a second")
	soakSeed   = flag.Uint64("soak.seed", 1, "seed of its first cluster")
)

// rarePaths must each be reached, or the seeds have stopped testing them.
var rarePaths = []string{
	"rollback", "ghost rollback", "late outcome", "outcome after the watch", "hold", "hold taken", "hold expired", "hold after a restart",
	"gang started", "marked", "lent room", "preemption", "preemptor started", "preemption abandoned", "victim spared", "budget broken",
	"observed", "whole gang evicted", "node returned", string(reason.GangBroken), string(reason.GangHalfStarted), string(reason.GangTimedOut), string(reason.Overran), string(reason.QuotaLowered),
}

func checkReached(t *testing.T, reached map[string]int, paths []string) {
	t.Helper()
	for _, path := range paths {
		if reached[path] == 0 && !t.Failed() {
			t.Errorf("no seed reached this: %s", path)
		}
	}
	t.Log(reached)
}

// TestModel compares the engine with the model after every step, and shrinks what fails.
func TestModel(t *testing.T) {
	long(t)
	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }, reached, t.Fatalf)
		t.Repeat(map[string]func(*rapid.T){"step": func(*rapid.T) { m.step(true) }})
	})
	checkReached(t, reached, rarePaths[:6])
}

// TestSoak plays long histories, which reach the paths that short ones do not.
func TestSoak(t *testing.T) {
	long(t)
	const steps = 600
	reached, events := map[string]int{}, 0
	for seed := *soakSeed; events < *soakEvents; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		m := newModel(random.IntN, reached, func(format string, args ...any) {
			t.Fatalf("with -soak.seed=%d: %s", seed, fmt.Sprintf(format, args...))
		})
		for i := range steps {
			for range *soakBurst - 1 {
				roll(m.dice, modelSteps...)(m)
			}
			m.step(i%16 == 0 || *soakBurst == 1 && seed%8 == 0)
		}
		events += m.events
	}
	t.Logf("%d events", events)
	checkReached(t, reached, rarePaths)
}

// dice returns a number below n.
type dice func(n int) int

func roll[T any](d dice, choices ...T) T { return choices[d(len(choices))] }

const modelTimeout = time.Minute

func newModel(d dice, reached map[string]int, fail func(string, ...any)) *model {
	m := &model{dice: d, reached: reached, now: time.Unix(1e9, 0), trouble: map[string]time.Time{}, successes: map[string]time.Time{}}
	m.fail = func(format string, args ...any) { fail("%s\n%s", fmt.Sprintf(format, args...), m) }
	m.config = m.drawConfig()
	m.engine = New(m.config, placetest.New())
	for range 4 {
		m.setNode()
	}
	return m
}

func (m *model) apply(event Event) {
	m.events++
	m.engine.Apply(m.now, event)
	switch event.(type) {
	case NodeSet, NodeGone:
		m.engine.constraints.(*placetest.Constraints).WakeAll()
	}
}

var modelSteps = []func(*model){
	(*model).addPods, (*model).addPods, (*model).addPods, (*model).addGang, (*model).addGang, (*model).addMember, (*model).changePod,
	(*model).endPod, (*model).endPod, (*model).endPod, (*model).endApplication, (*model).answerBinds, (*model).answerBinds, (*model).answerBinds,
	(*model).answerBinds, (*model).answerOldBind, (*model).answerEvictions, (*model).answerEvictions, (*model).wait, (*model).wait, (*model).wait,
	func(m *model) {
		roll(m.dice, (*model).setNode, (*model).setNode, (*model).removeNode, (*model).setBudget, (*model).reload, (*model).restart)(m)
	},
}

// step makes one thing happen, and mostly lets the engine decide until it is quiet.
func (m *model) step(check bool) {
	roll(m.dice, modelSteps...)(m)
	window := roll(m.dice, 100, 100, 100, 0, 1)
	quiet := m.decide(window)
	for rounds := 0; window == 100 && !quiet; rounds++ {
		quiet = m.decide(window)
		if rounds == 100 {
			m.fail("the engine does not come to rest, after %d units of work", m.engine.work.Done())
		}
	}
	if check {
		m.compare()
	}
	if check && window == 100 {
		m.checkQuiet()
	}
}

// decide enters one step's decisions, and reports whether there were none.
func (m *model) decide(window int) bool {
	books := m.engine.ledger
	standIns := map[string]int{}
	held, live, holds := map[string]bool{}, map[string]bool{}, books.Counts().StandIns
	for _, p := range books.Pods() {
		if p.State() == ledger.Held {
			held[p.Spec().UID] = true
		}
		if member := m.engine.gangs.MemberOf(p); member != nil {
			id, g := p.Spec().Submission.ID, member.Gang()
			held[id] = held[id] || p.State() == ledger.Held
			live[id] = live[id] || p.State() >= ledger.Binding && p.State() != ledger.Leaving || g.Phase() >= gang.Started || g.HasRun() || !p.Spec().StandIn && p.Spec().Member.Formed
			standIns[id] += oneIf(p.Spec().StandIn)
			m.count("hold expired", p.Spec().StandIn && g.Phase() == gang.Overdue)
		}
	}
	for id, at := range m.trouble {
		if window == 100 && at.IsZero() {
			m.trouble[id] = m.now
		}
	}
	preemptors := slices.Collect(m.engine.reclaimer.Awaiting())
	decisions, wake := m.engine.Step(m.now, window)
	m.checkWindow(decisions, window)
	m.count("hold", books.Counts().StandIns > holds)
	for _, p := range preemptors {
		m.count("preemption abandoned", p.State() == ledger.Waiting)
	}
	for _, d := range decisions {
		m.record(d)
		switch d := d.(type) {
		case *decision.Start:
			first := d.Members[0].Pod
			for _, member := range d.Members {
				m.enterBind(member)
			}
			m.count("preemptor started", held[first.UID])
			m.count("hold taken", held[first.Submission.ID] && !held[first.UID])
			m.checkStart(d, held[first.UID] || first.Member != nil && (held[first.Submission.ID] || books.Counts().StandIns > 0))
			if first.Member != nil && !live[first.Submission.ID] {
				live[first.Submission.ID] = true
				m.checkWhole(d, standIns[first.Submission.ID])
			}
		case *decision.Evict:
			m.enterEviction(d)
		case decision.Fail:
			m.count(string(d.Why.Kind), true)
			m.pod(d.Pod.UID).doomed = true
		case decision.MarkFormed:
			m.count("marked", true)
			defer m.change(m.pod(d.Pod.UID), func(spec *ledger.PodSpec) {
				member := *spec.Member
				member.Formed, spec.Member = true, &member
			})
		}
	}
	return len(decisions) == 0 && !wake.Equal(m.now)
}

// checkWindow says that a step starts a gang only while the window has room.
func (m *model) checkWindow(decisions []decision.Decision, window int) {
	for _, d := range decisions {
		if start, ok := d.(*decision.Start); ok {
			if window <= 0 {
				m.fail("%s starts, and the window is full", start.Members[0].Pod.Name)
			}
			window -= len(start.Members)
		}
	}
}

func (m *model) count(path string, reached bool) { m.reached[path] += oneIf(reached) }

func (m *model) enterBind(member decision.Member) {
	p := m.pod(member.Pod.UID)
	if p == nil || p.node != "" || p.doomed {
		m.fail("%s is bound, and does not wait", member.Pod.Name)
	}
	p.node, p.attempt, m.trouble[p.spec.Submission.ID] = member.Node, member.Attempt, m.now
	m.binds = append(m.binds[max(0, len(m.binds)-31):], member)
	m.count("lent room", m.engine.reservations.LenderOf(m.engine.ledger.Pod(p.spec.UID)) != "")
}

// checkWhole says that the first plan of a gang has its minimum, in pods and holds. It may have had the holds since its preemption.
func (m *model) checkWhole(start *decision.Start, hadHolds int) {
	id := start.Members[0].Pod.Submission.ID
	pods, declared := m.members(id)
	if declared == nil {
		return
	}
	m.count("gang started", true)
	placed := 0
	for _, l := range m.lines() {
		placed += oneIf(l.spec.StandIn && l.node != "" && l.spec.Submission.ID == id)
	}
	// A later decision of the same step may have preempted a hold.
	if role := m.engine.gangs.MemberOf(m.engine.ledger.Pod(pods[0].spec.UID)).Gang().Roles(); max(placed, hadHolds)+len(start.Members) < declared.Minimum() && !forfeited(role, len(start.Members)) {
		m.fail("gang %s starts with %d pods and %d holds, of %d", id, len(start.Members), placed, declared.Minimum())
	}
	for _, member := range start.Members {
		if label := declared.Require; label != "" && m.node(member.Node).Labels[label] != m.node(start.Members[0].Node).Labels[label] {
			m.fail("gang %s starts in more than one %s", id, label)
		}
	}
}

// forfeited reports that more of a gang's minimum is accounted for than the pods that have started.
func forfeited(roles []*gang.Role, started int) bool {
	for _, role := range roles {
		started -= role.Taken()
	}
	return started < 0
}

func (m *model) enterEviction(evict *decision.Evict) {
	if evict.Observed != m.config.Preemption.ObserveOnly {
		m.fail("observeonly is %t, and an eviction for %s says otherwise", m.config.Preemption.ObserveOnly, evict.Why.Kind)
	}
	if evict.Observed {
		m.count("observed", true)
		return
	}
	m.count(string(evict.Why.Kind), true)
	m.count("preemption", evict.For != nil)
	for _, v := range evict.Victims {
		p := m.pod(v.Pod.UID)
		if p == nil || p.node == "" || p.attempt != 0 || p.leaving || p.spec.Foreign {
			m.fail("%s is evicted, and does not run", v.Pod.Name)
		}
		if v.Force && m.config.Preemption.StrictBudgets {
			m.fail("%s is evicted against a strict budget", v.Pod.Name)
		}
		m.count("budget broken", v.Force)
		p.leaving, m.victims = true, append(m.victims, v.Pod.UID)
	}
	for _, v := range evict.Victims {
		if member := v.Pod.Member; member != nil && member.Declares != nil && member.Declares.Indivisible {
			pods, _ := m.members(v.Pod.Submission.ID)
			left := len(slices.DeleteFunc(pods, func(p *modelPod) bool { return p.node == "" }))
			m.count("whole gang evicted", left == 0)
			if left > 0 && left < member.Declares.Minimum() {
				m.fail("gang %s is left with %d pods", v.Pod.Submission.ID, left)
			}
		}
	}
}

func (m *model) size(scale int64) resource.List {
	vcore, gpu := roll[int64](m.dice, 1, 1, 2, 3)*1000*scale, roll[int64](m.dice, 0, 0, 0, 1)*scale
	return resource.List{{Name: "gpu", Value: gpu}, {Name: "pods", Value: scale * scale}, {Name: "vcore", Value: vcore}}
}

var modelLeaves = []string{"root.a.x", "root.a.y", "root.b", "root.c"}

// template draws a pod of one of a few applications, each of which keeps its queue and user.
func (m *model) template(prefix string) ledger.PodSpec {
	app := m.dice(len(modelLeaves) + 2)
	spec := ledger.PodSpec{
		Namespace: "ns", Request: m.size(1), Priority: roll[int32](m.dice, 0, 0, 5), Grace: 5 * time.Second,
		Submission: ledger.Submission{ID: prefix + strconv.Itoa(app), Queue: modelLeaves[app%len(modelLeaves)], User: []string{"ann", "bob", "cy"}[app%3]},
		MaxRuntime: roll(m.dice, 0, 0, 20*time.Second, 10*time.Minute), Enforced: m.dice(2) == 1,
	}
	if m.dice(8) == 7 {
		spec.Class.Peers = unique.Make("apart")
	}
	return spec
}

func (m *model) add(spec ledger.PodSpec, count int) {
	const mostPods = 40
	for range min(count, mostPods-len(m.pods)) {
		m.made++
		pod := spec
		pod.UID, pod.Name, pod.Created = "uid"+strconv.Itoa(m.made), "pod"+strconv.Itoa(m.made), m.now.UnixMicro()
		m.pods = append(m.pods, &modelPod{spec: &pod, node: pod.Node})
		if pod.Node != "" {
			m.trouble[pod.Submission.ID] = time.Time{}
		}
		m.apply(PodSet{&pod})
	}
}

func (m *model) addPods() {
	spec := m.template("job")
	switch m.dice(12) {
	case 8:
		spec.Node, spec.Foreign = roll(m.dice, nodeNames...), true
	case 9:
		spec.Node = roll(m.dice, nodeNames...)
	case 10:
		spec.Class.Pinned, spec.Daemon = roll(m.dice, nodeNames...), true
	case 11:
		spec.OptedOut = true
	}
	m.add(spec, 1+m.dice(3))
}

// addGang adds a gang by size, or the driver of one with roles, unless its application has pods.
func (m *model) addGang() {
	spec := m.template("gang")
	if slices.ContainsFunc(m.pods, func(p *modelPod) bool { return p.spec.Submission.ID == spec.Submission.ID }) {
		return
	}
	size := 2 + m.dice(3)
	declared := &ledger.Declaration{Timeout: modelTimeout, BrokenTimeout: modelTimeout, Hard: m.dice(3) == 2, Require: roll(m.dice, "", "", "", "zone"), Prefer: roll(m.dice, nil, []string{"zone"})}
	spec.Member = &ledger.Membership{Declares: declared}
	if m.dice(2) == 0 {
		declared.Roles, declared.Indivisible = []ledger.Role{{Min: size}}, true
		m.add(spec, size-1+m.dice(3))
		return
	}
	driver, worker := spec, m.template("")
	declared.Roles = []ledger.Role{{Name: "driver", Min: 1, Template: &driver}, {Name: "worker", Min: size - 2 + m.dice(2), Template: &worker}}
	spec.Member.Role, spec.Driver = "driver", true
	m.add(spec, 1)
}

func (m *model) addMember() {
	p := m.somePod(func(p *modelPod) bool { return p.spec.Member != nil && p.spec.Member.Declares != nil })
	if p == nil {
		return
	}
	spec, declared := *p.spec, p.spec.Member.Declares
	spec.Node, spec.Deleted, spec.Began, spec.Member = "", 0, 0, &ledger.Membership{Declares: declared}
	if len(declared.Roles) > 1 {
		worker := declared.Roles[1].Template
		spec.Member, spec.Driver, spec.Class, spec.Request = &ledger.Membership{Role: "worker"}, false, worker.Class, roll(m.dice, worker.Request, m.size(1))
	}
	m.add(spec, 1+m.dice(2))
}

func (m *model) somePod(suits func(*modelPod) bool) *modelPod {
	if pods := slices.DeleteFunc(slices.Clone(m.pods), func(p *modelPod) bool { return suits != nil && !suits(p) }); len(pods) > 0 {
		return roll(m.dice, pods...)
	}
	return nil
}

func (m *model) change(p *modelPod, edit func(*ledger.PodSpec)) {
	spec := *p.spec
	edit(&spec)
	p.spec = &spec
	if spec.Node != "" {
		p.node, p.attempt, p.leaving = spec.Node, 0, p.leaving || spec.Deleted != 0
	}
	m.apply(PodSet{&spec})
}

func (m *model) changePod() {
	p := m.somePod(nil)
	if p == nil {
		return
	}
	m.change(p, func(spec *ledger.PodSpec) {
		switch m.dice(5) {
		case 0:
			spec.Request = m.size(1)
		case 1:
			spec.Priority++
		case 2: // Somebody else binds it.
			if p.node == "" && !p.doomed {
				spec.Node, m.trouble[spec.Submission.ID] = roll(m.dice, nodeNames...), time.Time{}
			}
		case 3:
			if spec.Node != "" && spec.Deleted == 0 {
				spec.Deleted = m.now.Add(spec.Grace).UnixMicro()
			}
		default: // The watch shows its binding, perhaps before the answer comes.
			spec.Node = p.node
		}
	})
}

func (m *model) remove(p *modelPod) {
	m.pods = slices.DeleteFunc(m.pods, func(other *modelPod) bool { return other == p })
	succeeded := !p.leaving && m.made%3 == 0
	if succeeded {
		m.successes[p.spec.Submission.ID] = m.now
	}
	m.apply(PodGone{UID: p.spec.UID, Succeeded: succeeded})
}

func (m *model) endPod() {
	if p := m.somePod(nil); p != nil {
		m.remove(p)
	}
}

func (m *model) endApplication() {
	if p := m.somePod(nil); p != nil {
		for _, other := range slices.Clone(m.pods) {
			if other.spec.Submission.ID == p.spec.Submission.ID {
				m.remove(other)
			}
		}
	}
}

// answerBinds answers most binds that are under way. The others time out, and keep their room.
func (m *model) answerBinds() {
	for _, p := range slices.Clone(m.pods) {
		if luck := m.dice(10); p.attempt != 0 && luck < 9 {
			m.answer(p.spec.UID, p.attempt, luck == 8)
		}
	}
}

func (m *model) answerOldBind() {
	if len(m.binds) > 0 {
		bind := roll(m.dice, m.binds...)
		m.answer(bind.Pod.UID, bind.Attempt, m.dice(2) == 1)
	}
}

func (m *model) answer(uid string, attempt uint64, fails bool) {
	p, outcome := m.pod(uid), Outcome{UID: uid, Attempt: attempt}
	if fails {
		outcome.Failure = "refused"
	}
	m.apply(outcome)
	switch {
	case p == nil:
		m.count("ghost rollback", fails)
	case p.attempt != attempt:
		m.count("late outcome", true)
		m.count("outcome after the watch", p.spec.Node != "")
	case fails:
		m.count("rollback", true)
		p.node, p.attempt, p.failedAt, m.trouble[p.spec.Submission.ID] = "", 0, m.now, time.Time{}
	default:
		p.attempt = 0
		if m.dice(4) > 0 {
			m.change(p, func(spec *ledger.PodSpec) { spec.Node, spec.Began = p.node, m.now.UnixMicro() })
		}
	}
}

// answerEvictions lets most victims go. Some are refused, and some never leave.
func (m *model) answerEvictions() {
	for _, uid := range m.victims {
		switch p, luck := m.pod(uid), m.dice(10); {
		case p == nil || luck == 9:
		case luck == 8 && p.spec.Deleted == 0:
			m.count("victim spared", true)
			p.leaving, m.trouble[p.spec.Submission.ID] = false, time.Time{}
			m.apply(Spared{UID: uid, Refusal: "refused", Budget: m.dice(2) == 1})
		default:
			m.remove(p)
		}
	}
	m.victims = nil
}

func (m *model) wait() {
	m.now = m.now.Add(roll(m.dice, time.Second, 3*time.Second, 12*time.Second, 40*time.Second))
}

func (m *model) setNode() {
	spec := &node.Spec{
		Name: roll(m.dice, nodeNames...), Capacity: m.size(3),
		Labels: map[string]string{"zone": roll(m.dice, "east", "west"), "pool": roll(m.dice, "", "", "", "fast")},
	}
	spec.Cordoned = m.dice(6) == 5
	m.count("node returned", m.node(spec.Name) == nil && m.engine.ledger.Nodes().Lookup(spec.Name) != nil)
	m.nodes = append(slices.DeleteFunc(m.nodes, func(n *node.Spec) bool { return n.Name == spec.Name }), spec)
	m.apply(NodeSet{spec})
}

func (m *model) removeNode() {
	name := roll(m.dice, nodeNames...)
	m.nodes = slices.DeleteFunc(m.nodes, func(n *node.Spec) bool { return n.Name == name })
	m.apply(NodeGone{name})
}

func (m *model) setBudget() {
	covered := roll(m.dice, modelLeaves...)
	m.budget = DisruptionBudgetSet{&evict.DisruptionBudget{Namespace: "ns", Allowed: m.dice(2), Covers: func(p *ledger.PodSpec) bool { return p.Submission.Queue != covered }}}
	m.apply(m.budget)
}

func (m *model) reload() {
	m.config = m.drawConfig()
	m.apply(Configured{m.config})
}

// restart gives a new engine the cluster in any order. Binds that were under way have landed or not.
func (m *model) restart() {
	var events []Event
	for _, p := range m.pods {
		spec := *p.spec
		if p.attempt == 0 || m.dice(2) == 0 {
			spec.Node = p.node
		}
		*p = modelPod{spec: &spec, node: spec.Node, leaving: spec.Deleted != 0}
		events = append(events, PodSet{&spec})
	}
	for _, n := range m.nodes {
		events = append(events, NodeSet{n})
	}
	if m.budget != nil {
		events = append(events, m.budget)
	}
	for id := range m.trouble {
		m.trouble[id] = m.now
	}
	m.engine, m.binds, m.victims = New(m.config, placetest.New()), nil, nil
	for len(events) > 0 {
		at := m.dice(len(events))
		m.apply(events[at])
		events = slices.Delete(events, at, at+1)
	}
	m.decide(100)
	m.count("hold after a restart", m.engine.ledger.Counts().StandIns > 0)
}

func (m *model) drawConfig() *queue.Config {
	vcore := func(amounts ...int64) queue.Capacity {
		if amount := roll(m.dice, amounts...); amount > 0 {
			return queue.Capacity{ByName: map[string]queue.Share{"vcore": {Amount: amount * 1000}}}
		}
		return queue.Capacity{}
	}
	draw := func(name string, children ...*queue.Spec) *queue.Spec {
		spec := &queue.Spec{Name: name, Parent: children != nil, Children: children}
		spec.Guaranteed, spec.Max = vcore(0, 4, 8), vcore(0, 0, 0, 5, 12)
		spec.Settings = queue.Settings{
			ApplicationOrder: roll(m.dice, slices.Sorted(maps.Keys(order.ApplicationPolicies))...), PreemptionDelay: 2 * time.Second, QuotaDelay: 10 * time.Second,
			Intraqueue: roll(m.dice, queue.NoIntraqueue, queue.NoIntraqueue, queue.ByPriority, queue.ByUserLimit),
		}
		if m.dice(6) == 5 {
			spec.Limits = []queue.Limit{{Users: []string{"*"}, MaxResources: resource.List{{Name: "vcore", Value: 6000}}}}
		}
		return spec
	}
	config := &queue.Config{
		Root:  &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}, Children: []*queue.Spec{draw("a", draw("x"), draw("y")), draw("b"), draw("c")}},
		Rules: []queue.Rule{{Kind: queue.Provided}}, NodePolicy: policyOf(m.dice(2) == 1, map[string]float64{"vcore": 1, "gpu": 1}),
		Preemption: queue.Preemption{Quota: m.dice(3) == 2, StrictBudgets: m.dice(4) == 3, Balancing: m.dice(4) == 3, RoundPercent: roll(m.dice, 0.0, 0, 0, 10)},
	}
	config.Preemption.ObserveOnly = m.dice(10) == 9
	if m.dice(3) == 2 {
		config.Pools = []queue.PoolSpec{{Name: "fast", Selector: map[string]string{"pool": "fast"}, Lending: true}}
	}
	return config
}

// histogram lists a priority for each waiting pod, in order.
func histogram(priorities order.Priorities) []int32 {
	all := []int32{}
	for _, p := range priorities {
		all = append(all, slices.Repeat([]int32{p.Priority}, int(p.Count))...)
	}
	slices.Sort(all)
	return all
}
