package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const orderedQueues = `partitions:
  - placementrules:
      - {name: fixed, value: root.team.a, filter: {users: [blue-user]}}
      - {name: provided}
    queues:
      - name: root
        queues:
          - {name: team, submitacl: "*", adminacl: lead, queues: [{name: a}, {name: b}]}
          - {name: closed, submitacl: nobody}
`

const redJob = "POST /api/v1/namespaces/red/applications/red-job/"

func onOrderedCluster(t *testing.T, test func(*rig)) {
	t.Helper()
	onMock(t, orderedQueues, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.team.a", 1, 1)
		r.addPods("blue-job", "root.team.a", 1, 1)
		test(r)
	})
}

func TestWhoMayGiveWhichOrder(t *testing.T) {
	onOrderedCluster(t, func(r *rig) {
		for _, step := range []struct {
			who, order string
			status     int
			part       string
		}{
			{"blue-user", redJob + "pause", 403, "its owner, or an administrator"},
			{"red", redJob + "requeue", 403, "its owner, or an administrator"},
			{"blue-user", "POST /api/v1/namespaces/red/applications/none/pause", 403, "its owner, or an administrator"},
			{"red", "POST /api/v1/namespaces/red/applications/none/pause", 404, "there is no application red/none"},
			{"unlucky", redJob + "pause", 503, "did not say"},
			{"red-user", redJob + "resume", 409, "is not paused"},
			{"red-user", redJob + "pause?dryrun=true", 400, "no parameter"},
			{"red-user", redJob + "pause?dryRun=true", 200, `"dryRun":true`},
			{"red", "/api/v1/orders", 200, `"total":0`},
			{"red-user", redJob + "pause", 200, `"administrator":false`},
			{"blue", "/api/v1/orders", 200, `"total":0`},
			{"red-user", redJob + "resume", 200, "red-user has resumed application red/red-job."},
			{"lead", redJob + "pause", 200, `"administrator":true`},
			{"red-user", redJob + "pause", 403, "lead has paused"},
			{"red-user", redJob + "resume", 403, "lead has paused"},
			{"admin", redJob + "resume", 200, ""},

			{"red-user", redJob + "prioritize?priority=1", 403, "only lower the priority, which is 0"},
			{"red-user", redJob + "prioritize?priority=-2", 200, `"priority":-2`},
			{"red-user", redJob + "prioritize?priority=-1", 403, "which is -2"},
			{"lead", redJob + "prioritize?priority=4294967296", 400, "32 bits"},
			{"lead", redJob + "prioritize?priority=7", 200, ""},
			{"red-user", redJob + "prioritize?priority=3", 403, "only an administrator"},

			{"red-user", "POST /api/v1/queues/root.team.a/pause", 403, "adminacl"},
			{"lead", "POST /api/v1/queues/root/pause", 403, "adminacl"},
			{"lead", "POST /api/v1/queues/root.team.none/pause", 404, "there is no queue"},
			{"lead", "POST /api/v1/queues/root.team.A/pause", 200, "lead has paused queue root.team.a."},
			{"red-user", redJob + "resume", 409, "is not paused itself"},
			{"red-user", redJob + "move?to=root.team.b", 403, "out of a paused queue"},
			{"lead", "POST /api/v1/queues/root.team.a/resume", 200, ""},

			{"blue-user", "POST /api/v1/namespaces/blue/applications/blue-job/move?to=root.team.b", 409, "the placement rules"},
			{"red-user", redJob + "move?to=root.team.b", 200, `"runningPods":1`},
			{"red-user", redJob + "move?to=root.closed", 409, "may not submit there"},
			{"lead", redJob + "move?to=root.closed", 409, "may not submit there"},
			{"admin", redJob + "move?to=root.closed", 200, ""},
			{"red-user", redJob + "move?to=root.team.a", 403, "admin has moved"},
			{"lead", redJob + "pause", 403, "an administrator of its queue"},
			{"red-user", redJob + "requeue", 200, ""},
			{"red-user", redJob + "requeue", 409, "no running pod"},
		} {
			r.expect(step.who, step.order, step.status, step.part)
			time.Sleep(time.Millisecond) // An event is named by its time.
		}
		time.Sleep(5 * time.Second)
		names := func(e *eventsv1.Event) bool {
			return e.Note == "admin has moved application red/red-job to queue root.closed."
		}
		if !slices.ContainsFunc(mockcluster.List[eventsv1.Event](r.cluster, "red"), names) {
			r.t.Error("no event names who has moved it")
		}
		r.expect("red", "/api/v1/evictions", 200, "Evicted because red-user has requeued")
		r.expect("admin", "/metrics", 200, `allot_orders_total{result="done",verb="move"} 2`)
	})
}

func TestNoOrderComesFromAnotherOriginOrAnOpenPort(t *testing.T) {
	onOrderedCluster(t, func(r *rig) {
		r.handler = Handler(r.scheduler, nil, Options{})
		r.expect("", redJob+"pause", 403, "--insecure")
		r.handler = Handler(r.scheduler, nil, Options{OnLoopback: true})
		for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://localhost:3000"}, {"Origin", "null"}} {
			if answer := r.send("", redJob+"pause", "", header...); answer.Code != 403 {
				r.t.Errorf("%v: %d", header, answer.Code)
			}
		}
		r.expect("", strings.TrimPrefix(redJob, "POST ")+"pause", 404, "")
		r.expect("", "/api/v1/orders", 200, `"total":0`)
		if answer := r.send("", redJob+"pause", "", "Sec-Fetch-Site", "same-origin"); answer.Code != 200 {
			r.t.Errorf("from its own page: %s", answer.Body)
		}
	})
}

func TestARequeuedApplicationKeepsItsPlaceUntilItsOrdersLapse(t *testing.T) {
	onOrderedCluster(t, func(r *rig) {
		r.cluster.StartKubelet(r.t.Context(), mockcluster.Kubelet{})
		const path = "/api/v1/namespaces/red/applications/red-job"
		submitted := get[v1.ApplicationDetail](r, "red", path).Submitted
		r.expect("lead", redJob+"pause", 200, "")
		r.expect("lead", redJob+"requeue", 200, "")
		time.Sleep(6 * time.Minute)
		r.addPods("red-job", "root.team.a", 1, 1, func(p *corev1.Pod) { p.UID += "-again" })
		if again := get[v1.ApplicationDetail](r, "red", path); !again.Submitted.Equal(submitted) || again.WaitingPods != 1 {
			r.t.Errorf("it was submitted at %s, and is now %+v", submitted, again)
		}
		r.expect("red", path+"/why", 200, "lead has paused the application")
		r.must(mockcluster.Delete[corev1.Pod](r.cluster, "red", "red-job-0"))
		time.Sleep(12 * time.Minute)
		r.expect("admin", "/api/v1/orders", 200, `"total":0`)
	})
}

func TestAnOwnerCannotFillTheRecordOfOrders(t *testing.T) {
	onOrderedCluster(t, func(r *rig) {
		r.addPods("red-many", "root.team.a", 100, 100, func(p *corev1.Pod) { p.Labels["applicationId"] = p.Name })
		for i := range 100 {
			r.expect("red-user", fmt.Sprintf("POST /api/v1/namespaces/red/applications/red-many-%d/pause", i), 200, "")
		}
		r.expect("red-user", redJob+"pause", 409, "100 for one owner")
		r.expect("lead", redJob+"pause", 200, "")
	})
}
