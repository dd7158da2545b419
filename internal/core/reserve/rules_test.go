package reserve_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

const seeds = 40

// started returns when a pod whose name begins in some way first started.
func started(t *testing.T, c *enginetest.Cluster, name string) (time.Duration, bool) {
	t.Helper()
	match := regexp.MustCompile(`(?m)^(\S+) start ` + name).FindStringSubmatch(c.Decisions())
	if match == nil {
		return 0, false
	}
	at, err := time.ParseDuration(match[1])
	if err != nil {
		t.Fatal(err)
	}
	return at, true
}

func eachSeed(t *testing.T, test func(*testing.T, *rand.Rand, *enginetest.Cluster)) {
	t.Helper()
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			test(t, rand.New(rand.NewPCG(seed, 0)), enginetest.NewCluster(t))
		})
	}
}

// The small jobs ask for more than there is, and none runs for over two hours. Those before
// the large one start within two. It is overdue 12 hours later, and so has its room within 16, whatever it lacks.
func TestNoStreamOfLaterWorkStarvesAJob(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand, c *enginetest.Cluster) {
		nodes, cores := 1+random.IntN(3), 2+random.IntN(3)
		members, size := 1+random.IntN(nodes), 2+random.IntN(cores-1)
		quota := []string{"", "resources: {max: {vcore: %d}}", "limits: [{users: ['*'], maxresources: {vcore: %d}}]"}[random.IntN(3)]
		quota = strings.Replace(quota, "%d", fmt.Sprint(members*size), 1)
		c.Configure("queues: [{name: b}, {name: a, " + quota + "}]")
		streams := [][]string{{"a"}, {"b"}, {"a", "b"}}[random.IntN(3)]
		declaring := random.IntN(3) // of each two jobs

		var script strings.Builder
		fmt.Fprintf(&script, "node n count=%d vcore=%d\n", nodes, cores)
		const submitted, every = 20 * time.Minute, 20 * time.Minute
		for at := time.Duration(0); at < 20*time.Hour; at += every {
			if at == submitted {
				fmt.Fprintf(&script, "pod large queue=a count=%d gang-size=%[1]d vcore=%d runs=1h\nwait 1s\n", members, size)
			}
			for i := range 1 + nodes*cores/3 {
				runs := time.Duration(30+random.IntN(90)) * time.Minute
				fmt.Fprintf(&script, "pod small-%d-%d queue=%s runs=%s", at/every, i, streams[random.IntN(len(streams))], runs)
				if random.IntN(2) < declaring {
					script.WriteString(" max-runtime=2h")
				}
				script.WriteString("\n")
			}
			fmt.Fprintf(&script, "wait %s\n", every)
		}
		c.Play(script.String())
		if at, ok := started(t, c, "large"); !ok || at > submitted+16*time.Hour+time.Minute {
			t.Errorf("%d members of %d cores under {%s} beside %v: started %t, at %s", members, size, quota, streams, ok, at)
		}
	})
}

// One tenant pins a node with a tiny pod, and asks for the whole cluster.
func TestAReservationIdlesNoOtherQueuesShare(t *testing.T) {
	eachSeed(t, func(t *testing.T, random *rand.Rand, c *enginetest.Cluster) {
		nodes, cores := 2+random.IntN(3), 2+2*random.IntN(3)
		half := nodes * cores / 2
		guaranteed := random.IntN(2) == 0
		// A guarantee holds at any time, and an equal share until the large job is overdue.
		queues, later := "{name: a}, {name: b}", time.Duration(1+random.IntN(11*60))*time.Minute
		if guaranteed {
			queues = fmt.Sprintf("{name: a}, {name: b, resources: {guaranteed: {vcore: %d}}}", half)
			later = time.Duration(1+random.IntN(500)) * time.Hour
		}
		c.Configure("queues: [" + queues + "]")
		pin := []string{"", "endless", "max-runtime=48h", "max-runtime=8760h"}[random.IntN(4)]
		c.Play(fmt.Sprintf("node n count=%d vcore=%d\npod pin queue=a %s\nwait 1s\npod large queue=a count=%[1]d gang-size=%[1]d vcore=%[2]d\nwait %[4]s",
			nodes, cores, pin, later))
		output := c.Play(fmt.Sprintf("pod other queue=b count=%d\nwait 2s", half))
		if got := strings.Count(output, "start other"); got != half {
			t.Errorf("%d of %d pods start after %s, with the queues %s and a pin of %q", got, half, later, queues, pin)
		}
	})
}

// stream submits a pod every hour for some days. Each runs for over two hours, so there is no moment at which none does.
func stream(days int, kinds ...string) string {
	var script strings.Builder
	for hour := range 24 * days {
		for i, kind := range kinds {
			fmt.Fprintf(&script, "pod small-%d-%d runs=130m %s\nwait %s\n", i, hour, kind, time.Hour/time.Duration(len(kinds)))
		}
	}
	return script.String()
}

// Each new application of a fair leaf has a share of zero, and so is earlier in order than one whose driver runs.
func TestNewApplicationsDoNotPassAnOldOneInAFairLeafForEver(t *testing.T) {
	for _, policy := range []string{"fair", "fair-by-size"} {
		c := enginetest.NewCluster(t)
		c.Configure("queues: [{name: a, properties: {application.sort.policy: " + policy + "}}]")
		c.Play("node n vcore=8\npod driver app=job queue=a driver\n" + strings.Replace(stream(1, "queue=a"), "pod small-0-2 ", "pod large app=job vcore=7\npod small-0-2 ", 1))
		if at, ok := started(t, c, "large"); !ok || at > 17*time.Hour {
			t.Errorf("%s: started %t, at %s", policy, ok, at)
		}
	}
}

// The user's own work in another leaf takes what is free of her limit, and another user's takes the other thing that the job needs.
// What it has gathered outlasts each reload.
func TestAJobThatLacksTwoThingsInTurnGathersBoth(t *testing.T) {
	for other, leaf := range map[string]string{"a max": "{name: x, resources: {max: {vcore: 4}}}", "a node": "{name: x}"} {
		c := enginetest.NewCluster(t)
		config := "queues: [{name: p, limits: [{users: [ann], maxresources: {vcore: 4}}], queues: [{name: y}, " + leaf + "]}]"
		c.Configure(config)
		size := map[string]int{"a max": 64, "a node": 4}[other]
		small := stream(2, "queue=p.x user=bob only=n", "queue=p.y only=m")
		small = strings.Replace(small, "pod small-0-3 ", "pod large queue=p.x vcore=4 only=n\npod small-0-3 ", 1)
		c.Play(fmt.Sprintf("node n vcore=%d\nnode m vcore=64", size))
		for _, halfHour := range strings.SplitAfter(small, "wait 30m0s\n") {
			c.Play(halfHour)
			c.Configure(config)
		}
		if at, ok := started(t, c, "large"); !ok || at > 24*time.Hour {
			t.Errorf("beside %s: started %t, at %s", other, ok, at)
		}
	}
}
