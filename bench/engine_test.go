package bench

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	drainNodes, drainPods, drainApplications = 5000, 100_000, 1000
	// window is how many binds the engine may have under way.
	window = 128
)

var now = epoch.Add(time.Hour)

func nodeEvents(count int) []core.Event {
	events := make([]core.Event, count)
	for i := range events {
		events[i] = core.NodeSet{Node: translate.Node(newNode(i))}
	}
	return events
}

// share returns the first value that was given under a key.
func share[T any](values map[string]T, key string, value T) T {
	if _, ok := values[key]; !ok {
		values[key] = value
	}
	return values[key]
}

// podEvents translates pods, and lets go of the objects: the core never reads
// them. Like pods share their request and their claim, as they do from the watch.
func (w workload) podEvents(pods int, edit func(i int, spec *ledger.PodSpec)) []core.Event {
	events := make([]core.Event, pods)
	requests, claims := map[string]resource.List{}, map[string]ledger.Submission{}
	for i := range events {
		spec := translator.Pod(w.pod(i))
		spec.Request, spec.Submission = share(requests, spec.Request.String(), spec.Request), share(claims, spec.Submission.ID, spec.Submission)
		spec.Ref = nil
		if edit != nil {
			edit(i, spec)
		}
		events[i] = core.PodSet{Pod: spec}
	}
	return events
}

// player stands where the cluster does: it confirms every bind, and lets every victim go.
type player struct {
	*core.Engine
	now              time.Time
	started, stopped func(*ledger.PodSpec) // may be nil
}

// drain steps the engine until it is idle, and returns how many binds there were.
func (p *player) drain() (bound int) {
	for {
		decisions, wake := p.Step(p.now, window)
		if len(decisions) == 0 && !wake.Equal(p.now) {
			return bound
		}
		for _, d := range decisions {
			switch d := d.(type) {
			case *decision.Start:
				for _, member := range d.Members {
					p.Apply(p.now, core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt})
					if p.started != nil {
						p.started(member.Pod)
					}
				}
				bound += len(d.Members)
			case *decision.Evict:
				for _, victim := range d.Victims {
					p.Apply(p.now, core.PodGone{UID: victim.Pod.UID})
					if p.stopped != nil {
						p.stopped(victim.Pod)
					}
				}
			}
		}
	}
}

func drain(engine *core.Engine) int { return (&player{Engine: engine, now: now}).drain() }

func check(b testing.TB, engine *core.Engine, placed, waiting int) {
	b.Helper()
	if counts := engine.Inspect().Counts(); counts.Placed != placed || counts.Waiting != waiting {
		b.Fatalf("%d pods are placed and %d wait, want %d and %d", counts.Placed, counts.Waiting, placed, waiting)
	}
	if err := engine.Audit(); err != nil {
		b.Fatal(err)
	}
}

func limitsAt(vcore, applications int) string {
	return fmt.Sprintf(`limits: [{limit: g, groups: [group0, group1], maxresources: {vcore: %d}},
		{limit: u, users: ["*"], maxresources: {vcore: %d}, maxapplications: %d}]`, vcore*40, vcore, applications)
}

func drainCases() (names []string, trees map[string]tree) {
	binpacking, limits := plainTree, plainTree
	binpacking.partition = "nodesortpolicy: {type: binpacking}"
	limits.root = limitsAt(3000, 30)
	limits.department += ", " + limitsAt(2000, 20)
	limits.team += ", " + limitsAt(1000, 10)
	weights := "resources: {guaranteed: 1w, max: 90%}, pools: {z1: {guaranteed: 2w}, z2: {guaranteed: 3w}, z3: {guaranteed: 1w}}"
	pools := tree{
		partition: `nodepools: [{name: z1, selector: {topology.kubernetes.io/zone: zone-1}},
			{name: z2, selector: {topology.kubernetes.io/zone: zone-2}}, {name: z3, selector: {topology.kubernetes.io/zone: zone-3}}]`,
		root: "properties: {application.sort.policy: fair}", department: weights, team: weights, leaf: weights,
	}
	return []string{"fair", "binpacking", "limits", "pools"},
		map[string]tree{"fair": plainTree, "binpacking": binpacking, "limits": limits, "pools": pools}
}

// BenchmarkEngineDrain times the core alone: it takes in the nodes and a backlog, and places all of it.
func BenchmarkEngineDrain(b *testing.B) {
	events := append(nodeEvents(drainNodes), newWorkload(drainApplications).podEvents(drainPods, nil)...)
	names, trees := drainCases()
	for _, name := range names {
		b.Run(name, func(b *testing.B) { timeDrain(b, loadQueues(b, trees[name].text()), events, drainPods) })
	}
}

