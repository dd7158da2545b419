package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/api/scrape"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// metricsRoute serves the source's own metrics, and those that come from views.
func metricsRoute(views *view.Reader, own prometheus.Gatherer) route.Route {
	return scrape.Route("/metrics", own, views, collect)
}

// inUnits gives an amount as Kubernetes counts it: in cores, devices or bytes.
func inUnits(amount resource.Amount) float64 {
	return float64(amount.Value) / float64(resource.Unit(amount.Name))
}

func collect(s *scrape.Scrape) {
	s.Counter("allot_drift_total", "Differences that audits have found between the books and the cluster.")(float64(s.Views.Drift()))
	if s.Views.Available() != nil {
		return
	}
	if health := s.Views.Health(s.Context); health != nil {
		healthy := 0.0
		if health.Healthy() {
			healthy = 1
		}
		s.Gauge("allot_healthy", "1 if the last health check passed.")(healthy)
	}
	if m, err := s.Views.Moment(s.Context); err == nil {
		collectQueues(s, m.Tree)
		collectGPUs(s, m.Nodes)
		collectWaits(s, m)
		collectManaged(s, m)
		collectBudgets(s, m)
		collectWindows(s, m)
		collectReservations(s, m)
	}
	collectUsage(s)
	tallies, err := s.Views.Tallies(s.Context)
	if err != nil {
		return
	}
	waits := s.Histogram("allot_queue_pod_wait_seconds", "Time from a pod's creation to its binding.", "queue")
	evictions := s.Counter("allot_queue_evictions_total", "Pods that allot has decided to evict, by their queue and the cause.", "queue", "reason")
	for path, t := range tallies {
		waits(view.WaitBuckets[:], t.Waits[:], t.WaitSeconds, path)
		for kind, pods := range t.Evictions {
			evictions(float64(pods), path, string(kind))
		}
	}
}

// queueLabel is empty for an application that is in no queue.
func queueLabel(tree *view.Tree, app *view.Application) string {
	if q := tree.Lookup(app.Queue); q != nil {
		return tree.Label(q)
	}
	return ""
}

func collectManaged(s *scrape.Scrape, m *view.Moment) {
	workloads := map[string]int{}
	for _, app := range m.Applications.All {
		for _, g := range app.Gangs {
			if g.Suspended {
				workloads[queueLabel(m.Tree, app)]++
			}
		}
	}
	waiting := s.Gauge("allot_queue_waiting_workloads", "Managed workloads that wait without pods.", "queue")
	for label, count := range workloads {
		waiting(float64(count), label)
	}
}

// collectWaits leaves out gated pods, which do not wait for the scheduler.
func collectWaits(s *scrape.Scrape, m *view.Moment) {
	pods := map[[2]string]int{}
	oldest := map[string]int64{}
	for _, app := range m.Applications.All {
		label := queueLabel(m.Tree, app)
		for _, w := range app.Waiters {
			kind := reason.Kind("None")
			if w.Reason != nil {
				kind = w.Reason.Kind
			}
			if kind != reason.Gated {
				pods[[2]string{label, string(kind)}] += w.Pods
				oldest[label] = min(w.Oldest.Spec.Created, cmp.Or(oldest[label], w.Oldest.Spec.Created))
			}
		}
	}
	waiting := s.Gauge("allot_queue_waiting_pods", "Pods that wait, by queue and kind of reason.", "queue", "reason")
	for key, count := range pods {
		waiting(float64(count), key[:]...)
	}
	longest := s.Gauge("allot_queue_longest_wait_seconds", "Age of the oldest pod that waits.", "queue")
	for label, created := range oldest {
		longest(max(time.Since(time.UnixMicro(created)).Seconds(), 0), label)
	}
}

func collectQueues(s *scrape.Scrape, tree *view.Tree) {
	amounts := func(name, help string) func(resource.List, *inspect.Queue, string) {
		add := s.Gauge("allot_queue_"+name, help+" vcore is in cores, memory in bytes.", "queue", "pool", "resource")
		return func(list resource.List, q *inspect.Queue, pool string) {
			for _, amount := range list {
				add(inUnits(amount), q.Path, pool, amount.Name)
			}
		}
	}
	used := amounts("used", "What a queue's subtree uses.")
	held := amounts("held", "The part of used that is held or promised.")
	unevictable := amounts("unevictable", "The part of used whose pods are never preempted.")
	lendable := amounts("lendable", "The most of the guarantee that is lent, where that is not all of it.")
	kept := amounts("kept", "What stays free for a queue's subtree, since it is neither used nor lent.")
	pending := amounts("pending", "What waits.")
	guarantee := amounts("guarantee", "The effective guarantee.")
	most := amounts("max", "The effective max.")
	running := s.Gauge("allot_queue_running_applications", "Applications that have started in a queue's subtree.", "queue")
	for _, q := range tree.Labelled() {
		running(float64(q.Started), q.Path)
		for i, in := range q.Pools {
			// Usage is given even where it is zero, so that it can be compared.
			all := slices.Clone(in.Used)
			for _, amount := range in.Max {
				if _, listed := in.Used.Get(amount.Name); !listed {
					all = append(all, resource.Amount{Name: amount.Name})
				}
			}
			used(all, q, tree.Pools[i])
			held(in.Held, q, tree.Pools[i])
			unevictable(in.Unevictable, q, tree.Pools[i])
			lendable(in.Lendable(), q, tree.Pools[i])
			kept(in.Kept, q, tree.Pools[i])
			pending(in.Pending, q, tree.Pools[i])
			guarantee(in.Guarantee, q, tree.Pools[i])
			if !in.Closed {
				most(in.Max, q, tree.Pools[i])
			}
		}
	}
}
