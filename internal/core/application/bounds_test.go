package application_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/inspect"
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
		copied := c.Engine().Inspect().Copy()
		children := copied.Tree.Root().Children
		last := copied.Applications[slices.IndexFunc(copied.Applications, func(app inspect.Application) bool { return app.ID == "last" })]
		if len(children) != queues || last.Phase != phase {
			t.Fatalf("there are %d queues, and the last application is %s", len(children), last.Phase)
		}
	}
	expect(queue.MaxDynamicChildren, ledger.PhaseRejected)

	// It is tried again when queues go.
	c.Play("end job-*\nwait 1m")
	expect(1, ledger.PhaseAccepted)
}
