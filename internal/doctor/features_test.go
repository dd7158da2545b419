package doctor

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func examOf(t *testing.T, objects ...mockcluster.Object) *exam {
	t.Helper()
	cluster := mockcluster.New(mockcluster.Options{})
	if err := cluster.Add(objects...); err != nil {
		t.Fatal(err)
	}
	return &exam{Options: Options{Namespace: "default", SchedulerNames: []string{"allot"}}, client: kubernetes.NewForConfigOrDie(cluster.Config())}
}

// want runs a check, and expects one finding for each part of "severity: message remedy".
func (e *exam) want(t *testing.T, check func(context.Context) error, parts ...string) {
	t.Helper()
	e.findings = nil
	if err := check(t.Context()); err != nil || len(e.findings) != len(parts) {
		t.Fatalf("got %v and %+v, want %q", err, e.findings, parts)
	}
	for i, f := range e.findings {
		if got := fmt.Sprintf("%s: %s %s", f.Severity, f.Message, f.Remedy); !strings.Contains(got, parts[i]) {
			t.Errorf("got %q, want %q", got, parts[i])
		}
	}
}

func waitingPod(name, scheduler, reason string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: v1.PodSpec{SchedulerName: scheduler}}
	pod.Status.Phase = v1.PodPending
	if reason != "" {
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: reason}}
	}
	return pod
}

func TestWindowsThatMissTheirNodesAreReported(t *testing.T) {
	e := examOf(t, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{"rack": "r7"}}})
	var err error
	e.accepted, err = config.Load([]byte(`partitions:
- queues: []
  windows:
  - {name: good, selector: {rack: r7}, start: Monday 08:00, duration: 1h}
  - {name: over, selector: {rack: gone}, start: 2001-01-01 08:00, duration: 1h}
  - {name: misspelt, selector: {rack: R7}, start: Monday 08:00, duration: 1h}
  - {name: partial, nodes: [n1, n2], start: Monday 08:00, duration: 1h}
`))
	if err != nil {
		t.Fatal(err)
	}
	e.want(t, e.windows, "warning: Window misspelt selects no node", "warning: Window partial lists 2 nodes, and selects only 1")
}

func TestWaitsBesideIdleNodesAreExplained(t *testing.T) {
	e := examOf(t, waitingPod("a", "allot", "OverBudget"), waitingPod("b", "other", "OverBudget"), waitingPod("c", "allot", "RoomReserved"),
		waitingPod("d", "allot", "SetAside"), waitingPod("e", "allot", "QueueMax"))
	e.want(t, e.waits, "warning: Pods that wait for a budget to be renewed: 1, such as default/a.", "allot get reservations): 1", "allot windows): 1")
}

func TestWorkloadsThatNobodyWillResumeAreReported(t *testing.T) {
	job := func(name, scheduler, managed string, suspended bool) *batchv1.Job {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"allot.dev/managed": managed}}}
		job.Spec.Suspend = &suspended
		job.Spec.Template.Spec.SchedulerName = scheduler
		return job
	}
	e := examOf(t, job("waits", "allot", "true", true), job("stranded", "", "true", true), job("runs", "", "true", false), job("own", "", "false", true))
	e.want(t, e.managed, "never resumes them: 1, such as Job default/stranded.")
	e.absent = true
	e.want(t, e.managed, "never resumes them: 1", "not installed: 1, such as Job default/waits.")
}

func TestALeaderIsGivenAMomentForOldPods(t *testing.T) {
	for taken, want := range []string{"error: No scheduler has answered", "allot is catching up", "ok: Every pod"} {
		synctest.Test(t, func(t *testing.T) {
			e := examOf(t, waitingPod("0", "allot", ""), waitingPod("1", "allot", ""))
			e.leading = true
			time.AfterFunc(settling/2, func() {
				for i := range taken {
					marked := waitingPod(fmt.Sprint(i), "allot", "QueueMax")
					if _, err := e.client.CoreV1().Pods("default").UpdateStatus(t.Context(), marked, metav1.UpdateOptions{}); err != nil {
						t.Error(err)
					}
				}
			})
			e.want(t, e.pods, want)
		})
	}
}
