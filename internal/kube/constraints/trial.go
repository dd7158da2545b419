package constraints

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Trial is one pod's way through the plugins. The engine has it until it is
// reserved, and the binder after that.
type Trial struct {
	c     *Constraints
	spec  *ledger.PodSpec
	pod   *v1.Pod // from Reserve on, a copy with its node
	state *framework.CycleState
	began time.Time

	only     *fwk.PreFilterResult
	refusers []string
	choices  int
	prepares bool
	sharing  sharing
}

// Begin implements place.Constraints.
func (c *Constraints) Begin(spec *ledger.PodSpec) (place.Trial, *reason.Reason) {
	c.snapshot.catchUp()
	t := &Trial{c: c, spec: spec, pod: objectOf(spec), state: framework.NewCycleState(), began: time.Now()}
	if len(t.pod.Spec.ResourceClaims) > 0 && c.deviceClaims == nil {
		return nil, &reason.Reason{Kind: reason.ClaimNotReady, Detail: "allot needs the API resource.k8s.io/v1 for resource claims, and the cluster does not serve it"}
	}
	if c.devices.resting(t.pod, spec.Request) {
		return nil, &reason.Reason{Kind: reason.ConstraintError, Detail: "a search for devices in this namespace took too long"}
	}
	var status *fwk.Status
	t.borrowing(func() { t.only, status, _ = c.peers.RunPreFilterPlugins(c.ctx, t.state, t.pod) })
	if status.IsSuccess() {
		t.choices = c.choices(t.pod)
		return t, nil
	}
	why := &reason.Reason{Kind: reason.ClaimNotReady, Detail: strings.TrimSuffix(status.Message(), ".")}
	switch plugin := status.Plugin(); {
	case !status.IsRejected() || plugin == names.InterPodAffinity:
		why.Kind = reason.ConstraintError
	case plugin == names.VolumeBinding || plugin == names.VolumeRestrictions:
		c.waiters.add(spec, []trigger{classChanged}) // The trouble is with a claim of its own.
	default:
		c.waiters.add(spec, triggersOf[plugin])
	}
	return nil, why
}

// sample is how many nodes are scored for a pod that only wants to keep away from
// something, or to fit well. One that is drawn to other pods must see them all.
const sample = 100

