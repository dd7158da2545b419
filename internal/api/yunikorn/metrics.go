package yunikorn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/api/scrape"
	"github.com/allot-scheduler/allot/internal/view"
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_:]`)

// MetricsRoute serves YuniKorn's metrics. Of the scheduler's own it keeps only those of Go and the process.
func MetricsRoute(views *view.Reader, own prometheus.Gatherer) route.Route {
	ofProcess := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := own.Gather()
		return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return strings.HasPrefix(f.GetName(), "allot_") }), err
	})
	return scrape.Route("/ws/v1/metrics", ofProcess, views, collect)
}

func collect(s *scrape.Scrape) {
	collectRuntime(s)
	collectLatencies(s)
	if s.Views.Available() != nil {
		return
	}
	m, momentErr := s.Views.Moment(s.Context)
	tallies, talliesErr := s.Views.Tallies(s.Context)
	if cmp.Or(momentErr, talliesErr) != nil {
		return
	}
	totals, tree := m.Totals, m.Tree
	each(s.Counter("yunikorn_scheduler_container_allocation_attempt_total", "Pods that were bound, have gone, or whose bind failed.", "state"),
		map[string]int64{"allocated": totals.Allocated, "released": totals.Released, "error": totals.BindsFailed})
	each(s.Counter("yunikorn_scheduler_application_submission_total", "Applications that were seen, given a queue, or refused one.", "result"),
		map[string]int64{"new": totals.Submitted, "accepted": totals.Accepted, "rejected": totals.Rejected})

	inAll := map[string]int64{"running": 0, "failing": 0, "completing": 0, "completed": totals.Completed, "failed": totals.Failed}
	inQueue := map[string]map[string]int64{}
	for path, t := range tallies {
		inQueue[path] = map[string]int64{"accepted": 0, "running": 0, "completed": t.Completed, "failed": t.Failed}
	}
	for _, app := range m.Applications.All {
		state := strings.ToLower(string(app.Phase))
		q := tree.Lookup(app.Queue)
		if !app.Finished.IsZero() || !isKnown(app) {
			continue
		}
		if _, counted := inAll[state]; counted {
			inAll[state]++
		}
		if q != nil && inQueue[tree.Label(q)] != nil {
			inQueue[tree.Label(q)][state]++
		}
	}
	each(s.Gauge("yunikorn_scheduler_application_total", "Applications by state.", "state"), inAll)
	byState := s.Gauge("yunikorn_queue_app", "A queue's own applications by state.", "queue", "state")
	ended := s.Counter("yunikorn_queue_app_total", "A queue's own applications that have ended.", "queue", "state")
	containers := map[string]view.Sum{} // Several paths may give one name.
	for path, t := range tallies {
		each(byState, inQueue[path], path)
		each(ended, map[string]int64{"completed": t.Completed, "failed": t.Failed}, path)
		name := notInName.ReplaceAllString(path, "_")
		containers[name] = view.Sum{"allocated": containers[name]["allocated"] + t.Allocated, "released": containers[name]["released"] + t.Released}
	}
	for name, pods := range containers {
		each(s.Counter("yunikorn_"+name+"_queue_container", "A queue's pods that were bound, and that have gone.", "state"), pods)
	}
	collectQueues(s, tree)
	collectNodes(s, m.Nodes, totals.Decommissioned)
}

// collectLatencies gives seconds under names that say milliseconds, as YuniKorn does.
func collectLatencies(s *scrape.Scrape) {
	const (
		prefix    = "yunikorn_scheduler_"
		turn      = "Seconds that one turn of the engine's loop takes."
		placement = "Seconds of a turn for each pod that it has placed."
	)
	add := func(name, help string, d view.Durations) {
		s.Histogram(prefix+name, help)(view.DurationBuckets[:], d.Counts[:], d.Seconds)
	}
	timings := s.Views.Timings()
	add("scheduling_latency_milliseconds", turn, timings.Turn)
	add("scheduling_cycle_milliseconds", turn, timings.Turn)
	add("trynode_latency_milliseconds", placement, timings.PerPod)
	add("trynode_evaluation_milliseconds", placement, timings.PerPod)
	add("trypreemption_latency_milliseconds", "Seconds of a turn for each preemption that it has decided.", timings.PerPreemption)

	var never view.Durations
	sorting := s.Histogram(prefix+"node_sorting_latency_milliseconds", "Seconds of sorting. It stays empty, since nothing is sorted.", "level")
	for _, level := range []string{"app", "queue"} {
		sorting(view.DurationBuckets[:], never.Counts[:], 0, level)
	}
}

// each adds a series for each value, whose key is the last label.
func each[M ~map[string]int64](add scrape.Series, values M, labels ...string) {
	for key, value := range values {
		add(float64(value), append(labels[:len(labels):len(labels)], key)...)
	}
}

func collectQueues(s *scrape.Scrape, tree *view.Tree) {
	add := s.Gauge("yunikorn_queue_resource", "A queue's resources. vcore is in thousandths.", "queue", "state", "resource")
	for _, q := range tree.Labelled() {
		each(add, ownGuarantee(q), q.Path, "guaranteed")
		each(add, ownMax(q), q.Path, "max")
		each(add, resources(q.Used), q.Path, "allocated")
		each(add, resources(q.Pending), q.Path, "pending")
		each(add, resources(q.Leaving), q.Path, "preempting")
		add(float64(q.Spec.MaxApplications), q.Path, "maxRunningApps", "apps")
	}
}

func collectNodes(s *scrape.Scrape, nodes view.Nodes, decommissioned int64) {
	var cordoned int64
	for _, n := range nodes {
		if n.Cordoned {
			cordoned++
		}
	}
	each(s.Gauge("yunikorn_scheduler_node", "Nodes by state.", "state"),
		map[string]int64{"active": int64(len(nodes)) - cordoned, "draining": cordoned, "decommissioned": decommissioned})
	for name, tenths := range nodes.Tenths() {
		add := s.Gauge("yunikorn_scheduler_"+notInName.ReplaceAllString(name, "_")+"_node_usage_total", "Nodes by how full they are.", "range")
		add(float64(len(tenths[0])), "[0,10%]")
		for i := 1; i < len(tenths); i++ {
			add(float64(len(tenths[i])), fmt.Sprintf("(%d%%,%d%%]", 10*i, 10*i+10))
		}
	}
}
