package bench

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
)

// gangEvents are gangs of 8 to 512 like pods, each size twice the last, until
// there are some pods in all. Every other gang has a topology. Edit may be nil.
func gangEvents(pods, most int, edit func(gang int, spec *ledger.PodSpec)) []core.Event {
	const sizes = 7
	var events []core.Event
	templates := newWorkload(drainApplications).podEvents(drainApplications, nil)
	for gang := 0; len(events) < pods; gang++ {
		size := min(8<<(gang%sizes), most, pods-len(events))
		declared := &ledger.Declaration{Roles: []ledger.Role{{Min: size}}, Indivisible: true}
		switch gang % 4 {
		case 1:
			declared.Prefer = []string{"rack", "topology.kubernetes.io/zone"}
		case 3:
			declared.Require = "topology.kubernetes.io/zone"
		}
		template := *templates[gang%len(templates)].(core.PodSet).Pod
		template.Member, template.Submission.ID = &(ledger.Membership{Declares: declared}), fmt.Sprint("gang-", gang)
		if edit != nil {
			edit(gang, &template)
		}
		for i := range size {
			pod := template
			pod.Name = fmt.Sprintf("%s-%d", pod.Submission.ID, i)
			pod.UID = "0000-0000-" + pod.Name
			events = append(events, core.PodSet{Pod: &pod})
		}
	}
	return events
}

// BenchmarkGangs is the drain with every pod in a gang.
func BenchmarkGangs(b *testing.B) {
	events := append(nodeEvents(drainNodes), gangEvents(drainPods, 512, nil)...)
	timeDrain(b, loadQueues(b, plainTree.text()), events, drainPods)
}

// BenchmarkGangBlocked is a quarter of the drain, behind a gang of 2,000 that
// cannot fit and has the reservation. Its pods each need most of a large node,
// and half of those have a pod that is in the way for an hour.
func BenchmarkGangBlocked(b *testing.B) {
	const members, pods, inTheWay = 2000, drainPods / 4, drainNodes / 2
	large := resource.ListOf(map[string]int64{"vcore": 63_450, "memory": 1 << 30, "pods": 1})
	member := &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: members}}}}
	events := append(nodeEvents(drainNodes), newWorkload(drainApplications).podEvents(inTheWay+members+pods, func(i int, spec *ledger.PodSpec) {
		if i < inTheWay {
			spec.Node, spec.MaxRuntime, spec.Enforced = newNode(i).Name, time.Hour+time.Duration(i)*time.Second, true
		} else if i < inTheWay+members {
			spec.Request, spec.Priority, spec.Member, spec.Submission = large, 1, member, ledger.Submission{ID: "large", Queue: leafPath(0), User: "ann"}
		}
	})...)
	queues := loadQueues(b, tree{}.text())
	for b.Loop() {
		engine := core.New(queues, place.Anywhere{})
		engine.Apply(now, events...)
		drain(engine)
		b.StopTimer()
		check(b, engine, inTheWay+pods, members)
		if !slices.ContainsFunc(engine.Explain(), func(w explain.Wait) bool { return !w.Reason.Start.IsZero() }) {
			b.Fatal("the gang is promised no start")
		}
		b.StartTimer()
	}
	reportRate(b, pods, "pods/s")
}

// BenchmarkPreempt fills the drain's nodes with 100,000 pods of four departments.
// The fifth then takes back a fifth of the cluster, half in lone pods and half in
// gangs of 8 to 64. Victims go at once. Only the reclaiming is timed.
func BenchmarkPreempt(b *testing.B) {
	const idle = leaves / departments // The last leaves.
	nodes := nodeEvents(drainNodes)
	var borrowers []core.Event
	var vcores int64
	for i, event := range newWorkload(drainApplications).podEvents(drainPods, nil) {
		spec, on := event.(core.PodSet).Pod, nodes[i%drainNodes].(core.NodeSet).Node
		vcore, _ := on.Capacity.Get("vcore")
		spec.Request = resource.ListOf(map[string]int64{"vcore": vcore / (drainPods / drainNodes), "memory": 2 << 30, "pods": 1})
		spec.Node, spec.Began, spec.Submission.Queue = on.Name, spec.Created, leafPath(i%drainApplications%(leaves-idle))
		borrowers, vcores = append(borrowers, event), vcores+vcore/(drainPods/drainNodes)
	}
	const size = 3000
	pods := int(vcores/departments/size) * 95 / 100 / (2 * idle) * (2 * idle)
	request, asked := resource.ListOf(map[string]int64{"vcore": size, "memory": 2 << 30, "pods": 1}), make([]int, idle)
	claim := func(id string, count int, spec *ledger.PodSpec) {
		least := slices.Index(asked, slices.Min(asked))
		asked[least] += count
		spec.Request, spec.Submission.ID, spec.Submission.Queue = request, id, leafPath(leaves-idle+least)
	}
	claimants := gangEvents(pods/2, 64, func(gang int, spec *ledger.PodSpec) {
		claim(fmt.Sprint("gang-", gang), spec.Member.Declares.Minimum(), spec)
	})
	claimants = append(claimants, newWorkload(drainApplications).podEvents(pods/2, func(i int, spec *ledger.PodSpec) {
		claim(fmt.Sprint("lone-", i), 1, spec)
		spec.UID = spec.Submission.ID
	})...)
	share := "resources: {guaranteed: {vcore: 1w}}"
	queues := loadQueues(b, tree{department: share, team: share, leaf: share}.text())
	var victims int
	for b.Loop() {
		b.StopTimer()
		engine := core.New(queues, place.Anywhere{})
		engine.Apply(now, slices.Concat(nodes, borrowers)...)
		drain(engine)
		runtime.GC()
		b.StartTimer()
		engine.Apply(now, claimants...)
		drain(engine)
		b.StopTimer()
		victims = drainPods + pods - engine.Inspect().Counts().Placed
		check(b, engine, drainPods+pods-victims, 0)
		b.StartTimer()
	}
	reportRate(b, pods, "pods/s")
	b.ReportMetric(float64(victims)/float64(pods), "victims/pod")
}
