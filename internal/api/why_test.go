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
				if *b.Reason.Arithmetic != (v1.Arithmetic{Resource: "vcore", Need: 2000, Used: 4000, Limit: 4000}) || b.LimitOrigin != "" ||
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
		r.expect("red", red+"pods?state=waiting&search=MORE", 200, `"total":1,`)
		r.expect("red", red+"pods?search=gated", 200, `"total":1,`)
	})
}

func (r *rig) block(pod string) v1.Block {
	r.t.Helper()
	time.Sleep(3 * time.Second)
	if why := get[v1.Why](r, "admin", "/api/v1/namespaces/red/pods/"+pod+"/why"); len(why.Blocks) > 0 {
		return why.Blocks[0]
	}
	return v1.Block{}
}

func asDriver(p *corev1.Pod) { p.Annotations["allot.dev/driver"] = "true" }

// Four applications of one core run, and then one pod asks for more. Each way of its remedy is followed to the letter.
func TestARemedyIsEnoughAndNoLessIs(t *testing.T) {
	for _, c := range []struct {
		queue, remedy     string
		need, ends        int
		now, less, enough int // what stands for %d in the queue
	}{
		{"resources: {max: {vcore: %d}}", "It starts when 1 vcore is freed, or the max of root.q is 5.", 1, 1, 4, 4, 5},
		{"resources: {max: {vcore: %d}}", "It starts when 3 vcore are freed, or the max of root.q is 7.", 3, 3, 4, 6, 7},
		{"resources: {max: {pods: %d}}", "It starts when 1 pod is freed, or the max of root.q is 5.", 1, 1, 4, 4, 5},
		{"maxapplications: %d", "It starts when 1 application ends, or the max of root.q is 5 applications.", 1, 1, 4, 4, 5},
		{"limits: [{users: [red-user], maxresources: {vcore: %d}}]", "It starts when 2 vcore are freed, or the limit of red-user in root.q is 7.", 3, 2, 5, 6, 7},
		{"limits: [{groups: [staff], maxresources: {vcore: %d}}]", "It starts when 2 vcore are freed, or the limit of staff in root.q is 6.", 2, 2, 4, 5, 6},
		{"properties: {driver.max.percent: %d}", "It starts when 2 vcore are freed, or the drivers' share of root.q is 6", 2, 2, 4, 5, 6},
		{"properties: {driver.max.percent: %d}", "It starts when no other driver runs, or the drivers' share of root.q is 9", 5, 4, 4, 8, 9},
	} {
		text := func(setting int) string {
			return fmt.Sprintf(`partitions: [{queues: [{name: q, submitacl: "*", `+c.queue+`}]}]`, setting)
		}
		for way, lift := range map[string]func(r *rig, whole bool){
			"freeing": func(r *rig, whole bool) {
				for i := range c.ends {
					if last := i == c.ends-1; last == whole {
						r.must(r.cluster.SetPhase("red", fmt.Sprint("red-", i, "-0"), corev1.PodSucceeded))
					}
				}
			},
			"raising": func(r *rig, whole bool) {
				r.configure("queues.yaml", text(map[bool]int{false: c.less, true: c.enough}[whole]))
			},
		} {
			onMock(t, text(c.now), func(r *rig) {
				r.addNode("n1", 100)
				for i := range 4 {
					r.addPods(fmt.Sprint("red-", i), "root.q", 1, 1, asDriver)
				}
				r.addPods("red-late", "root.q", 1, c.need, asDriver)
				if b := r.block("red-late-0"); !strings.HasPrefix(b.Remedy, c.remedy) || len(b.Holders) != 4 {
					r.t.Errorf("with %s: %+v, want %q and four holders", c.queue, b, c.remedy)
				}
				lift(r, false)
				if r.block("red-late-0").Remedy == "" {
					r.t.Errorf("%q, and it starts after %s less", c.remedy, way)
				}
				lift(r, true)
				if r.block("red-late-0").Remedy != "" {
					r.t.Errorf("%q, and it still waits after %s that", c.remedy, way)
				}
			})
		}
	}
}

// One pod may pass a user's share, however large it is.
func TestAUsersShareIsLiftedByUsingLess(t *testing.T) {
	onMock(t, `partitions: [{queues: [{name: q, submitacl: "*", resources: {guaranteed: {vcore: 4}}, properties: {user.limit.factor: 1}}]}]`, func(r *rig) {
		r.addNode("n1", 100)
		r.addPods("red-old", "root.q", 4, 1)
		r.addPods("red-late", "root.q", 1, 2)
		if b := r.block("red-late-0"); !strings.HasPrefix(b.Remedy, "It starts when red-user uses less than their share") {
			r.t.Errorf("%+v", b)
		}
		r.must(r.cluster.SetPhase("red", "red-old-0", corev1.PodSucceeded))
		if b := r.block("red-late-0"); b.Remedy != "" {
			r.t.Errorf("below the share: %+v", b)
		}
	})
}

