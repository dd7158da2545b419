package enginetest

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// printf adds a line to the output, after the time since the script began.
func (c *Cluster) printf(format string, args ...any) {
	fmt.Fprintf(&c.output, "%s %s\n", sinceEpoch(c.now), fmt.Sprintf(format, args...))
}

func (c *Cluster) printDecision(format string, args ...any) {
	before := c.output.Len()
	c.printf(format, args...)
	c.decisions.WriteString(c.output.String()[before:])
}

func sinceEpoch(at time.Time) time.Duration { return at.Sub(epoch).Round(time.Second) }

func (c *Cluster) explain() []explain.Wait {
	if c.explains == Never {
		return nil
	}
	return c.engine.Explain()
}

func (c *Cluster) printSorted(lines []string, ifNone string) {
	if len(lines) == 0 {
		c.printf("%s", ifNone)
	}
	for _, line := range slices.Sorted(slices.Values(lines)) {
		c.printf("%s", line)
	}
}

func (c *Cluster) takeOutput() string {
	defer c.output.Reset()
	return c.output.String()
}

func (c *Cluster) printReasons() {
	waits := c.explain()
	slices.SortFunc(waits, func(a, b explain.Wait) int { return a.Pod.CompareAge(b.Pod) })
	for _, wait := range waits {
		c.printf("%s waits: %s", wait.Pod.Name, wait.Reason)
	}
}

func (c *Cluster) printHolds() {
	counts := map[string]int{}
	for _, p := range c.engine.Inspect().Pods().All() {
		if p.State == ledger.Held {
			counts[fmt.Sprintf("%s holds %s on %s", p.Application, p.Spec.Request, p.Node)]++
		}
	}
	var lines []string
	for hold := range maps.Keys(counts) {
		if counts[hold] > 1 {
			hold += fmt.Sprintf(", %d times", counts[hold])
		}
		lines = append(lines, hold)
	}
	c.printSorted(lines, "nothing is held")
}

func (c *Cluster) printGangs() {
	var lines []string
	for _, app := range c.engine.Inspect().Copy().Applications {
		for _, g := range app.Gangs {
			lines = append(lines, fmt.Sprintf("%s is %s", app.ID, g.Phase))
		}
	}
	c.printSorted(lines, "there is no gang")
}

func (c *Cluster) printDemand() {
	c.explain()
	var lines []string
	for _, d := range c.engine.Demands() {
		if d.Hidden {
			lines = append(lines, fmt.Sprintf("a closed pool hides %d like %s", d.Missing, d.Template.Name))
		} else if d.Why != nil {
			lines = append(lines, fmt.Sprintf("%s lacks nodes for %d of role %s", d.Gang.Name, d.Missing, d.Role))
		}
	}
	c.printSorted(lines, "there is no demand")
}

func (c *Cluster) printObstacles() {
	var lines []string
	for name := range c.pods {
		if obstacle := c.engine.Inspect().Obstacle(name); obstacle != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", name, obstacle))
		}
	}
	c.printSorted(lines, "there is no obstacle")
}
