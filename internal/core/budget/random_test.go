package budget_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

// Pods are moved, paused, requeued and preempted under budgets. Once all have gone, nothing is spent or committed any more.
func TestEveryChargeClears(t *testing.T) {
	spent := 0
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := enginetest.NewCluster(t)
			c.PlayRandomOrders(seed, 150)
			c.Play("pod last\nend *\nwait 1s")
			before := c.Engine().Inspect().Balances()
			c.Play("wait 10m")
			if after := c.Engine().Inspect().Balances(); !slices.Equal(before, after) {
				t.Errorf("with no pod, %v has become %v", before, after)
			}
			for _, b := range before {
				if b.Committed != 0 {
					t.Errorf("with no pod: %+v", b)
				}
				if b.Spent >= b.Hours {
					spent++
				}
			}
		})
	}
	if spent < 10 {
		t.Errorf("only %d budgets were spent", spent)
	}
}
