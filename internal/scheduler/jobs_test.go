package scheduler_test

import (
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scenario"
)

const ownerAndBorrower = `
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 1s}
        queues: [{name: borrower}, {name: owner, resources: {guaranteed: {vcore: 3}}}]
`

// evictionStory is a Job of three pods that no failure is allowed, and that is preempted.
type evictionStory struct {
	indexed, gang bool
	// budget has a spent disruption budget overridden. Refused has the first eviction of each pod refused after its dry run.
	budget, refused bool
	// succeeds has the pods that still run succeed while allot is down.
	succeeds bool
}

// TestACrashAtEveryWriteOfAnEvictionCostsAJobNothing runs Kubernetes' own Job controller.
func TestACrashAtEveryWriteOfAnEvictionCostsAJobNothing(t *testing.T) {
	for _, story := range []evictionStory{
		{}, {succeeds: true}, {indexed: true, succeeds: true}, {indexed: true, gang: true},
		{budget: true, succeeds: true}, {refused: true}, {refused: true, succeeds: true},
	} {
		t.Run(fmt.Sprintf("%+v", story), func(t *testing.T) {
			writes := 0
			for crashed := true; crashed && !t.Failed(); writes++ {
				for _, lands := range []bool{false, true} {
					onMock(t, mockcluster.Options{}, func(r rig) { crashed = story.play(r, writes+1, lands) })
				}
			}
			const dryRunPatchAndEviction = 3
			if writes <= 2*dryRunPatchAndEviction {
				t.Errorf("two victims took only %d writes", writes-1)
			}
		})
	}
}

// play kills allot at a write, which lands or not. It reports whether there were so many.
func (s evictionStory) play(r rig, crashAt int, lands bool) bool {
	r.log = slog.New(slog.DiscardHandler)
	s.setUp(r)
	first := r.start(false)
	r.expectBound(5*time.Second, "train", 3)

	var writes atomic.Int32
	evictions := map[string]*atomic.Int32{}
	for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "default") {
		evictions[pod.Name] = &atomic.Int32{}
	}
	kill := func() {
		first.connection.Cut()
		first.stop()
	}
	r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
		if request.Connection != first.connection || evictions[request.Name] == nil || request.Verb == "get" {
			return fault
		}
		if s.refused && request.Subresource == "eviction" && evictions[request.Name].Add(1) == 2 {
			fault.Err = apierrors.NewForbidden(v1.Resource("pods"), request.Name, errors.New("no"))
		}
		if int(writes.Add(1)) == crashAt {
			kill()
			if !lands {
				fault.Err = errors.New("reset")
			}
		}
		return fault
	})
	r.addOwnersPods(2)
	time.Sleep(10 * time.Second)
	kill()

	done := 0
	if s.succeeds {
		done += r.finish("train")
	}
	time.Sleep(10 * time.Second)
	r.start(false)
	r.expectBound(time.Minute, "urgent", 2)
	r.finish("urgent")
	time.Sleep(time.Minute)
	done += r.finish("train")
	time.Sleep(5 * time.Second)

	job, err := mockcluster.Get[batchv1.Job](r.Cluster, "default", "train")
	r.must(err)
	if status := job.Status; status.CompletionTime == nil || status.Failed != 0 || status.Succeeded != 3 || done != 3 {
		r.t.Errorf("after a crash at write %d (landed: %t), %d pods have succeeded, and the Job has %+v", crashAt, lands, done, status)
	}
	return int(writes.Load()) >= crashAt
}

func (s evictionStory) setUp(r rig) {
	r.StartKubelet(r.t.Context(), mockcluster.Kubelet{StopDelay: time.Second})
	go func() {
		if err := scenario.RunControllers(r.t.Context(), r.Config()); err != nil {
			r.t.Error(err)
		}
	}()
	r.addNode("node", 3)
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "train"},
		Spec:       batchv1.JobSpec{Parallelism: new(int32(3)), Completions: new(int32(3)), BackoffLimit: new(int32(0)), Template: oneCore("train", "root.borrower")},
	}
	if s.indexed {
		job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
	}
	if s.gang {
		job.Spec.Template.Annotations = map[string]string{"allot.dev/gang-size": "3"}
	}
	queues := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: scenario.Namespace, Name: scenario.ConfigMap},
		Data:       map[string]string{"queues.yaml": ownerAndBorrower},
	}
	r.must(r.Add(queues, job))
	if s.budget {
		r.must(r.Add(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "spent"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
			Status:     policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1},
		}))
	}
}

func oneCore(application, queue string) v1.PodTemplateSpec {
	return v1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"applicationId": application, "queue": queue}},
		Spec: v1.PodSpec{SchedulerName: "yunikorn", RestartPolicy: v1.RestartPolicyNever, Containers: []v1.Container{
			{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}},
		}},
	}
}

// addOwnersPods adds the gang "urgent".
func (r rig) addOwnersPods(count int) {
	for i := range count {
		template := oneCore("urgent", "root.owner")
		pod := &v1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name = fmt.Sprint("urgent-", i)
		pod.Annotations = map[string]string{"allot.dev/gang-size": fmt.Sprint(count)}
		r.must(r.Add(pod))
	}
}

// finish has an application's running pods succeed, and returns how many they were.
func (r rig) finish(application string) (count int) {
	for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "default") {
		if pod.Labels["applicationId"] == application && pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil {
			r.must(r.SetPhase(pod.Namespace, pod.Name, v1.PodSucceeded))
			count++
		}
	}
	return count
}
