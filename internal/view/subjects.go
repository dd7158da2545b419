package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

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

// PodsControlledBy returns the pods whose controller has a kind, in any case, and a name.
func (r *Reader) PodsControlledBy(ctx context.Context, namespace, kind, name string) ([]Pod, error) {
	apps, err := r.Applications(ctx)
	if err != nil {
		return nil, err
	}
	var records []*ledger.Application
	for _, app := range apps.All {
		if app.Namespace == namespace && app.record != nil {
			records = append(records, app.record)
		}
	}
	return r.pods(ctx, [3]string{namespace, kind, name}, func(*core.Engine) (pods []*ledger.Pod) {
		for p := range r.recorder.strays {
			pods = append(pods, p)
		}
		for _, app := range records {
			pods = append(pods, app.Pods...)
		}
		return pods
	}, func(spec *ledger.PodSpec) bool {
		object, ok := spec.Ref.(*corev1.Pod)
		if !ok || spec.StandIn || spec.Namespace != namespace {
			return false
		}
		owner := metav1.GetControllerOfNoCopy(object)
		return owner != nil && owner.Name == name && strings.EqualFold(owner.Kind, kind)
	})
}

// Miss is a node that does not take a pod.
type Miss struct {
	Node  string
	Lacks resource.List
	// Cause rules the node out whatever room it has. It is empty if nothing of the node itself does.
	Cause    string
	Reserved bool
	// TooSmall is set if the node could not hold the pod even if it were empty.
	TooSmall bool

	distance float64
}

// missOf measures what a node lacks, as the sum of the missing parts of a request.
func missOf(n *Node, request resource.List) Miss {
	miss := Miss{Node: n.Name, Reserved: n.Reserved}
	for _, need := range request {
		capacity, _ := n.Capacity.Get(need.Name)
		used, _ := n.Used.Get(need.Name)
		if lack := need.Value - (capacity - used); need.Value > 0 && lack > 0 && !slices.Contains(n.uncounted, need.Name) {
			miss.Lacks = append(miss.Lacks, resource.Amount{Name: need.Name, Value: lack})
			miss.distance += float64(lack) / float64(need.Value)
			miss.TooSmall = miss.TooSmall || need.Value > capacity
		}
	}
	return miss
}

// NearestMiss returns the node that a waiting pod may use and that lacks least for
// it, or if it may use none, the one that lacks least of all. For a gang only nodes
// that lack something count, since the rest take members already. It may return nil.
func (r *Reader) NearestMiss(ctx context.Context, spec *ledger.PodSpec, gang bool) (*Miss, error) {
	nodes, err := r.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	return share(ctx, r, [2]string{"miss", spec.UID}, func(v *visit) (nearest *Miss) {
		var misses []Miss
		for i := range nodes {
			if miss := missOf(&nodes[i], spec.Request); (!gang || miss.Lacks != nil) && (spec.Class.Pinned == "" || spec.Class.Pinned == miss.Node) {
				misses = append(misses, miss)
			}
		}
		slices.SortStableFunc(misses, compareMisses)
		const ratingWork = 32
		walk(v, func(*core.Engine) []Miss { return misses }, func(e *core.Engine, miss Miss) int {
			if nearest != nil && nearest.Cause == "" {
				return 0
			}
			p, n := e.Books().Pod(spec.UID), e.Books().Nodes.Lookup(miss.Node)
			if p == nil || p.State != ledger.Waiting || p.Seat == nil || n == nil || n.Spec == nil {
				return 1
			}
			if miss.Cause = e.Refusal(p, n); miss.Cause == "" && !spec.Daemon && p.Seat.Usable&(1<<n.Pool) == 0 {
				miss.Cause = "in a pool that is closed to the queue"
			}
			if nearest == nil || miss.Cause == "" {
				nearest = new(miss)
			}
			return ratingWork
		})
		return nearest
	})
}

func compareMisses(a, b Miss) int {
	switch {
	case a.TooSmall == b.TooSmall:
		return cmp.Compare(a.distance, b.distance)
	case a.TooSmall:
		return 1
	}
	return -1
}
