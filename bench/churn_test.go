package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// churn is a full cluster with a backlog, in which each application has a size of its own.
type churn struct {
	player
	templates []core.Event
	running   []*ledger.PodSpec
	evicted   map[*ledger.PodSpec]bool
	random    *rand.Rand
	made      int
}

func newChurn(b testing.TB, nodes, waiting, shapes int) *churn {
	b.Helper()
	c := &churn{random: rand.New(rand.NewPCG(3, 4)), evicted: map[*ledger.PodSpec]bool{}}
	c.player = player{
		Engine: core.New(loadQueues(b, plainTree.text()), place.Anywhere{}), now: now,
		started: func(pod *ledger.PodSpec) { c.running = append(c.running, pod) },
		stopped: func(pod *ledger.PodSpec) { c.evicted[pod] = true },
	}
	c.templates = newWorkload(shapes).podEvents(shapes, func(i int, spec *ledger.PodSpec) { spec.Request = ownSize(spec.Request, i) })
	c.Apply(c.now, nodeEvents(nodes)...)
	for c.Inspect().Counts().Waiting < waiting {
		c.Apply(c.now, c.arrivals(waiting-c.Inspect().Counts().Waiting)...)
		c.drain()
	}
	return c
}

// arrivals are new pods, of each application in turn.
func (c *churn) arrivals(count int) []core.Event {
	events := make([]core.Event, count)
	for i := range events {
		pod := *c.templates[c.made%len(c.templates)].(core.PodSet).Pod
		pod.Name, pod.UID = fmt.Sprint(pod.Submission.ID, "-", c.made), fmt.Sprintf("%016x-%019d", c.random.Uint64(), c.made)
		pod.Created = c.now.UnixMicro() + int64(i)
		events[i], c.made = core.PodSet{Pod: &pod}, c.made+1
	}
	return events
}

// turn lets a millisecond pass, any one pod end and another arrive, and returns how many pods then start.
func (c *churn) turn(arrival core.Event) int {
	c.now = c.now.Add(time.Millisecond)
	for {
		at, last := c.random.IntN(len(c.running)), len(c.running)-1
		pod := c.running[at]
		c.running[at], c.running = c.running[last], c.running[:last]
		if !c.evicted[pod] {
			c.Apply(c.now, core.PodGone{UID: pod.UID}, arrival)
			return c.drain()
		}
		delete(c.evicted, pod)
	}
}

// BenchmarkEngineChurn times a full cluster with 100,000 pods waiting in 1,000
// shapes. One pod ends at a time, one arrives, and the room is filled.
func BenchmarkEngineChurn(b *testing.B) {
	const turns, shapes = 100_000, 1000
	defer watchMemory(b)()
	c, placed := newChurn(b, drainNodes, drainPods, shapes), 0
	for b.Loop() {
		b.StopTimer()
		arrivals := c.arrivals(turns)
		b.StartTimer()
		for _, arrival := range arrivals {
			placed += c.turn(arrival)
		}
	}
	b.ReportMetric(float64(placed)/b.Elapsed().Seconds(), "pods/s")
	b.ReportMetric(float64(placed)/float64(turns*b.N), "pods/turn")
	if counts := c.Inspect().Counts(); counts.Waiting < drainPods/2 || placed < turns*b.N/2 {
		b.Fatalf("%d pods started and %d wait: that is no full cluster in a steady state", placed, counts.Waiting)
	}
	check(b, c.Engine, len(c.running)-len(c.evicted), c.Inspect().Counts().Waiting)
}
