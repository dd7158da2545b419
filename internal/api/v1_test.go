package api

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func TestViewsOfABusyCluster(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		for path, part := range map[string]string{
			"queues/root.research":                     `"configuredMax":{"vcore":"4"}`,
			"queues/root.prod":                         `"guarantee":{"vcore":4000}`,
			"queues/root.borrow/history":               `"used":{"pods":11,"vcore":11000}`,
			"queues?depth=0":                           `"total":1,`,
			"applications?state=waiting":               `"total":6,`,
			"applications?reason=queuemax&search=MORE": `"total":1,`,
			"namespaces/blue/applications/blue-gang":   `"state":"Forming","minimum":2`,
			"namespaces/red/applications/red-done":     `"peak":{"pods":1,"vcore":1000}`,
			"users/red-user":                           `{"queue":"root","group":"staff","used":{"pods":15,"vcore":15000},"runningApplications":4,"max":{"vcore":200000}}`,
			"evictions":                                `"for":{"namespace":"red","name":"red-urgent-0"`,
			"reservations":                             `"queue":"root.borrow","members":2`,
			"nodes/n1/pods":                            `"foreign":true`,
		} {
			r.expect("admin", "/api/v1/"+path, 200, part)
		}
		for path, parts := range map[string][]string{
			"/metrics": {
				`allot_queue_waiting_pods{queue="root.research",reason="QueueMax"} 1`, `allot_queue_pod_wait_seconds_count{queue="root.research"} 4`,
				`allot_queue_guarantee{pool="default",queue="root.prod",resource="vcore"} 4`, `allot_queue_evictions_total{queue="root.borrow",reason="Preempted"} 1`,
			},
			"/ws/v1/metrics": {
				`yunikorn_scheduler_container_allocation_attempt_total{state="allocated"} 17`, `yunikorn_scheduler_container_allocation_attempt_total{state="released"} 2`,
				`yunikorn_queue_resource{queue="root.research",resource="vcore",state="max"} 4000`, `yunikorn_queue_app{queue="root.research",state="running"} 2`,
				`yunikorn_root_prod_queue_container{state="released"} 1`, `yunikorn_scheduler_vcore_node_usage_total{range="(90%,100%]"} 2`,
				`yunikorn_scheduler_application_submission_total{result="rejected"} 1`, "yunikorn_scheduler_scheduling_cycle_milliseconds_count", "go_goroutines",
			},
		} {
			for _, part := range parts {
				r.expect("admin", path, 200, part)
			}
		}
	})
}

func TestMonitoringAndManualNameOnlyMetricsThatAreServed(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		r.configure("queues.yaml", queuesText+"          - {name: keeper, resources: {guaranteed: {vcore: 4}, lendable: 25%}}\n")
		r.addNode("n3", 8)
		r.addGPUs("n3")
		r.addManagedJob("large", "root.borrow", 100)
		r.addPods("red-safe", "root.keeper", 1, 1, unevictable)
		served := r.send("admin", "/metrics", "").Body.String() + "\nallot_queue_held{" // Nothing is held in this cluster.
		for _, file := range []string{"deploy/monitoring/alerts.yaml", "deploy/monitoring/dashboard.json", "docs/metrics.md"} {
			text, err := os.ReadFile("../../" + file)
			r.must(err)
			for _, name := range regexp.MustCompile(`allot_\w+`).FindAllString(string(text), -1) {
				if !strings.Contains(served, "\n"+name+"{") && !strings.Contains(served, " "+name+" ") && !strings.Contains(served, "\n"+name+" ") {
					t.Errorf("%s names %s", file, name)
				}
			}
		}
	})
}

func TestQueuesNamedAfterApplicationsLabelNoMetric(t *testing.T) {
	onMock(t, `partitions: [{placementrules: [{name: application, create: true}], queues: [{name: root, submitacl: "*"}]}]`, func(r *rig) {
		r.addNode("n1", 1)
		r.addPods("red-job", "", 2, 1)
		r.expect("admin", "/api/v1/queues/root.red-job", 200, "dynamic")
		r.expect("admin", "/metrics", 200, `allot_queue_waiting_pods{queue="root",reason="Unschedulable"} 1`)
		for _, path := range []string{"/metrics", "/ws/v1/metrics"} {
			if text := r.send("admin", path, "").Body.String(); strings.Contains(text, "red-job") || strings.Contains(text, "red_job") {
				t.Errorf("%s names the application", path)
			}
		}
	})
}

func TestEveryRouteAnswersOnAnEmptyCluster(t *testing.T) {
	onMock(t, "", func(r *rig) {
		for _, one := range r.everyRoute() {
			if answer := r.send("admin", pathOf(one.Pattern, "red"), ""); answer.Code >= 500 || strings.HasPrefix(answer.Body.String(), "null") {
				t.Errorf("%s: %d %s", one.Pattern, answer.Code, answer.Body)
			}
		}
	})
}

func TestViewsOfManyPiecesAreWhole(t *testing.T) {
	queues := make([]string, 10_000)
	for i := range queues {
		queues[i] = fmt.Sprintf("{name: q%d}", i)
	}
	onMock(t, "partitions: [{nodepools: [{name: gpu, selector: {a: b}}], queues: ["+strings.Join(queues, ",")+"]}]", func(r *rig) {
		list := get[v1.QueueList](r, "red", "/api/v1/queues?offset=1&limit=10000")
		if last := list.Items[len(list.Items)-1]; list.Total != 10_001 || len(list.Items) != 10_000 || last.Parent != "root" || len(last.Pools) != 2 {
			t.Errorf("%d of %d queues, the last %+v", len(list.Items), list.Total, last)
		}
	})
}

func TestARefusedConfigurationIsShownUntilItIsPutRight(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		set := func(text string) v1.Config {
			r.configure("queues.yaml", text)
			return get[v1.Config](r, "admin", "/api/v1/config")
		}
		if c := set(strings.Replace(queuesText, "100%", "lots", 1)); c.Text != queuesText || c.Refused == nil || c.Refused.Problems[0].Line != 17 {
			t.Errorf("after a bad one: %+v", c)
		}
		if c := set(queuesText); c.Refused != nil {
			t.Errorf("after the old one again: %+v", c)
		}
	})
}

func TestAStandbyNamesTheLeader(t *testing.T) {
	onMock(t, "", func(r *rig) {
		_, r.handler = r.replica()
		r.expect("red", "/api/v1/queues", 503, `"leader":"`)
		r.expect("red", "/ws/v1/partitions", 503, "stands by; the leader is ")
		r.expect("red", "/metrics", 200, "allot_leader 0")
		r.expect("", "/readyz", 200, "ok")
	})
}
