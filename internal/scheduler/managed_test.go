package scheduler_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scenario"
)

// managedJob is created suspended, and is allowed no failure.
func managedJob(name string, pods int32) *batchv1.Job {
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{workload.ManagedKey: "true"}},
		Spec: batchv1.JobSpec{
			Suspend: new(true), Parallelism: &pods, Completions: &pods, BackoffLimit: new(int32(0)), Template: oneCore(name, "root.borrower"),
		},
	}
}

func (r rig) startControllers() {
	r.StartKubelet(r.t.Context(), mockcluster.Kubelet{StopDelay: time.Second})
	go func() {
		if err := scenario.RunControllers(r.t.Context(), r.Config()); err != nil {
			r.t.Error(err)
		}
	}()
}

func (s replica) kill() {
	s.connection.Cut()
	s.stop()
}

func (r rig) job(name string) *batchv1.Job {
	r.t.Helper()
	job, err := mockcluster.Get[batchv1.Job](r.Cluster, "default", name)
	r.must(err)
	return job
}

func (r rig) editJob(name string, edit func(*batchv1.Job)) {
	r.t.Helper()
	r.must(mockcluster.Update(r.Cluster, "default", name, edit))
}

func (r rig) expectSuspended(after time.Duration, name string, want bool) {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if job := r.job(name); *job.Spec.Suspend != want {
		r.t.Fatalf("Job %s has suspend: %t, and the annotations %v", name, !want, job.Annotations)
	}
}

// countPods counts those that are demand pods, or those that are not.
func (r rig) countPods(demand bool) (count int) {
	for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "") {
		if translate.IsDemand(pod) == demand {
			count++
		}
	}
	return count
}

func (r rig) expectEvent(name, text string) {
	r.t.Helper()
	var notes []string
	for _, event := range mockcluster.List[eventsv1.Event](r.Cluster, "default") {
		if event.Regarding.Name == name && event.Regarding.Kind == "Job" {
			notes = append(notes, event.Note)
		}
	}
	if !strings.Contains(strings.Join(notes, "\n"), text) {
		r.t.Errorf("no event of Job %s says %q: %q", name, text, notes)
	}
}

// TestACrashAtEveryWriteOfASuspensionOrAResumptionLosesNoJob runs Kubernetes' own Job controller. A managed Job
// is resumed, preempted, suspended and resumed again, and allot is killed at each of its writes to it and to its pods.
func TestACrashAtEveryWriteOfASuspensionOrAResumptionLosesNoJob(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		for _, down := range []time.Duration{time.Second, 20 * time.Second} {
			t.Run(fmt.Sprintf("indexed %t, down for %s", indexed, down), func(t *testing.T) {
				// The writes to each are counted apart, since their order among each other differs from run to run.
				for _, resource := range []string{"jobs", "pods"} {
					const least = 3 // resume, suspend and resume; or a Binding for each pod
					if writes := crashAtEveryWrite(t, resource, indexed, down); writes < least {
						t.Errorf("only %d crashes were at a write to %s", writes, resource)
					}
				}
			})
		}
	}
}

// crashAtEveryWrite plays the story twice for each write to a resource, and returns the number of those.
func crashAtEveryWrite(t *testing.T, resource string, indexed bool, down time.Duration) (writes int) {
	t.Helper()
	for crashed := true; crashed && !t.Failed(); writes++ {
		for _, lands := range []bool{false, true} {
			onMock(t, mockcluster.Options{}, func(r rig) {
				story := &suspensionStory{rig: r, resource: resource, crashAt: writes + 1, lands: lands, down: down}
				crashed = story.play(indexed)
			})
		}
	}
	return writes - 1
}

type suspensionStory struct {
	rig
	resource string
	crashAt  int
	lands    bool
	down     time.Duration

	writes    atomic.Int32
	crashed   atomic.Bool
	restarted bool
}

// play reports whether there were enough writes for allot to be killed at one.
func (s *suspensionStory) play(indexed bool) bool {
	s.log = slog.New(slog.DiscardHandler)
	s.startControllers()
	s.addQueues(ownerAndBorrower)
	s.addNode("node", 3)
	first := s.start(false)
	s.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
		writes := request.Verb == "patch" || request.Verb == "create" || request.Verb == "delete"
		if request.Connection != first.connection || !writes || !strings.HasPrefix(request.Name, "train") {
			return fault
		}
		if request.Resource == s.resource && int(s.writes.Add(1)) == s.crashAt {
			s.crashed.Store(true)
			first.kill()
			if !s.lands {
				fault.Err = errors.New("reset")
			}
		}
		return fault
	})
	job := managedJob("train", 3)
	if indexed {
		job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
	}
	s.must(s.Add(job))
	s.pass()
	s.expectBound(0, "train", 3)

	s.addOwnersPods(2)
	s.pass()
	s.expectBound(0, "urgent", 2)
	s.expectSuspended(0, "train", true)
	if pods := s.countPods(false); pods != 2 {
		s.t.Errorf("after a crash at write %d, the suspended Job has %d pods", s.crashAt, pods-2)
	}

	s.addYounger()
	s.finish("urgent")
	s.pass()
	s.expectBound(0, "younger", 0)
	done := s.finish("train")
	s.pass()
	if status := s.job("train").Status; status.CompletionTime == nil || status.Failed != 0 || done != 3 {
		s.t.Errorf("after a crash at write %d (landed: %t), %d pods have succeeded, and the Job has %+v", s.crashAt, s.lands, done, status)
	}
	s.expectBound(0, "younger", 1)
	return s.crashed.Load()
}

