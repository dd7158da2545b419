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

func collectGPUs(s *scrape.Scrape, nodes view.Nodes) {
	type sum struct {
		pool, resource string
		free, unusable int64
	}
	var sums []sum
	for _, n := range nodes {
		if n.GPU == "" {
			continue
		}
		at := slices.IndexFunc(sums, func(s sum) bool { return s.pool == n.Pool && s.resource == n.GPU })
		if at < 0 {
			at = len(sums)
			sums = append(sums, sum{pool: n.Pool, resource: n.GPU})
		}
		capacity, _ := n.Capacity.Get(n.GPU)
		used, _ := n.Used.Get(n.GPU)
		sums[at].free += max(0, capacity-used)
		sums[at].unusable += n.Unusable
	}
	free := s.Gauge("allot_gpus_free", "GPUs that no pod has.", "pool", "resource")
	unusable := s.Gauge("allot_gpus_unusable", "Free GPUs that a typical pod could not use: they are in pieces, or lack cores or memory.", "pool", "resource")
	for _, sum := range sums {
		free(resource.Shown(sum.resource, sum.free), sum.pool, sum.resource)
		unusable(resource.Shown(sum.resource, sum.unusable), sum.pool, sum.resource)
	}
}

func collectBudgets(s *scrape.Scrape, m *view.Moment) {
	labels := []string{"queue", "user", "group", "resource", "period"}
	hours := s.Gauge("allot_budget_hours", "The resource-hours that a budget allows in its period. vcore is in cores, memory in GiB.", labels...)
	spent := s.Gauge("allot_budget_spent_hours", "The resource-hours of a budget that are spent.", labels...)
	balances := slices.Clone(m.Balances)
	slices.SortStableFunc(balances, func(a, b reason.Balance) int { return cmp.Compare(b.Spent/b.Hours, a.Spent/a.Hours) })
	for _, b := range balances[:min(len(balances), mostBudgetSeries)] {
		hours(b.Hours, b.Queue, b.User, b.Group, b.Resource, string(b.Period))
		spent(b.Spent, b.Queue, b.User, b.Group, b.Resource, string(b.Period))
	}
}

// mostBudgetSeries limits the budgets that have metrics. Those that are nearest to being spent do.
const mostBudgetSeries = 1000

func collectReservations(s *scrape.Scrape, m *view.Moment) {
	counts := map[string]float64{"nodes": 0, "quota": 0}
	idle := map[string]float64{resource.VCoreName: 0, resource.MemoryName: 0}
	overdue := 0.0
	for _, v := range m.Reservations {
		if v.Overdue {
			overdue++
		}
		if v.Quota != "" {
			counts["quota"]++
			continue
		}
		counts["nodes"]++
		for _, amount := range v.Idle {
			idle[amount.Name] += inUnits(amount)
		}
	}
	addCount := s.Gauge("allot_reservations", "Reservations in force, by what they gather.", "of")
	for of, count := range counts {
		addCount(count, of)
	}
	s.Gauge("allot_reservations_overdue", "Reservations whose gangs have waited long enough to keep more than their queue's share.")(overdue)
	addIdle := s.Gauge("allot_reservations_idle", "Room on nodes that reservations have gathered. vcore is in cores, memory in bytes.", "resource")
	for name, amount := range idle {
		addIdle(amount, name)
	}
}

func collectUsage(s *scrape.Scrape) {
	counters, err := s.Views.UsageCounters(s.Context)
	if err != nil {
		return
	}
	hours := s.Counter("allot_queue_resource_hours_total", "Resource-hours that were used, held, withheld or lost. vcore is in cores, memory in GiB.",
		"queue", "pool", "resource", "kind")
	for series, row := range counters {
		for _, cell := range row {
			hours(cell.Hours.In(cell.Resource), series.Queue, series.Pool, cell.Resource, cell.Kind.String())
		}
	}
}

func collectWindows(s *scrape.Scrape, m *view.Moment) {
	labels := []string{"window", "queue"}
	start := s.Gauge("allot_window_start_timestamp_seconds", "When a window has opened, or next opens.", labels...)
	end := s.Gauge("allot_window_end_timestamp_seconds", "When a window next ends.", labels...)
	nodes := s.Gauge("allot_window_nodes", "The nodes that a window sets aside.", labels...)
	others := s.Gauge("allot_window_other_pods", "The pods on a window's nodes that it is not for.", labels...)
	now := m.Time
	for _, w := range m.Windows(view.AllPools) {
		span := w.Next(now)
		if span.Over(now) {
			continue
		}
		start(float64(span.Start.Unix()), w.Name, w.Queue)
		end(float64(span.End.Unix()), w.Name, w.Queue)
		nodes(float64(w.Selected), w.Name, w.Queue)
		others(float64(w.Others), w.Name, w.Queue)
	}
}
