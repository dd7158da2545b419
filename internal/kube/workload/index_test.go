package workload

import (
	"fmt"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/seeded"
)

const (
	noon    = "creationTimestamp: '2030-01-01T12:00:00Z'"
	named   = "metadata: {name: w, uid: 1-aaaaaaaa, " + noon + "}\n"
	ofJob   = "ownerReferences: [{kind: Job, name: w, uid: 1-aaaaaaaa, controller: true}]"
	ofSet   = "labels: {pod-template-hash: 5f}, ownerReferences: [{kind: ReplicaSet, name: w-5f, uid: 2-bbbbbbbb, controller: true}]"
	ofRay   = "ownerReferences: [{kind: RayCluster, name: c, uid: 2-bbbbbbbb, controller: true}]"
	inSet   = "labels: {jobset.sigs.k8s.io/jobset-name: w}, ownerReferences: [{kind: Job, name: w-a-0, uid: 2-bbbbbbbb, controller: true}]"
	inGroup = "labels: {leaderworkerset.sigs.k8s.io/name: w, leaderworkerset.sigs.k8s.io/group-index: '2'}"
)

func TestMain(m *testing.M) { seeded.Main(m, 300) }

func object(kind *Kind, manifest string) *Object {
	if kind.Example == nil {
		whole := &unstructured.Unstructured{}
		text, _ := yaml.YAMLToJSON([]byte("kind: " + kind.Name + "\n" + manifest))
		must(whole.UnmarshalJSON(text))
		return kind.trim(whole)
	}
	whole := kind.Example.DeepCopyObject()
	must(yaml.UnmarshalStrict([]byte(manifest), whole))
	return kind.trim(whole)
}

