package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func inRoot(queues string, args ...any) string {
	return `partitions: [{queues: [{name: root, submitacl: "*", queues: [` + fmt.Sprintf(queues, args...) + `]}]}]`
}

func unevictable(p *corev1.Pod) { p.Annotations["allot.dev/evictable"] = "false" }

func holdersOf(b v1.Block) string {
	var held []string
	for _, holder := range b.Holders {
		held = append(held, fmt.Sprint(holder.Application, "=", holder.Amount))
	}
	return strings.Join(held, " ")
}

func (r *rig) succeed(pod string) {
	namespace, _, _ := strings.Cut(pod, "-")
	r.must(r.cluster.SetPhase(namespace, pod, corev1.PodSucceeded))
}

func (r *rig) expectBlock(pod, message, remedy, holders string) {
	r.t.Helper()
	if b := r.block(pod); !strings.Contains(b.Reason.Message, message) || !strings.HasPrefix(b.Remedy, remedy) || holdersOf(b) != holders {
		r.t.Errorf("%s: %+v\nwant %q, %q and holders %s", pod, b, message, remedy, holders)
	}
}

func (r *rig) expectStarted(pod string) {
	r.t.Helper()
	time.Sleep(3 * time.Second)
	r.expect("red", "/api/v1/namespaces/red/pods/"+pod+"/why", 200, "is bound to node")
}

func TestWhyPreemptionDoesNotHelp(t *testing.T) {
	text := inRoot(`{name: owner, resources: {guaranteed: {vcore: 4}}}, {name: bare}, {name: few, maxapplications: 1},
		{name: borrower, properties: {preemption.minruntime: 10m}}`)
	onMock(t, text, func(r *rig) {
		r.addNode("n1", 9)
		began := time.Now()
		r.addPods("blue-big", "root.borrower", 8, 1)
		r.addPods("blue-first", "root.few", 1, 1)
		r.addPods("red-second", "root.few", 1, 1)
		created := time.Now()
		r.addPods("red-fits", "root.owner", 1, 2)
		r.addPods("red-large", "root.owner", 1, 5)
		r.addPods("red-bare", "root.bare", 1, 1)
		expect := func(pod, kind string, until time.Time) *v1.Obstacle {
			t.Helper()
			o := r.block(pod).Obstacle
			if o == nil || o.Kind != kind || o.Until.Sub(until).Abs() > time.Second {
				r.t.Fatalf("%s: %+v, want %s until %s", pod, o, kind, until)
			}
			return o
		}
		expect("red-fits-0", "Delay", created.Add(30*time.Second))
		expect("red-bare-0", "NoGuarantee", time.Time{})
		if o := expect("red-large-0", "AboveGuarantee", time.Time{}); *o.Arithmetic != (v1.Arithmetic{Resource: "vcore", Need: 5000, Limit: 4000}) {
			r.t.Errorf("%+v", o.Arithmetic)
		}
		if b := r.block("red-second-0"); b.Reason.Kind != "MaxApplications" || b.Obstacle != nil {
			r.t.Errorf("a pod that lacks no room: %+v", b)
		}
		time.Sleep(time.Minute)
		expect("red-fits-0", "ProtectedVictims", began.Add(10*time.Minute))
		if body := r.send("red", "/api/v1/queues/root/why", "").Body.String(); strings.Contains(body, "blue") || !strings.Contains(body, "ProtectedVictims") {
			r.t.Errorf("a tenant is told %s", body)
		}
		r.expect("red", "/api/v1/queues/root.borrower", 200, `"minRuntimeSeconds":600,"maxGangTimeoutSeconds":3600`)
	})
}

