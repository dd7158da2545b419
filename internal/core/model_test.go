package core

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

// model is a cluster in plain lists. It learns of the engine only what a caller
// does, works out every total from nothing, and compares.
type model struct {
	dice
	fail    func(format string, args ...any)
	reached map[string]int

	engine  *Engine
	auditor ledger.Auditor
	config  *queue.Config
	now     time.Time
	nodes   []*node.Spec
	pods    []*modelPod
	budget  Event
	binds   []decision.Member    // that were asked for, so that outcomes may come late or twice
	victims []string             // whose eviction has had no answer
	trouble map[string]time.Time // when each application last began a start, or was set back in one; zero until the engine has stepped
	// successes has when a pod of each application last succeeded.
	successes map[string]time.Time
	made      int
	events    int
	// transcript has a line for each decision.
	transcript strings.Builder
}

type modelPod struct {
	spec     *ledger.PodSpec
	node     string // where it takes room, as far as the engine knows
	attempt  uint64 // of the bind that is under way
	leaving  bool
	failedAt time.Time
	doomed   bool
}

// sum is an amount of each of the model's resources.
type sum [3]int64

var modelResources = [...]string{"vcore", "gpu", "pods"}

func sumOf(list resource.List) (s sum) {
	for i, name := range modelResources {
		s[i], _ = list.Get(name)
	}
	return s
}

func (s sum) plus(t sum, times int64) sum {
	return sum{s[0] + times*t[0], s[1] + times*t[1], s[2] + times*t[2]}
}

func (s sum) within(room sum) bool {
	return (s[0] == 0 || s[0] <= room[0]) && (s[1] == 0 || s[1] <= room[1]) && (s[2] == 0 || s[2] <= room[2])
}

func (m *model) read(v resource.Vector) sum { return sumOf(m.engine.ledger.Names().List(v)) }

func (m *model) pod(uid string) *modelPod {
	if at := slices.IndexFunc(m.pods, func(p *modelPod) bool { return p.spec.UID == uid }); at >= 0 {
		return m.pods[at]
	}
	return nil
}

func (m *model) node(name string) *node.Spec {
	if at := slices.IndexFunc(m.nodes, func(n *node.Spec) bool { return n.Name == name }); at >= 0 {
		return m.nodes[at]
	}
	return nil
}

// line is one entry of the model's books.
type line struct {
	spec    *ledger.PodSpec
	node    string
	held    bool
	leaving bool
}

// lines lists all that takes room or waits. What is held shows in no decision,
// so it is taken from the engine, and checkHolds says whether it may be.
func (m *model) lines() []line {
	var lines []line
	for _, p := range m.pods {
		l := line{spec: p.spec, node: p.node, leaving: p.leaving}
		record := m.engine.ledger.Pod(p.spec.UID)
		if record == nil {
			m.fail("pod %s is not on the books", p.spec.Name)
		} else if record.State() == ledger.Held && p.node == "" {
			l.node, l.held = record.Node().Name, true
		}
		lines = append(lines, l)
	}
	for _, p := range m.engine.ledger.Pods() {
		if p.Spec().StandIn && p.Node() != nil {
			lines = append(lines, line{spec: p.Spec(), node: p.Node().Name, held: true})
		} else if p.Spec().StandIn {
			lines = append(lines, line{spec: p.Spec()})
		}
	}
	if len(lines) != len(m.engine.ledger.Pods()) {
		m.fail("the books have %d records, and the cluster %d", len(m.engine.ledger.Pods()), len(lines))
	}
	return lines
}

func total(lines []line, counts func(line) bool) (s sum) {
	for _, l := range lines {
		if counts(l) {
			s = s.plus(sumOf(l.spec.Request), 1)
		}
	}
	return s
}

func (l line) under(path string) bool {
	return !l.spec.Foreign && strings.HasPrefix(l.spec.Submission.Queue, path) // No name begins with another.
}

