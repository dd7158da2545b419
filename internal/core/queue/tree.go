// Package queue is the tree of queues: what each is guaranteed and may use as
// the cluster changes, what it does use, who may enter it, and under what limits.
//
// An application reaches the tree through a Seat, which stands for its leaf,
// its user and its group. All usage is booked through seats, and a seat says
// whether one more request may start.
package queue

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Origin says why a queue exists.
type Origin uint8

// The origins. All but Managed queues go when they are empty.
const (
	Managed  Origin = iota // the configuration lists it
	Dynamic                // a placement rule made it
	Draining               // it was removed, and still has applications
	// Remnant is the leaf that has a queue's own applications while it also
	// has children, after a reload. It shares that queue's path.
	Remnant
)

// RecoveryPath is the queue of running applications that no rule places.
const RecoveryPath = "root.@recovery@"

// Queue is a node of the tree. Only this package changes it.
type Queue struct {
	Path     string
	Parent   *Queue
	Children []*Queue
	Depth    int // 0 for root
	Origin   Origin
	Spec     *Spec

	Usage   Usage
	Started int64 // applications that have started, in the subtree
	// Priorities counts the waiting pods of a leaf, or the children of a
	// parent that have any, by priority.
	Priorities order.Priorities
	// Gate is eased when there may be more headroom under the queue's max.
	Gate Gate

	capacities
	identity   *Identity
	tree       *Tree
	limits     limits
	users      users
	drivers    drivers
	remnant    *Queue
	dynamic    int // children that rules made
	seats      map[seatKey]*Seat
	policies   policies
	namedPools uint64          // by the queue or an ancestor
	present    []presence      // by pool
	withheld   resource.Vector // for the gangs in the subtree that have reservations
	removed    bool
}

// Identity is what does not change of a queue under its present terms. It may be read on any goroutine.
type Identity struct {
	Path   string
	Origin Origin
	Spec   *Spec
	Parent *Identity // nil for root
}

// Identity returns the queue's identity.
func (q *Queue) Identity() *Identity { return q.identity }

func (q *Queue) identify() {
	q.identity = &Identity{Path: q.Path, Origin: q.Origin, Spec: q.Spec}
	if q.Parent != nil {
		q.identity.Parent = q.Parent.identity
	}
}

// Tree is all queues under one configuration.
type Tree struct {
	Root   *Queue
	Config *Config
	Users  map[string]*Account
	// Pools names the pools by their handle. Pool 0 is the default pool.
	Pools []string
	// Work counts all the core's work. A tree that succeeds this one has the same meter.
	Work *work.Meter

	aside   map[quota]resource.Vector // see Shortage.SetAside
	names   *resource.Names
	byPath  map[string]*Queue
	lending uint64
	cluster []resource.Vector // capacity by pool
	nodes   []node.Pool       // as of the last Resize
	keeping uint64            // the pools in which some queue does not lend all its guarantee
	stale   bool              // capacities must be worked out again
	eased   []*Gate
	scratch resource.Vector
	budgets budgets
	history

	sharers   map[*Queue]struct{} // the leaves that limit their users
	unsettled []*Queue            // those of them whose users' shares may have changed
	// Pruned counts the queues that have been removed, and Resizes the times that all capacities have been worked out.
	Pruned, Resizes uint64
}

// NewTree builds the managed queues. They have no capacity until Resize.
func NewTree(config *Config, names *resource.Names) *Tree {
	t := &Tree{
		Config: config, Users: map[string]*Account{}, Pools: []string{DefaultPool}, Work: &work.Meter{},
		names: names, byPath: map[string]*Queue{}, stale: true, sharers: map[*Queue]struct{}{},
		budgets: budgets{budget.NewAccounts(names, config.Accounting.Zone()), map[budget.Payer]*account{}},
		history: history{decays: map[decayKey]*decay{}},
	}
	for _, pool := range config.Pools {
		if pool.Lending {
			t.lending |= 1 << len(t.Pools)
		}
		t.Pools = append(t.Pools, pool.Name)
	}
	t.cluster = make([]resource.Vector, len(t.Pools))
	t.Root = t.add(nil, config.Root, Managed)
	return t
}

// Layout says how the configuration groups and orders nodes.
func (t *Tree) Layout() node.Layout {
	policies := []node.Policy{t.Config.NodePolicy}
	for _, pool := range t.Config.Pools {
		policies = append(policies, *cmp.Or(pool.NodePolicy, &t.Config.NodePolicy))
	}
	return node.Layout{Policies: policies, PoolOf: t.PoolOf}
}

// poolName names a pool in a reason. It is empty where there is only one.
func (t *Tree) poolName(pool int) string {
	if len(t.Pools) == 1 {
		return ""
	}
	return t.Pools[pool]
}

// PoolOf returns the pool of a node with some labels.
func (t *Tree) PoolOf(labels map[string]string) int {
	for i := range t.Config.Pools {
		if t.Config.Pools[i].Selects(labels) {
			return 1 + i
		}
	}
	return 0
}