// Of 10 cores a queue keeps 4 and uses 1. Another uses 5, and wants 3 more.
func TestRoomThatIsNotLent(t *testing.T) {
	text := func(lendable int) string {
		return inRoot(`{name: keeper, resources: {guaranteed: {vcore: 6}, lendable: {vcore: %d}}}, {name: q}`, lendable)
	}
	const remedy = "It starts when %s freed by queues that keep nothing, or root.keeper lends %d vcore more, or enough nodes are added."
	for _, lift := range []func(r *rig, cores int){
		func(r *rig, cores int) { r.succeed(fmt.Sprint("red-old-", cores)) },
		func(r *rig, cores int) { r.configure("queues.yaml", text(2+cores)) },
	} {
		onMock(t, text(2), func(r *rig) {
			r.addNode("n1", 10)
			r.addPods("blue-own", "root.keeper", 1, 1)
			r.addPods("red-old", "root.q", 5, 1)
			r.addPods("red-late", "root.q", 1, 3)
			r.expectBlock("red-late-0", "is at 6 of a limit of 7", fmt.Sprintf(remedy, "2 vcore are", 2), "red-old=5000")
			r.expect("red", "/api/v1/namespaces/red/pods/red-late-0/why", 200, `"obstacle":{"kind":"NoGuarantee"`)
			r.expect("red", "/api/v1/queues/root.keeper", 200, `"lendable":{"vcore":2000},"kept":{"vcore":3000}`)
			r.expect("red", "/api/v1/queues/root", 200, `"kept":{"vcore":3000}`)
			r.expect("red", "/metrics", 200, `allot_queue_kept{pool="default",queue="root.keeper",resource="vcore"} 3`)
			r.expect("red", "/metrics", 200, `allot_queue_lendable{pool="default",queue="root.keeper",resource="vcore"} 2`)
			r.expect("red", "/metrics", 200, `allot_queue_waiting_pods{queue="root.q",reason="NotLent"} 1`)

			r.addPods("blue-more", "root.keeper", 1, 1)
			r.expectBlock("red-late-0", "is at 7 of a limit of 8", fmt.Sprintf(remedy, "2 vcore are", 2), "red-old=5000")
			lift(r, 1)
			if b := r.block("red-late-0"); b.Remedy != fmt.Sprintf(remedy, "1 vcore is", 1) {
				r.t.Errorf("half way: %+v", b)
			}
			lift(r, 2)
			r.expectStarted("red-late-0")
		})
	}
}

func TestUnevictablePods(t *testing.T) {
	text := func(guarantee int) string {
		return inRoot(`{name: q, resources: {guaranteed: {vcore: %d}}}`, guarantee)
	}
	for _, lift := range []func(r *rig){
		func(r *rig) { r.succeed("red-safe-1") },
		func(r *rig) { r.configure("queues.yaml", text(5)) },
		func(r *rig) {
			r.must(mockcluster.Update(r.cluster, "red", "red-late-0", func(p *corev1.Pod) { delete(p.Annotations, "allot.dev/evictable") }))
		},
	} {
		onMock(t, text(4), func(r *rig) {
			r.addNode("n1", 20)
			r.addPods("red-safe", "root.q", 3, 1, unevictable)
			r.addPods("red-plain", "root.q", 2, 1)
			r.addPods("red-late", "root.q", 1, 3, unevictable)
			r.expectBlock("red-late-0", "is at 3 of a guarantee of 4",
				"It starts when 2 vcore are freed by unevictable pods, or the guarantee of root.q is 6 vcore.", "red-safe=3000")
			r.expect("red", "/api/v1/queues/root.q", 200, `"unevictable":{"pods":3,"vcore":3000}`)
			r.expect("red", "/api/v1/users/red-user", 200, `"unevictable":{"pods":3,"vcore":3000}`)
			r.expect("red", "/metrics", 200, `allot_queue_unevictable{pool="default",queue="root.q",resource="vcore"} 3`)
			r.expect("red", "/api/v1/namespaces/red/pods/red-safe-0/why", 200, "and is unevictable")
			for _, pod := range get[v1.PodList](r, "red", "/api/v1/namespaces/red/pods").Items {
				if pod.Unevictable == (pod.Application == "red-plain") {
					r.t.Errorf("%+v", pod)
				}
			}
			r.succeed("red-safe-0")
			r.expectBlock("red-late-0", "is at 2 of a guarantee of 4",
				"It starts when 1 vcore is freed by unevictable pods, or the guarantee of root.q is 5 vcore.", "red-safe=2000")
			lift(r)
			r.expectStarted("red-late-0")
		})
	}
}