func (m *model) pool(name string) int {
	if n := m.node(name); n != nil && len(m.config.Pools) > 0 && n.Labels["pool"] == "fast" {
		return 1
	}
	return 0
}

// compare holds every total of the engine to the model's. Applications must have their queues.
func (m *model) compare() {
	if err := m.engine.Audit(); err != nil {
		m.fail("%v", err)
	}
	if faults, _ := m.engine.AuditSlice(&m.auditor, 20); len(faults) > 0 {
		m.fail("%v", faults)
	}
	books, lines := m.engine.ledger, m.lines()
	expect := func(what string, has resource.Vector, counts func(line) bool) {
		if want := total(lines, counts); m.read(has) != want {
			m.fail("%s is %v, and the pods come to %v", what, m.read(has), want)
		}
	}
	usage := func(who string, u *queue.Usage, owns func(line) bool) {
		expect(who+" used", u.Total(queue.Used), func(l line) bool { return owns(l) && l.node != "" })
		expect(who+" pending", u.Total(queue.Pending), func(l line) bool { return owns(l) && l.node == "" })
		expect(who+" held", u.Total(queue.Held), func(l line) bool { return owns(l) && l.held })
		expect(who+" leaving", u.Total(queue.Leaving), func(l line) bool { return owns(l) && l.leaving })
		expect(who+" in the second pool", u.In(queue.Used, 1), func(l line) bool { return owns(l) && m.pool(l.node) == 1 })
	}
	priorities := func(who string, has []int32, highest int32, owns func(line) bool) {
		var want []int32
		for _, l := range lines {
			if owns(l) && l.node == "" {
				want = append(want, l.spec.Priority)
			}
		}
		slices.Sort(want)
		if has != nil && !slices.Equal(has, want) || len(want) > 0 && highest != want[len(want)-1] {
			m.fail("%s has the priorities %v and the highest %d, and its pods %v", who, has, highest, want)
		}
	}
	for _, name := range nodeNames {
		var used resource.Vector
		if n := books.Nodes().Lookup(name); n != nil {
			used = n.Used
		}
		expect("node "+name, used, func(l line) bool { return l.node == name })
	}
	for q := range books.Tree().All() {
		owns := func(l line) bool { return l.under(q.Path) }
		usage(q.Path, &q.Usage, owns)
		if len(q.Children) == 0 {
			priorities(q.Path, histogram(q.Priorities), q.Priority(), owns)
		} else {
			priorities(q.Path, nil, q.Priority(), owns)
		}
	}
	for _, a := range books.Applications() {
		owns := func(l line) bool { return !l.spec.Foreign && l.spec.Submission.ID == a.ID() }
		usage(a.Name(), a.Usage(), owns)
		priorities(a.Name(), histogram(a.Priorities()), a.Priorities().Highest(), owns)
	}
}

// limits returns the absolute bounds on vcore that a pod is under, each with what counts against it.
func (m *model) limits(spec *ledger.PodSpec, each func(most int64, counts func(line) bool)) {
	for q := range m.engine.ledger.Tree().All() {
		if !(line{spec: spec}).under(q.Path) {
			continue
		}
		if most, ok := q.Spec.Max.ByName["vcore"]; ok {
			each(most.Amount, func(l line) bool { return l.under(q.Path) })
		}
		for _, limit := range q.Spec.Limits {
			each(limit.MaxResources[0].Value, func(l line) bool { return l.under(q.Path) && l.spec.Submission.User == spec.Submission.User })
		}
	}
}

