package api

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/view"
)

// longestPath is more than any queue's.
const longestPath = 4096

// orderOperations are the routes that change anything.
func orderOperations() []operation {
	var all []operation
	add := func(verb control.Verb, kind, path, summary string, query ...parameter) {
		all = append(all, operation{
			pattern: "POST /api/v1/" + path + "/" + string(verb), answer: func(c *call) (any, error) { return c.order(verb) },
			id: string(verb) + kind, summary: summary, result: v1.Receipt{}, timeless: true,
			query: append(query, parameter{"dryRun", "true to check the order, and change nothing."}),
		})
	}
	const application = "namespaces/{namespace}/applications/{id}"
	add(control.Pause, "Application", application, "Start no more of an application's pods")
	add(control.Resume, "Application", application, "Undo the pause of an application")
	add(control.Move, "Application", application, "Count an application in another queue", parameter{"to", "The path of a configured leaf."})
	add(control.Prioritize, "Application", application, "Set an application's order in its leaf", parameter{"priority", "A whole number; a higher one goes first."})
	add(control.Requeue, "Application", application, "Evict an application whole")
	add(control.Pause, "Queue", "queues/{path}", "Start no more pods in a queue's subtree")
	add(control.Resume, "Queue", "queues/{path}", "Undo the pause of a queue")
	return all
}

func (c *call) order(verb control.Verb) (any, error) {
	if err := http.NewCrossOriginProtection().Check(c.Request); err != nil {
		return nil, route.Fail(http.StatusForbidden, "a page of another origin may give no order")
	}
	if c.gate == nil && !c.onLoopback {
		return nil, route.Fail(http.StatusForbidden, "with --insecure nobody signs in, so orders are taken only by a server that listens on loopback")
	}
	command, commandErr := c.command(verb)
	dryRun, dryRunErr := c.oneOf("dryRun", "true", "false")
	if err := cmp.Or(commandErr, dryRunErr); err != nil {
		return nil, err
	}
	receipt, err := c.source.Order(c.Context(), c.Caller, command, dryRun == "true")
	if refusal, refused := errors.AsType[*control.Refusal](err); refused {
		status := [...]int{control.Unknown: http.StatusNotFound, control.Forbidden: http.StatusForbidden, control.Conflict: http.StatusConflict}
		return nil, route.Fail(status[refusal.Fault], "%v", err)
	}
	if err != nil {
		return nil, err
	}
	// The order holds, even if the cluster has left open whether the caller has further rights.
	c.write(http.StatusOK, v1.Receipt{Order: orderOf(receipt.Order), DryRun: dryRun == "true", RunningPods: receipt.Running})
	return route.Written{}, nil
}

// command reads the request. It refuses a parameter that it does not know, since that may be a misspelt dryRun.
func (c *call) command(verb control.Verb) (control.Command, error) {
	command := control.Command{Verb: verb, Target: control.Target{
		Namespace: c.PathValue("namespace"), Application: c.PathValue("id"), Queue: strings.ToLower(c.PathValue("path")),
	}}
	known := []string{"dryRun"}
	switch verb {
	case control.Move:
		known = append(known, "to")
		command.To = strings.ToLower(c.Query("to"))
		if command.To == "" {
			return command, route.Fail(http.StatusBadRequest, "to must name a queue")
		}
	case control.Prioritize:
		known = append(known, "priority")
		priority, err := strconv.ParseInt(c.Query("priority"), 10, 32)
		if err != nil {
			return command, route.Fail(http.StatusBadRequest, "priority is %.40q; use a whole number of 32 bits", c.Query("priority"))
		}
		command.Priority = int32(priority)
	}
	for name := range c.URL.Query() {
		if !slices.Contains(known, name) {
			return command, route.Fail(http.StatusBadRequest, "there is no parameter %.40q; use %s", name, strings.Join(known, " or "))
		}
	}
	if len(command.Queue) > longestPath {
		return command, route.Fail(http.StatusBadRequest, "the queue's path is longer than %d bytes", longestPath)
	}
	return command, nil
}

func (c *call) listOrders() (any, error) {
	namespace := c.Query("namespace")
	id := c.Query("application")
	path := strings.ToLower(c.Query("queue"))
	var shown []control.Order
	for _, o := range c.source.Orders() {
		wanted := (namespace == "" || o.Namespace == namespace) && (id == "" || o.Application == id) && (path == "" || o.Queue != "" && view.Within(path, o.Queue))
		if wanted && (o.Application == "" || c.Sees(o.Namespace)) {
			shown = append(shown, o)
		}
	}
	var list v1.OrderList
	var err error
	list.Paging, list.Items, err = page(c, shown, orderOf)
	return list, err
}

func orderOf(o control.Order) v1.Order {
	answer := v1.Order{
		Verb: string(o.Verb), Namespace: o.Namespace, Application: o.Application, Queue: o.Queue, To: o.To,
		By: o.By, Administrator: o.Administrator, Time: o.Time, Message: o.String(),
	}
	if o.Verb == control.Prioritize {
		answer.Priority = &o.Priority
	}
	return answer
}
