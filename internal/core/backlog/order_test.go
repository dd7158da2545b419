package backlog_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/enginetest"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 100) }

func millicores(value int64) resource.List {
	return resource.List{{Name: resource.VCoreName, Value: value}}
}

// naiveLeaf is a leaf with a max of 64 vcores, which sorts all its pods for each decision.
type naiveLeaf struct {
	fair             bool
	waiting, running []*ledger.PodSpec
	submitted        map[string]int64
}

func (l *naiveLeaf) add(p *ledger.PodSpec) {
	if _, known := l.submitted[p.Submission.ID]; !known {
		l.submitted[p.Submission.ID] = p.Created
	}
	l.waiting = append(l.waiting, p)
}

// start starts the first pod in order that fits, and returns it, or nil.
func (l *naiveLeaf) start() *ledger.PodSpec {
	left := int64(64_000)
	used := map[string]int64{}
	for _, p := range l.running {
		left -= p.Request[0].Value
		if l.fair {
			used[p.Submission.ID] += p.Request[0].Value
		}
	}
	highest := map[string]int32{}
	for _, p := range l.waiting {
		highest[p.Submission.ID] = max(highest[p.Submission.ID], p.Priority)
	}
	slices.SortFunc(l.waiting, func(p, q *ledger.PodSpec) int {
		a, b := p.Submission.ID, q.Submission.ID
		return cmp.Or(cmp.Compare(highest[b], highest[a]), cmp.Compare(used[a], used[b]), cmp.Compare(l.submitted[a], l.submitted[b]),
			cmp.Compare(a, b), cmp.Compare(q.Priority, p.Priority), p.CompareAge(q))
	})
	at := slices.IndexFunc(l.waiting, func(p *ledger.PodSpec) bool { return p.Request[0].Value <= left })
	if at < 0 {
		return nil
	}
	first := l.waiting[at]
	l.running = append(l.running, first)
	l.waiting = slices.Delete(l.waiting, at, at+1)
	return first
}

// Applications share users and sizes, and some have many sizes, so that lines
// are shared, change heads, and are an application's own.
func TestALeafKeepsItsOrder(t *testing.T) {
	now := time.Unix(1e9, 0)
	rapid.Check(t, func(random *rapid.T) {
		policy := rapid.SampledFrom([]string{"fifo", "fair"}).Draw(random, "policy")
		config := enginetest.Load(t, "reservation: {enabled: false}\nqueues: [{name: a, maxapplications: 99, resources: {max: {vcore: 64}}, properties: {application.sort.policy: "+policy+"}}]")
		e := core.New(config, place.Anywhere{})
		e.Apply(now, core.NodeSet{Node: &node.Spec{Name: "n", Capacity: millicores(1_000_000)}})
		naive := &naiveLeaf{fair: policy == "fair", submitted: map[string]int64{}}
		for round := range 12 {
			app := rapid.IntRange(0, 4).Draw(random, "application")
			sizes := rapid.SampledFrom([]int{1, 3, 30}).Draw(random, "sizes")
			for i := range sizes + 2 {
				name := fmt.Sprint("pod-", i, "-", round)
				pod := &ledger.PodSpec{
					UID: name, Name: name, Created: int64(round / 2), Priority: rapid.SampledFrom([]int32{0, 0, 0, 1}).Draw(random, "priority"),
					Request:    millicores(int64(1+i%sizes) * 250),
					Submission: ledger.Submission{ID: fmt.Sprint(app), Queue: "root.a", User: fmt.Sprint("user", app%2)},
				}
				naive.add(pod)
				e.Apply(now, core.PodSet{Pod: pod})
			}
			ended := rapid.IntRange(0, len(naive.running)).Draw(random, "ended")
			for _, p := range naive.running[:ended] {
				e.Apply(now, core.PodGone{UID: p.UID})
			}
			naive.running = naive.running[ended:]
			for range rapid.IntRange(1, 30).Draw(random, "decisions") {
				var got *ledger.PodSpec
				decisions, _ := e.Step(now, 1)
				if len(decisions) > 0 {
					got = decisions[0].(*decision.Start).Members[0].Pod
				}
				want := naive.start()
				if got != want {
					random.Fatalf("started %+v, want %+v", got, want)
				}
			}
		}
	})
}