// choices is 1 if none of the plugins could score one node above another.
func (c *Constraints) choices(pod *v1.Pod) int {
	a := cmp.Or(pod.Spec.Affinity, &v1.Affinity{})
	soft := func(s v1.TopologySpreadConstraint) bool { return s.WhenUnsatisfiable == v1.ScheduleAnyway }
	switch {
	case a.PodAffinity != nil && len(a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0:
		return math.MaxInt
	case slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, soft):
		return max(sample, len(c.snapshot.list)/4) // so that an empty zone is among them
	case a.PodAntiAffinity != nil && len(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0,
		c.terms.scores(pod), c.choosesClaims(pod):
		return sample
	}
	return 1
}

// choosesClaims reports whether a claim of the pod is yet to get its volume, or
// its devices from a list of choices. A node may suit that better or worse.
func (c *Constraints) choosesClaims(pod *v1.Pod) bool {
	return slices.ContainsFunc(claimsOf(pod), func(name claim) bool {
		if !name.devices {
			volume, err := c.volumeClaims.PersistentVolumeClaims(name.namespace).Get(name.name)
			return err == nil && volume.Spec.VolumeName == ""
		}
		devices, err := c.deviceClaims.Get(name.namespace, name.name)
		return err == nil && devices.Status.Allocation == nil &&
			slices.ContainsFunc(devices.Spec.Devices.Requests, func(r resourceapi.DeviceRequest) bool { return len(r.FirstAvailable) > 1 })
	})
}

// Filter implements place.Trial.
func (t *Trial) Filter(n *node.Spec) (string, error) {
	if !t.only.AllNodes() && !t.only.NodeNames.Has(n.Name) {
		return "not where the pod's claims are", nil
	}
	t.c.snapshot.catchUp()
	status := t.c.peers.RunFilterPlugins(t.c.ctx, t.state, t.pod, t.c.snapshot.nodes[n.Name].NodeInfo)
	if status != nil && status.Plugin() == names.DynamicResources && time.Since(t.began) >= deviceSearch {
		// Many searches that each stay within the time-out are as bad as one that does not.
		if t.c.devices.rest(t.pod.Namespace, time.Since(t.began)); time.Since(t.began) >= longestTrial {
			return "", errors.New("the search for devices took too long")
		}
	}
	switch {
	case status.IsSuccess():
		return "", nil
	case !status.IsRejected():
		return "", status.AsError()
	case !slices.Contains(t.refusers, status.Plugin()):
		t.refusers = append(t.refusers, status.Plugin())
	}
	return cause(status), nil
}

// Choices implements place.Trial.
func (t *Trial) Choices() int { return t.choices }

// Best implements place.Trial.
func (t *Trial) Best(nodes []*node.Spec) (int, error) {
	infos := make([]fwk.NodeInfo, len(nodes))
	for i, n := range nodes {
		infos[i] = t.c.snapshot.nodes[n.Name].NodeInfo
	}
	if status := t.c.peers.RunPreScorePlugins(t.c.ctx, t.state, t.pod, infos); !status.IsSuccess() {
		return 0, status.AsError()
	}
	scores, status := t.c.peers.RunScorePlugins(t.c.ctx, t.state, t.pod, infos)
	best := 0
	for i := range scores {
		if scores[i].TotalScore > scores[best].TotalScore {
			best = i
		}
	}
	return best, status.AsError()
}

// Reserve implements place.Trial.
func (t *Trial) Reserve(n *node.Spec) error {
	placed := *t.pod
	placed.Spec.NodeName, t.pod = n.Name, &placed
	status := t.c.peers.RunReservePluginsReserve(t.c.ctx, t.state, t.pod, n.Name)
	if t.joinShares(); status.IsSuccess() {
		status = t.c.peers.RunPreBindPreFlights(t.c.ctx, t.state, t.pod, n.Name)
	}
	// Only PreBind, Undo and Unreserve take a trial out of the shares.
	if status.IsSuccess() || status.IsSkip() {
		t.prepares = status.IsSuccess() || t.sharing.joined != nil
		return nil
	}
	t.Undo()
	return status.AsError()
}

// Undo implements place.Trial. Nothing has been written for the pod yet, so it
// runs under a context that has ended: the plugins then restore their caches,
// and any call that they make to the API server fails before it is sent.
func (t *Trial) Undo() {
	ctx, cancel := context.WithCancel(t.c.ctx)
	cancel()
	t.Unreserve(ctx)
}

// Refused implements place.Trial.
func (t *Trial) Refused() {
	triggers := []trigger{nodeChanged}
	for _, plugin := range t.refusers {
		triggers = append(triggers, triggersOf[plugin]...)
	}
	t.c.waiters.add(t.spec, triggers)
	if slices.Contains(t.refusers, names.DynamicResources) && len(t.sharing.loans) == 0 {
		// This frees a claim that was allocated on a node that the pod cannot use.
		t.c.background.Go(func() {
			t.c.peers.RunPostFilterPlugins(t.c.ctx, t.state, t.pod, framework.NewDefaultNodeToStatus())
		})
	}
}

// Prepares reports whether PreBind has anything to do.
func (t *Trial) Prepares() bool { return t.prepares }

// PreBind binds the pod's volumes and allocates its devices, which can take
// minutes. It is for the binder's goroutines.
func (t *Trial) PreBind(ctx context.Context) error {
	return t.inTurn(ctx, func() error {
		return t.c.peers.RunPreBindPlugins(ctx, t.state, t.pod, t.pod.Spec.NodeName).AsError()
	})
}

// Unreserve gives back the pod's volumes and devices after a failed bind. It is
// for the binder's goroutines; Constraints.Unreserved must follow.
func (t *Trial) Unreserve(ctx context.Context) {
	t.c.peers.RunReservePluginsUnreserve(ctx, t.state, t.pod, t.pod.Spec.NodeName)
	t.leaveShares()
}