// checkStart holds a decision that the model has just entered to its nodes, its limits and its gang.
func (m *model) checkStart(start *decision.Start, wasHeld bool) {
	first := start.Members[0].Pod
	for _, member := range start.Members {
		n, asked := m.node(member.Node), sumOf(member.Pod.Request)
		if n == nil {
			m.fail("%s starts on %s, which is gone", member.Pod.Name, member.Node)
			return
		}
		room := sumOf(n.Capacity)
		for _, p := range m.pods {
			if p.node == member.Node && p.spec.UID != member.Pod.UID {
				room = room.plus(sumOf(p.spec.Request), -1)
			}
		}
		if !asked.within(room) {
			m.fail("%s overcommits %s", member.Pod.Name, member.Node)
		}
	}
	if wasHeld { // Its quota was taken earlier, and may have been lowered since.
		return
	}
	m.limits(first, func(most int64, counts func(line) bool) {
		var used int64
		for _, p := range m.pods {
			if p.node != "" && counts(line{spec: p.spec}) {
				used += sumOf(p.spec.Request)[0]
			}
		}
		if used > most {
			m.fail("%s takes a quota to %d of %d", first.Name, used, most)
		}
	})
}

// members returns the pods of an application that are not leaving, and its declaration if one of them has it.
func (m *model) members(id string) (pods []*modelPod, declared *ledger.Declaration) {
	for _, p := range m.pods {
		if p.spec.Member != nil && p.spec.Submission.ID == id && !p.leaving && !p.doomed {
			pods = append(pods, p)
			if p.spec.Member.Declares != nil {
				declared = p.spec.Member.Declares
			}
		}
	}
	return pods, declared
}

// checkHolds says that room is held only for a reason, and not for ever.
func (m *model) checkHolds(lines []line) {
	for _, l := range lines {
		if !l.held && !l.spec.StandIn {
			continue
		}
		if n := m.node(l.node); l.held && (n == nil || n.Cordoned) {
			m.fail("room is held for %s on %s, which it cannot use", l.spec.Name, l.node)
		}
		// A preemptor's room is held while victims leave.
		if slices.ContainsFunc(m.pods, func(p *modelPod) bool { return p.leaving }) &&
			slices.ContainsFunc(lines, func(o line) bool { return o.held && !o.spec.StandIn && o.spec.Submission.ID == l.spec.Submission.ID }) {
			continue
		}
		pods, _ := m.members(l.spec.Submission.ID)
		betweenStages := m.now.Sub(m.successes[l.spec.Submission.ID]) < 2*time.Minute
		if !l.spec.StandIn || !betweenStages && !slices.ContainsFunc(pods, func(p *modelPod) bool { return p.node != "" }) {
			m.fail("room is held for %s, whose gang has no pod on a node", l.spec.Name)
		}
		if m.now.Sub(m.trouble[l.spec.Submission.ID]) > modelTimeout && m.engine.gangs.MemberOf(m.engine.ledger.Pod(l.spec.UID)).Gang().Phase() != gang.Broken {
			m.fail("%s is held past its time-out", l.spec.Name)
		}
	}
}

// checkQuiet looks at an engine that has nothing to start: no pod may wait that could.
func (m *model) checkQuiet() {
	lines := m.lines()
	m.checkHolds(lines)
	m.engine.Explain()
	for _, p := range m.pods {
		record := m.engine.ledger.Pod(p.spec.UID)
		if p.node != "" {
			continue
		}
		if m.engine.explainer.Told(record) == nil {
			m.fail("%s waits with no reason", p.spec.Name)
		}
		if record.State() == ledger.Held {
			continue
		}
		if count, tried := m.triedAs(p); tried && m.fits(lines, p.spec, count) {
			m.fail("%s waits (%s), and %d such could start", p.spec.Name, m.engine.explainer.Told(record), count)
		}
	}
}

// triedAs returns how many pods like p must start together, where the model can tell.
func (m *model) triedAs(p *modelPod) (int, bool) {
	calm := func(p *modelPod) bool { return !p.doomed && m.now.Sub(p.failedAt) > timer.LongestBackoff }
	if p.spec.Member == nil {
		return 1, calm(p)
	}
	pods, declared := m.members(p.spec.Submission.ID)
	if declared == nil || declared.Require != "" || len(declared.Roles) > 1 {
		return 0, false
	}
	for _, other := range pods {
		if !calm(other) || m.engine.ledger.Pod(other.spec.UID).State() == ledger.Held || !slices.Equal(other.spec.Request, p.spec.Request) || other.spec.Class != p.spec.Class {
			return 0, false
		}
	}
	if slices.ContainsFunc(pods, func(p *modelPod) bool { return p.node != "" }) {
		return 1, calm(p)
	}
	return declared.Roles[0].Min, calm(p) && len(pods) >= declared.Roles[0].Min
}

