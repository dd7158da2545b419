package constraints

import (
	"context"
	"errors"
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
	"github.com/allot-scheduler/allot/internal/kube/write"
)

// Trial is one pod's way through the rules and the plugins. The engine has it
// until it is reserved, and the binder after that.
type Trial struct {
	c    *Constraints
	spec *ledger.PodSpec
	pod  *v1.Pod // from Reserve on, a copy with its node

	rules         *rules
	preferences   *preferences // nil if it has none
	repellers     []*tally
	confined      []confinement
	refusers      []string
	choosesClaims bool

	state    *framework.CycleState // nil if no plugin has anything to say
	began    time.Time
	only     *fwk.PreFilterResult
	prepares bool
	sharing  sharing

	devices node.Assignment // that the plugin has reserved
	claim   *write.Claim    // a common one, from Start on
}

// Begin implements place.Constraints.
func (c *Constraints) Begin(spec *ledger.PodSpec) (place.Trial, *reason.Reason) {
	need := c.devices.NeedOf(spec.UID)
	t := &Trial{c: c, spec: spec, pod: forPlugins(objectOf(spec), need)}
	if len(t.pod.Spec.ResourceClaims) > 0 && c.deviceClaims == nil {
		return nil, &reason.Reason{Kind: reason.ClaimNotReady, Detail: "allot needs the API resource.k8s.io/v1 for resource claims, and the cluster does not serve it"}
	}
	if need.Plugin && c.rests.has(t.pod.Namespace) {
		return nil, &reason.Reason{Kind: reason.ConstraintError, Detail: "a search for devices in this namespace took too long"}
	}
	if need.Wait != "" {
		return nil, &reason.Reason{Kind: reason.ClaimNotReady, Detail: need.Wait}
	}
	t.rules = c.rulesOf(spec.Class, t.pod)
	if t.rules.err != nil {
		return nil, &reason.Reason{Kind: reason.ConstraintError, Detail: t.rules.err.Error()}
	}
	selectedBy := c.terms.selecting(t.pod)
	t.repellers = c.repellers(t.pod, selectedBy)
	t.preferences = c.preferencesOf(t, selectedBy)
	t.choosesClaims = c.choosesClaims(t.pod)
	if t.choosesClaims || takesFromNode(t.pod, need) {
		if why := t.preFilter(); why != nil {
			return nil, why
		}
	}
	return t, nil
}

func (t *Trial) preFilter() *reason.Reason {
	c := t.c
	t.state = framework.NewCycleState()
	t.began = time.Now()
	var status *fwk.Status
	t.borrowing(func() { t.only, status, _ = c.peers.RunPreFilterPlugins(c.ctx, t.state, t.pod) })
	if status.IsSuccess() {
		t.confined = c.volumeConfinements(claimsOf(t.pod))
		return nil
	}
	why := &reason.Reason{Kind: reason.ClaimNotReady, Detail: strings.TrimSuffix(status.Message(), ".")}
	switch plugin := status.Plugin(); {
	case !status.IsRejected():
		why.Kind = reason.ConstraintError
	case plugin == names.VolumeBinding || plugin == names.VolumeRestrictions:
		c.await(t.spec, []trigger{classChanged}) // The trouble is with a claim of its own.
	default:
		c.await(t.spec, triggersOf[plugin])
	}
	return why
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
	info := t.c.snapshot.nodes[n.Name]
	if slices.ContainsFunc(t.confined, func(f confinement) bool { return f.excludes(info) }) {
		return t.refuse(awayFromVolume), nil
	}
	if refusal := t.rules.refuses(info, t.repellers); refusal != nil {
		return t.refuse(refusal), nil
	}
	if t.state == nil {
		return "", nil
	}
	if t.c.devices.AwaitsLeader(t.spec.UID) {
		return "not yet chosen by the member that is charged for a shared claim", nil
	}
	status := t.c.peers.RunFilterPlugins(t.c.ctx, t.state, t.pod, info.NodeInfo)
	if status != nil && status.Plugin() == names.DynamicResources && time.Since(t.began) >= deviceSearch {
		// Many searches that each stay within the time-out are as bad as one that does not.
		t.c.rests.begin(t.pod.Namespace, time.Since(t.began))
		if time.Since(t.began) >= longestTrial {
			return "", errors.New("the search for devices took too long")
		}
	}
	switch {
	case status.IsSuccess():
		return "", nil
	case !status.IsRejected():
		return "", status.AsError()
	}
	return t.refuse(&refusal{status.Plugin(), cause(status)}), nil
}

func (t *Trial) refuse(r *refusal) string {
	if !slices.Contains(t.refusers, r.plugin) {
		t.refusers = append(t.refusers, r.plugin)
	}
	return r.cause
}

