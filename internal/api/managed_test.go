package api

import (
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

func TestAJobThatWaitsWithoutPodsIsShown(t *testing.T) {
	onMock(t, inRoot("{name: a, resources: {max: {vcore: 4}}}"), func(r *rig) {
		r.addNode("node", 8)
		r.addPods("red-old", "root.a", 1, 2)
		r.must(r.cluster.Add(&batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Namespace: "red", Name: "train", Labels: map[string]string{workload.ManagedKey: "true"}},
			Spec: batchv1.JobSpec{Suspend: new(true), Parallelism: new(int32(3)), Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"applicationId": "red-train", "queue": "root.a"}},
				Spec:       corev1.PodSpec{SchedulerName: "allot", Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: cores(1)}}}},
			}},
		}))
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
