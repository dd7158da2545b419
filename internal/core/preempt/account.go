package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// account is a queue in one pool, as something to take from.
type account struct {
	queue  *queue.Queue
	pool   int
	parent *account
	ideals [2]resource.Vector // the plain one, and that for balancing

	// For one attempt: what it had at the start, what has been taken, and on what terms.
	attempt     uint64
	base, taken resource.Vector
	open        bool
	ceiling     int64    // the highest priority that may be taken
	meet        *account // the first one above that is the claimant's too
	distance    float64

	// The running pods of a leaf, by tier, the least harmful first.
	listed bool
	lender string
	seeds  [tiers][]seed
	// So many at the front of each are of no use in one pass.
	pass  uint64
	spent [tiers]int
}

func accountOf(q *queue.Queue, pool int) *account {
	accounts, ok := q.Preempt.([]account)
	if !ok {
		accounts = make([]account, len(q.InPool))
		q.Preempt = accounts
		for i := range accounts {
			if accounts[i] = (account{queue: q, pool: i}); q.Parent != nil {
				accounts[i].parent = accountOf(q.Parent, i)
			}
		}
	}
	return &accounts[pool]
}

func (a *account) guarantee(id resource.ID) int64 { return a.queue.InPool[a.pool].Guarantee.At(id) }

// left is what the queue keeps of a resource if the victims so far go.
func (a *account) left(id resource.ID) int64 { return a.base.At(id) - a.taken.At(id) }

// survey is what is worked out once for all the plans between two events.
type survey struct {
	leaves map[int][]*account // that use anything, by pool
	ideals map[idealKey]bool
}

type idealKey struct {
	pool      int
	id        resource.ID
	balancing bool
}

func (p *Preempter) leaves(pool int) []*account {
	leaves, ok := p.survey.leaves[pool]
	if !ok {
		for q := range p.ledger.Tree.All() {
			if len(q.Children) == 0 && slices.ContainsFunc(q.Usage.In(queue.Used, pool), func(used int64) bool { return used > 0 }) {
				leaves = append(leaves, accountOf(q, pool))
			}
		}
		p.survey.leaves[pool] = leaves
		p.work += len(leaves) / 16
	}
	return leaves
}

// findIdeals gives every queue its ideal share of a pool, in each resource that is wanted.
func (p *Preempter) findIdeals(pool int, wanted resource.Vector, balancing bool) {
	for i, amount := range wanted {
		key := idealKey{pool, resource.ID(i), balancing}
		if amount <= 0 || p.survey.ideals[key] {
			continue
		}
		p.survey.ideals[key] = true
		root := p.shareOf(p.ledger.Tree.Root, key)
		root.protect()
		// Other schedulers' pods are not there to be shared.
		nodes := &p.ledger.Nodes.Pools[pool]
		root.ideal = min(nodes.Capacity.At(key.id), resource.Sum(p.ledger.Tree.Root.Usage.In(queue.Used, pool).At(key.id), nodes.Free(key.id)))
		root.divide(balancing)
		root.keep(key)
	}
}

func (p *Preempter) shareOf(q *queue.Queue, key idealKey) *share {
	in := &q.InPool[key.pool]
	s := &share{
		min: in.Guarantee.At(key.id), max: in.Max.At(key.id), used: q.Staying(key.pool, key.id),
		pending: q.Usage.In(queue.Pending, key.pool).At(key.id), disabled: q.Settings().Protected, account: accountOf(q, key.pool),
	}
	if p.work += len(q.Children) / 16; s.used > 0 || s.pending > 0 {
		for _, child := range q.Children {
			s.children = append(s.children, p.shareOf(child, key))
		}
	}
	return s
}

func (s *share) keep(key idealKey) {
	s.account.ideals[oneIf(key.balancing)].Set(key.id, s.ideal)
	for _, child := range s.children {
		child.keep(key)
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// seed is a pod whose node a search looks at. It has copies of what a search passes most pods by.
type seed struct {
	pod      *ledger.Pod // nil once it has left
	since    int64
	slot     int
	priority int32
}

// usable reports whether the pod can be taken now. One that has left is forgotten.
func (s *seed) usable(a *account) bool {
	pod := s.pod
	if pod.State == ledger.Gone || pod.State == ledger.Leaving {
		s.pod = nil
	}
	return !pod.Chosen && evictable(pod) && pod.Pool == a.pool && pod.Node.Spec != nil
}

// The tiers of a leaf's pods: the order in which a search meets them.
const (
	lentTier = iota
	plainTier
	wholeTier
	lastTier
	tiers
)

func (p *Preempter) tierOf(pod *ledger.Pod) int {
	switch {
	case pod.Spec.Reluctant || leads(pod):
		return lastTier
	case inGang(pod) && pod.Part.Gang.Declaration.Indivisible && !extra(pod, 0):
		return wholeTier
	case p.lent(pod):
		return lentTier
	}
	return plainTier
}

// list returns the pods of one tier. Those that have gone since it was made are among them.
func (p *Preempter) list(a *account, tier int) []seed {
	if !a.listed {
		a.listed, a.lender = true, p.lender()
		for _, app := range p.ledger.In(a.queue) {
			for _, pod := range app.Pods {
				if n := cmp.Or(pod.Node, p.lifted[pod]); n != nil && n.Pool == a.pool && (pod.State == ledger.Away || evictable(pod)) {
					tier := p.tierOf(pod)
					a.seeds[tier] = append(a.seeds[tier], seed{pod, sinceOf(pod), n.Slot, pod.Spec.Priority})
				}
			}
			p.work += len(app.Pods) / 16
		}
		for _, pods := range a.seeds {
			slices.SortFunc(pods, func(x, y seed) int {
				if x.priority != y.priority || x.since != y.since {
					return cmp.Or(cmp.Compare(x.priority, y.priority), cmp.Compare(y.since, x.since))
				}
				return byYouth(x.pod, y.pod)
			})
		}
	}
	pods := a.seeds[tier]
	for len(pods) > 0 && pods[0].pod == nil && a.pass != p.pass {
		pods = pods[1:]
	}
	a.seeds[tier] = pods
	return pods
}

func (p *Preempter) lender() string {
	if v := p.placer.Reservation; v != nil {
		return v.Head.Spec.UID
	}
	return ""
}

// Follow takes note of one move in the ledger.
func (p *Preempter) Follow(change *ledger.Change) {
	pod, from := change.Pod, &change.From
	if pod.Seat == nil || pod.Seat.Leaf.Preempt == nil || !evictable(pod) || from.State == pod.State && from.Seat == pod.Seat && from.Pool == pod.Pool {
		return
	}
	if a := accountOf(pod.Seat.Leaf, pod.Pool); a.listed {
		a.listed, a.seeds = false, [tiers][]seed{}
	}
}
