package write

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const (
	// The most demand pods. They limit what one annotation can make allot create.
	demandPerGang      = 500
	demandPerNamespace = 2000

	demandWorkers = 2
	// demandRest is the pause after the server has refused a demand pod, and
	// between two checks that a namespace's quota has room for real members.
	demandRest = 30 * time.Second
)

// Demander keeps the pods that show autoscalers what they cannot see.
type Demander struct {
	chores *chores[string] // by the key of a role
	client kubernetes.Interface
	window *Window
	events *Events

	mu    sync.Mutex
	roles map[string]*role // by namespace/stem
	// told is set once the demand is known. Until then the last term's pods stay.
	told bool
}

// role is the demand pods of one role of one gang.
type role struct {
	want explain.Demand // with no Gang once it is not listed
	pods map[int]*demandPod
	// restUntil delays creations, and the check of the quota.
	restUntil time.Time
	warned    bool
	// crowding says that the pods take ResourceQuota that real members need.
	crowding bool
}

type demandPod struct {
	*v1.Pod
	marked bool
}

// NewDemander returns a demander, which must be Run.
func NewDemander(client kubernetes.Interface, window *Window, events *Events) *Demander {
	return &Demander{chores: newChores[string](), client: client, window: window, events: events, roles: map[string]*role{}}
}

// Run writes until the context ends.
func (d *Demander) Run(ctx context.Context, log *slog.Logger) {
	d.chores.run(ctx, log, demandWorkers, d.write)
}

