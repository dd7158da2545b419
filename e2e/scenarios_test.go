//go:build e2e

package e2e

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/allot-scheduler/allot/internal/scenario"
)

// TestScenarios runs allot as the chart does. It does not use t.Parallel, whose limit is the number of cores: a scenario mostly waits.
func TestScenarios(t *testing.T) {
	all, err := scenario.LoadDir("../scenarios")
	if err != nil {
		t.Fatal(err)
	}
	allot := BuildAllot(t)
	var playing errgroup.Group
	playing.SetLimit(scenariosAtOnce(t))
	for _, s := range all {
		playing.Go(func() error {
			t.Run(s.Name, func(t *testing.T) {
				flags := slices.Concat(s.ServerFlags, []string{"--feature-gates=" + s.FeatureGates})
				s.Test(t, StartCluster(t, flags...).installedStage(t, allot))
			})
			return nil
		})
	}
	_ = playing.Wait()
}

// installedStage runs the scheduler of the manifests for switching, which has the scenarios' name and namespace.
// Admission is left out, since scenarios name users and break configurations at will.
func (c *Cluster) installedStage(t *testing.T, allot string) scenario.Stage {
	objects := slices.DeleteFunc(manifests(t, "yunikorn.yaml"), func(object *unstructured.Unstructured) bool {
		return slices.Contains([]string{"allot-webhook", "zz-allot-webhook", "allot-identity", "allot-managed-identity", "allot-pods"}, object.GetName())
	})
	stage := c.Stage(allot, c.install(t, scenario.Namespace, objects).args(t, "allot", "--group-pods-by=controller")...)
	scheduler := stage.Scheduler
	stage.Scheduler = scenario.SchedulerFunc(func(ctx context.Context) error {
		// A killed scheduler's Lease would otherwise take its time to run out.
		err := c.Client.CoordinationV1().Leases(scenario.Namespace).Delete(ctx, "allot", metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		return scheduler.Run(ctx)
	})
	return stage
}

func scenariosAtOnce(t *testing.T) int {
	text := os.Getenv("E2E_PARALLEL")
	if text == "" {
		return min(3*runtime.GOMAXPROCS(0), 12)
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		t.Fatalf("E2E_PARALLEL is %q, want a positive number", text)
	}
	return n
}