func TestFiguresInAPool(t *testing.T) {
	text := `partitions: [{nodepools: [{name: big, selector: {big: "yes"}}], queues: [{name: root, submitacl: "*", queues: [
		{name: q, resources: {guaranteed: {vcore: 2}}, pools: {big: {guaranteed: {vcore: 4}, lendable: 25%}}}]}]}]`
	onMock(t, text, func(r *rig) {
		r.addNode("n1", 8)
		r.addNode("n2", 8)
		r.must(mockcluster.Update(r.cluster, "", "n1", func(n *corev1.Node) { n.Labels = map[string]string{"big": "no"} }))
		r.must(mockcluster.Update(r.cluster, "", "n2", func(n *corev1.Node) { n.Labels = map[string]string{"big": "yes"} }))
		big := func(label string) func(*corev1.Pod) {
			return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"big": label} }
		}
		r.addPods("red-small", "root.q", 1, 1, unevictable, big("no"))
		r.addPods("red-safe", "root.q", 2, 1, unevictable, big("yes"))
		r.addPods("red-late", "root.q", 1, 4, unevictable, big("yes"))
		r.expect("red", "/api/v1/queues/root.q", 200, `"guarantee":{"vcore":6000},"max":{"pods":20000,"vcore":16000},"lendable":{"vcore":3000},"kept":{"vcore":1000}`)
		if in := get[v1.Queue](r, "red", "/api/v1/queues/root.q").Pools["big"]; in.Lendable["vcore"] != 1000 || in.ConfiguredLendable["*"] != "25%" {
			r.t.Errorf("%+v", in)
		}
		r.succeed("red-safe-0")
		r.expectBlock("red-late-0", "is at 1 of a guarantee of 4 in pool big",
			"It starts when 1 vcore is freed by unevictable pods, or the guarantee of root.q is 5 vcore in pool big.", "red-safe=1000")
	})
}

func TestAGangBehindItsResourceQuota(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		r.addNode("n1", 20)
		r.must(r.cluster.Add(&corev1.ResourceQuota{
			ObjectMeta: metav1.ObjectMeta{Namespace: "red", Name: "quota"}, Status: corev1.ResourceQuotaStatus{Hard: cores(5), Used: cores(3)},
		}))
		raise := func(hard int) {
			r.must(mockcluster.Update(r.cluster, "red", "quota", func(q *corev1.ResourceQuota) { q.Status.Hard = cores(hard) }))
		}
		r.addPods("blue-other", "root.q", 1, 1)
		r.addPods("red-old", "root.q", 2, 1)
		r.addPods("red-gang", "root.q", 1, 1, func(p *corev1.Pod) {
			p.Annotations["yunikorn.apache.org/task-group-name"] = "driver"
			p.Annotations["yunikorn.apache.org/task-groups"] = `[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
				{"name": "executor", "minMember": 4, "minResource": {"cpu": "1"}}]`
		})
		r.expectBlock("red-gang-0", "has 2 left", "It is tried when the ResourceQuota of namespace red has 2 vcore more left", "red-old=2000")
		raise(6)
		r.expectBlock("red-gang-0", "has 3 left", "It is tried when the ResourceQuota of namespace red has 1 vcore more left", "red-old=2000")
		raise(7)
		r.expectStarted("red-gang-0")
	})
}

// sweep asks for all that shows pods, applications or nodes.
func (r *rig) sweep(paths ...string) {
	r.t.Helper()
	const partition = "/ws/v1/partition/default/"
	for _, path := range append(paths, "/metrics", "/ws/v1/metrics", "/debug/fullstatedump", "/ws/v1/events/batch", partition+"nodes", partition+"queues",
		partition+"applications/active", partition+"usage/users", "/api/v1/applications", "/api/v1/users", "/api/v1/queues/root/why", "/api/v1/nodes/n1/pods") {
		r.expect("admin", path, 200, "")
	}
	r.expect("admin", "/ws/v1/scheduler/healthcheck", 200, `"Healthy":true`)
}