// BenchmarkEngineMixed is the drain with a dozen sizes in every application,
// which is what fair order pays most for.
func BenchmarkEngineMixed(b *testing.B) {
	w := newWorkload(drainApplications)
	w.mixed = true
	events := append(nodeEvents(drainNodes), w.podEvents(drainPods, nil)...)
	_, trees := drainCases()
	for _, name := range []string{"fair", "pools"} {
		b.Run(name, func(b *testing.B) { timeDrain(b, loadQueues(b, trees[name].text()), events, drainPods) })
	}
}

func timeDrain(b *testing.B, queues *queue.Config, events []core.Event, pods int) {
	b.Helper()
	defer watchMemory(b)()
	for b.Loop() {
		engine := core.New(queues, place.Anywhere{})
		engine.Apply(now, events...)
		drain(engine)
		b.StopTimer()
		check(b, engine, pods, 0)
		runtime.GC()
		b.StartTimer()
	}
	reportRate(b, pods, "pods/s")
}

// BenchmarkEngineBlocked times node updates that let nothing in, as a user's
// limit blocks some applications. Each update changes a label, and is followed by a step.
func BenchmarkEngineBlocked(b *testing.B) { timeBlocked(b, 0) }

// BenchmarkEngineResize is the same with updates that change the node's
// capacity, and with it that of every queue.
func BenchmarkEngineResize(b *testing.B) { timeBlocked(b, 1) }

func timeBlocked(b *testing.B, growth int64) {
	b.Helper()
	const updates = 10_000
	queues := `partitions: [{queues: [{name: root, submitacl: "*", queues:
		[{name: default, limits: [{limit: one, users: [ann], maxresources: {vcore: 1}}]}]}]}]`
	amounts := func(types int, scale int64) resource.List {
		list := resource.List{{Name: resource.MemoryName, Value: scale << 30}, {Name: resource.PodsName, Value: scale}, {Name: resource.VCoreName, Value: scale * 1000}}
		for i := 2; i < types; i++ {
			list = append(list, resource.Amount{Name: fmt.Sprint("example.com/type", i), Value: 10 * scale})
		}
		list.Sort()
		return list
	}
	for _, c := range [][2]int{{2, 100}, {5, 100}, {2, 10_000}, {5, 10_000}} {
		types, applications := c[0], c[1]
		b.Run(fmt.Sprintf("types=%d/applications=%d", types, applications), func(b *testing.B) {
			defer watchMemory(b)()
			var nodes []core.Event
			for i := range int64(4) {
				nodes = append(nodes, core.NodeSet{Node: &node.Spec{
					Name:     fmt.Sprint("node-", i%2),
					Capacity: amounts(types, 100+i*growth), Labels: map[string]string{"revision": fmt.Sprint(i)},
				}})
			}
			engine := core.New(loadQueues(b, queues), place.Anywhere{})
			engine.Apply(now, nodes...)
			engine.Apply(now, newWorkload(applications+1).podEvents(applications+1, func(_ int, spec *ledger.PodSpec) {
				spec.Request, spec.Submission.User, spec.Submission.Queue = amounts(types, 1), "ann", "root.default"
			})...)
			drain(engine)
			for b.Loop() {
				for i := range updates {
					engine.Apply(now, nodes[i%len(nodes)])
					engine.Step(now, window)
				}
			}
			reportRate(b, updates, "events/s")
			check(b, engine, 1, applications)
		})
	}
}

// BenchmarkEngineReload times a change of configuration in a tree of 10,000
// queues under 100,000 running pods, up to the end of the next step.
func BenchmarkEngineReload(b *testing.B) {
	const fanOut = 100
	text := func(most int) string {
		var parents []string
		for p := range fanOut {
			var children []string
			for c := range fanOut - 1 {
				children = append(children, fmt.Sprintf("{name: q%d, resources: {guaranteed: {vcore: 10}, max: {vcore: %d}}}", c, most))
			}
			parents = append(parents, fmt.Sprintf("{name: p%d, %s, queues: [%s]}", p, limitsAt(most, 10), strings.Join(children, ", ")))
		}
		return fmt.Sprintf(`partitions: [{queues: [{name: root, submitacl: "*", queues: [%s]}]}]`, strings.Join(parents, ", "))
	}
	texts := []string{text(500), text(600)}
	defer watchMemory(b)()
	engine := core.New(loadQueues(b, texts[1]), place.Anywhere{})
	engine.Apply(now, nodeEvents(drainNodes)...)
	engine.Apply(now, newWorkload(fanOut*(fanOut-1)).podEvents(drainPods, func(i int, spec *ledger.PodSpec) {
		spec.Submission.Queue = fmt.Sprintf("root.p%d.q%d", i%fanOut, i/fanOut%(fanOut-1))
	})...)
	drain(engine)
	for b.Loop() {
		engine.Apply(now, core.Configured{Config: loadQueues(b, texts[0])})
		engine.Step(now, window)
		slices.Reverse(texts)
	}
	reportRate(b, 1, "reloads/s")
	check(b, engine, drainPods, 0)
}