// Want replaces all demand.
func (d *Demander) Want(demands []explain.Demand) {
	wanted := map[string]explain.Demand{}
	inGang := map[string]int{}
	inNamespace := map[string]int{}
	for _, want := range demands {
		gang := want.Gang.UID
		namespace := want.Gang.Namespace
		want.Missing = min(want.Missing, demandPerGang-inGang[gang], demandPerNamespace-inNamespace[namespace])
		key := namespace + "/" + translate.DemandStem(&want)
		if want.Why != nil {
			inGang[gang] += want.Missing
			inNamespace[namespace] += want.Missing
		}
		want.Missing += wanted[key].Missing // Hidden pods may differ only in what a demand pod does not have.
		wanted[key] = want
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, want := range wanted {
		if want.Why != nil {
			d.role(key)
		}
	}
	first := !d.told
	d.told = true
	for key, r := range d.roles {
		was := r.want
		r.want = wanted[key]
		if (was.Why == nil) != (r.want.Why == nil) {
			r.restUntil = time.Time{}
			r.crowding = false
		} else if !first && was.Missing == r.want.Missing && (was.Gang == nil) == (r.want.Gang == nil) {
			continue
		}
		d.schedule(key, 0)
	}
}

func (d *Demander) role(key string) *role {
	if d.roles[key] == nil {
		d.roles[key] = &role{pods: map[int]*demandPod{}}
	}
	return d.roles[key]
}

func (d *Demander) schedule(key string, delay time.Duration) {
	if d.told {
		d.chores.add(key, &key, delay)
	}
}

// parseDemandName reads a demand pod's role and index from its name.
func parseDemandName(pod *v1.Pod) (key string, index int, ok bool) {
	at := strings.LastIndexByte(pod.Name, '-')
	index, err := strconv.Atoi(pod.Name[at+1:])
	return pod.Namespace + "/" + pod.Name[:max(at, 0)], index, err == nil && at > 0
}

// Saw takes in a demand pod that is new or has changed.
func (d *Demander) Saw(pod *v1.Pod) {
	key, index, ok := parseDemandName(pod)
	if !ok {
		return
	}
	marked := slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
		return c.Type == v1.PodScheduled && c.Reason == v1.PodReasonUnschedulable
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.role(key)
	if known := r.pods[index]; known != nil && known.UID == pod.UID {
		known.marked = known.marked || marked
		return
	}
	r.pods[index] = &demandPod{pod, marked}
	d.schedule(key, 0)
}

// Lost takes in the end of a demand pod. If somebody else has deleted it, it is made again after a rest.
func (d *Demander) Lost(pod *v1.Pod) {
	if key, known := d.forget(pod); known {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.role(key).restUntil = time.Now().Add(demandRest)
		d.schedule(key, 0)
	}
}

func (d *Demander) forget(pod *v1.Pod) (key string, known bool) {
	key, index, _ := parseDemandName(pod)
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.roles[key]
	known = r != nil && r.pods[index] != nil && r.pods[index].UID == pod.UID
	if known {
		delete(r.pods, index)
	}
	return key, known
}

// write makes one request for a role, so that roles take turns, and asks to be called again.
func (d *Demander) write(ctx context.Context, key *string) error {
	d.window.yield(ctx)
	step := d.next(*key)
	if step == nil {
		return nil
	}
	if err := step(ctx); err != nil {
		return fmt.Errorf("keep the demand pods %s: %w", *key, err)
	}
	d.chores.add(*key, new(*key), 0)
	return nil
}

// next returns the request that a role needs first, or nil.
func (d *Demander) next(key string) func(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.roles[key]
	if r == nil {
		return nil
	}
	want := r.want
	for _, index := range slices.Sorted(maps.Keys(r.pods)) {
		if pod := r.pods[index]; index >= want.Missing || r.crowding {
			return func(ctx context.Context) error { return d.remove(ctx, pod.Pod) }
		} else if !pod.marked && want.Why != nil {
			return func(ctx context.Context) error { return d.mark(ctx, pod, &want) }
		}
	}
	free := 0
	for r.pods[free] != nil {
		free++
	}
	switch rest := time.Until(r.restUntil); {
	case want.Why == nil && len(r.pods) == 0:
		delete(d.roles, key)
	case want.Why != nil && free >= want.Missing:
	case rest > 0:
		d.schedule(key, rest)
	default:
		return func(ctx context.Context) error { return d.create(ctx, r, &want, free) }
	}
	return nil
}

// create makes a demand pod. While the pods are only kept, it is a dry run that
// asks whether the namespace's quota would take one real member beside them.
func (d *Demander) create(ctx context.Context, r *role, want *explain.Demand, index int) error {
	pod := translate.DemandPod(want)
	options := metav1.CreateOptions{FieldManager: Component}
	pod.Name = translate.DemandStem(want) + "-" + strconv.Itoa(index)
	if want.Why == nil {
		options.DryRun = []string{metav1.DryRunAll}
	}
	made, err := d.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, options)
	if err == nil && want.Why != nil {
		d.Saw(made)
		return nil
	}
	if err != nil && (!isAboutOnePod(err) || apierrors.IsConflict(err)) {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if (r.want.Why == nil) != (want.Why == nil) {
		return nil
	}
	r.restUntil = time.Now().Add(demandRest)
	switch {
	case want.Why == nil:
		r.crowding = apierrors.IsForbidden(err)
	case !r.warned && !apierrors.IsAlreadyExists(err):
		r.warned = true
		d.events.Eventf(translate.GangObject(want.Gang), nil, v1.EventTypeWarning, "DemandPodRefused", "Scheduling",
			"Autoscalers see %d of the %d %s, since a demand pod was refused: %v", len(r.pods), want.Missing, subjectOf(want), err)
	}
	return nil
}

// subjectOf says what some demand pods stand for.
func subjectOf(want *explain.Demand) string {
	if want.Hidden {
		return "pods like " + want.Gang.Name + " that only a closed pool has room for"
	}
	return "members that the gang of " + want.Gang.Name + " is yet to create"
}

func (d *Demander) mark(ctx context.Context, pod *demandPod, want *explain.Demand) error {
	err := patchStatus(ctx, d.client, pod.Pod, withCondition(v1.PodCondition{
		Type: v1.PodScheduled, Status: v1.ConditionFalse, LastTransitionTime: metav1.Now(), Reason: v1.PodReasonUnschedulable,
		Message: clip(fmt.Sprintf("Stands for one of the %s, and never runs. %s", subjectOf(want), want.Why)),
	}))
	if apierrors.IsNotFound(err) {
		d.Lost(pod.Pod)
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	pod.marked = pod.marked || err == nil
	return err
}

func (d *Demander) remove(ctx context.Context, pod *v1.Pod) error {
	err := d.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	d.forget(pod)
	return nil
}
