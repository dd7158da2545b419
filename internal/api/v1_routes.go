package api

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

// The sizes of a page.
const defaultLimit, mostLimit = 100, 10_000

// operation is a route under /api/v1, with what the OpenAPI document says of it.
type operation struct {
	pattern string
	answer  func(*call) (any, error)
	needs   route.Right
	// These two are as in route.Route.
	anytime, timeless bool

	id, summary string
	result      any         // a value of the answer's type
	query       []parameter // besides offset and limit, which every paged list takes
}

type parameter struct{ name, description string }

var (
	inQueue = parameter{"queue", "Only in this queue, or below it. The end of a path will do."}
	inPool  = parameter{"pool", "Only in this pool."}
)

func operations() []operation {
	var all []operation
	add := func(id, path string, needs route.Right, answer func(*call) (any, error), result any, summary string, query ...parameter) {
		all = append(all, operation{pattern: "GET /api/v1/" + path, answer: answer, needs: needs, id: id, summary: summary, result: result, query: query})
	}
	const application = "namespaces/{namespace}/applications/{id}"
	search := func(in string) parameter { return parameter{"search", "Text that " + in + " has, in any case."} }
	inNamespace := parameter{"namespace", "Only in this namespace."}
	run := parameter{"at", "A time, for the run of this ID that was under way then, such as its finished."}
	ofPods := []parameter{
		{"state", "Waiting, Promised, Held, Binding, Running or Leaving."}, search("the name"),
		{"standIns", "true to list the members of gangs that do not exist yet too, so that the list adds up to every total."},
	}

	add("getCluster", "cluster", route.SignedIn, (*call).cluster, v1.Cluster{}, "The scheduler, the size of its work, and the caller")
	add("listQueues", "queues", route.SignedIn, (*call).listQueues, v1.QueueList{}, "The tree of queues",
		parameter{"root", "Only this queue and those below it."}, parameter{"depth", "Only so many levels below root."}, search("the path"))
	add("getQueue", "queues/{path}", route.SignedIn, (*call).getQueue, v1.Queue{}, "One queue")
	add("getQueueHistory", "queues/{path}/history", route.SignedIn, (*call).queueHistory, v1.History{}, "A queue's recent usage", inPool)
	add("explainQueue", "queues/{path}/why", route.SignedIn, (*call).whyQueue, v1.Why{}, "Why a queue's pods wait", inPool)
	add("listApplications", "applications", route.SignedIn, (*call).listApplications, v1.ApplicationList{}, "Applications, under way and finished",
		inNamespace, inQueue, parameter{"pool", "Only those with a pod in this pool, and only their figures there."}, parameter{"user", "Only this user's."},
		parameter{"state", "A state; or active, finished, or waiting for those with a pod that waits."},
		parameter{"reason", "A kind of reason that any of its pods has."}, search("the ID, a workload's name, the namespace, queue or user"),
		parameter{"workload", "The name of a workload or a controller that has pods in it."}, parameter{"kind", "The kind of that workload, such as Job."})
	add("getApplication", application, route.SignedIn, (*call).getApplication, v1.ApplicationDetail{}, "The latest application with an ID, or else of a workload or a pod with that name", run)
	add("listApplicationPods", application+"/pods", route.SignedIn, (*call).applicationPods, v1.PodList{}, "An application's pods", append([]parameter{run}, ofPods...)...)
	add("explainApplication", application+"/why", route.SignedIn, (*call).whyApplication, v1.Why{}, "Why an application's pods wait", run)
	add("listPods", "namespaces/{namespace}/pods", route.SignedIn, (*call).listPods, v1.PodList{}, "The scheduler's pods in a namespace", ofPods...)
	add("explainPod", "namespaces/{namespace}/pods/{name}/why", route.SignedIn, (*call).whyPod, v1.Why{}, "Why a pod waits")
	add("explainController", "namespaces/{namespace}/controllers/{kind}/{name}/why", route.SignedIn, (*call).whyController, v1.Why{},
		"Why the pods of a controller or a workload, such as a Job or a JobSet, wait")
	add("listNodes", "nodes", route.ListNodes, (*call).listNodes, v1.NodeList{}, "Nodes", inPool, search("the name"),
		parameter{"free", "Only those with so much free, as in vcore=4,nvidia.com/gpu=1."}, parameter{"mostFree", "A resource; those with most of it free come first."})
	add("getNode", "nodes/{name}", route.ListNodes, (*call).getNode, v1.Node{}, "One node")
	add("listNodePods", "nodes/{name}/pods", route.ListNodes, (*call).nodePods, v1.PodList{}, "The pods on a node", ofPods...)
	add("listUsers", "users", route.SignedIn, (*call).listUsers, v1.UserList{}, "Users against their limits", inPool, search("the name"))
	add("getUser", "users/{name}", route.SignedIn, (*call).getUser, v1.User{}, "One user")
	add("listEvictions", "evictions", route.SignedIn, (*call).listEvictions, v1.EvictionList{}, "Recent evictions", inNamespace, inQueue, inPool,
		search("the pod's name, its application or its node"))
	add("listReservations", "reservations", route.SignedIn, (*call).listReservations, v1.ReservationList{}, "The reservations in force", inPool)
	add("getTimeline", "timeline", route.SignedIn, (*call).getTimeline, v1.Timeline{}, "When running work should end, and waiting work start", inPool, inQueue)
	add("suggestFilters", "suggestions", route.SignedIn, (*call).suggest, v1.Suggestions{}, "Values for the filters of lists", search("the value"))
	add("getUsage", "usage", route.SignedIn, (*call).getUsage, v1.UsageReport{}, "Resource-hours, by day and by month", usageParameters...)
	add("listBudgets", "budgets", route.SignedIn, (*call).listBudgets, v1.BudgetList{}, "Budgets, and what is spent of them",
		parameter{"queue", "Only those of this queue, and of the queues above and below it."})
	add("listWindows", "windows", route.SignedIn, (*call).listWindows, v1.WindowList{}, "The times for which nodes are set aside", inPool)
	add("listOrders", "orders", route.SignedIn, (*call).listOrders, v1.OrderList{}, "The operators' orders that stand",
		inNamespace, parameter{"application", "Only for applications with this ID."}, parameter{"queue", "Only the pauses of this queue, and of those above it."})
	all = append(all, orderOperations()...)
	add("getConfig", "config", route.ReadConfig, (*call).getConfig, v1.Config{}, "The configuration in force, and why a later one was refused")
	add("getOpenAPI", "openapi.json", route.SignedIn, func(*call) (any, error) { return route.Encoded(v1.OpenAPI), nil }, map[string]any{}, "This document")
	all[len(all)-1].anytime = true
	return all
}

