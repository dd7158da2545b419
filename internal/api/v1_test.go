package api

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestWhy(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		const red = "/api/v1/namespaces/red/"
		for _, path := range []string{red + "pods/red-more-0", red + "applications/red-more", red + "controllers/job/red-more", "/api/v1/queues/root.research"} {
			for token, holders := range map[string]string{"admin": "red-train=3000 blue-study=1000 0", "red": "red-train=3000 1000"} {
				why := get[v1.Why](r, token, path+"/why")
				if len(why.Blocks) != 1 || why.Blocks[0].Reason.Arithmetic == nil {
					t.Fatalf("%s: %+v", path, why)
				}
				b, held := why.Blocks[0], ""
				for _, holder := range b.Holders {
					held += fmt.Sprint(holder.Application, "=", holder.Amount, " ")
				}
				if *b.Reason.Arithmetic != (v1.Arithmetic{Resource: "vcore", Need: 2000, Used: 4000, Limit: 4000}) || b.Origin != "" ||
					!strings.HasPrefix(b.Remedy, "It starts when 2 vcore are freed, or the max of root.research is 6") || fmt.Sprint(held, b.HeldByOthers) != holders {
					t.Errorf("%s as %s: %+v", path, token, b)
				}
			}
		}
		r.expect("red", red+"pods/red-next-0/why", 200, `"ruledOut":[{"cause":"without enough free room","nodes":2}]`)
		r.expect("red", red+"pods/red-next-0/why", 200, `"nearestMiss":{"node":"n1","lacks":{"vcore":2000}`)
		r.expect("red", red+"pods/red-huge-0/why", 200, "No node that suits it is large enough")
		r.expect("red", red+"pods/red-lost-0/why", 200, `"kind":"ApplicationRefused"`)
		r.expect("red", red+"pods/red-gated-0/why", 200, "example.com/wait")
		r.expect("red", red+"pods/red-train-0/why", 200, "is bound to node")
		r.expect("red", red+"applications/red-done/why", 200, "has ended as Completed")
		r.expect("red", red+"pods/none/why", 404, "no pod")
		r.expect("blue", "/api/v1/namespaces/blue/applications/blue-gang/why", 200, "room for 2 more of its members")

		// What the remedy names is enough.
		r.must(r.cluster.SetPhase("red", "red-train-0", corev1.PodSucceeded))
		r.must(r.cluster.SetPhase("red", "red-train-1", corev1.PodSucceeded))
		time.Sleep(5 * time.Second)
		if why := get[v1.Why](r, "red", red+"pods/red-more-0/why"); len(why.Blocks) > 0 && why.Blocks[0].Reason.Kind == "QueueMax" && why.Blocks[0].Reason.Arithmetic.Ahead == 0 {
			t.Errorf("with 2 vcore freed: %+v", why)
		}
	})
}

func TestWhySaysWhereAPercentageComesFrom(t *testing.T) {
	onMock(t, `partitions: [{queues: [{name: half, submitacl: "*", resources: {max: 50%}}]}]`, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.half", 5, 1)
		r.expect("red", "/api/v1/queues/root.half/why", 200, `"origin":"50% of root"`)
	})
}

func TestViewsOfABusyCluster(t *testing.T) {
	onBusyCluster(t, func(r *rig) {
		for path, part := range map[string]string{
			"queues/root.research":                     `"configuredMax":{"vcore":"4"}`,
			"queues/root.prod":                         `"guarantee":{"vcore":4000}`,
			"queues/root.borrow/history":               `"used":{"pods":11,"vcore":11000}`,
			"queues?depth=0":                           `"total":1,`,
			"applications?state=waiting":               `"total":5,`,
			"applications?reason=queuemax&search=MORE": `"total":1,`,
			"namespaces/blue/applications/blue-gang":   `"phase":"Forming","minimum":2`,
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
				`allot_waiting_pods{queue="root.research",reason="QueueMax"} 1`, `allot_pod_wait_seconds_count{queue="root.research"} 4`,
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
		r.expect("admin", "/metrics", 200, `allot_waiting_pods{queue="root",reason="Unschedulable"} 1`)
		for _, path := range []string{"/metrics", "/ws/v1/metrics"} {
			if text := r.send("admin", path, "").Body.String(); strings.Contains(text, "red-job") || strings.Contains(text, "red_job") {
				t.Errorf("%s names the application", path)
			}
		}
	})
}

func TestEveryRouteAnswersOnAnEmptyCluster(t *testing.T) {
	onMock(t, "", func(r *rig) {
		for _, route := range everyRoute() {
			if answer := r.send("admin", pathOf(route.pattern, "red"), ""); answer.Code >= 500 || strings.HasPrefix(answer.Body.String(), "null") {
				t.Errorf("%s: %d %s", route.pattern, answer.Code, answer.Body)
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
			r.must(mockcluster.Update(r.cluster, "default", "allot", func(c *corev1.ConfigMap) { c.Data["queues.yaml"] = text }))
			time.Sleep(time.Second)
			return get[v1.Config](r, "admin", "/api/v1/config")
		}
		if c := set(strings.Replace(queuesText, "100%", "lots", 1)); c.Text != queuesText || c.Refused == nil || c.Refused.Problems[0].Line != 16 {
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
