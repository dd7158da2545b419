package api

import (
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const redApps = "/api/v1/namespaces/red/applications/"

func TestAMomentIsKeptWhileItIsRead(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		moment := r.send("red", "/api/v1/cluster", "").Header().Get(v1.MomentHeader)
		r.addPods("red-job", "root.q", 1, 1)
		if old, now := get[v1.Cluster](r, "red", "/api/v1/cluster", v1.MomentHeader, moment), get[v1.Cluster](r, "red", "/api/v1/cluster"); old.WaitingPods != 0 || now.WaitingPods != 1 {
			r.t.Errorf("the old moment has %d waiting pods, and the new one %d", old.WaitingPods, now.WaitingPods)
		}
		time.Sleep(10 * time.Second)
		if answer := r.send("red", "/api/v1/cluster", "", v1.MomentHeader, moment); answer.Code != 410 {
			r.t.Errorf("a moment that nobody reads: %d %s", answer.Code, answer.Body)
		}
	})
}

func TestAMomentCannotBeKeptForEver(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		moment := r.send("red", "/api/v1/cluster", "").Header().Get(v1.MomentHeader)
		began := time.Now()
		for time.Since(began) < 5*time.Minute && r.send("red", "/api/v1/cluster", "", v1.MomentHeader, moment).Code == 200 {
			time.Sleep(time.Second)
		}
		if kept := time.Since(began); (kept - 2*time.Minute).Abs() > 5*time.Second {
			r.t.Errorf("a moment that is read every second is kept for %s", kept)
		}
	})
}

func TestAGangThatWaitsForItsVictims(t *testing.T) {
	onMock(t, inRoot(`{name: owner, resources: {guaranteed: {vcore: 8}}, properties: {preemption.delay: 1s}}, {name: other}`), func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("blue-big", "root.other", 2, 4, lingering)
		r.addPods("red-gang", "root.owner", 2, 3, inGangOf(2))
		app := get[v1.Application](r, "red", redApps+"red-gang")
		if app.State != "Accepted" || app.PodCounts != (v1.PodCounts{WaitingPods: 2}) || app.Reason.Kind != "Preempting" || app.Gangs[0].Waiting != 2 || !app.Started.IsZero() {
			r.t.Errorf("%+v", app)
		}
		for _, path := range []string{"nodes/n1", "queues/root"} {
			if u := get[v1.Usage](r, "red", "/api/v1/"+path); u.Used["vcore"] != 14000 || u.Leaving["vcore"] != 8000 || u.Promised["vcore"] != 6000 || len(u.Held) > 0 {
				r.t.Errorf("%s: %+v", path, u)
			}
		}
		time.Sleep(2 * time.Second)
		r.expect("red", "/api/v1/queues/root/history", 200, `"promised":{"pods":2,"vcore":6000}`)
		if wait := time.Until(get[v1.Timeline](r, "red", "/api/v1/timeline").Items[0].Waiting[0].Start); wait < 20*time.Second || wait > 30*time.Second {
			r.t.Errorf("it should start when its victims' 30s are over, and is to in %s", wait)
		}
		r.expect("red", "/api/v1/nodes/n1/pods", 200, `"hidden":{"pods":2,"used":{"pods":2,"vcore":8000}}`)
		for search, total := range map[string]int{"big-1": 1, "blue-big": 2, "N1": 2, "n2": 0} {
			if got := get[v1.EvictionList](r, "admin", "/api/v1/evictions?search="+search).Total; got != total {
				r.t.Errorf("%d evictions have %s, want %d", got, search, total)
			}
		}
	})
}

func TestAGangIsToldAllThatAHolderHolds(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		r.addNode("n1", 4)
		r.addNode("n2", 4)
		r.addPods("red-old", "root.q", 4, 2)
		r.addPods("red-gang", "root.q", 2, 3, inGangOf(2))
		r.addPods("red-lone", "root.q", 1, 3)
		for pod, want := range map[string]string{"red-gang-0": "red-old=8000 in the cluster", "red-lone-0": "red-old=4000 on the nearest node"} {
			if b := r.block(pod); holdersOf(b)+" "+b.Scope != want || b.Applications[0].Application+"-0" != pod {
				r.t.Errorf("%s: %+v", pod, b)
			}
		}
	})
}