// oneOf reads one of some words in any case, or nothing.
func (c *call) oneOf(name string, words ...string) (string, error) {
	text := c.Query(name)
	if text == "" {
		return "", nil
	}
	for _, word := range words {
		if strings.EqualFold(text, word) {
			return word, nil
		}
	}
	return "", route.Fail(http.StatusBadRequest, "%s is %.40q; use one of %s", name, text, strings.Join(words, ", "))
}

// searcher returns a test of whether any of some texts has what is searched for.
func (c *call) searcher() func(...string) bool {
	wanted := strings.ToLower(strings.TrimSpace(c.Query("search")))
	return func(texts ...string) bool {
		for _, text := range texts {
			if wanted == "" || strings.Contains(strings.ToLower(text), wanted) {
				return true
			}
		}
		return false
	}
}

// page converts the part of a list that the call asks for.
func page[T, U any](c *call, items []T, to func(T) U) (v1.Paging, []U, error) {
	offset, offsetErr := c.Number("offset", 0, math.MaxInt32)
	limit, limitErr := c.Number("limit", defaultLimit, mostLimit)
	rest := items[min(offset, len(items)):]
	return v1.Paging{Total: len(items), Offset: offset, Limit: limit}, convert(rest[:min(limit, len(rest))], to), cmp.Or(offsetErr, limitErr)
}
