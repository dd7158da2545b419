package core_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// TestALeafKeepsItsOrder holds each decision to a walk over all waiting pods.
// Applications share users and sizes, and some have many sizes, so that lines
// are shared, change heads, and are an application's own.
func TestALeafKeepsItsOrder(t *testing.T) {
	const most = 64_000
	rapid.Check(t, func(random *rapid.T) {
		policy := rapid.SampledFrom([]string{"fifo", "fair"}).Draw(random, "policy")
		r := newRig(t, open("{name: a, maxapplications: 99, resources: {max: {vcore: 64}}, properties: {application.sort.policy: "+policy+"}}"))
		r.node("n", 1000)
		var waiting, running []*ledger.PodSpec
		submitted := map[string]int64{}
		vcore := func(p *ledger.PodSpec) int64 { return p.Request[0].Value }
		first := func() *ledger.PodSpec {
			used, highest, left := map[string]int64{}, map[string]int32{}, int64(most)
			for _, p := range running {
				if left -= vcore(p); policy == "fair" {
					used[p.Submission.ID] += vcore(p)
				}
			}
			for _, p := range waiting {
				highest[p.Submission.ID] = max(highest[p.Submission.ID], p.Priority)
			}
			slices.SortFunc(waiting, func(p, q *ledger.PodSpec) int {
				a, b := p.Submission.ID, q.Submission.ID
				return cmp.Or(cmp.Compare(highest[b], highest[a]), cmp.Compare(used[a], used[b]), cmp.Compare(submitted[a], submitted[b]),
					cmp.Compare(a, b), cmp.Compare(q.Priority, p.Priority), p.CompareAge(q))
			})
			at := slices.IndexFunc(waiting, func(p *ledger.PodSpec) bool { return vcore(p) <= left })
			if at < 0 {
				return nil
			}
			running = append(running, waiting[at])
			waiting = slices.Delete(waiting, at, at+1)
			return running[len(running)-1]
		}
		for round := range 12 {
			app, sizes := rapid.IntRange(0, 4).Draw(random, "application"), rapid.SampledFrom([]int{1, 3, 30}).Draw(random, "sizes")
			for i := range sizes + 2 {
				name := fmt.Sprint("pod-", i, "-", round)
				pod := &ledger.PodSpec{
					UID: name, Name: name, Created: int64(round / 2), Priority: rapid.SampledFrom([]int32{0, 0, 0, 1}).Draw(random, "priority"),
					Request:    resource.List{{Name: resource.VCoreName, Value: int64(1+i%sizes) * 250}},
					Submission: ledger.Submission{ID: fmt.Sprint(app), Queue: "root.a", User: fmt.Sprint("user", app%2)},
				}
				if _, ok := submitted[pod.Submission.ID]; !ok {
					submitted[pod.Submission.ID] = pod.Created
				}
				waiting = append(waiting, pod)
				r.Apply(r.now, core.PodSet{Pod: pod})
			}
			ended := rapid.IntRange(0, len(running)).Draw(random, "ended")
			for _, p := range running[:ended] {
				r.end(p.UID)
			}
			running = running[ended:]
			for range rapid.IntRange(1, 30).Draw(random, "decisions") {
				var got *ledger.PodSpec
				if decisions, _ := r.Step(r.now, 1); len(decisions) > 0 {
					got = decisions[0].(*decision.Start).Members[0].Pod
				}
				if want := first(); got != want {
					random.Fatalf("started %+v, want %+v", got, want)
				}
			}
		}
	})
}