// defaultSample is the fewest nodes that kube-scheduler compares.
const defaultSample = 100

// Choices implements place.Trial.
func (t *Trial) Choices() int {
	if t.preferences == nil && !t.choosesClaims {
		return 1
	}
	return t.c.sample
}

// Preferences implements place.Trial.
func (t *Trial) Preferences() place.Preferences {
	if t.preferences == nil {
		return nil
	}
	return t.preferences
}

// Best implements place.Trial.
func (t *Trial) Best(nodes []*node.Spec) (int, error) {
	totals, err := t.scores(nodes)
	if err != nil {
		return 0, err
	}
	return slices.Index(totals, slices.Max(totals)), nil
}

// scores weighs some nodes against each other.
func (t *Trial) scores(nodes []*node.Spec) ([]int64, error) {
	infos := make([]*nodeInfo, len(nodes))
	for i, n := range nodes {
		infos[i] = t.c.snapshot.nodes[n.Name]
	}
	totals := make([]int64, len(nodes))
	if t.preferences != nil {
		t.preferences.addScores(totals, infos)
	}
	if !t.choosesClaims {
		return totals, nil
	}
	return totals, t.addClaimScores(totals, infos).AsError()
}

func (t *Trial) addClaimScores(totals []int64, nodes []*nodeInfo) *fwk.Status {
	infos := make([]fwk.NodeInfo, len(nodes))
	for i, n := range nodes {
		infos[i] = n.NodeInfo
	}
	if status := t.c.peers.RunPreScorePlugins(t.c.ctx, t.state, t.pod, infos); !status.IsSuccess() {
		return status
	}
	scores, status := t.c.peers.RunScorePlugins(t.c.ctx, t.state, t.pod, infos)
	for i := range scores {
		totals[i] += scores[i].TotalScore
	}
	return status
}

// Reserve implements place.Trial.
func (t *Trial) Reserve(n *node.Spec) error {
	if t.state == nil {
		return nil
	}
	placed := *t.pod
	placed.Spec.NodeName = n.Name
	t.pod = &placed
	status := t.c.peers.RunReservePluginsReserve(t.c.ctx, t.state, t.pod, n.Name)
	t.devices = t.c.devices.Reserve(t.spec.UID, t.c.signalled)
	t.c.signalled = nil
	t.joinShares()
	if status.IsSuccess() {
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

// Devices implements place.Trial.
func (t *Trial) Devices() node.Assignment { return t.devices }

// Undo implements place.Trial. Nothing has been written for the pod yet, so it
// runs under a context that has ended: the plugins then restore their caches,
// and any call that they make to the API server fails before it is sent.
func (t *Trial) Undo() {
	ctx, cancel := context.WithCancel(t.c.ctx)
	cancel()
	t.Unreserve(ctx)
	t.c.devices.Unreserve(t.spec.UID)
}

// Refused implements place.Trial.
func (t *Trial) Refused() {
	triggers := []trigger{nodeChanged}
	for _, plugin := range t.refusers {
		triggers = append(triggers, triggersOf[plugin]...)
	}
	t.c.await(t.spec, triggers)
	if slices.Contains(t.refusers, names.DynamicResources) && len(t.sharing.loans) == 0 {
		// This frees a claim that was allocated on a node that the pod cannot use.
		t.c.background.Go(func() {
			t.c.peers.RunPostFilterPlugins(t.c.ctx, t.state, t.pod, framework.NewDefaultNodeToStatus())
		})
	}
}

// Prepares reports whether PreBind has anything to do.
func (t *Trial) Prepares() bool { return t.prepares || t.claim != nil }

// PreBind binds the pod's volumes and allocates its devices, which can take
// minutes. It is for the binder's goroutines.
func (t *Trial) PreBind(ctx context.Context) error {
	if t.claim != nil {
		if err := t.claim.PreBind(ctx); err != nil || !t.prepares {
			return err
		}
	}
	return t.inTurn(ctx, func() error {
		return t.c.peers.RunPreBindPlugins(ctx, t.state, t.pod, t.pod.Spec.NodeName).AsError()
	})
}

// Unreserve gives back the pod's volumes and devices after a failed bind. It is
// for the binder's goroutines; Constraints.Unreserved must follow.
func (t *Trial) Unreserve(ctx context.Context) {
	if t.claim != nil {
		t.claim.Unreserve(ctx)
	}
	if t.state != nil {
		t.c.peers.RunReservePluginsUnreserve(ctx, t.state, t.pod, t.pod.Spec.NodeName)
		t.leaveShares()
	}
}