func TestRoomKeptForAnotherSchedulersPod(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-old", "root.q", 3, 1)
		r.addPods("blue-vip", "", 1, 4, func(p *corev1.Pod) {
			p.Spec.SchedulerName = "other"
			p.Spec.Priority = new(int32(5))
			p.Status.NominatedNodeName = "n1"
		})
		r.addPods("red-late", "root.q", 1, 2)
		r.addPods("red-high", "root.q", 1, 6, func(p *corev1.Pod) { p.Spec.Priority = new(int32(9)) })
		time.Sleep(time.Minute)
		r.sweep()

		const late = "/api/v1/namespaces/red/pods/red-late-0/why"
		r.expect("admin", late, 200, "lacks vcore=1. Room there is kept for a pod that another scheduler has nominated: blue/blue-vip-0.")
		r.expect("red", late, 200, "Room there is kept for a pod that another scheduler has nominated.")
		for _, path := range []string{late, "/api/v1/nodes/n1/pods", "/ws/v1/partition/default/nodes"} {
			if body := r.send("red", path, "").Body.String(); strings.Contains(body, "blue") {
				r.t.Errorf("%s tells a tenant %s", path, body)
			}
		}
		if b := r.block("red-high-0"); b.NearestMiss.Message != "The nearest node, n1, lacks vcore=1." {
			r.t.Errorf("nothing is kept from a higher priority: %+v", b.NearestMiss)
		}
		r.expect("blue", "/api/v1/namespaces/blue/pods/blue-vip-0/why", 200, "which has nominated node n1. Room is kept for it there.")
		pods := get[v1.PodList](r, "blue", "/api/v1/nodes/n1/pods").Items
		if len(pods) != 1 || !pods[0].Nominated || pods[0].UID != "blue-vip-0-uid" || pods[0].Reason != nil {
			r.t.Errorf("%+v", pods)
		}
		r.expect("admin", "/ws/v1/partition/default/node/n1", 200, `"occupied":{"pods":1,"vcore":4000}`)
		r.expect("admin", "/api/v1/cluster", 200, `"waitingPods":2,`)
		if metrics := r.send("admin", "/metrics", "").Body.String(); strings.Contains(metrics, `queue=""`) {
			r.t.Errorf("the metrics count it as a waiting pod:\n%s", metrics)
		}
	})
}

func TestAnApplicationThatIsSplitForRecovery(t *testing.T) {
	text := inRoot(`{name: q}, {name: owner, resources: {guaranteed: {vcore: 2}}}`)
	onMock(t, text, func(r *rig) {
		r.addNode("n1", 3)
		r.addPods("red-job", "root.gone", 2, 1, func(p *corev1.Pod) { p.Spec.NodeName = "n1" })
		r.addPods("red-moved", "root.q", 1, 1, func(p *corev1.Pod) { p.Labels["applicationId"] = "red-job" })
		time.Sleep(time.Minute)
		const (
			apps  = "/api/v1/namespaces/red/applications/"
			aside = "red-job@recovery"
		)
		r.sweep(apps+aside+"/why", "/api/v1/queues/root.@recovery@/why")
		if app := get[v1.Application](r, "red", apps+aside); !app.Recovery || app.PlacedPods != 2 || app.State != "Running" {
			r.t.Errorf("%+v", app)
		}
		if app := get[v1.Application](r, "red", apps+"red-job"); app.Recovery || app.PlacedPods != 1 || app.Queue != "root.q" || app.Reason != nil {
			r.t.Errorf("%+v", app)
		}
		r.expect("red", apps+aside+"/pods", 200, `"total":2,`)
		r.expect("red", "/ws/v1/partition/default/application/"+aside, 200, `"applicationId":"`+aside+`"`)
		r.expect("red", "/ws/v1/partition/default/queue/root.@recovery@/applications", 200, `"usedResource":{"pods":2,"vcore":2000}`)

		r.addPods("blue-urgent", "root.owner", 1, 2)
		time.Sleep(time.Minute)
		r.expect("red", "/api/v1/evictions", 200, `"application":"`+aside+`"},"queue":"root.@recovery@"`)
	})
}