func TestPools(t *testing.T) {
	text, err := os.ReadFile("../../examples/shares-and-pools.yaml")
	if err != nil {
		t.Fatal(err)
	}
	onMock(t, strings.Replace(string(text), "accelerator: h100", "kind: big", 1), func(r *rig) {
		r.addLabelledNode("n1", 10, "plain")
		r.addLabelledNode("n2", 8, "big")
		r.addPods("red-plain", "root.default", 1, 1)
		r.addPods("red-big", "root.production", 3, 2, func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"kind": "big"} })
		if in := get[v1.Queue](r, "red", "/api/v1/queues/default").Pools["gpu"]; !in.Closed || len(in.Max)+len(in.ConfiguredMax) > 0 {
			r.t.Errorf("a closed pool: %+v", in)
		}
		apps := get[v1.ApplicationList](r, "red", "/api/v1/applications?pool=gpu").Items
		if len(apps) != 1 || apps[0].PodCounts != (v1.PodCounts{PlacedPods: 2, WaitingPods: 1}) {
			r.t.Errorf("in the pool: %+v", apps)
		}
		r.expect("red", "/api/v1/queues/root/history?pool=gpu", 200, `"used":{"pods":2,"vcore":4000}`)
		for _, list := range []string{"applications", "nodes", "users", "evictions", "reservations", "windows", "timeline", "queues/root/why", "queues/root/history"} {
			r.expect("red", "/api/v1/"+list+"?pool=gpus", 404, "the pools are default, gpu")
		}
	})
}

func TestApplicationsThatCannotStartAreListed(t *testing.T) {
	onMock(t, inRoot(`{name: q, resources: {max: {vcore: 1}}}`), func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-gated", "root.q", 1, 1, gated)
		r.addPods("red-bad", "root.q", 1, 1, invalid)
		r.addPods("red-mixed", "root.q", 3, 1)
		r.addPods("red-extra", "root.q", 1, 1, gated, func(p *corev1.Pod) { p.Labels["applicationId"] = "red-mixed" })
		for query, want := range map[string]string{
			"reason=SchedulingGated": "red-mixed red-gated", "reason=InvalidPod": "red-bad", "reason=QueueMax&queue=q": "red-mixed", "search=extra": "red-mixed",
		} {
			ids := convert(get[v1.ApplicationList](r, "red", "/api/v1/applications?state=waiting&"+query).Items, func(a v1.Application) string { return a.ID })
			if got := strings.Join(ids, " "); got != want {
				r.t.Errorf("%s finds %s, want %s", query, got, want)
			}
		}
		r.expect("red", "/api/v1/suggestions", 200, `"reason":["InvalidPod","QueueMax","SchedulingGated"]`)
		r.expect("blue", "/api/v1/suggestions", 200, `"namespace":[],"user":[],"reason":[]`)
		r.must(mockcluster.Update(r.cluster, "red", "red-gated-0", func(p *corev1.Pod) { p.Spec.SchedulingGates = nil }))
		r.must(mockcluster.Delete[corev1.Pod](r.cluster, "red", "red-extra-0"))
		time.Sleep(3 * time.Second)
		r.expect("red", "/api/v1/applications?reason=SchedulingGated", 200, `"total":0,`)
	})
}

func TestAFinishedRunSaysHowItEnded(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		run := func(job string, ends ...corev1.PodPhase) v1.ApplicationDetail {
			r.addPods(job, "root.q", len(ends), 2, func(p *corev1.Pod) { p.Labels["applicationId"] = "nightly" })
			if job == "red-first" {
				time.Sleep(57 * time.Second)
				r.addNode("n1", 8)
				time.Sleep(3 * time.Second)
			}
			time.Sleep(30*time.Minute - 3*time.Second)
			for i, end := range ends {
				r.must(r.cluster.SetPhase("red", job+"-"+string(rune('0'+i)), end))
			}
			time.Sleep(time.Minute)
			return get[v1.ApplicationDetail](r, "red", redApps+"nightly")
		}
		first := run("red-first", corev1.PodSucceeded, corev1.PodFailed)
		if o := first.Outcome; first.State != "Failed" || first.EndedPods != (v1.EndedPods{Succeeded: 1, Failed: 1}) || o.WaitedSeconds != 60 || o.RanSeconds != 1800 || o.Hours["vcore"] != 2 {
			r.t.Errorf("%+v with %+v", first, o)
		}
		if retried := run("red-second", corev1.PodFailed, corev1.PodSucceeded); retried.State != "Completed" {
			r.t.Errorf("a run whose last pod has succeeded: %+v", retried)
		}
		r.expect("red", redApps+"nightly?at="+first.Finished.UTC().Format(time.RFC3339Nano), 200, `"state":"Failed"`)
		r.expect("red", redApps+"nightly?at=1999-01-01T00:00:00Z", 404, "is remembered")
		r.expect("red", "/api/v1/namespaces/red/controllers/Job/red-first/why", 200, "has ended as Failed")
	})
}

