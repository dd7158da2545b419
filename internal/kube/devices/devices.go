// Package devices puts dynamic resource allocation in the core's terms.
//
// ResourceSlices add to their nodes' capacity, and name the GPUs that the core hands out one
// by one. Claims add to their pods' requests, and once they are allocated say which GPUs
// those have. An allocated claim that no pod on a node has is a record of its own. So the
// core's ledger has every device that is taken, and needs to know nothing of claims.
//
// For a common claim the core's choice of devices is final, and Start has Kubernetes'
// allocator turn it into an allocation. Any other claim goes to kube-scheduler's plugin,
// which AllocatedState shows the devices as the ledger has them, trials included.
//
// Every method is for the engine's goroutine.
package devices

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// Devices is what is known of classes, slices and claims.
type Devices struct {
	// ReleaseAtOnce takes a claim for released when its last pod has gone. It is for a preview, where no controller does that.
	ReleaseAtOnce bool

	ctx      context.Context // of the whole run
	features structured.Features
	cel      *cel.Cache

	classes     classes
	pools       map[poolKey]*pool
	inventories map[string]*inventory // by node; under remote those that are on none
	poolsOf     map[string]sets.Set[*pool]
	pluginGPUs  map[string][]string // what each node's device plugins advertise
	suppliers   map[string]int      // inventories, by resource
	asks        asks

	claims   map[claimKey]*claim
	pods     map[string]*pod       // those with claims or extended resources, by UID
	lone     map[string]*claim     // by the UID of their record
	reserved map[string][]*holding // by the UID of the pod that they are being written for
	assigned map[string]assigned   // by UID

	stale stale
}

// stale is what has to be worked out again.
type stale struct {
	all    bool // since the classes have changed
	nodes  sets.Set[string]
	claims sets.Set[*claim]
	pods   sets.Set[*pod]
}

// New returns an empty set, for an allocator with some features.
func New(ctx context.Context, features structured.Features) *Devices {
	const expressionsKept = 256
	return &Devices{
		ctx: ctx, features: features,
		cel:     cel.NewCache(expressionsKept, cel.Features{EnableConsumableCapacity: features.ConsumableCapacity, EnableListTypeAttributes: features.ListTypeAttributes}),
		classes: classes{byName: map[string]*resourceapi.DeviceClass{}},
		pools:   map[poolKey]*pool{}, inventories: map[string]*inventory{}, poolsOf: map[string]sets.Set[*pool]{},
		pluginGPUs: map[string][]string{}, suppliers: map[string]int{},
		asks:   asks{byKey: map[string]*ask{}, busyUntil: map[string]time.Time{}},
		claims: map[claimKey]*claim{}, pods: map[string]*pod{}, lone: map[string]*claim{},
		reserved: map[string][]*holding{}, assigned: map[string]assigned{},
		stale: stale{nodes: sets.Set[string]{}, claims: sets.Set[*claim]{}, pods: sets.Set[*pod]{}},
	}
}

// Observe takes in a change of a class, a slice or a claim. It ignores any other.
func (d *Devices) Observe(change watch.Change) {
	switch object := change.Latest().(type) {
	case *resourceapi.DeviceClass:
		delete(d.classes.byName, object.Name)
		if change.New != nil {
			d.classes.byName[object.Name] = object
		}
		d.stale.all = true
	case *resourceapi.ResourceSlice:
		if old, ok := change.Old.(*resourceapi.ResourceSlice); ok {
			d.removeSlice(old)
		}
		if change.New != nil {
			d.addSlice(object)
		}
	case *resourceapi.ResourceClaim:
		c := d.claimNamed(claimKey{object.Namespace, object.Name})
		if change.New == nil {
			object = nil
		}
		d.setClaim(c, object)
	}
}

// Configure gives the setting that maps classes to resources.
func (d *Devices) Configure(mapped map[string]string) {
	if !maps.Equal(mapped, d.classes.mapped) {
		d.classes.mapped = mapped
		d.stale.all = true
	}
}

// Outdated says what has to be set again before the next decision, in this order.
type Outdated struct {
	AllNodes bool
	Nodes    []string
	Pods     []*v1.Pod
	// Templates says that SetTemplate may give other answers.
	Templates bool
	// Lone are the records of lone claims that are new or have changed, and Released the UIDs of those that have ended.
	Lone     []*ledger.PodSpec
	Released []string
}

// TakeOutdated returns what the changes since the last call have outdated.
func (d *Devices) TakeOutdated(now time.Time) (outdated Outdated) {
	if d.stale.all || len(d.stale.nodes) > 0 {
		d.restock(&outdated)
	}
	if len(d.stale.claims)+len(d.stale.pods) == 0 {
		return outdated
	}
	for c := range d.stale.claims {
		d.review(c, now, &outdated)
	}
	for p := range d.stale.pods {
		if terms := d.termsOf(p); !terms.equal(&p.terms) {
			outdated.Pods = append(outdated.Pods, p.object)
		}
	}
	// New sets, since one that was large once stays slow to go through.
	d.stale.claims = sets.Set[*claim]{}
	d.stale.pods = sets.Set[*pod]{}
	d.sweepAsks()
	slices.SortFunc(outdated.Pods, func(a, b *v1.Pod) int { return cmp.Compare(a.UID, b.UID) })
	slices.SortFunc(outdated.Lone, (*ledger.PodSpec).CompareAge)
	slices.Sort(outdated.Released)
	return outdated
}

// restock makes the stale inventories anew, and notes what depends on them.
func (d *Devices) restock(outdated *Outdated) {
	all := d.stale.all
	if all {
		d.stale.nodes.Insert(slices.Collect(maps.Keys(d.inventories))...)
		clear(d.asks.byKey)
		for _, c := range d.claims {
			d.stale.claims.Insert(c)
		}
	}
	supplied := sets.KeySet(d.suppliers)
	outdated.AllNodes = all && len(d.stale.nodes) > 0 || d.stale.nodes.Has(remote)
	outdated.Nodes = sets.List(d.stale.nodes)
	for _, name := range outdated.Nodes {
		d.takeStock(name)
	}
	outdated.Templates = all || !supplied.Equal(sets.KeySet(d.suppliers))
	if changed := d.surveyAgain(); changed || outdated.Templates {
		for _, p := range d.pods {
			d.stale.pods.Insert(p)
		}
	}
	d.stale.all = false
	d.stale.nodes = sets.Set[string]{}
}
