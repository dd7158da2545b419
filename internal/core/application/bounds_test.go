package application_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

func TestDynamicQueuesAreBounded(t *testing.T) {
	c := enginetest.NewCluster(t)
	c.Configure("placementrules: [{name: application, create: true}]\nqueues: []")
	var script strings.Builder
	for i := range queue.MaxDynamicChildren {
		fmt.Fprintln(&script, "pod", fmt.Sprint("job-", i))
	}
	c.Play(script.String() + "pod last")
	expect := func(queues int, phase ledger.Phase) {
		t.Helper()
		inspector := c.Engine().Inspect()
		children := inspector.Tree().Root().Children
		if last := inspector.Application("ns", "last"); len(children) != queues || last.Phase != phase {
			t.Fatalf("there are %d queues, and the last application is %s", len(children), last.Phase)
		}
	}
	expect(queue.MaxDynamicChildren, ledger.PhaseRejected)

	// It is tried again when queues go.
	c.Play("end job-*\nwait 1m")
	expect(1, ledger.PhaseAccepted)
}