// addYounger adds a pod that needs the whole node, and so would keep the Job out if it went first.
func (s *suspensionStory) addYounger() {
	template := oneCore("younger", "root.borrower")
	template.Spec.Containers[0].Resources.Requests = cores(3)
	template.Name = "younger"
	s.must(s.Add(&v1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}))
}

// pass lets things settle, and starts allot again if it is killed meanwhile.
func (s *suspensionStory) pass() {
	for range 20 {
		time.Sleep(time.Second)
		if s.crashed.Load() && !s.restarted {
			s.restarted = true
			time.Sleep(s.down)
			s.start(false)
			time.Sleep(time.Minute)
		}
	}
}

func TestAnOwnersSuspensionStands(t *testing.T) {
	suspend := func(job *batchv1.Job) { job.Spec.Suspend = new(true) }
	resume := func(job *batchv1.Job) { job.Spec.Suspend = new(false) }
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.startControllers()
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 9)
		unmanaged, kueues, running := managedJob("unmanaged", 1), managedJob("kueues", 1), managedJob("running", 1)
		unmanaged.Labels = nil
		kueues.Labels["kueue.x-k8s.io/queue-name"] = "team"
		resume(running)
		r.must(r.Add(managedJob("resumed", 1), managedJob("meanwhile", 1), unmanaged, kueues, running))
		s := r.start(false)
		r.expectBound(5*time.Second, "resumed", 1)
		r.expectBound(0, "running", 1)
		r.editJob("resumed", suspend)
		r.editJob("running", suspend)
		time.Sleep(time.Minute)
		s.kill()
		r.editJob("meanwhile", suspend)
		r.start(false)
		for _, name := range []string{"resumed", "running", "meanwhile", "unmanaged", "kueues"} {
			r.expectSuspended(time.Minute, name, true)
		}
		r.editJob("resumed", resume)
		r.expectBound(5*time.Second, "resumed", 1)
	})
}

func TestAJobThatIsEditedWhileItWaitsIsStillResumed(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.startControllers()
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 2)
		r.must(r.Add(managedJob("train", 6)))
		s := r.start(false)
		for width := int32(5); width > 2; width-- {
			r.editJob("train", func(job *batchv1.Job) { job.Spec.Parallelism = &width })
		}
		r.expectSuspended(5*time.Second, "train", true)
		s.kill()
		r.editJob("train", func(job *batchv1.Job) { job.Spec.Parallelism = new(int32(2)) })
		r.start(false)
		for range 3 {
			time.Sleep(30 * time.Second)
			if done := r.finish("train"); done != 2 {
				r.t.Fatalf("%d pods ran at once", done)
			}
		}
	})
}

func TestAJobThatItsOwnerResumesWithoutRoomWaitsAgain(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.startControllers()
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 1)
		r.must(r.Add(managedJob("train", 2)))
		r.start(false)
		r.editJob("train", func(job *batchv1.Job) { job.Spec.Suspend = new(false) })
		r.expectBound(5*time.Second, "train", 0)
		r.expectSuspended(10*time.Second, "train", true)
		r.addNode("second", 1)
		r.expectBound(5*time.Second, "train", 2)
	})
}

func TestAJobWhosePodsDoNotComeBacksOffAcrossARestart(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 2)
		r.must(r.Add(managedJob("train", 2)))
		s := r.start(false)
		r.expectSuspended(time.Second, "train", false)
		r.expectSuspended(5*time.Minute, "train", true)
		r.expectEvent("train", "did not all start in the 5m0s")
		r.expectSuspended(time.Minute, "train", false)
		r.expectSuspended(5*time.Minute, "train", true)
		s.kill()
		r.start(false)
		r.expectSuspended(110*time.Second, "train", true)
		r.expectSuspended(20*time.Second, "train", false)
	})
}

func TestAutoscalersSeeABoundedPartOfTheJobsThatWait(t *testing.T) {
	const jobs, width, shown = 30, 100, 1000
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 1)
		for i := range jobs {
			r.must(r.Add(managedJob(fmt.Sprintf("train-%02d", i), width)))
		}
		r.start(false)
		time.Sleep(time.Minute)
		if demand, real := r.countPods(true), r.countPods(false); demand != shown || real != 0 {
			r.t.Errorf("there are %d demand pods, and %d others", demand, real)
		}
		owner := mockcluster.List[v1.Pod](r.Cluster, "default")[0].OwnerReferences[0]
		if owner.Kind != "Job" || owner.Name >= "train-10" || owner.Controller != nil {
			r.t.Errorf("a demand pod has the owner %+v", owner)
		}
		r.expectEvent("train-29", "The gang of 100 needs")
	})
}

func TestAJobWaitsByItsTemplatesPriorityAndConstraints(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addQueues(ownerAndBorrower)
		r.addNode("node", 2)
		picky, stranger, urgent := managedJob("a-picky", 1), managedJob("b-stranger", 1), managedJob("d-urgent", 2)
		picky.Spec.Template.Spec.NodeSelector = map[string]string{"disk": "ssd"}
		stranger.Spec.Template.Spec.SchedulerName = "other"
		urgent.Spec.Template.Spec.PriorityClassName = "high"
		r.must(r.Add(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 9}, picky, stranger, managedJob("c-plain", 2), urgent))
		r.start(false)
		r.expectSuspended(5*time.Second, "d-urgent", false)
		r.expectSuspended(0, "c-plain", true)
		r.must(mockcluster.Delete[batchv1.Job](r.Cluster, "default", "d-urgent"))
		r.expectSuspended(5*time.Second, "c-plain", false)
		r.expectSuspended(0, "a-picky", true)
		r.expectSuspended(0, "b-stranger", true)
		r.expectEvent("b-stranger", `has the schedulerName "other", and must have "yunikorn"`)
	})
}
