package enginetest

import (
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

var stateNames = map[ledger.State]string{
	ledger.Waiting: "waiting", ledger.Held: "held", ledger.Binding: "binding", ledger.Running: "running", ledger.Leaving: "leaving",
}

func (c *Cluster) printPods() {
	var lines []string
	for _, p := range c.engine.Inspect().Pods().All() {
		line := p.Spec.Name
		if p.Spec.StandIn {
			line = "a stand-in of " + p.Application // Its name depends on how many trials there were.
		}
		line += " is " + stateNames[p.State]
		if p.Node != "" {
			line += " on " + p.Node
		}
		if p.Lent {
			line += ", on loan"
		}
		if p.Reason != nil {
			line += ": " + p.Reason.String()
		}
		lines = append(lines, line)
	}
	c.printSorted(lines, "there is no pod")
}

func (c *Cluster) printApplications() {
	var lines []string
	for _, app := range c.engine.Inspect().Copy().Applications {
		line := fmt.Sprintf("%s is %s", app.ID, app.Phase)
		if app.Queue != "" {
			line += " in " + app.Queue
		}
		lines = append(lines, line)
	}
	c.printSorted(lines, "there is no application")
}

// printQueues gives a queue one line, and where there are several pools one more for each.
func (c *Cluster) printQueues() {
	var lines []string
	for _, q := range c.engine.Inspect().Tree().Queues[1:] {
		lines = append(lines, q.Path+" has "+describeUsage(q.Usage))
		if len(q.Pools) == 1 {
			continue
		}
		for _, in := range q.Pools {
			lines = append(lines, q.Path+" in pool "+in.Pool+" has "+describeUsage(in.Usage))
		}
	}
	c.printSorted(lines, "there is no queue")
}

func describeUsage(u inspect.Usage) string {
	var parts []string
	add := func(amount resource.List, kind string) {
		if len(amount) > 0 {
			parts = append(parts, amount.String()+" "+kind)
		}
	}
	add(u.Used, "used")
	add(u.Held, "held")
	add(u.Leaving, "leaving")
	add(u.Pending, "pending")
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

func (c *Cluster) printNodes() {
	var lines []string
	for _, n := range c.engine.Inspect().Nodes() {
		line := fmt.Sprintf("%s in pool %s has %s", n.Name, n.Pool, describeUsage(inspect.Usage{Used: n.Booked}))
		if n.Cordoned {
			line += ", and is cordoned"
		}
		if n.Reserved {
			line += ", and is reserved"
		}
		if n.Deleted {
			line += ", and is deleted"
		}
		lines = append(lines, line)
	}
	c.printSorted(lines, "there is no node")
}

func (c *Cluster) printReservations() {
	var lines []string
	for _, v := range c.engine.Inspect().Reservations() {
		when := "with no known start"
		if !v.Start.IsZero() {
			when = "by " + sinceEpoch(v.Start).String()
		}
		lines = append(lines, fmt.Sprintf("%s is promised %s on %s, %s", v.First.Submission.ID, v.Room, strings.Join(v.Nodes, " and "), when))
	}
	c.printSorted(lines, "nothing is reserved")
}
