package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// workload is one whose cost could grow with the square of its size.
type workload struct {
	name  string
	size  int
	build func(tb testing.TB, size int) *cluster
}

var workloads = []workload{
	{"gangs", 200, unlikeGangs},
	{"queues", 200, dynamicQueues},
	{"claimants", 200, claimantsWithNoPlan},
	{"shares", 50, usersWhoShareALeaf},
	{"teams", 200, teamsThatPreempt},
	{"runtimes", 1000, aRuntimeForEachPod},
	{"refusals", 5000, refusedBinds},
	{"pools", 200, manyPools},
}

// newSmallCluster has 3,200 cores.
func newSmallCluster(tb testing.TB, partition, root string) *cluster {
	tb.Helper()
	c := newCluster(tb, partition, root)
	c.addNodes(100, 32, 0, nil)
	return c
}

func (c *cluster) anHourOrSo() time.Duration { return c.seconds(600, 7200) }

func unlikeGangs(tb testing.TB, jobs int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: [{name: a}]")
	for range jobs {
		c.submit(0, job{queue: "root.a", user: "ann", pods: c.between(2, 30), request: request(c.between(1, 8), 1024, 0), lasts: c.anHourOrSo(), gang: true})
	}
	return c
}

// dynamicQueues gives each user a queue with a guarantee.
func dynamicQueues(tb testing.TB, users int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "placementrules: [{name: user, create: true}]", "childtemplate: {resources: {guaranteed: {vcore: 4}}}")
	for i := range users {
		c.submit(time.Duration(i)*time.Second, job{user: fmt.Sprint("user", i), pods: 4, request: request(4, 1024, 0), lasts: c.anHourOrSo()})
	}
	return c
}

// claimantsWithNoPlan has pods of different sizes within their guarantee, and a borrower that may not be preempted.
func claimantsWithNoPlan(tb testing.TB, pods int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: [{name: a, resources: {guaranteed: 50%}}, {name: b, resources: {guaranteed: 50%}, properties: {preemption.policy: disabled}}]")
	for range 3200 + pods {
		c.submit(0, job{queue: "root.b", user: "bob", pods: 1, request: request(1, 1024, 0), lasts: c.anHourOrSo(), priority: 10})
	}
	for i := range pods {
		c.submit(time.Second, job{queue: "root.a", user: "ann", pods: 1, request: request(8, 1000+i, 0), lasts: time.Minute})
	}
	return c
}

func usersWhoShareALeaf(tb testing.TB, users int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: [{name: a, resources: {guaranteed: 100%}, properties: {user.min.percent: '0.01'}}]")
	for i := range users {
		c.submit(0, job{queue: "root.a", user: fmt.Sprint("user", i), pods: 16, request: request(2, 1024, 0), lasts: c.anHourOrSo()})
	}
	return c
}

// skewed returns a number below a count. The lower ones come more often.
func (c *cluster) skewed(count int) int {
	draw := c.random.Float64()
	return int(draw * draw * float64(count))
}

// teamsThatPreempt has twenty queues with equal guarantees, and unequal demand.
func teamsThatPreempt(tb testing.TB, jobs int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: "+list(20, func(i int) string { return fmt.Sprintf("{name: q%d, resources: {guaranteed: 1w}}", i) }))
	for i := range jobs {
		c.submit(time.Duration(5*i)*time.Second, job{
			queue: fmt.Sprint("root.q", c.skewed(20)), user: "ann", pods: c.between(2, 16),
			request: request(c.between(1, 8), c.between(1000, 16000), 0), lasts: c.anHourOrSo(), gang: true,
		})
	}
	return c
}

// aRuntimeForEachPod has one application in a fair leaf.
func aRuntimeForEachPod(tb testing.TB, pods int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: [{name: a, properties: {application.sort.policy: fair}}]")
	declare := func(pod *ledger.PodSpec) { pod.MaxRuntime = time.Hour + time.Duration(c.made)*time.Second }
	c.submit(0, job{queue: "root.a", user: "ann", pods: pods, request: request(1, 1024, 0), lasts: time.Hour, edit: declare})
	return c
}

// refusedBinds has one application, in which the first bind of each pod is refused.
func refusedBinds(tb testing.TB, pods int) *cluster {
	tb.Helper()
	c := newSmallCluster(tb, "", "queues: [{name: a}]")
	refused := map[*ledger.PodSpec]bool{}
	c.refuses = func(pod *ledger.PodSpec) bool {
		first := !refused[pod]
		refused[pod] = true
		return first
	}
	c.submit(0, job{queue: "root.a", user: "ann", pods: pods, request: request(1, 1024, 0), lasts: time.Hour})
	return c
}

// manyPools has 60 pools, in each of which 50 queues have a guarantee.
func manyPools(tb testing.TB, jobs int) *cluster {
	tb.Helper()
	const pools, queues = 60, 50
	var terms string
	for i := range pools {
		terms += fmt.Sprintf("p%d: {guaranteed: 1w}, ", i)
	}
	c := newCluster(tb,
		"nodepools: "+list(pools, func(i int) string { return fmt.Sprintf("{name: p%d, selector: {pool: p%d}}", i, i) }),
		"queues: "+list(queues, func(i int) string { return fmt.Sprintf("{name: q%d, pools: {%s}}", i, terms) }))
	for i := range pools {
		c.addNodes(2, 32, 0, map[string]string{"pool": fmt.Sprint("p", i)})
	}
	for i := range jobs {
		c.submit(time.Duration(i)*time.Second, job{
			queue: fmt.Sprint("root.q", c.skewed(queues)), user: "ann", pods: c.between(2, 16), request: request(c.between(1, 8), 1024, 0), lasts: c.anHourOrSo(),
		})
	}
	return c
}

// BenchmarkGrowth plays each workload to its end, at its size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	for _, w := range workloads {
		for _, size := range []int{w.size, 10 * w.size} {
			b.Run(fmt.Sprintf("%s/%d", w.name, size), func(b *testing.B) {
				var c *cluster
				for b.Loop() {
					c = w.build(b, size)
					c.play()
				}
				c.audit()
				b.ReportMetric(float64(c.engine.Inspect().Counts().Work)/float64(c.bound), "looks/pod")
				b.ReportMetric(c.longestStep.Seconds()*1000, "longest-step-ms")
			})
		}
	}
}

// TestCostGrowsWithTheWork holds the counted work of ten times a workload to twenty times its own.
// Some are small enough that nothing waits. So each counts as at least what takes about a tenth of a second.
func TestCostGrowsWithTheWork(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays large workloads, on one goroutine")
	}
	const least = 500_000
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			workOf := func(size int) int64 {
				c := w.build(t, size)
				c.play()
				c.audit()
				return c.engine.Inspect().Counts().Work
			}
			small, large := workOf(w.size), workOf(10*w.size)
			t.Logf("%d looks, and then %d: %.1f times", small, large, float64(large)/float64(small))
			if large > 20*max(small, least) {
				t.Error("that is over twenty times")
			}
		})
	}
}
