package view

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// ControllerOf returns the kind and the name of a pod's controller, or nothing.
func ControllerOf(pod *ledger.PodSpec) (kind, name string) {
	if object, ok := pod.Ref.(*corev1.Pod); ok {
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			return owner.Kind, owner.Name
		}
	}
	return "", ""
}

// UIDOf returns the UID of a pod. For room that is kept for another scheduler's pod, it is that pod's.
func UIDOf(p *inspect.Pod) string {
	if object, ok := p.Spec.Ref.(*corev1.Pod); ok && p.Nominated() {
		return string(object.UID)
	}
	return p.Spec.UID
}

// IsStandIn reports whether a record stands for members of a gang that do not exist yet.
func IsStandIn(p *inspect.Pod) bool { return p.Spec.StandIn && !p.Spec.Foreign }

// inOrder puts waiting pods first, and then the oldest.
func inOrder(pods []*inspect.Pod) []*inspect.Pod {
	slices.SortStableFunc(pods, func(a, b *inspect.Pod) int {
		switch {
		case a.Waits() == b.Waits():
			return a.Spec.CompareAge(b.Spec)
		case a.Waits():
			return -1
		}
		return 1
	})
	return pods
}

func appendPods(pods []*inspect.Pod, app *Application) []*inspect.Pod {
	for at := range app.Pods {
		pods = append(pods, &app.Pods[at])
	}
	return pods
}

// PodsOf returns the pods and stand-ins of an application, those that wait first.
func (m *Moment) PodsOf(app *Application) []*inspect.Pod {
	return memo(m, app, func() []*inspect.Pod { return inOrder(appendPods(nil, app)) })
}

// PodsOn returns all that takes room on a node, in the same order.
func (m *Moment) PodsOn(n *Node) []*inspect.Pod {
	return memo(m, n, func() []*inspect.Pod { return inOrder(slices.Clone(n.pods)) })
}

// PodsIn returns this scheduler's pods and stand-ins in a namespace, in the same order.
func (m *Moment) PodsIn(namespace string) []*inspect.Pod {
	if _, has := slices.BinarySearch(m.Applications.Namespaces, namespace); !has {
		return nil
	}
	return memo(m, [2]string{"namespace", namespace}, func() (pods []*inspect.Pod) {
		for _, app := range m.Applications.All {
			if app.Namespace == namespace {
				pods = appendPods(pods, app)
			}
		}
		return inOrder(pods)
	})
}

// Pod returns a pod of any scheduler, or nil.
func (m *Moment) Pod(namespace, name string) *inspect.Pod {
	for _, pods := range [][]*inspect.Pod{m.PodsIn(namespace), m.Foreign} {
		for _, p := range pods {
			if p.Spec.Name == name && p.Spec.Namespace == namespace && !IsStandIn(p) && !p.Spec.LoneClaim {
				return p
			}
		}
	}
	return nil
}

// Object returns a pod that has not finished as the cluster has it now, or nil.
func (r *Reader) Object(namespace, name string) *corev1.Pod { return r.source.Pod(namespace, name) }
