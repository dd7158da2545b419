package scheduler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func member(name string, annotations map[string]string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: map[string]string{"applicationId": "gang"}, Annotations: annotations},
		Spec: v1.PodSpec{SchedulerName: "yunikorn", Containers: []v1.Container{
			{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}},
		}},
	}
}

func (r rig) addDriver(executors int) {
	r.t.Helper()
	r.must(r.Add(member("driver", map[string]string{
		"yunikorn.apache.org/task-group-name": "driver",
		"yunikorn.apache.org/task-groups": fmt.Sprintf(`[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
			{"name": "executor", "minMember": %d, "minResource": {"cpu": "1"}}]`, executors),
	})))
}

func (r rig) demandPods() (uids []types.UID) {
	for _, pod := range mockcluster.List[v1.Pod](r.Cluster, "default") {
		if translate.IsDemand(pod) {
			uids = append(uids, pod.UID)
		}
	}
	return uids
}

func (r rig) expectDemand(after time.Duration, want int) []types.UID {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	uids := r.demandPods()
	if len(uids) != want {
		r.t.Fatalf("there are %d demand pods, want %d", len(uids), want)
	}
	return uids
}

func (r rig) countEvents(reason string) int {
	return len(slices.DeleteFunc(mockcluster.List[eventsv1.Event](r.Cluster, "default"), func(e *eventsv1.Event) bool { return e.Reason != reason }))
}

func TestDemandPodsAreCappedAdoptedAndRemoved(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 4)
		r.addDriver(20000)
		first := r.start(false)
		before := r.expectDemand(time.Minute, 500)
		first.stop()
		r.must(<-first.done)
		r.start(false)
		if after := r.expectDemand(time.Minute, 500); !slices.Equal(before, after) {
			t.Error("a restart has replaced demand pods")
		}
		r.must(mockcluster.Delete[v1.Pod](r.Cluster, "default", "driver"))
		r.expectDemand(time.Minute, 0)
		// Each of the two starts sends one probe.
		if requests := r.Requests(); requests["create pods"] != 502 || requests["patch pods/status"] > 502 {
			t.Errorf("it took %v", requests)
		}
	})
}

func TestDemandPodsGiveWayToRealMembersUnderAResourceQuota(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Verb == "create" && request.Resource == "pods" && request.Subresource == "" && len(r.demandPods()) >= 3 {
				fault.Err = apierrors.NewForbidden(v1.Resource("pods"), "", errors.New("exceeded quota"))
			}
			return fault
		})
		r.addNode("first", 2)
		r.addDriver(5)
		r.start(false)
		r.expectDemand(10*time.Minute, 3)
		if warnings, tries := r.countEvents("DemandPodRefused"), r.Requests()["create pods"]; warnings != 1 || tries > 25 {
			t.Errorf("%d warnings and %d creations in ten minutes", warnings, tries)
		}
		r.addNode("second", 4)
		r.expectBound(time.Second, "gang", 1)
		r.expectDemand(time.Second, 0)
	})
}

func TestMembersThatShareAClaimStartAtTheFirstAttempt(t *testing.T) {
	const members = 40
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", members)
		r.must(r.Add(
			&resourceapi.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "link"}},
			&resourceapi.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: "link"}, Spec: resourceapi.ResourceSliceSpec{
				Driver: "link.example.com", AllNodes: new(true), Devices: []resourceapi.Device{{Name: "one"}},
				Pool: resourceapi.ResourcePool{Name: "link", ResourceSliceCount: 1},
			}},
			&resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "link"}, Spec: resourceapi.ResourceClaimSpec{
				Devices: resourceapi.DeviceClaim{Requests: []resourceapi.DeviceRequest{{Name: "link", Exactly: &resourceapi.ExactDeviceRequest{DeviceClassName: "link"}}}},
			}},
		))
		for i := range members {
			pod := member(fmt.Sprint("member-", i), map[string]string{"allot.dev/gang-size": fmt.Sprint(members)})
			pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "link", ResourceClaimName: new("link")}}
			r.must(r.Add(pod))
		}
		r.start(false)
		r.expectBound(900*time.Millisecond, "gang", members) // A second attempt would come after a second.
		if claim := mockcluster.List[resourceapi.ResourceClaim](r.Cluster, "default")[0]; len(claim.Status.ReservedFor) != members || len(claim.Finalizers) != 1 {
			t.Errorf("the claim is reserved for %d pods, with the finalizers %v", len(claim.Status.ReservedFor), claim.Finalizers)
		}
	})
}

func TestPodGroupsThatMayNotBeReadStopNoOtherPod(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Resource == "podgroups" {
				fault.Err = apierrors.NewForbidden(v1.Resource("podgroups"), "", errors.New("no"))
			}
			return fault
		})
		r.addNode("node", 1)
		r.addPods("job", 1, 0)
		r.start(false)
		r.expectBound(time.Second, "job", 1)
	})
}
