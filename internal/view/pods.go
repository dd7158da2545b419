package view

import (
	"context"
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

type podCursor = inspect.Cursor[inspect.Pod]

// pods returns a shared copy of the pods that a cursor has and keep accepts. Waiting pods come first, and then the oldest.
func (r *Reader) pods(ctx context.Context, key any, open func(inspect.Inspector) *podCursor, keep func(*inspect.Pod) bool) ([]inspect.Pod, error) {
	return share(ctx, r, key, func(v *visit) (pods []inspect.Pod) {
		read(v, open, func(p inspect.Pod) {
			if keep(&p) {
				pods = append(pods, p)
			}
		})
		slices.SortFunc(pods, func(a, b inspect.Pod) int {
			switch {
			case a.Waits() == b.Waits():
				return a.Spec.CompareAge(b.Spec)
			case a.Waits():
				return -1
			}
			return 1
		})
		return pods
	})
}

// isShown is true of the pods that exist, and of the stand-in for a workload that waits without any.
func isShown(p *inspect.Pod) bool { return !p.Spec.StandIn || p.Unmade > 0 }

// PodsOf returns the pods of an application, without holds.
func (r *Reader) PodsOf(ctx context.Context, app *Application) ([]inspect.Pod, error) {
	if !app.Finished.IsZero() {
		return nil, nil
	}
	key := [3]any{app.Namespace, app.ID, app.Serial}
	return r.pods(ctx, key, func(i inspect.Inspector) *podCursor { return i.PodsOf(&app.Application) }, isShown)
}

// PodsOn returns the pods on a node, and other schedulers' pods for which room is kept there, without holds.
func (r *Reader) PodsOn(ctx context.Context, name string) ([]inspect.Pod, error) {
	isNoHold := func(p *inspect.Pod) bool { return !p.Spec.StandIn || p.Spec.Foreign }
	return r.pods(ctx, [2]string{"node", name}, func(i inspect.Inspector) *podCursor { return i.PodsOn(name) }, isNoHold)
}

// PodsIn returns the pods of a namespace that are this scheduler's, without holds.
func (r *Reader) PodsIn(ctx context.Context, namespace string) ([]inspect.Pod, error) {
	return r.pods(ctx, [2]string{"namespace", namespace}, func(i inspect.Inspector) *podCursor { return i.PodsInNamespace(namespace) }, isShown)
}

// DriversIn returns the drivers in a leaf, and the holds for them.
func (r *Reader) DriversIn(ctx context.Context, path string) ([]inspect.Pod, error) {
	isDriver := func(p *inspect.Pod) bool { return p.Spec.Driver }
	return r.pods(ctx, [2]string{"drivers", path}, func(i inspect.Inspector) *podCursor { return i.PodsInLeaf(path) }, isDriver)
}

// Pod returns a pod as the cluster has it and as the engine does. The first is
// nil if there is no such pod, and the second if the engine has no business with it.
func (r *Reader) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, *inspect.Pod, error) {
	object := r.source.Pod(namespace, name)
	if object == nil {
		return nil, nil, nil
	}
	var found *inspect.Pod
	v := &visit{ctx: ctx, source: r.source}
	v.look(func(i inspect.Inspector) {
		if p, known := i.Pod(string(object.UID)); known {
			found = &p
		} else if p, kept := i.Nominee(string(object.UID)); kept {
			found = &p
		}
	})
	return object, found, v.err
}

// PodIndex is every pod and hold.
type PodIndex struct {
	byApplication map[[2]string][]*inspect.Pod
	byNode        map[string][]*inspect.Pod
}

// Of returns the pods and holds of an application.
func (x *PodIndex) Of(app *Application) []*inspect.Pod {
	if !app.Finished.IsZero() {
		return nil
	}
	return x.byApplication[[2]string{app.Namespace, app.ID}]
}

// On returns the pods and holds on a node.
func (x *PodIndex) On(node string) []*inspect.Pod { return x.byNode[node] }

// AllPods copies every pod. It is for routes that have no paging.
func (r *Reader) AllPods(ctx context.Context) (*PodIndex, error) {
	return share(ctx, r, "pods", func(v *visit) *PodIndex {
		var pods []*inspect.Pod
		read(v, inspect.Inspector.Pods, func(p inspect.Pod) { pods = append(pods, &p) })
		x := &PodIndex{map[[2]string][]*inspect.Pod{}, map[string][]*inspect.Pod{}}
		for _, p := range pods {
			key := [2]string{p.Spec.Namespace, p.Application}
			x.byApplication[key] = append(x.byApplication[key], p)
			x.byNode[p.Node] = append(x.byNode[p.Node], p)
		}
		return x
	})
}
