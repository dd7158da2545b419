package window_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

var startOnWindowsNode = regexp.MustCompile(`(?m)^(\S+) start .*\bon n[01]\b.*$`)

// Whatever comes, goes, is held, preempted or reloaded, nothing starts in an open window for maintenance, and nothing waits for one that is over.
func TestNothingStartsInAnOpenWindow(t *testing.T) {
	const windows = `windows:
- {name: fix, nodes: [n0, n1], start: 2030-01-01 00:04, duration: 2m, lead: %dm, evict: %t}
- {name: class, selector: {pool: x}, queue: root.b, start: 2030-01-01 00:05, duration: 2m, lead: 1m, evict: true}
`
	var before, after, evicted int
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := enginetest.NewCluster(t)
			output := c.PlayRandomUnder(fmt.Sprintf(windows, seed%3, seed%2 == 0), seed, 150)
			evicted += strings.Count(output, "because window")
			for _, start := range startOnWindowsNode.FindAllStringSubmatch(output, -1) {
				at, err := time.ParseDuration(start[1])
				switch {
				case err != nil:
					t.Fatal(err)
				case at < 4*time.Minute:
					before++
				case at < 6*time.Minute:
					t.Error(start[0])
				default:
					after++
				}
			}
			c.Play("wait 10m\nwhy")
			if c.Engine().Inspect().AwaitsWindow() {
				t.Error("work waits for a window that is over")
			}
		})
	}
	if min(before, after, evicted) < 20 {
		t.Errorf("only %d starts before, %d after, and %d evictions", before, after, evicted)
	}
}