func pod(uid, metadata string) *v1.Pod {
	p := &v1.Pod{}
	must(yaml.UnmarshalStrict([]byte("metadata: {uid: "+uid+", "+noon+", "+metadata+"}"), p))
	return p
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func describe(w Workload) string {
	return fmt.Sprintf("%s known=%t most=%d over=%t", w.ID, !w.Created.IsZero(), w.Most, w.Over)
}

func TestEachKindGivesItsPodsAWorkload(t *testing.T) {
	for _, c := range []struct {
		kind                *Kind
		manifest, pod, want string
	}{
		{jobs, named + "spec: {parallelism: 3}", ofJob, "job-w-aaaaaaaa known=true most=3 over=false"},
		{jobs, named + "spec: {suspend: true}", ofJob, "job-w-aaaaaaaa known=true most=1 over=true"},
		{jobs, named + "status: {conditions: [{type: FailureTarget, status: 'True'}]}", ofJob, "job-w-aaaaaaaa known=true most=1 over=true"},
		{jobs, "metadata: {name: w, uid: another}", ofJob, "job-w-aaaaaaaa known=false most=0 over=false"},
		{jobs, "metadata: {name: w, uid: 1-aaaaaaaa, " + noon + ", ownerReferences: [{kind: CronJob, name: nightly, controller: true}]}",
			ofJob, "job-w-aaaaaaaa known=true most=1 over=false"},
		{jobs, "metadata: {name: w, uid: 1-aaaaaaaa, ownerReferences: [{kind: RayJob, name: ray, controller: true}]}",
			ofJob, "rayjob-ray known=false most=0 over=false"},
		{deployments, named + "spec: {replicas: 4}", ofSet, "deployment-w-aaaaaaaa known=true most=4 over=false"},
		{deployments, named + "spec: {replicas: 0}", ofSet, "deployment-w-aaaaaaaa known=true most=0 over=true"},
		{deployments, "metadata: {name: w, uid: later, creationTimestamp: '2030-01-01T12:00:01Z'}", ofSet, "deployment-w known=false most=0 over=false"},
		{deployments, named, "ownerReferences: [{kind: ReplicaSet, name: w, uid: 2-bbbbbbbb, controller: true}]", "replicaset-w-bbbbbbbb known=false most=0 over=false"},
		{statefulSets, named, "ownerReferences: [{kind: StatefulSet, name: w, uid: 1-aaaaaaaa, controller: true}]", "statefulset-w-aaaaaaaa known=true most=1 over=false"},
		{jobSets, named + "spec: {replicatedJobs: [{replicas: 2, template: {spec: {parallelism: 3}}}, {name: b}]}", inSet, "jobset-w-aaaaaaaa known=true most=7 over=false"},
		{jobSets, named + "spec: {replicatedJobs: 7, suspend: [x]}\nstatus: {conditions: [1, {type: Failed, status: 'True'}]}", inSet, "jobset-w-aaaaaaaa known=true most=0 over=true"},
		{jobSets, "metadata: {name: w, " + noon + ", ownerReferences: [{kind: TrainJob, name: w, uid: 3-cccccccc, controller: true}]}",
			inSet, "trainjob-w-cccccccc known=true most=0 over=false"},
		{rayJobs, named + "status: {rayClusterName: c}", ofRay, "rayjob-w-aaaaaaaa known=true most=0 over=false"},
		{rayJobs, named + "status: {rayClusterName: c, jobDeploymentStatus: Complete}", ofRay, "rayjob-w-aaaaaaaa known=true most=0 over=true"},
		{rayJobs, named + "spec: {clusterSelector: {a: c}}\nstatus: {rayClusterName: c}", ofRay, "raycluster-c-bbbbbbbb known=false most=0 over=false"},
		{leaderWorkerSets, named + "spec: {leaderWorkerTemplate: {size: 4}}", inGroup, "leaderworkerset-w-aaaaaaaa-2 known=true most=4 over=false"},
		{pyTorchJobs, named + "spec: {pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}}, runPolicy: {suspend: true}}",
			"ownerReferences: [{kind: PyTorchJob, name: w, uid: 1-aaaaaaaa, controller: true}]", "pytorchjob-w-aaaaaaaa known=true most=4 over=true"},
		{jobs, named, "name: bare", " known=false most=0 over=false"},
	} {
		x := NewIndex()
		x.Set(object(c.kind, c.manifest))
		if got := describe(x.Of(pod("p", c.pod))); got != c.want {
			t.Errorf("%s %q and a pod with %s:\ngot  %s\nwant %s", c.kind.Name, c.manifest, c.pod, got, c.want)
		}
	}
}

func TestAnApplicationKeepsItsIDUntilItsWorkloadIsMadeAgain(t *testing.T) {
	x := NewIndex()
	p := pod("p", ofSet)
	expect := func(outdated int, want string) {
		t.Helper()
		pods := x.TakeOutdated()
		if got := describe(x.Of(p)); got != want || len(pods) != outdated {
			t.Errorf("got %s with %d pods outdated, want %s with %d", got, len(pods), want, outdated)
		}
	}
	if missed := x.SetPod(p, false); missed != deployments {
		t.Errorf("it misses %v", missed)
	}
	first := object(deployments, named)
	x.Set(first)
	expect(1, "deployment-w known=true most=1 over=false")
	x.Set(object(deployments, named+"status: {replicas: 1}"))
	expect(0, "deployment-w known=true most=1 over=false")
	x.Delete(first)
	expect(1, "deployment-w known=true most=1 over=true")
	x.Set(object(deployments, "metadata: {name: w, uid: 3-cccccccc, "+noon+"}"))
	expect(1, "deployment-w-cccccccc known=true most=1 over=false")
}

func TestAnIDWithNoUIDOutlivesARestart(t *testing.T) {
	for granted, want := range map[string]string{"jobset-w": "jobset-w", "jobset-w-aaaaaaaa": "jobset-w-aaaaaaaa", "own": "jobset-w-aaaaaaaa"} {
		x := NewIndex()
		x.Set(object(jobSets, named))
		waiting := pod("waiting", inSet)
		x.SetPod(waiting, false)
		x.Granted(pod("bound", inSet), granted)
		outdated := x.TakeOutdated()[waiting.UID] != nil
		if got := x.Of(waiting).ID; got != want || outdated != (want == "jobset-w") {
			t.Errorf("after a grant in %s, a waiting pod is in %s, and outdated: %t", granted, got, outdated)
		}
	}
}

func TestCompletionsAreOwedUntilTheyAreSeenOrCounted(t *testing.T) {
	x := NewIndex()
	setStatus := func(status string) { x.Set(object(jobs, named+"spec: {completions: 9}\nstatus: {"+status+"}")) }
	member := pod("member", ofJob)
	end := func(uid, index string, change func(*v1.Pod)) {
		p := pod(uid, ofJob+", labels: {batch.kubernetes.io/job-completion-index: '"+index+"'}")
		x.SetPod(p, true)
		p.Status.Phase = v1.PodSucceeded
		change(p)
		x.RemovePod(p)
	}
	expect := func(want int, outdated bool) {
		t.Helper()
		pods := x.TakeOutdated()
		if got := x.Of(member).Job.Owed; got != want || (pods[member.UID] != nil) != outdated || pods["lone"] != nil {
			t.Errorf("%d are owed, want %d; outdated are %d pods", got, want, len(pods))
		}
	}
	setStatus("")
	x.SetPod(member, true)
	x.SetPod(pod("lone", ofJob), false)
	end("a", "0", func(*v1.Pod) {})
	expect(8, true)
	end("twin", "0", func(*v1.Pod) {})
	expect(8, true)
	end("failed", "1", func(p *v1.Pod) { p.Status.Phase = v1.PodFailed })
	end("stopped", "2", func(p *v1.Pod) { p.DeletionTimestamp = &p.CreationTimestamp })
	expect(8, false)
	setStatus("succeeded: 1")
	expect(8, true)
	setStatus("succeeded: 2, uncountedTerminatedPods: {succeeded: [x]}, failedIndexes: '3,5-6'")
	expect(3, true)
}

func TestAPolicyThatSpeaksOfDisruptionIsObeyed(t *testing.T) {
	const disruption = "onPodConditions: [{type: DisruptionTarget, status: 'True'}]"
	for rules, want := range map[string]bool{
		"": true,
		"{action: FailJob, onExitCodes: {operator: NotIn, values: [0]}}":            true,
		"{action: Ignore, " + disruption + "}, {action: Count, " + disruption + "}": true,
		"{action: Count, " + disruption + "}":                                       false,
		"{action: FailIndex, " + disruption + "}":                                   false,
		"{action: FailJob, " + disruption + "}":                                     false,
	} {
		if got := object(jobs, "spec: {podFailurePolicy: {rules: ["+rules+"]}}").facts.job.Forgiving; got != want {
			t.Errorf("the rules %s forgive: %t", rules, got)
		}
	}
}

// TestAPodIsOutdatedWheneverItsWorkloadChanges also checks that nothing is kept once all has gone.
func TestAPodIsOutdatedWheneverItsWorkloadChanges(t *testing.T) {
	objects := []*Object{
		object(jobs, named), object(jobs, named+"spec: {completions: 2}"), object(jobs, "metadata: {name: w, uid: other}"),
		object(jobs, "metadata: {name: w, uid: 1-aaaaaaaa, ownerReferences: [{kind: RayJob, name: w, controller: true}]}"),
		object(deployments, named), object(deployments, "metadata: {name: w, uid: other}"), object(jobSets, named),
		object(rayJobs, named), object(rayJobs, named+"status: {rayClusterName: c}"), object(rayJobs, named+"status: {rayClusterName: d}"),
	}
	var versions []*v1.Pod
	for _, metadata := range []string{ofJob, ofSet, ofRay, inSet, "name: bare"} {
		versions = append(versions, pod("p", metadata), pod("q", metadata))
	}
	rapid.Check(t, func(t *rapid.T) {
		x := NewIndex()
		pods := map[types.UID]*v1.Pod{}
		known := map[types.UID]Workload{}
		set := func(p *v1.Pod) {
			pods[p.UID] = p
			known[p.UID] = x.Of(p)
			x.SetPod(p, true)
		}
		t.Repeat(map[string]func(*rapid.T){
			"set":     func(t *rapid.T) { x.Set(rapid.SampledFrom(objects).Draw(t, "object")) },
			"delete":  func(t *rapid.T) { x.Delete(rapid.SampledFrom(objects).Draw(t, "object")) },
			"set pod": func(t *rapid.T) { set(rapid.SampledFrom(versions).Draw(t, "pod")) },
			"remove pod": func(t *rapid.T) {
				p := rapid.SampledFrom(versions).Draw(t, "pod")
				x.RemovePod(p)
				delete(pods, p.UID)
			},
			"": func(t *rapid.T) {
				for _, p := range x.TakeOutdated() {
					set(p)
				}
				for uid, p := range pods {
					if now := x.Of(p); now != known[uid] {
						t.Fatalf("pod %s was last set with %+v, and has %+v", uid, known[uid], now)
					}
				}
			},
		})
		for _, o := range objects {
			x.Delete(o)
		}
		for _, p := range pods {
			x.RemovePod(p)
		}
		if len(x.entries)+len(x.byPod) > 0 {
			t.Fatalf("%d entries and %d pods are left", len(x.entries), len(x.byPod))
		}
	})
}

func TestAWorkloadIsToldEachThingOnce(t *testing.T) {
	x := NewIndex()
	x.Set(object(jobSets, "metadata: {name: w, ownerReferences: [{apiVersion: t/v1, kind: TrainJob, name: w, uid: u, controller: true}]}"))
	p := pod("p", inSet)
	p.CreationTimestamp.Time = time.Unix(1, 0)
	want := v1.ObjectReference{APIVersion: "t/v1", Kind: "TrainJob", Name: "w", UID: "u"}
	if first := x.Tell(p, "a"); first == nil || *first != want || x.Tell(p, "a") != nil || x.Tell(p, "b") == nil {
		t.Errorf("the first went to %v", first)
	}
}

func TestNamesOf(t *testing.T) {
	p := pod("p", inSet)
	for question, want := range map[[3]string]bool{
		{"jobset", "w", "own"}:                     true,
		{"JobSet", "v", "own"}:                     false,
		{"TrainJob", "w", "trainjob-w-0123abcd"}:   true,
		{"TrainJob", "w", "trainjob-w-frontend"}:   false,
		{"TrainJob", "w", "trainjob-w-x-0123abcd"}: false,
	} {
		asked := func(n Name) bool { return n.Is(question[0], question[1]) }
		if got := slices.ContainsFunc(NamesOf(p, question[2]), asked); got != want {
			t.Errorf("%q gives %t", question, got)
		}
	}
}

func TestAPodMayNameOneMissingWorkloadTwice(t *testing.T) {
	x := NewIndex()
	p := pod("p", "labels: {jobset.sigs.k8s.io/jobset-name: w}, ownerReferences: [{kind: JobSet, name: w, uid: 1-aaaaaaaa, controller: true}]")
	x.SetPod(p, false)
	x.RemovePod(p)
	if len(x.entries) > 0 {
		t.Errorf("%d entries are left", len(x.entries))
	}
}

func TestANoteCannotOverflowTheCountOfLapses(t *testing.T) {
	if got := readNote(`{"version":1,"lapses":9223372036854775807}`).Lapses; got != mostLapses {
		t.Errorf("it counts %d", got)
	}
}
