package constraints

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// trigger is a kind of change that may lift a plugin's refusal.
type trigger uint8

const (
	nodeChanged    trigger = iota
	podMoved               // a pod that the class's selectors select, or whose anti-affinity selects the class
	portFreed              // a pod with a host port has left
	volumeFreed            // a pod with a volume has left
	storageChanged         // a volume, an attachment, a driver or its capacity
	classChanged           // a storage class
	devicesChanged
)

// triggersOf follows the events that each plugin registers with kube-scheduler.
var triggersOf = map[string][]trigger{
	names.NodePorts:          {portFreed},
	names.PodTopologySpread:  {podMoved},
	names.InterPodAffinity:   {podMoved},
	names.VolumeRestrictions: {volumeFreed},
	names.NodeVolumeLimits:   {volumeFreed, storageChanged, classChanged},
	names.VolumeBinding:      {storageChanged, classChanged},
	names.VolumeZone:         {storageChanged, classChanged},
	names.DynamicResources:   {devicesChanged},
}

// claim names a volume claim or a resource claim.
type claim struct {
	devices         bool
	namespace, name string
}

func claimsOf(pod *v1.Pod) []claim {
	var claims []claim
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.PersistentVolumeClaim != nil {
			claims = append(claims, claim{false, pod.Namespace, v.PersistentVolumeClaim.ClaimName})
		} else if v.Ephemeral != nil {
			claims = append(claims, claim{false, pod.Namespace, ephemeral.VolumeClaimName(pod, v)})
		}
	}
	for i := range pod.Spec.ResourceClaims {
		// An error means that the claim is yet to be made. Its name will change the pod's class.
		if name, _, err := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i]); err == nil && name != nil {
			claims = append(claims, claim{true, pod.Namespace, *name})
		}
	}
	return claims
}

// waiters are the classes that have been refused, by what may wake them.
type waiters struct {
	byClass map[ledger.Class]*waiter
	// on is keyed by a trigger, a claim, an anchor of a selector, a term that repels, or the UID of the pod that stands for a class.
	on    map[any]map[*waiter]struct{}
	woken []ledger.Class
}

type waiter struct {
	class     ledger.Class
	selectors []labels.Selector
	anchored  bool
	keys      []any
}

func newWaiters() waiters {
	return waiters{byClass: map[ledger.Class]*waiter{}, on: map[any]map[*waiter]struct{}{}}
}

// await has a pod's class woken by some more triggers, and by any change of its claims.
func (c *Constraints) await(spec *ledger.PodSpec, triggers []trigger) {
	w := &c.waiters
	entry := w.byClass[spec.Class]
	if entry == nil {
		pod := translate.Object(spec)
		entry = &waiter{class: spec.Class}
		w.byClass[spec.Class] = entry
		for _, text := range selectorsOf(pod) {
			if selector, err := metav1.LabelSelectorAsSelector(text); err == nil {
				entry.selectors = append(entry.selectors, selector)
			}
		}
		for _, claim := range claimsOf(pod) {
			w.listen(entry, claim)
		}
		w.listen(entry, pod.UID) // so that the entry does not outlive the class
	}
	for _, trigger := range triggers {
		w.listen(entry, trigger)
	}
	if !slices.Contains(triggers, podMoved) {
		return
	}
	for _, term := range c.terms.selecting(translate.Object(spec)) {
		if term.repels {
			w.listen(entry, term)
		}
	}
	if !entry.anchored {
		entry.anchored = true
		for _, selector := range entry.selectors {
			for _, anchor := range anchorsOf(selector, func(anchor label) int { return len(w.on[anchor]) }) {
				w.listen(entry, anchor)
			}
		}
	}
}

func (w *waiters) listen(entry *waiter, key any) {
	if _, listens := w.on[key][entry]; listens {
		return
	}
	if w.on[key] == nil {
		w.on[key] = map[*waiter]struct{}{}
	}
	w.on[key][entry] = struct{}{}
	entry.keys = append(entry.keys, key)
}

func (w *waiters) wake(key any) {
	for entry := range w.on[key] {
		w.wakeOne(entry)
	}
}

func (w *waiters) wakeFor(uid types.UID) {
	if len(w.byClass) > 0 {
		w.wake(uid)
	}
}

func (w *waiters) wakeOne(entry *waiter) {
	delete(w.byClass, entry.class)
	for _, key := range entry.keys {
		delete(w.on[key], entry)
		if len(w.on[key]) == 0 {
			delete(w.on, key)
		}
	}
	w.woken = append(w.woken, entry.class)
}

// observe wakes the classes that a change of a claim, a volume or a device may help.
func (w *waiters) observe(object any, change watch.Change) {
	switch object := object.(type) {
	case *v1.PersistentVolumeClaim:
		w.wake(claim{false, object.Namespace, object.Name})
	case *storagev1.StorageClass:
		w.wake(classChanged)
	case *v1.PersistentVolume, *storagev1.CSINode, *storagev1.CSIDriver, *storagev1.CSIStorageCapacity, *storagev1.VolumeAttachment:
		w.wake(storageChanged)
	case *resourceapi.ResourceSlice:
		w.wake(devicesChanged)
	case *resourceapi.ResourceClaim:
		w.wake(claim{true, object.Namespace, object.Name})
		old, _ := change.Old.(*resourceapi.ResourceClaim)
		if change.New == nil || old != nil && old.Status.Allocation != nil && object.Status.Allocation == nil {
			w.wake(devicesChanged)
		}
	}
}

// Unreserved says that a pod's volumes and devices have been given back, which no watch shows.
func (c *Constraints) Unreserved(spec *ledger.PodSpec) {
	pod := translate.Object(spec)
	for _, claim := range claimsOf(pod) {
		c.waiters.wake(claim)
	}
	c.waiters.wake(storageChanged)
	c.waiters.wake(devicesChanged)
}

// judge wakes the classes that one pod's move may help.
func (w *waiters) judge(was, now placement, terms []*term) {
	if len(w.byClass) == 0 || was.node == now.node && (was.node == "" || maps.Equal(was.pod.Labels, now.pod.Labels) &&
		(was.pod.DeletionTimestamp == nil) == (now.pod.DeletionTimestamp == nil)) {
		return
	}
	left := was.node != "" && was.node != now.node
	if left && len(schedulerutil.GetHostPorts(was.pod)) > 0 {
		w.wake(portFreed)
	}
	if left && slices.ContainsFunc(was.pod.Spec.Volumes, tiesToNode) {
		w.wake(volumeFreed)
	}
	if left {
		for _, term := range terms {
			w.wake(term)
		}
	}
	w.wakeSelecting(was)
	w.wakeSelecting(now)
}

func (w *waiters) wakeSelecting(at placement) {
	if at.node == "" || len(w.on[podMoved]) == 0 {
		return
	}
	for anchor := range anchorsOn(at.pod) {
		for entry := range w.on[anchor] {
			if slices.ContainsFunc(entry.selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(at.pod.Labels)) }) {
				w.wakeOne(entry)
			}
		}
	}
}
