package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// addManagedJob adds one of red's, whose pods ask for a core each.
func (r *rig) addManagedJob(name, queue string, pods int32) {
	r.t.Helper()
	r.must(r.cluster.Add(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: "red", Name: name, Labels: map[string]string{workload.ManagedKey: "true"}},
		Spec: batchv1.JobSpec{Suspend: new(true), Parallelism: &pods, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"applicationId": "red-" + name, "queue": queue}},
			Spec:       corev1.PodSpec{SchedulerName: "allot", Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: cores(1)}}}},
		}},
	}))
}

// No controller runs here, so a Job that is resumed makes no pods, and is suspended at its time-out.
func TestManagedWorkloadsHaveMetrics(t *testing.T) {
	onMock(t, inRoot("{name: a}"), func(r *rig) {
		expect := func(after time.Duration, waiting, resumed, suspended int) {
			r.t.Helper()
			time.Sleep(after)
			r.expect("admin", "/metrics", 200, fmt.Sprintf("allot_queue_waiting_workloads{queue=\"root.a\"} %d\n", waiting))
			r.expect("admin", "/metrics", 200, fmt.Sprintf("allot_workloads_total{action=\"resumed\"} %d\n", resumed))
			r.expect("admin", "/metrics", 200, fmt.Sprintf("allot_workloads_total{action=\"suspended\"} %d\n", suspended))
		}
		r.addManagedJob("small", "root.a", 2)
		r.addManagedJob("large", "root.a", 20)
		r.addPods("red-gang", "root.a", 2, 20, inGangOf(2))
		expect(time.Minute, 2, 0, 0)
		r.addNode("node", 4)
		expect(time.Minute, 1, 1, 0)
		expect(4*time.Minute+30*time.Second, 2, 1, 1)
	})
}

func TestAJobThatWaitsWithoutPodsIsShown(t *testing.T) {
	onMock(t, inRoot("{name: a, resources: {max: {vcore: 4}}}"), func(r *rig) {
		r.addNode("node", 8)
		r.addPods("red-old", "root.a", 1, 2)
		r.addManagedJob("train", "root.a", 3)
		time.Sleep(time.Minute)
		const red = "/api/v1/namespaces/red/"
		for _, path := range []string{"controllers/Job/train", "applications/red-train"} {
			why := get[v1.Why](r, "red", red+path+"/why")
			if why.WaitingPods != 3 || !strings.Contains(why.Summary, "waits without pods") || len(why.Blocks) != 1 ||
				why.Blocks[0].Reason.Kind != "QueueMax" || len(why.Blocks[0].Holders) != 1 {
				t.Errorf("%s: %+v", path, why)
			}
		}
		app := get[v1.ApplicationDetail](r, "red", red+"applications/red-train")
		if app.WaitingPods != 3 || app.Reason == nil || app.Gangs[0].State != "Suspended" || app.Gangs[0].Held != 0 {
			t.Errorf("the application is %+v", app)
		}
		if pods := get[v1.PodList](r, "red", red+"applications/red-train/pods"); len(pods.Items) != 0 {
			t.Errorf("it has the pods %+v", pods.Items)
		}
	})
}
