package core_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

// A ghost is an application that is removed while its bind is in flight, beside one that waits.
func TestAGhostsRoomIsGivenBackExactlyOnce(t *testing.T) {
	const (
		remove  = "end ghost-*"
		forget  = "wait 1m"
		succeed = "answer ghost-0"
		fail    = "answer ghost-0 refused"
		land    = "land ghost-0"
	)
	for name, steps := range map[string][]string{
		"removed, then the bind fails":                   {remove, fail},
		"removed, then the bind succeeds":                {remove, succeed},
		"removed, and the bind times out with no answer": {remove, forget},
		"removed and forgotten, then the bind fails":     {remove, forget, fail},
		"removed and forgotten, then the bind succeeds":  {remove, forget, succeed},
		"removed, then the bind fails twice":             {remove, fail, fail},
		"removed, then the bind fails and lands":         {remove, fail, succeed},
		"the bind fails, then removed":                   {fail, remove, forget},
		"the bind succeeds, then removed":                {succeed, remove},
		"the bind times out and lands, then removed":     {land, remove, fail},
		"the bind fails and lands, then removed":         {fail, land, remove},
	} {
		t.Run(name, func(t *testing.T) {
			c := enginetest.NewCluster(t)
			c.Configure(`queues: [{name: a, limits: [{users: ["*"], maxresources: {vcore: 1}}]}]`)
			c.Play(`
				node n
				pod ghost queue=a priority=9 count=2
				pod other queue=a priority=4 count=3
				hang ghost-0`)

			// With less given back none would start, and with more two would.
			if got := c.Play(strings.Join(steps, "\n")); got != "0s start other-0 on n\n" {
				t.Fatalf("the decisions are %q", got)
			}
			if got := c.Engine().PendingPriorities("root.a"); !slices.Equal(got, []int32{4, 4}) {
				t.Errorf("the priorities that wait are %v", got)
			}
			if got := c.Play(fail + "\n" + succeed); got != "" {
				t.Errorf("late answers have led to %q", got)
			}
		})
	}
}