func TestAJobIsFoundByTheNameThatItsOwnerKnows(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		r.addPods("red-driver", "root.q", 1, 1, func(p *corev1.Pod) {
			p.OwnerReferences = nil
			p.Labels = map[string]string{"queue": "root.q", "spark-app-selector": "spark-0a1b", "spark-app-name": "billing"}
		})
		r.addPods("red-workers", "root.q", 1, 1, func(p *corev1.Pod) {
			p.Labels["applicationId"] = "7731"
			p.Labels["jobset.sigs.k8s.io/jobset-name"] = "train"
		})
		for workload, id := range map[string]string{"SparkApplication/billing": "spark-0a1b", "JobSet/train": "7731", "Job/red-workers": "7731"} {
			kind, name, _ := strings.Cut(workload, "/")
			for _, path := range []string{redApps + name, "/api/v1/applications?search=" + name, "/api/v1/applications?kind=" + kind + "&workload=" + name} {
				r.expect("red", path, 200, `"id":"`+id+`"`)
			}
			r.expect("red", "/api/v1/namespaces/red/controllers/"+workload+"/why", 200, `"application":"`+id+`"`)
		}
	})
}

func TestNodesByTheirFreeRoom(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		for name, cpu := range map[string]int{"lost": 16, "small": 2, "wide": 8} {
			r.addNode(name, cpu)
		}
		r.must(mockcluster.Update(r.cluster, "", "lost", func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
		}))
		time.Sleep(3 * time.Second)
		for query, want := range map[string]string{"mostFree=vcore": "wide small lostUnreachable", "free=vcore=2500m": "wide"} {
			names := convert(get[v1.NodeList](r, "red", "/api/v1/nodes?"+query).Items, func(n v1.Node) string { return n.Name + n.Trouble })
			if got := strings.Join(names, " "); got != want {
				r.t.Errorf("%s gives %s, want %s", query, got, want)
			}
		}
		r.expect("red", "/api/v1/nodes?free=gpu=1", 400, "offer only these: pods, vcore")
		r.expect("red", "/api/v1/nodes?free=4", 400, "as in vcore=4")
	})
}

func TestAUserIsShownTheirShareAndLimitsWhereTheyHaveNoWork(t *testing.T) {
	text := `partitions: [{queues: [{name: root, queues: [
		{name: q, submitacl: "*", resources: {guaranteed: {vcore: 4}}, properties: {user.limit.factor: 1}},
		{name: idle, submitacl: " staff", limits: [{users: ["*"], maxapplications: 2}, {groups: [staff], maxapplications: 9}]},
		{name: shut, submitacl: somebody, limits: [{users: ["*"], maxapplications: 3}]}]}]}]`
	onMock(t, text, func(r *rig) {
		r.addNode("n1", 100)
		r.addPods("red-job", "root.q", 5, 1)
		r.expect("red", "/api/v1/users/red-user", 200, `"limits":[{"queue":"root.idle","used":{},"runningApplications":0,"max":{},"maxApplications":2},`+
			`{"queue":"root.idle","group":"staff","used":{},"runningApplications":0,"max":{},"maxApplications":9},`+
			`{"queue":"root.q","used":{"vcore":4000},"runningApplications":0,"share":true,"max":{"vcore":4000}}]`)
	})
}

