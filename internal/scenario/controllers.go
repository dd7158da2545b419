package scenario

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/resourceclaim"
)

// RunControllers runs Kubernetes' own controllers of Jobs, Deployments, ReplicaSets and resource claims
// in this process, until the context ends. No garbage is collected.
func RunControllers(ctx context.Context, cluster *rest.Config) error {
	client, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return err
	}
	ctx = klog.NewContext(ctx, logr.Discard())
	factory := informers.NewSharedInformerFactory(client, 0)
	pods := factory.Core().V1().Pods()
	apps := factory.Apps().V1()
	jobs, err := job.NewController(ctx, client, pods, factory.Batch().V1().Jobs(), nil, nil)
	if err != nil {
		return err
	}
	deployments, err := deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), pods, client)
	if err != nil {
		return err
	}
	devices := factory.Resource().V1()
	claims, err := resourceclaim.NewController(logr.Discard(), client, pods, nil, devices.ResourceClaims(), devices.ResourceClaimTemplates())
	if err != nil {
		return err
	}
	replicaSets := replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), pods, client, replicaset.BurstReplicas)
	factory.StartWithContext(ctx)
	var running sync.WaitGroup
	for _, run := range []func(context.Context, int){jobs.Run, deployments.Run, replicaSets.Run, claims.Run} {
		running.Go(func() { run(ctx, 1) })
	}
	running.Wait()
	return nil
}