// fits reports whether some like pods fit, leaving all that the reservation could want.
func (m *model) fits(lines []line, spec *ledger.PodSpec, count int) bool {
	asked, promised, reserved := sumOf(spec.Request), int64(0), map[string]sum{}
	for _, v := range m.engine.reservations.All() {
		for _, share := range v.Shares() {
			reserved[share.Node.Name] = reserved[share.Node.Name].plus(m.read(share.Need), 1)
		}
		promised += m.read(v.Request().Ask.Request)[0]
	}
	allowed := true
	m.limits(spec, func(most int64, counts func(line) bool) {
		used := total(lines, func(l line) bool { return l.node != "" && counts(l) })
		allowed = allowed && used[0]+promised+int64(count)*asked[0] <= most
	})
	for _, n := range m.nodes {
		room := sumOf(n.Capacity).plus(total(lines, func(l line) bool { return l.node == n.Name }), -1).plus(reserved[n.Name], -1)
		most := count
		if !spec.Class.Fast() {
			_, withheld := reserved[n.Name]
			most = 1 - oneIf(withheld || slices.ContainsFunc(lines, func(l line) bool { return l.node == n.Name && !l.spec.Class.Fast() }))
		}
		if pinned := spec.Class.Pinned; pinned != "" && pinned != n.Name || n.Cordoned {
			continue
		}
		for ; most > 0 && asked.within(room); most-- {
			room, count = room.plus(asked, -1), count-1
		}
	}
	return allowed && count <= 0
}

func (m *model) String() string {
	var text strings.Builder
	for _, p := range m.engine.ledger.Pods() {
		fmt.Fprintf(&text, "%s of %s in %s: %v, state %d, told %v", p.Spec().Name, p.Spec().Submission.ID, p.Spec().Submission.Queue, p.Spec().Request, p.State(), m.engine.explainer.Told(p))
		if p.Node() != nil {
			fmt.Fprintf(&text, ", on %s", p.Node().Name)
		}
		if member := m.engine.gangs.MemberOf(p); member != nil {
			fmt.Fprintf(&text, ", gang %v", member.Gang().Phase())
		}
		text.WriteString("\n")
	}
	for _, n := range m.nodes {
		fmt.Fprintln(&text, n.Name, n.Capacity, slices.Sorted(maps.Values(n.Labels)))
	}
	return text.String()
}

// record adds a decision to the transcript.
func (m *model) record(d decision.Decision) { fmt.Fprintln(&m.transcript, m.events, describe(d)) }

func describe(d decision.Decision) string {
	out := &strings.Builder{}
	switch d := d.(type) {
	case *decision.Start:
		fmt.Fprint(out, "start")
		for _, member := range d.Members {
			fmt.Fprintf(out, " %s@%s", member.Pod.Name, member.Node)
		}
	case *decision.Evict:
		fmt.Fprintf(out, "evict why=%s observed=%t", d.Why.Kind, d.Observed)
		for _, victim := range d.Victims {
			fmt.Fprintf(out, " %s force=%t", victim.Pod.Name, victim.Force)
		}
	case decision.Fail:
		fmt.Fprint(out, "fail ", d.Pod.Name)
	case decision.Warn:
		fmt.Fprint(out, "warn ", d.Pod.Name)
	case decision.MarkFormed:
		fmt.Fprint(out, "mark ", d.Pod.Name)
	case decision.Lookup:
		fmt.Fprint(out, "look up ", d.User)
	}
	return out.String()
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
