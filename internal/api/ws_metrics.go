package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/view"
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_:]`)

func (s *scrape) yunikorns() {
	s.yunikornRuntime()
	if s.views.Available() != nil {
		return
	}
	summary, summaryErr := s.views.Summary(s.ctx)
	tree, treeErr := s.views.Tree(s.ctx)
	apps, appsErr := s.views.Applications(s.ctx)
	nodes, nodesErr := s.views.Nodes(s.ctx)
	tallies, talliesErr := s.views.Tallies(s.ctx)
	if cmp.Or(summaryErr, treeErr, appsErr, nodesErr, talliesErr) != nil {
		return
	}
	each(s.counter("yunikorn_scheduler_container_allocation_attempt_total", "Pods that were bound, have gone, or whose bind failed.", "state"),
		map[string]int64{"allocated": summary.Allocated, "released": summary.Released, "error": summary.BindsFailed})
	each(s.counter("yunikorn_scheduler_application_submission_total", "Applications that were seen, given a queue, or refused one.", "result"),
		map[string]int64{"new": summary.Submitted, "accepted": summary.Accepted, "rejected": summary.Rejected})

	inAll := map[string]int64{"running": 0, "failing": 0, "completing": 0, "completed": summary.Completed, "failed": summary.Failed}
	inQueue := map[string]map[string]int64{}
	for path, t := range tallies {
		inQueue[path] = map[string]int64{"accepted": 0, "running": 0, "completed": t.Completed, "failed": t.Failed}
	}
	for _, app := range apps.All {
		state := strings.ToLower(string(app.Phase))
		q := tree.Lookup(app.Queue)
		if !app.Finished.IsZero() {
			continue
		}
		if _, counted := inAll[state]; counted {
			inAll[state]++
		}
		if q != nil && inQueue[q.Label] != nil {
			inQueue[q.Label][state]++
		}
	}
	each(s.gauge("yunikorn_scheduler_application_total", "Applications by state.", "state"), inAll)
	byState := s.gauge("yunikorn_queue_app", "A queue's own applications by state.", "queue", "state")
	ended := s.counter("yunikorn_queue_app_total", "A queue's own applications that have ended.", "queue", "state")
	containers := map[string]view.Sum{} // Several paths may give one name.
	for path, t := range tallies {
		each(byState, inQueue[path], path)
		each(ended, map[string]int64{"completed": t.Completed, "failed": t.Failed}, path)
		name := notInName.ReplaceAllString(path, "_")
		containers[name] = view.Sum{"allocated": containers[name]["allocated"] + t.Allocated, "released": containers[name]["released"] + t.Released}
	}
	for name, pods := range containers {
		each(s.counter("yunikorn_"+name+"_queue_container", "A queue's pods that were bound, and that have gone.", "state"), pods)
	}
	s.yunikornQueues(tree)
	s.yunikornNodes(nodes, summary.Decommissioned)
}

// each adds a series for each value, whose key is the last label.
func each[M ~map[string]int64](add series, values M, labels ...string) {
	for key, value := range values {
		add(float64(value), append(labels[:len(labels):len(labels)], key)...)
	}
}

func (s *scrape) yunikornQueues(tree *view.Tree) {
	add := s.gauge("yunikorn_queue_resource", "A queue's resources. vcore is in thousandths.", "queue", "state", "resource")
	for _, q := range keep(tree.Queues, hasSeries) {
		each(add, yunikorn.OwnGuarantee(q), q.Path, "guaranteed")
		each(add, yunikorn.OwnMax(q), q.Path, "max")
		each(add, resources(q.Used), q.Path, "allocated")
		each(add, resources(q.Pending), q.Path, "pending")
		each(add, resources(q.Leaving), q.Path, "preempting")
		add(float64(q.Spec.MaxApplications), q.Path, "maxRunningApps", "apps")
	}
}

func (s *scrape) yunikornNodes(nodes view.Nodes, decommissioned int64) {
	cordoned := int64(len(keep(nodes, func(n view.Node) bool { return n.Cordoned })))
	each(s.gauge("yunikorn_scheduler_node", "Nodes by state.", "state"),
		map[string]int64{"active": int64(len(nodes)) - cordoned, "draining": cordoned, "decommissioned": decommissioned})
	for name, tenths := range nodes.Tenths() {
		add := s.gauge("yunikorn_scheduler_"+notInName.ReplaceAllString(name, "_")+"_node_usage_total", "Nodes by how full they are.", "range")
		add(float64(len(tenths[0])), "[0,10%]")
		for i := 1; i < len(tenths); i++ {
			add(float64(len(tenths[i])), fmt.Sprintf("(%d%%,%d%%]", 10*i, 10*i+10))
		}
	}
}
