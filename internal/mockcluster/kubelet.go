package mockcluster

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Kubelet describes a stand-in for the kubelets of all nodes.
type Kubelet struct {
	// StartDelay is the time from a pod's binding until it runs.
	StartDelay time.Duration
	// StopDelay is the time from a pod's deletion until it is gone.
	StopDelay time.Duration
	// RunTime says how long a pod runs before it succeeds. Where it is nil or returns zero, the pod runs on.
	RunTime func(*v1.Pod) time.Duration
}

// StartKubelet acts for the pods that are bound or deleted from now on, until the context ends.
// It returns at once, and uses only timers.
func (c *Cluster) StartKubelet(ctx context.Context, kubelet Kubelet) {
	k := &runningKubelet{Kubelet: kubelet, cluster: c, ctx: ctx}
	context.AfterFunc(ctx, c.Observe(func(pod PodChange) {
		switch pod.Milestone {
		case Bound:
			time.AfterFunc(k.StartDelay, func() { k.start(pod) })
		case Terminating:
			time.AfterFunc(k.StopDelay, func() { k.act(pod, k.remove) })
		}
	}))
}

type runningKubelet struct {
	Kubelet
	cluster *Cluster
	ctx     context.Context
}

// act calls do under the lock, unless the pod is gone or another has taken its name.
func (k *runningKubelet) act(pod PodChange, do func(*record)) {
	k.cluster.mu.Lock()
	defer k.cluster.unlock()
	if found := k.cluster.pods.table.records[key{pod.Namespace, pod.Name}]; found != nil && found.uid == pod.UID && k.ctx.Err() == nil {
		do(found)
	}
}

func (k *runningKubelet) start(pod PodChange) {
	var started *record
	k.act(pod, func(found *record) {
		if found.phase == v1.PodPending && !found.terminating {
			k.cluster.setPhase(found, v1.PodRunning)
			started = found
		}
	})
	if started == nil || k.RunTime == nil {
		return
	}
	if runTime := k.RunTime(k.cluster.pods.decode(started).(*v1.Pod)); runTime > 0 {
		time.AfterFunc(runTime, func() { k.act(pod, k.succeed) })
	}
}

func (k *runningKubelet) succeed(pod *record) {
	if pod.phase == v1.PodRunning {
		k.cluster.setPhase(pod, v1.PodSucceeded)
	}
}

func (k *runningKubelet) remove(pod *record) {
	pods := k.cluster.pods
	// Only encoding can fail, and this pod has been encoded before.
	_, _ = k.cluster.directly(pods, pod.namespace, pod.name).terminate(pod, pods.decode(pod), ptr.To[int64](0))
}
