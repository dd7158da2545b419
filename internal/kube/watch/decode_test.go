package watch

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// leanPod has only what scheduling reads. With noise it has the rest too.
func leanPod(name string, noise bool) *v1.Pod {
	size := v1.ResourceList{v1.ResourceCPU: resource.MustParse("2")}
	at := metav1.NewTime(time.Unix(1e9, 0))
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: name, CreationTimestamp: at, DeletionTimestamp: &at, Labels: map[string]string{"index": name},
			Annotations:     map[string]string{"yunikorn.apache.org/queue": "root.a", "allot.dev/driver": "true", "allot.dev/grant": name},
			OwnerReferences: []metav1.OwnerReference{{Kind: "Job", Name: "job"}},
		},
		Spec: v1.PodSpec{
			NodeName: "node-of-" + name, NodeSelector: map[string]string{"zone": "east"}, Tolerations: []v1.Toleration{{Key: "special"}},
			ActiveDeadlineSeconds: new(int64(60)), TerminationGracePeriodSeconds: new(int64(5)), PriorityClassName: "system-node-critical",
			PreemptionPolicy: new(v1.PreemptNever), SchedulingGroup: &v1.PodSchedulingGroup{PodGroupName: new("group")},
			Containers: []v1.Container{{
				Name: "main", Resources: v1.ResourceRequirements{Requests: size}, Ports: []v1.ContainerPort{{HostPort: 80}},
				VolumeMounts: []v1.VolumeMount{{Name: "data", BindMountOptions: []string{"noexec"}}},
			}, {}},
			Volumes: []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}},
		},
		Status: v1.PodStatus{
			Phase: v1.PodRunning, NominatedNodeName: "next", StartTime: &at, ContainerStatuses: []v1.ContainerStatus{{Name: "main", AllocatedResources: size}},
			Conditions: []v1.PodCondition{
				{Type: v1.PodScheduled, Status: v1.ConditionTrue, LastTransitionTime: at, Message: name},
				{Type: v1.PodResizePending, Reason: v1.PodReasonInfeasible}, {Type: v1.PodReady, Status: v1.ConditionTrue},
			},
		},
	}
	if noise {
		pod.Annotations["other"] = name
		pod.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: name}}
		pod.Spec.Hostname = name
		c := &pod.Spec.Containers[0]
		c.Env = []v1.EnvVar{{Name: "SECRET", Value: name}}
		c.Args = []string{name}
		c.VolumeMounts = append(c.VolumeMounts, v1.VolumeMount{Name: name})
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: name, VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{}}})
		pod.Status.PodIP = name
		pod.Status.ContainerStatuses[0].ContainerID = name
		pod.Status.Conditions = append(pod.Status.Conditions, v1.PodCondition{Type: v1.ContainersReady, Status: v1.ConditionTrue})
	}
	return pod
}

func TestPodsKeepWhatSchedulingReadsAndShareWhatIsAlike(t *testing.T) {
	var decoder podDecoder
	var pods [2]v1.Pod
	for i, name := range []string{"first", "second"} {
		wire, err := leanPod(name, true).Marshal()
		if err := errors.Join(err, decoder.decodePod(wire, &pods[i])); err != nil {
			t.Fatal(err)
		}
	}
	for i, name := range []string{"first", "second"} {
		if diff := cmp.Diff(leanPod(name, false), &pods[i]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if &pods[0].Spec.Containers[0] != &pods[1].Spec.Containers[0] {
		t.Error("like pods do not share their containers")
	}
	if &pods[0].OwnerReferences[0] != &pods[1].OwnerReferences[0] {
		t.Error("like pods with grants of their own do not share the rest of their metadata")
	}
}

func TestACutPodIsAnError(t *testing.T) {
	wire, err := leanPod("cut", true).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	for length := range wire {
		if usual, ours := new(v1.Pod).Unmarshal(wire[:length]), new(podDecoder).decodePod(wire[:length], &v1.Pod{}); (usual == nil) != (ours == nil) {
			t.Fatalf("cut to %d bytes: the usual decoder says %v, and ours %v", length, usual, ours)
		}
	}
}

func TestListsAndStreamsGiveTheSamePods(t *testing.T) {
	for _, listed := range []bool{false, true} {
		t.Run(fmt.Sprint("listed=", listed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := mockcluster.New(mockcluster.Options{NoWatchList: listed})
				client, err := kube.NewClient(cluster.Config())
				if err := errors.Join(err, cluster.Add(leanPod("early", true))); err != nil {
					t.Fatal(err)
				}
				var seen sync.Map
				watcher := New(client, "default", nil, func(change Change) {
					if pod, ok := change.New.(*v1.Pod); ok {
						seen.Store(pod.Spec.NodeName, len(pod.Spec.Containers[0].Env))
					}
				})
				if err := errors.Join(watcher.Start(t.Context()), watcher.AwaitAll(t.Context()), cluster.Add(leanPod("late", true))); err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
				for _, node := range []string{"node-of-early", "node-of-late"} {
					if variables, _ := seen.Load(node); variables != 0 {
						t.Errorf("the pod on %s was seen with %v variables, want 0", node, variables)
					}
				}
			})
		})
	}
}
