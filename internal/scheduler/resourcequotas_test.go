package scheduler_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func (r rig) addQuota(hard, used int) {
	r.t.Helper()
	r.must(r.Add(&v1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "quota"}, Status: v1.ResourceQuotaStatus{Hard: cores(hard), Used: cores(used)},
	}))
}

func TestAGangWaitsForItsResourceQuota(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 8)
		r.addQuota(4, 1)
		r.addDriver(4)
		r.start(false)
		r.expectBound(5*time.Second, "gang", 0)
		r.must(mockcluster.Delete[v1.ResourceQuota](r.Cluster, "default", "quota"))
		r.expectBound(time.Second, "gang", 1)
	})
}

func TestDemandPodsDoNotUseUpTheQuotaOfTheirGang(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("small", 1)
		r.addQuota(5, 1)
		r.addDriver(4)
		r.start(false)
		r.expectDemand(5*time.Second, 4)
		r.must(mockcluster.Update(r.Cluster, "default", "quota", func(quota *v1.ResourceQuota) { quota.Status.Used = cores(5) }))
		r.expectDemand(5*time.Second, 4)
		r.addNode("large", 4)
		r.expectBound(time.Second, "gang", 1)
	})
}

func TestWithoutTheRightToResourceQuotas(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		var granted atomic.Bool
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if request.Resource == "resourcequotas" && !granted.Load() {
				fault.Err = apierrors.NewForbidden(v1.Resource("resourcequotas"), "", errors.New("no right"))
			}
			return fault
		})
		r.addNode("small", 1)
		r.addQuota(2, 2)
		r.addPods("job", 1, 0)
		r.addDriver(4)
		r.start(false)
		r.expectBound(time.Second, "job", 1)
		granted.Store(true)
		time.Sleep(10 * time.Second)
		r.addNode("large", 8)
		r.expectBound(5*time.Second, "gang", 0)
	})
}
