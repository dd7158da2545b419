package core_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/enginetest"
	"github.com/allot-scheduler/allot/internal/resource"
)

// deviceWatch counts what the engine's decisions put on each device, apart from the ledger.
type deviceWatch struct {
	t         *testing.T
	started   map[string]decision.Member
	evictions int
}

func (w *deviceWatch) Applied(_ time.Time, event core.Event) {
	if gone, ok := event.(core.PodGone); ok {
		delete(w.started, gone.UID)
	}
}

func (w *deviceWatch) Decided(_ time.Time, d decision.Decision) {
	if _, evicts := d.(*decision.Evict); evicts {
		w.evictions++
	}
	start, ok := d.(*decision.Start)
	if !ok {
		return
	}
	for _, m := range start.Members {
		w.started[m.Pod.UID] = m
	}
	used := map[[2]string]int64{}
	for _, m := range w.started {
		asked, _ := m.Pod.Request.Get("a/gpu")
		for _, part := range m.Devices {
			asked -= part.Amount
			used[[2]string{m.Node, part.Device}] += part.Amount
			if used[[2]string{m.Node, part.Device}] > resource.Whole {
				w.t.Errorf("device %s of %s is overcommitted", part.Device, m.Node)
			}
		}
		if asked != 0 {
			w.t.Errorf("pod %s asks for %v, and has %v", m.Pod.Name, m.Pod.Request, m.Devices)
		}
	}
}

// Whatever gangs, reservations and preemption do with fractions, no device is overcommitted and every pod runs in the end.
func TestNoDeviceIsOvercommitted(t *testing.T) {
	evictions := 0
	for seed := range uint64(60) {
		dice := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
		c := enginetest.NewCluster(t)
		c.Configure(`queues: [{name: a, resources: {guaranteed: {a/gpu: 2.5}}}, {name: b, resources: {guaranteed: {a/gpu: 5}}}, {name: c}]`)
		w := &deviceWatch{t: t, started: map[string]decision.Member{}}
		c.Engine().Observe(w)
		var script strings.Builder
		script.WriteString("node n count=2 vcore=12 gpus=4\nnode m vcore=6 gpus=2\n")
		for i := range 40 {
			fmt.Fprintf(&script, "pod p%d queue=%s gpus=%s %s runs=%s grace=%s %s\nwait %s\n", i, pick("a", "b", "c", "c"),
				pick("0", "0.1", "0.3", "0.47", "0.6", "0.81", "1", "1.5", "2"), pick("", "", "count=3", "count=3 gang-size=3", "count=2 apart=x"),
				pick("1m", "3m", "5m"), pick("0s", "10s"), pick("", "max-runtime=5m"), pick("1s", "20s"))
		}
		script.WriteString("wait 10h\n")
		played := c.Play(script.String())
		if counts := c.Engine().Inspect().Counts(); counts.Waiting+counts.Placed > 0 || t.Failed() {
			t.Fatalf("seed %d leaves %+v after:\n%s\n%s", seed, counts, &script, played)
		}
		evictions += w.evictions
	}
	if evictions < 60 {
		t.Errorf("only %d plans have evicted", evictions)
	}
}