func TestLimitsDoNotTellOfAUsersWorkInQueuesWhereTheCallerSeesNone(t *testing.T) {
	text := inRoot(`{name: q}, {name: other, limits: [{users: ["*"], maxapplications: 2}, {groups: [staff], maxapplications: 9}]}`)
	onMock(t, text, func(r *rig) {
		asBlue := func(p *corev1.Pod) {
			p.Annotations["yunikorn.apache.org/user.info"] = `{"user":"blue","groups":["staff"]}`
		}
		r.addNode("n1", 8)
		r.addPods("red-job", "root.q", 1, 1, asBlue)
		r.addPods("blue-job", "root.other", 1, 3, asBlue)
		r.expect("red", "/api/v1/users/blue", 200, `"limits":[]`)
		for _, token := range []string{"blue", "admin"} {
			r.expect(token, "/api/v1/users/blue", 200, `{"queue":"root.other","used":{"pods":1,"vcore":3000}`)
		}
	})
}

func TestYuniKornsApplicationLeavesOutItsGatedAndInvalidPods(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		inJob := func(p *corev1.Pod) { p.Labels["applicationId"] = "red-job" }
		r.addPods("red-job", "root.q", 1, 1)
		r.addPods("red-gated", "root.q", 1, 2, inJob, gated)
		r.addPods("red-invalid", "root.q", 1, 4, inJob, invalid)
		r.expect("red", redApps+"red-job", 200, `"pending":{"pods":3,"vcore":7000}`)
		r.expect("red", "/ws/v1/partition/default/application/red-job", 200, `"pendingResource":{"pods":1,"vcore":1000}`)
	})
}

func TestFailedPodsTakeNoRoomAfterAStart(t *testing.T) {
	onMock(t, inRoot(`{name: q}`), func(r *rig) {
		r.addNode("n1", 2)
		r.createPods("red-old", "root.q", 200, 1, func(p *corev1.Pod) {
			p.Spec.NodeName = "n1"
			p.Status.Phase = corev1.PodFailed
		})
		r.addPods("red-new", "root.q", 2, 1)
		r.stop()
		time.Sleep(time.Minute)
		r.scheduler, r.handler = r.replica()
		time.Sleep(time.Minute)
		if cluster := get[v1.Cluster](r, "admin", "/api/v1/cluster"); cluster.PodCounts != (v1.PodCounts{PlacedPods: 2}) || cluster.Applications != 1 {
			r.t.Errorf("%+v", cluster)
		}
	})
}

func TestTheTimelineShowsWhatStandsBeforeAStart(t *testing.T) {
	text := `partitions: [{windows: [{name: patch, selector: {}, start: Monday 09:00, duration: 1h, lead: 1h}], queues: [{name: q, submitacl: "*"}]}]`
	onMock(t, text, func(r *rig) {
		runsFor := func(length string) func(*corev1.Pod) {
			return func(p *corev1.Pod) { p.Annotations["allot.dev/max-runtime"] = length }
		}
		r.addNode("n1", 8)
		end := time.Now().Add(2 * time.Hour)
		r.addPods("blue-long", "root.q", 2, 4, runsFor("2h"))
		r.addPods("red-next", "root.q", 2, 4, inGangOf(2), runsFor("1h"))
		near := func(a, b time.Time) bool { return a.Sub(b).Abs() < time.Minute }
		for token, holder := range map[string]string{"admin": "blue-long", "red": ""} {
			timeline := get[v1.Timeline](r, token, "/api/v1/timeline?pool=default")
			running, waiting := timeline.Items[0].Running[0], timeline.Items[0].Waiting[0]
			if running.Application != holder || running.Pods != 2 || !near(running.End, end) || !running.End.Equal(running.DeclaredEnd) {
				r.t.Errorf("%s sees this run: %+v", token, running)
			}
			if waiting.Application != "red-next" || !near(waiting.Start, end) || !near(waiting.End, end.Add(time.Hour)) {
				r.t.Errorf("%s sees this wait: %+v", token, waiting)
			}
			if len(timeline.Reservations) != 1 || len(timeline.Windows) != 1 {
				r.t.Errorf("%s sees %+v", token, timeline)
			}
		}
		for token, other := range map[string]string{"red": "blue", "blue": "red-"} {
			if body := r.send(token, "/api/v1/timeline", "").Body.String(); strings.Contains(body, other) {
				r.t.Errorf("%s is told %s", token, body)
			}
		}
	})
}
