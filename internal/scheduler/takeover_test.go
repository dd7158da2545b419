package scheduler_test

import (
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// A pod may ask for a grace period of a year, and go on working through it.
func TestAPodThatCallsItselfAPlaceholderKeepsItsQuota(t *testing.T) {
	for name, grace := range map[string]struct{ own, ofDelete int64 }{
		"by its own grace period": {own: 3600},
		"by that of a delete":     {ofDelete: 3600},
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				r.must(r.Add(&v1.ConfigMap{
					ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"},
					Data:       map[string]string{"queues.yaml": "partitions: [{queues: [{name: default, submitacl: '*', resources: {max: {vcore: 1}}}]}]"},
				}))
				r.addNode("node", 8)
				r.must(r.Add(&v1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "worker"},
					Spec: v1.PodSpec{SchedulerName: "yunikorn", NodeName: "node", TerminationGracePeriodSeconds: &grace.own, Containers: []v1.Container{
						{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}},
					}},
				}))
				r.addPods("more", 1, 0)
				r.start(false)
				r.expectBound(time.Second, "more", 0)

				if grace.ofDelete > 0 {
					client, err := kubernetes.NewForConfig(r.Connect().Config())
					r.must(err)
					r.must(client.CoreV1().Pods("default").Delete(r.t.Context(), "worker", *metav1.NewDeleteOptions(grace.ofDelete)))
				}
				r.must(mockcluster.Update(r.Cluster, "default", "worker", func(pod *v1.Pod) {
					pod.Annotations = map[string]string{"yunikorn.apache.org/placeholder": "true"}
				}))
				r.expectBound(time.Minute, "more", 0)
				r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", "worker"))
				r.expectBound(time.Second, "more", 1)
			})
		})
	}
}
