package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/snapshot"
	"github.com/allot-scheduler/allot/internal/text"
)

// submit returns the arrival of pods and their Jobs. Other objects are what those pods need,
// and are put in the cluster unless it has them.
func (c *scene) submit(ctx context.Context, objects []mockcluster.Object) ([]watch.Change, error) {
	var pods []*v1.Pod
	var changes []watch.Change
	for _, object := range objects {
		switch object := object.(type) {
		case *v1.Pod:
			pods = append(pods, object.DeepCopy())
		case *batchv1.Job:
			if object.Name+object.GenerateName == "" {
				return nil, errors.New("submit a Job: it has no name")
			}
			job := c.start(object.DeepCopy())
			changes = append(changes, watch.Change{New: workload.OfJob(job)})
			pods = append(pods, podsOf(job)...)
		default:
			if err := c.provide(object); err != nil {
				return nil, fmt.Errorf("submit %s: %w", describe(object), err)
			}
		}
		if len(pods) > MaxPods {
			return nil, fmt.Errorf("more pods are submitted than the limit of %d", MaxPods)
		}
	}
	if len(objects) > 0 && len(pods) == 0 {
		return nil, errors.New("what is submitted has no Pod, and no Job that would make one")
	}
	client, err := corev1.NewForConfig(c.cluster.Config())
	if err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, pod := range pods {
		admitted, err := c.admit(ctx, client, pod)
		if err != nil {
			return nil, fmt.Errorf("submit %s: %s", describe(pod), text.Safe(err.Error()))
		}
		name := admitted.Namespace + "/" + admitted.Name
		if taken[name] {
			return nil, fmt.Errorf("%s is submitted twice", describe(pod))
		}
		changes = append(changes, watch.Change{New: admitted})
		taken[name] = true
	}
	return changes, nil
}

func (c *scene) provide(object mockcluster.Object) error {
	gvk := object.GetObjectKind().GroupVersionKind()
	switch {
	case gvk.Kind == "Node":
		return errors.New("nodes are given with --add-nodes")
	case slices.Contains([]string{"ConfigMap", "Secret", "Service", "ServiceAccount"}, gvk.Kind): // No node is chosen for them.
		return nil
	case !snapshot.Keeps(gvk) || workload.Is(gvk.GroupKind()):
		return errors.New("a preview does not know this kind, and no controller runs in it; submit the Pods that it would make, or a Job")
	}
	err := c.cluster.Add(object)
	if apierrors.IsAlreadyExists(err) {
		c.note("The cluster has %s already, and that is used.", describe(object))
		return nil
	}
	return err
}

// start makes a Job new and running at the time of the preview.
func (c *scene) start(job *batchv1.Job) *batchv1.Job {
	c.stamp(job)
	job.Name = cmp.Or(job.Name, job.GenerateName+"job")
	job.Namespace = cmp.Or(job.Namespace, metav1.NamespaceDefault)
	job.Spec.Suspend = nil
	job.Status = batchv1.JobStatus{StartTime: &job.CreationTimestamp}
	return job
}

// podsOf returns the pods that a Job starts with, but not many more than MaxPods.
func podsOf(job *batchv1.Job) []*v1.Pod {
	count := ptr.Deref(job.Spec.Parallelism, 1)
	count = min(count, ptr.Deref(job.Spec.Completions, count), MaxPods+1)
	model := v1.Pod{TypeMeta: metav1.TypeMeta{Kind: "Pod"}, ObjectMeta: job.Spec.Template.ObjectMeta, Spec: job.Spec.Template.Spec}
	model.Namespace = job.Namespace
	model.Labels = labels.Merge(model.Labels, labels.Set{batchv1.JobNameLabel: job.Name, "job-name": job.Name})
	model.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	var pods []*v1.Pod
	for i := range int(count) {
		pod := model
		pod.Name = job.Name + "-" + strconv.Itoa(i)
		pods = append(pods, &pod)
	}
	return pods
}

// admit has the API server's own rules check a pod, and give it defaults and a priority.
func (c *scene) admit(ctx context.Context, client *corev1.CoreV1Client, pod *v1.Pod) (*v1.Pod, error) {
	if !c.ours(pod) {
		c.note("Submitted pods that name another scheduler, or none, are taken to name %s.", c.names[0])
		pod.Spec.SchedulerName = c.names[0]
	}
	if len(pod.Spec.SchedulingGates) > 0 {
		c.note("The scheduling gates of submitted pods are taken to be lifted.")
	}
	if pod.Spec.NodeName != "" {
		c.note("The nodeName of submitted pods is left out, so that they are scheduled.")
	}
	pod.Spec.NodeName = ""
	pod.Spec.SchedulingGates = nil
	pod.ResourceVersion = ""
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	admitted, err := client.Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return nil, err
	}
	c.stamp(admitted)
	return admitted, nil
}
