package watch

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestMain(m *testing.M) {
	utilruntime.ErrorHandlers = nil // One of them sleeps for decades under virtual time.
	os.Exit(m.Run())
}

func TestAStartWaitsForJobsButNotForABrokenOperator(t *testing.T) {
	// A list of one object may succeed where the full list fails.
	for _, c := range []struct {
		broken    string
		succeeded int32
		starts    bool
	}{{"rayjobs", 0, true}, {"rayjobs", 1, true}, {"jobs", 0, false}} {
		broken, starts := c.broken, c.starts
		var requests atomic.Int32
		synctest.Test(t, func(t *testing.T) {
			defer time.Sleep(time.Minute) // for informers that are backing off
			cluster := mockcluster.New(mockcluster.Options{})
			definition := &unstructured.Unstructured{}
			err := definition.UnmarshalJSON([]byte(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "rayjobs.ray.io"},
				"spec": {"group": "ray.io", "scope": "Namespaced", "names": {"kind": "RayJob", "plural": "rayjobs"}, "versions": [{"name": "v1", "storage": true}]}}`))
			if err := errors.Join(err, cluster.Add(definition)); err != nil {
				t.Fatal(err)
			}
			cluster.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
				if request.Resource == broken && requests.Add(1) > c.succeeded {
					fault.Err = apierrors.NewInternalError(errors.New("the conversion webhook is down"))
				}
				return fault
			})
			client, err := kube.NewClient(cluster.Config())
			if err != nil {
				t.Fatal(err)
			}
			watcher := New(client, "default", nil, func(Change) {})
			for _, kind := range workload.Kinds {
				watcher.FollowWorkloads(kind)
			}
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			defer stop()
			if err := errors.Join(watcher.Start(ctx), watcher.AwaitWorkloads(ctx)); (err == nil) != starts {
				t.Errorf("with %s broken, the wait gave %v", broken, err)
			}
		})
	}
}