// Selects reports whether a node with these labels matches the pool's selector.
func (p PoolSpec) Selects(labels map[string]string) bool {
	for key, want := range p.Selector {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// Lookup returns the queue with a path, in any case, or nil.
func (t *Tree) Lookup(path string) *Queue { return t.byPath[strings.ToLower(path)] }

// All yields every queue, parents before their children.
func (t *Tree) All() iter.Seq[*Queue] { return t.Root.All() }

// All yields the queue and all below it, parents before their children.
func (q *Queue) All() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) { q.walk(yield) }
}

func (q *Queue) walk(yield func(*Queue) bool) bool {
	if !yield(q) {
		return false
	}
	for _, child := range q.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Meet returns the lowest queue that has both q and other in its subtree.
func (q *Queue) Meet(other *Queue) *Queue {
	for q != other {
		if q.Depth > other.Depth {
			q = q.Parent
		} else {
			other = other.Parent
		}
	}
	return q
}

// Contains reports whether other is q or below it.
func (q *Queue) Contains(other *Queue) bool {
	for other.Depth > q.Depth {
		other = other.Parent
	}
	return other == q
}

// Settings are the queue's typed properties.
func (q *Queue) Settings() *Settings { return &q.Spec.Settings }

func (t *Tree) add(parent *Queue, spec *Spec, origin Origin) *Queue {
	q := &Queue{Path: spec.Name, Parent: parent, Origin: origin, Spec: spec, tree: t, present: make([]presence, len(t.Pools))}
	q.Gate.Queue = q
	if parent != nil {
		q.Path = parent.Path + "." + spec.Name
		q.Depth = parent.Depth + 1
		parent.Children = append(parent.Children, q)
	}
	switch origin {
	case Remnant:
		q.Path = parent.Path
		parent.remnant = q
	case Dynamic:
		t.stale = t.stale || parent.dynamic == ManyDynamic
		parent.dynamic++
		fallthrough
	default:
		t.byPath[q.Path] = q
	}
	q.identify()
	q.limits = newLimits(q)
	q.configure()
	if q.Settings().limitsUsers() && !spec.Parent {
		t.sharers[q] = struct{}{}
	}
	if origin == Managed {
		for _, child := range spec.Children {
			t.add(q, child, Managed)
		}
	}
	return q
}

// prune removes the queues from q upward that nothing keeps.
func (t *Tree) prune(q *Queue) {
	for ; q.Origin != Managed && len(q.seats) == 0 && len(q.Children) == 0; q = q.Parent {
		t.Pruned++
		q.removed = true
		delete(t.sharers, q)
		parent := q.Parent
		at := slices.Index(parent.Children, q)
		parent.Children = slices.Delete(parent.Children, at, at+1)
		q.leave()
		switch q.Origin {
		case Remnant:
			parent.remnant = nil
		case Dynamic:
			parent.dynamic--
			t.stale = t.stale || parent.dynamic == ManyDynamic
			fallthrough
		default:
			delete(t.byPath, q.Path)
		}
	}
}

// home returns the leaf that has the applications of q.
func (q *Queue) home() *Queue {
	if !q.Spec.Parent && len(q.Children) == 0 {
		return q
	}
	if q.remnant == nil {
		settings := q.Spec.Settings
		settings.PriorityFence = false
		settings.PriorityOffset = 0
		q.tree.add(q, &Spec{Name: q.Spec.Name, Terms: Terms{Settings: settings}}, Remnant)
	}
	return q.remnant
}

// Succeed prepares a new tree to take over from an old one. It recreates the
// queues that still have applications and that the new configuration lacks:
// dynamic ones as they were, and removed ones draining, with their max and
// limits but no guarantee.
func (t *Tree) Succeed(old *Tree) {
	t.Work = old.Work
	t.inherit(&old.history)
	t.budgets.accounts.Succeed(old.budgets.accounts)
	for q := range old.All() {
		if len(q.seats) > 0 {
			t.adopt(q)
		}
	}
}

func (t *Tree) adopt(old *Queue) *Queue {
	if q := t.byPath[old.Path]; q != nil {
		return q
	}
	if old.Origin == Remnant {
		return t.adopt(old.Parent)
	}
	parent := t.adopt(old.Parent)
	spec := *old.Spec
	spec.Children = nil
	if old.Origin == Dynamic && parent.Origin != Draining && parent.Spec.Parent {
		if spec.Parent {
			spec.Template = parent.Spec.Template
		}
		return t.add(parent, &spec, Dynamic)
	}
	spec.Guaranteed = Capacity{}
	spec.Pools = map[string]PoolTerms{}
	for name, terms := range old.Spec.Pools {
		spec.Pools[name] = PoolTerms{Max: terms.Max}
	}
	return t.add(parent, &spec, Draining)
}

// SetTime gives the time at which usage is booked from now on.
func (t *Tree) SetTime(now time.Time) {
	t.now = now.UnixMicro()
	renewed := t.budgets.accounts.SetTime(now.UnixMilli())
	if renewed {
		t.easeBudgets()
	}
}