func TestWhyHasTheFiguresOfNow(t *testing.T) {
	onMock(t, `partitions: [{queues: [{name: half, submitacl: "*", resources: {max: 50%}}]}]`, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.half", 4, 1)
		r.addPods("red-late", "root.half", 1, 3)
		r.addNode("n2", 2)
		want := "Needs 3 vcore. Queue root.half is at 4 of its max of 5 (50% of root)."
		if b := r.block("red-late-0"); b.Reason.Message != want || !strings.HasPrefix(b.Remedy, "It starts when 2 vcore are freed") {
			r.t.Errorf("after a node was added: %+v", b)
		}
		inGang := func(p *corev1.Pod) { p.Labels["applicationId"], p.Annotations["allot.dev/gang-size"] = "gang", "4" }
		r.addPods("red-first", "root.half", 1, 1, inGang)
		r.addPods("red-more", "root.half", 2, 1, inGang)
		if b := r.block("red-first-0"); !strings.HasSuffix(b.Reason.Message, "1 of them does not exist yet.") {
			r.t.Errorf("after members were added: %+v", b)
		}
	})
}

func TestWhyAWorkloadSpansItsControllers(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		inSet := func(p *corev1.Pod) {
			delete(p.Labels, "applicationId")
			p.Labels["jobset.sigs.k8s.io/jobset-name"] = "train"
		}
		r.addPods("red-workers", "root.prod", 2, 1, inSet)
		r.addPods("red-launcher", "root.prod", 1, 1, inSet)
		time.Sleep(time.Minute)
		const red = "/api/v1/namespaces/red/"
		for path, want := range map[string]int{"controllers/JobSet/train": 3, "applications/jobset-train": 3, "controllers/Job/red-workers": 2} {
			if got := get[v1.Why](r, "red", red+path+"/why").WaitingPods; got != want {
				t.Errorf("%s has %d waiting pods, want %d", path, got, want)
			}
		}
		r.expect("red", red+"controllers/RayJob/train/why", 404, "has no unfinished pod")
	})
}

const oneQueue = `partitions: [{placementrules: [{name: provided}], queues: [{name: default, submitacl: "*", resources: {guaranteed: 100%}}]}]`

func TestWhyNamesOtherSchedulersPods(t *testing.T) {
	onMock(t, oneQueue, func(r *rig) {
		r.addNode("n1", 4)
		r.addPods("blue-old", "", 1, 3, func(p *corev1.Pod) {
			p.Spec.SchedulerName = corev1.DefaultSchedulerName
			p.Spec.NodeName = "n1"
		})
		r.addPods("blue-new", "root.default", 1, 1)
		r.addPods("red-late", "root.default", 1, 2)
		b := get[v1.Why](r, "red", "/api/v1/namespaces/red/pods/red-late-0/why").Blocks[0]
		if b.HeldByOthers != 1000 || b.HeldInNoQueue != 3000 {
			t.Errorf("other applications hold %v, and pods in no queue %v", b.HeldByOthers, b.HeldInNoQueue)
		}
	})
}

func TestWhyPromisesNoStartWhileYuniKornRuns(t *testing.T) {
	onMock(t, oneQueue, func(r *rig) {
		r.addNode("n1", 4)
		r.must(r.cluster.Add(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "rival", Labels: map[string]string{"component": "yunikorn-scheduler"}},
			Spec:       corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{Name: "main", Image: "none"}}},
		}))
		time.Sleep(time.Second)
		r.addPods("red-job", "root.default", 1, 1)
		for _, path := range []string{"pods/red-job-0", "applications/red-job"} {
			why := get[v1.Why](r, "red", "/api/v1/namespaces/red/"+path+"/why")
			if !strings.HasSuffix(why.Summary, rivalRuns) || why.Forecast == nil || why.Forecast.Unknown != "RivalScheduler" {
				t.Errorf("%s: %q, with %+v", path, why.Summary, why.Forecast)
			}
		}
		r.must(mockcluster.Delete[corev1.Pod](r.cluster, "default", "rival"))
		r.addPods("red-large", "root.default", 1, 4)
		if why := get[v1.Why](r, "red", "/api/v1/namespaces/red/pods/red-large-0/why"); strings.Contains(why.Summary, rivalRuns) {
			t.Errorf("once it has gone: %q", why.Summary)
		}
	})
}

func TestAnApplicationShowsTheQueueThatItDidNotGet(t *testing.T) {
	onMock(t, oneQueue, func(r *rig) {
		r.addNode("n1", 4)
		for job, asked := range map[string]string{"red-lost": "root.none", "red-full": "ROOT.default", "red-short": "default", "red-silent": ""} {
			r.addPods(job, asked, 1, 1)
			app := get[v1.ApplicationDetail](r, "red", "/api/v1/namespaces/red/applications/"+job+"-0")
			if want := map[string]string{"red-lost": asked}[job]; app.ID != job || app.Queue != "root.default" || app.AskedQueue != want {
				t.Errorf("%s is %s in %q, and has asked for %q", job, app.ID, app.Queue, app.AskedQueue)
			}
		}
	})
}
