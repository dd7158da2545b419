package watch

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestAStartWaitsForJobsButNotForABrokenOperator(t *testing.T) {
	for broken, starts := range map[string]bool{"rayjobs": true, "jobs": false} {
		synctest.Test(t, func(t *testing.T) {
			cluster := mockcluster.New(mockcluster.Options{})
			cluster.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
				if request.Resource == broken {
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
