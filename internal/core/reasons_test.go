package core

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/resource"
)

// waitingKinds reads from the source the kinds of reason for which a pod waits.
func waitingKinds(t *testing.T) (kinds []reason.Kind) {
	t.Helper()
	source, err := os.ReadFile("reason/reason.go")
	if err != nil {
		t.Fatal(err)
	}
	waiting, _, _ := strings.Cut(string(source), "\n)\n\n// The kinds that say why a pod is evicted")
	for _, match := range regexp.MustCompile(`Kind = "(\w+)"`).FindAllStringSubmatch(waiting, -1) {
		kinds = append(kinds, reason.Kind(match[1]))
	}
	if !slices.Contains(kinds, reason.Preempting) || slices.Contains(kinds, reason.Preempted) {
		t.Fatalf("these are not the kinds of wait: %v", kinds)
	}
	return kinds
}

func TestEveryKindOfReasonIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/why.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range waitingKinds(t) {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + string(kind) + "`").Match(manual) {
			t.Errorf("the manual has no line for %s", kind)
		}
	}
}

// troubled are constraints in which the claims of some pods are not ready, or cannot be checked.
type troubled struct {
	*placetest.Constraints
	stops map[reason.Kind]bool
}

func (c troubled) Begin(pod *ledger.PodSpec) (place.Trial, *reason.Reason) {
	if kind := reason.Kind(pod.Class.Peers.Value()); c.stops[kind] {
		trial, _ := c.Constraints.Begin(pod)
		trial.Refused()
		return nil, &reason.Reason{Kind: kind}
	}
	return c.Constraints.Begin(pod)
}

// TestReasonsAreTrue follows one waiting pod. It checks the arithmetic of its
// reason and lifts what that names, and nothing else, until the pod starts.
func TestReasonsAreTrue(t *testing.T) {
	long(t)
	reached := map[reason.Kind]int{}
	rapid.Check(t, func(t *rapid.T) {
		l := &lifter{config: new(world).drawConfig(t), troubled: troubled{placetest.New(), map[reason.Kind]bool{reason.ClaimNotReady: true, reason.ConstraintError: true}}}
		l.config.Reservation, l.config.Preemption = queue.Reservation{}, queue.Preemption{}
		if rapid.Bool().Draw(t, "shares") {
			settings := &l.config.Root.Children[0].Settings
			settings.MaxDriverPercent, settings.MinUserPercent, settings.UserLimitFactor = 10, 25, 1
		}
		if rapid.IntRange(0, 3).Draw(t, "budget") == 0 {
			l.config.Root.Children[0].Budget = &budget.Spec{Period: calendar.Month, Limits: []budget.Limit{{Resource: "vcore", Hours: resource.ToHours("vcore", 0.01)}}}
		}
		l.world = &world{now: time.Unix(1e9, 0), pods: map[string]*ledger.PodSpec{}, engines: []*Engine{New(l.config, l.troubled)}}
		for range 3 {
			l.setNode(t)
		}
		l.setResourceQuota(t)
		for range rapid.IntRange(3, 12).Draw(t, "applications") {
			l.addPods(t)
			l.addTrouble(t)
			l.rest(pick(t, "failure", "", "", "", "refused"))
			l.now = l.now.Add(pick(t, "time", 0, 0, 40*time.Second))
		}
		l.rest("")
		if rapid.IntRange(0, 9).Draw(t, "pause") == 0 {
			l.apply(Controlled{application.Controls{PausedQueues: map[string]string{"root": "otto"}}})
			l.rest("")
		}
		waiting := slices.DeleteFunc(slices.Clone(l.engines[0].ledger.Pods()), func(p *ledger.Pod) bool { return p.State() > ledger.Held || p.Spec().StandIn })
		if len(waiting) == 0 {
			return
		}
		followed := []*ledger.Pod{pick(t, "pod", waiting...), pick(t, "another", waiting...), pick(t, "a third", waiting...)}
		if rapid.IntRange(0, 9).Draw(t, "window") == 9 {
			start := l.now.Add(pick(t, "opens", 0, time.Hour))
			l.config.Windows = []window.Spec{{Name: "w", Selector: map[string]string{"zone": "east"}, Start: start, Duration: time.Hour, Lead: time.Hour}}
			l.apply(Configured{l.config})
			l.rest("")
		}
		for _, p := range followed {
			for lifts := 0; p.State() == ledger.Waiting || p.State() == ledger.Held; lifts++ {
				why := l.engines[0].explainer.Told(p)
				if why == nil || lifts == 50 {
					t.Fatalf("%s does not start, and is told %v", p.Spec().Name, why)
				}
				reached[why.Kind]++
				l.lift(t, p, why)
				// The next gang may reserve the same room.
				l.rest("")
				if p.State() == ledger.Waiting && l.engines[0].explainer.Told(p) == why && why.Kind != reason.RoomReserved {
					t.Fatalf("%s is still told %q, and that has been lifted", p.Spec().Name, why)
				}
			}
		}
	})
	for _, kind := range waitingKinds(t) {
		if reached[kind] == 0 && !t.Failed() {
			t.Errorf("no pod ever waited for %s", kind)
		}
	}
}

