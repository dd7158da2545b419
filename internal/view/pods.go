package view

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Pod is a pod, or with Spec.StandIn the hold for a member that does not exist yet.
type Pod struct {
	Spec *ledger.PodSpec
	// Application is an ID. It is empty for a foreign pod, and for one that cannot be scheduled as it is.
	Application string
	Queue, Node string
	Role        string
	State       ledger.State
	Since       time.Time      // when it was given room
	Reason      *reason.Reason // nil unless it waits and has been told why
	Lent        bool
	First       bool // it defines its application
}

// Waits reports whether the pod is yet to be given to a node.
func (p *Pod) Waits() bool { return waits(p.State) }

// Controller returns the kind and the name of the pod's controller, or nothing.
func (p *Pod) Controller() (kind, name string) {
	if object, ok := p.Spec.Ref.(*corev1.Pod); ok {
		if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
			return owner.Kind, owner.Name
		}
	}
	return "", ""
}

func waits(state ledger.State) bool { return state == ledger.Waiting || state == ledger.Held }

func everyPod(e *core.Engine) []*ledger.Pod { return slices.Clone(e.Books().Pods) }

func podOf(p *ledger.Pod) Pod {
	copied := Pod{Spec: p.Spec, State: p.State, Lent: p.LentBy != ""}
	if p.App != nil {
		copied.Application = p.App.ID
		copied.First = p.App.First.UID == p.Spec.UID
	}
	if p.Seat != nil {
		copied.Queue = p.Seat.Leaf.Path
	}
	if p.Node != nil {
		copied.Node = p.Node.Name
		copied.Since = began(p)
	}
	if p.Part != nil && p.Part.Role != nil {
		copied.Role = p.Part.Role.Name
	}
	if waits(p.State) {
		copied.Reason = reasonOf(p)
	}
	return copied
}

// reasonOf is what a pod was told. It is not told of each member that joins its gang, so that count is brought up to date.
func reasonOf(p *ledger.Pod) *reason.Reason {
	if latest := p.Part.Hindrance(); reason.Same(latest, p.Told) {
		return latest
	}
	return p.Told
}

// pods returns a shared copy of the pods that list gives and keep accepts. Waiting pods come first, and then the oldest.
func (r *Reader) pods(ctx context.Context, key any, list func(*core.Engine) []*ledger.Pod, keep func(*ledger.PodSpec) bool) ([]Pod, error) {
	return share(ctx, r, key, func(v *visit) (pods []Pod) {
		walk(v, list, func(_ *core.Engine, p *ledger.Pod) int {
			if p.State != ledger.Gone && keep(p.Spec) {
				pods = append(pods, podOf(p))
			}
			return 1
		})
		slices.SortFunc(pods, func(a, b Pod) int {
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

func exists(spec *ledger.PodSpec) bool { return !spec.StandIn }

// PodsOf returns the pods of an application, without holds.
func (r *Reader) PodsOf(ctx context.Context, app *Application) ([]Pod, error) {
	if app.record == nil {
		return nil, nil
	}
	return r.pods(ctx, app.record, func(*core.Engine) []*ledger.Pod { return slices.Clone(app.record.Pods) }, exists)
}

// PodsOn returns the pods on a node, without holds.
func (r *Reader) PodsOn(ctx context.Context, name string) ([]Pod, error) {
	return r.pods(ctx, [2]string{"node", name}, func(e *core.Engine) []*ledger.Pod {
		if n := e.Books().Nodes.Lookup(name); n != nil {
			return slices.Clone(e.Books().On(n))
		}
		return nil
	}, exists)
}

// PodsIn returns the pods of a namespace that are this scheduler's, without holds.
func (r *Reader) PodsIn(ctx context.Context, namespace string) ([]Pod, error) {
	return r.pods(ctx, [2]string{"namespace", namespace}, func(e *core.Engine) []*ledger.Pod {
		pods := slices.Collect(maps.Keys(r.recorder.strays))
		for _, app := range e.Books().Applications {
			if app.Namespace == namespace {
				pods = append(pods, app.Pods...)
			}
		}
		return pods
	}, func(spec *ledger.PodSpec) bool { return exists(spec) && spec.Namespace == namespace })
}

// DriversIn returns the drivers in a leaf, and the holds for them.
func (r *Reader) DriversIn(ctx context.Context, path string) ([]Pod, error) {
	return r.pods(ctx, [2]string{"drivers", path}, func(e *core.Engine) (pods []*ledger.Pod) {
		for _, app := range e.Books().In(e.Books().Tree.Lookup(path)) {
			pods = append(pods, app.Pods...)
		}
		return pods
	}, func(spec *ledger.PodSpec) bool { return spec.Driver })
}

// Pod returns a pod as the cluster has it and as the engine does. The first is
// nil if there is no such pod, and the second if the engine has no business with it.
func (r *Reader) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, *Pod, error) {
	object := r.source.Pod(namespace, name)
	if object == nil {
		return nil, nil, nil
	}
	var found *Pod
	v := &visit{ctx: ctx, source: r.source}
	v.look(func(e *core.Engine) {
		if p := e.Books().Pod(string(object.UID)); p != nil {
			found = new(podOf(p))
		}
	})
	return object, found, v.err
}

// PodIndex is every pod and hold.
type PodIndex struct {
	byApplication map[[2]string][]*Pod
	byNode        map[string][]*Pod
}

// Of returns the pods and holds of an application.
func (x *PodIndex) Of(app *Application) []*Pod {
	if app.record == nil {
		return nil
	}
	return x.byApplication[[2]string{app.Namespace, app.ID}]
}

// On returns the pods and holds on a node.
func (x *PodIndex) On(node string) []*Pod { return x.byNode[node] }

// AllPods copies every pod. It is for routes that have no paging.
func (r *Reader) AllPods(ctx context.Context) (*PodIndex, error) {
	return share(ctx, r, "pods", func(v *visit) *PodIndex {
		var pods []Pod
		walk(v, func(e *core.Engine) []*ledger.Pod {
			pods = make([]Pod, 0, len(e.Books().Pods))
			return everyPod(e)
		}, func(_ *core.Engine, p *ledger.Pod) int {
			if p.State != ledger.Gone {
				pods = append(pods, podOf(p))
			}
			return 1
		})
		x := &PodIndex{map[[2]string][]*Pod{}, map[string][]*Pod{}}
		for i := range pods {
			p := &pods[i]
			key := [2]string{p.Spec.Namespace, p.Application}
			x.byApplication[key] = append(x.byApplication[key], p)
			x.byNode[p.Node] = append(x.byNode[p.Node], p)
		}
		return x
	})
}
