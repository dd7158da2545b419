package enginetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// randomPartition has each thing that a decision may depend on: pools, guarantees, maxes and a limit.
const randomPartition = `nodepools: [{name: x, selector: {pool: x}, exclusive: false}]
preemption: {balancing: %t}
queues:
- {name: a, resources: {guaranteed: 50%%}, pools: {x: {guaranteed: 25%%}}}
- {name: b, resources: {max: {vcore: %d}}, pools: {x: {guaranteed: 75%%}}}
- {name: c, resources: {max: 50%%}, limits: [{users: [ann], maxresources: {vcore: 4}}]}`

// PlayRandom gives a new cluster so many random commands, and audits the engine after each.
// If the test fails, it logs them.
func (c *Cluster) PlayRandom(seed uint64, count int) {
	c.t.Helper()
	c.playRandom(seed, count, randomPartition, c.randomCommand)
}

// PlayRandomUnder is PlayRandom with more settings of the partition. It returns what has come of the commands.
func (c *Cluster) PlayRandomUnder(settings string, seed uint64, count int) string {
	c.t.Helper()
	return c.playRandom(seed, count, strings.ReplaceAll(settings, "%", "%%")+randomPartition, c.randomCommand)
}

// budgetedPartition adds budgets that a random history comes to spend.
var budgetedPartition = strings.NewReplacer(
	"{name: a,", "{name: a, budget: {period: day, hours: {vcore: 0.4}},",
	"{users: [ann],", "{users: [ann], budget: {period: month, hours: {vcore: 0.3}},",
).Replace(randomPartition)

// PlayRandomOrders is PlayRandom with budgets, and with operators' orders among the commands.
func (c *Cluster) PlayRandomOrders(seed uint64, count int) {
	c.t.Helper()
	c.playRandom(seed, count, budgetedPartition, func(d dice, serial int) string {
		if len(c.pods) == 0 || d.IntN(4) > 0 {
			return c.randomCommand(d, serial)
		}
		app := c.pods[d.oneOf(slices.Sorted(maps.Keys(c.pods))...)].spec.Submission.ID
		leaf := d.oneOf("a", "b", "c")
		return d.oneOf("requeue "+app, "control "+app+" paused", "control "+app+" priority=1", "control "+app+" queue="+leaf, "control "+app+" queue="+leaf,
			"control-queue "+leaf+" "+d.oneOf("paused", "", ""))
	})
}

func (c *Cluster) playRandom(seed uint64, count int, partitions string, next func(dice, int) string) string {
	c.t.Helper()
	d := dice{rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // A history must be repeatable.
	var history []string
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Logf("the history was:\n%s", strings.Join(history, "\n"))
		}
	})
	for i := range count {
		if i%50 == 0 {
			partition := fmt.Sprintf(partitions, d.IntN(2) == 0, 4+d.IntN(6))
			history = append(history, partition)
			c.configure(Load(c.t, partition))
		}
		command := next(d, i)
		history = append(history, command)
		c.do(strings.Fields(command))
		if err := c.engine.Audit(); err != nil {
			c.t.Fatal(err)
		}
	}
	c.settle()
	return c.takeOutput()
}

type dice struct{ *rand.Rand }

func (d dice) oneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

// onOneOf returns a command on one of some things, or if there are none a short wait.
func onOneOf[T any](d dice, command string, things map[string]T) string {
	if len(things) == 0 {
		return "wait 1s"
	}
	return command + " " + d.oneOf(slices.Sorted(maps.Keys(things))...)
}

// randomCommand returns one that is valid now. The serial makes the names of new pods unique.
func (c *Cluster) randomCommand(d dice, serial int) string {
	queue := d.oneOf("a", "b", "c")
	pod := fmt.Sprintf("pod p%d queue=%s %s %s", serial, queue, d.oneOf("", "runs=1m", "runs=2m max-runtime=3m"), d.oneOf("", "grace=20s"))
	selector := d.oneOf("", "", "selector=pool:x", "selector=pool:none")
	switch d.IntN(16) {
	case 0, 1:
		return fmt.Sprintf("node n%d vcore=%d labels=pool:%s %s", d.IntN(4), 2+d.IntN(4), d.oneOf("x", "none"), d.oneOf("", "", "", "cordoned"))
	case 2, 3:
		return fmt.Sprintf("%s %s vcore=%d count=%d", pod, selector, 1+d.IntN(2), 1+d.IntN(4))
	case 4:
		return fmt.Sprintf("%s %s count=2 gang-size=2 timeout=1m", pod, selector)
	case 5, 6:
		return fmt.Sprintf("gang job-%s queue=%s %s roles=head:1:1,worker:%d:1 %s", queue, queue, selector, d.IntN(3), d.oneOf("", "timeout=1m", "timeout=1m hard"))
	case 7, 8:
		return fmt.Sprintf("%s app=job-%s role=%s", pod, queue, d.oneOf("head", "worker", "worker"))
	case 9:
		return onOneOf(d, "withdraw", c.gangs)
	case 10:
		return onOneOf(d, d.oneOf("end", "end", "refuse"), c.pods)
	case 11:
		return d.oneOf("restart", "step 1", "step 1", onOneOf(d, "remove-node", c.nodes))
	}
	return "wait " + d.oneOf("0s", "3s", "40s")
}