type lifter struct {
	*world
	troubled troubled
	config   *queue.Config
	victims  []string
}

func (l *lifter) addTrouble(t *rapid.T) {
	pod := *l.pods[fmt.Sprint("uid", l.made)]
	switch trouble := pick(t, "trouble", "", "", "", "", reason.ClaimNotReady, reason.ConstraintError, reason.InvalidGang, reason.GangIncomplete); trouble {
	case reason.ClaimNotReady, reason.ConstraintError:
		pod.Class.Peers = unique.Make(string(trouble))
	case reason.InvalidGang:
		pod.Member = &ledger.Membership{Gang: pod.UID, Problem: "it is odd"}
	case reason.GangIncomplete:
		pod.Member = &ledger.Membership{Gang: pod.UID, Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: 2}}}}
	}
	if pod.Node == "" && !pod.Daemon {
		l.set(&pod)
	}
}

// rest lets the engine decide all that it can. Victims stay until they are lifted.
func (l *lifter) rest(failure string) {
	e := l.engines[0]
	for {
		decisions, wake := e.Step(l.now, 100)
		if len(decisions) == 0 && !wake.Equal(l.now) {
			e.Explain()
			return
		}
		for _, d := range decisions {
			switch d := d.(type) {
			case *decision.Start:
				for _, m := range d.Members {
					l.apply(Outcome{m.Pod.UID, m.Attempt, failure})
				}
			case *decision.Evict:
				for _, v := range d.Victims {
					l.victims = append(l.victims, v.Pod.UID)
				}
			case decision.Lookup:
				l.lookups = append(l.lookups, d)
			}
		}
	}
}

func (l *lifter) lift(t *rapid.T, p *ledger.Pod, why *reason.Reason) {
	pod, e := *p.Spec(), l.engines[0]
	switch why.Kind {
	case reason.NoRoom:
		l.addNodes(&pod)
	case reason.RoomReserved:
		all := e.Inspect().Reservations()
		at := slices.IndexFunc(all, func(v inspect.Reservation) bool { return v.Queue == why.Queue && v.Nodes != nil })
		if at < 0 {
			t.Fatalf("%s is told %q, and there is no such reservation", pod.Name, why)
		}
		l.apply(PodGone{UID: all[at].First.UID})
	case reason.Preempting:
		for _, uid := range l.victims {
			l.apply(PodGone{UID: uid})
		}
	case reason.InvalidPod, reason.InvalidGang:
		pod.Problem, pod.Member = "", nil
		l.set(&pod)
	case reason.Unevictable:
		l.checkArithmetic(t, &pod, why)
		for _, uid := range slices.Sorted(maps.Keys(l.pods)) {
			if member := *l.pods[uid]; member.Unevictable && e.ledger.Pod(uid) != nil && e.ledger.Pod(uid).App() == p.App() {
				member.Unevictable = false
				l.set(&member)
			}
		}
	case reason.Paused:
		l.apply(Controlled{})
	case reason.ResourceQuota:
		l.checkArithmetic(t, &pod, why)
		l.apply(ResourceQuotaSet{Namespace: why.Subject})
	case reason.GangIncomplete:
		l.made++
		pod.UID, pod.Name = fmt.Sprint("uid", l.made), fmt.Sprint("pod", l.made)
		l.set(&pod)
	case reason.GroupLookup:
		for _, lookup := range l.lookups {
			l.apply(GroupsFound{Lookup: lookup, Groups: []string{"staff"}})
		}
	case reason.ClaimNotReady, reason.ConstraintError, reason.BindFailed:
		l.troubled.stops[why.Kind] = false
		l.troubled.WakeAll()
		l.now = l.now.Add(timer.LongestBackoff)
	default:
		l.checkArithmetic(t, &pod, why)
		l.liftSetting(why)
		l.apply(Configured{l.config})
	}
}

func (*lifter) checkArithmetic(t *rapid.T, pod *ledger.PodSpec, why *reason.Reason) {
	if b := why.Balance; b != nil && b.Spent < b.Hours && b.Spent+b.Committed+b.Need <= b.Hours {
		t.Fatalf("%s is told %q, which does not add up", pod.Name, why)
	}
	if why.Resource != "" && why.Kind != reason.UserShare && why.Used+why.Ahead+why.Need <= why.Limit {
		t.Fatalf("%s is told %q, which does not add up", pod.Name, why)
	}
}

// addNodes adds more room than all pods want, of the kind that a pod may use.
func (l *lifter) addNodes(pod *ledger.PodSpec) {
	plenty := resource.ListOf(map[string]int64{"pods": 1000, "vcore": 1e6, "memory": 1 << 42, "gpu": 1000})
	if name := pod.Class.Pinned; name != "" {
		spec := &node.Spec{Name: name, Capacity: plenty}
		if n := l.engines[0].ledger.Nodes().Lookup(name); n != nil && n.Spec != nil {
			spec.Labels = n.Spec.Labels
		}
		l.apply(NodeSet{spec})
		return
	}
	for range 1 + len(l.pods)*oneIf(!pod.Class.Fast()) {
		for _, labels := range []map[string]string{{"zone": "east"}, {"zone": "west"}, {"zone": "east", "pool": "fast"}, {"zone": "west", "pool": "fast"}} {
			l.made++
			l.apply(NodeSet{&node.Spec{Name: fmt.Sprint("new", l.made), Capacity: plenty, Labels: labels}})
		}
	}
}

// liftSetting takes the setting that a reason names out of the configuration.
func (l *lifter) liftSetting(why *reason.Reason) {
	spec := &queue.Spec{}
	if q := l.engines[0].ledger.Tree().Lookup(why.Queue); q != nil {
		spec = q.Spec
	}
	switch settings := &spec.Settings; why.Kind {
	case reason.QueueMax:
		if terms := spec.Pools[why.Pool]; terms.Max.Every != nil || terms.Max.ByName != nil {
			spec.Pools[why.Pool] = queue.PoolTerms{Guaranteed: terms.Guaranteed}
		} else {
			spec.Max = queue.Capacity{}
		}
	case reason.OverBudget:
		spec.Budget = nil
	case reason.SetAside:
		l.config.Windows = nil
	case reason.NotLent:
		spec.Lendable = queue.Capacity{}
	case reason.MaxApplications:
		spec.MaxApplications = 0
	case reason.UserLimit, reason.GroupLimit:
		spec.Limits = nil
	case reason.UserShare:
		settings.MinUserPercent, settings.UserLimitFactor = 0, 0
	case reason.DriverShare:
		settings.MaxDriverPercent = 0
	case reason.PodTooLarge:
		spec.MaxPod = nil
	case reason.RuntimeTooLong:
		settings.LargestMaxRuntime = 0
	case reason.QueueStopped:
		settings.Stopped = false
	case reason.LifetimeExceeded:
		settings.MaxLifetime = 0
	case reason.PoolClosed:
		l.config.Pools[0].Lending = true
	case reason.ApplicationRefused:
		l.config.Rules = []queue.Rule{{Kind: queue.Fixed, Value: "root.rest", Create: true}}
	}
}
