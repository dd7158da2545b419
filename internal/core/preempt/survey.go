package preempt

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The ideal shares, and the order of the leaves that follows from them, are worked out once for all the plans of a step.
// Among more than fewLeaves they are kept for a moment. They only say who gives first, and never who may.
const (
	fewLeaves  = 64
	surveyLife = time.Second
	// detourPerLeaf is how many looks in vain for each leaf make a new survey the cheaper way.
	detourPerLeaf = 16
)

// survey is what has been worked out of all queues.
type survey struct {
	number  uint64
	began   int64
	resizes uint64 // of the tree by then
	large   bool
	leaves  int // in all pools
	detours int // looks of the searches that have found their victims late
	pools   map[int]*surveyed
	ideals  map[idealKey]bool
}

// surveyed is the leaves that use anything in one pool.
type surveyed struct {
	leaves []*account
	orders []*leafOrder // only where they are many
}

// leafOrder has leaves with those first that are furthest above their ideal in some resources.
type leafOrder struct {
	orderKey
	leaves []*account
	has    map[*account]bool
}

type orderKey struct {
	resources uint64
	borrowers bool // it leaves out those that are within their guarantee of each
}

// takes reports whether a leaf belongs in the order.
func (k orderKey) takes(a *account) bool {
	for rest := k.resources; rest != 0; rest &= rest - 1 {
		if id := resource.ID(bits.TrailingZeros64(rest)); a.queue.Staying(a.pool, id) > a.guarantee(id) {
			return true
		}
	}
	return !k.borrowers
}

// add puts a leaf last, if it belongs in the order and is not there.
func (o *leafOrder) add(a *account) {
	if !o.has[a] && o.takes(a) {
		o.has[a] = true
		o.leaves = append(o.leaves, a)
	}
}

type idealKey struct {
	pool      int
	id        resource.ID
	balancing bool
}

// Outdate says that usage or demand may have changed.
func (p *Preempter) Outdate() {
	s := &p.survey
	old := p.ledger.Now()-s.began >= surveyLife.Microseconds() || s.resizes != p.ledger.Tree().Resizes
	misleads := s.detours > detourPerLeaf*s.leaves
	if !s.large || old || misleads || p.ledger.Config().Preemption.Balancing {
		p.dropSurvey()
	}
}

// noteDetour follows a search that has found its victims only after some more looks than a quick one has.
// It is the sign that the leaves which come first have given all that they can.
func (s *survey) noteDetour(looks int) { s.detours += looks }

func (p *Preempter) dropSurvey() {
	s := &p.survey
	s.number++
	s.began = p.ledger.Now()
	s.resizes = p.ledger.Tree().Resizes
	s.large = false
	s.leaves = 0
	s.detours = 0
	clear(s.pools)
	clear(s.ideals)
}

func (p *Preempter) surveyOf(pool int) *surveyed {
	in := p.survey.pools[pool]
	if in != nil {
		return in
	}
	in = &surveyed{}
	for q := range p.ledger.Tree().All() {
		if len(q.Children) == 0 && slices.ContainsFunc(q.Usage.In(queue.Used, pool), positive) {
			in.add(p.accountOf(q, pool), p.survey.number)
		}
	}
	p.survey.pools[pool] = in
	p.survey.large = p.survey.large || len(in.leaves) > fewLeaves
	p.survey.leaves += len(in.leaves)
	p.work.Look(len(in.leaves))
	return in
}

// add puts a leaf in the survey with a number, if it is not there.
func (in *surveyed) add(a *account, number uint64) {
	if a.surveyed != number {
		a.surveyed = number
		in.leaves = append(in.leaves, a)
	}
	for _, o := range in.orders {
		o.add(a)
	}
}

// noteUse keeps the survey complete, when a leaf has a pod in a pool that it may not have had when it was surveyed.
func (p *Preempter) noteUse(leaf *queue.Queue, pool int) {
	if !p.survey.large {
		return
	}
	if in := p.survey.pools[pool]; in != nil {
		in.add(p.accountOf(leaf, pool), p.survey.number)
	}
}

func byDistance(a, b *account) int { return cmp.Compare(b.distance, a.distance) }

// leavesFor returns the leaves of a pool. If they are many, it has only those that may give
// what is lacking, and those first that were furthest above their ideal in it.
func (t *attempt) leavesFor(pool int, lack resource.Vector) []*account {
	in := t.surveyOf(pool)
	if len(in.leaves) <= fewLeaves {
		return in.leaves
	}
	key := orderKey{borrowers: t.claims != nil && len(lack) <= 64}
	for id, lacking := range lack {
		if lacking > 0 && t.wanted.At(resource.ID(id)) > 0 && t.betweenQueues() {
			key.resources |= 1 << id
		}
	}
	if at := slices.IndexFunc(in.orders, func(o *leafOrder) bool { return o.orderKey == key }); at >= 0 {
		return in.orders[at].leaves
	}
	o := &leafOrder{orderKey: key, has: map[*account]bool{}}
	for _, a := range in.leaves {
		o.add(a)
	}
	t.work.Look(len(in.leaves))
	t.sortByDistance(o.leaves, lack)
	in.orders = append(in.orders, o)
	return o.leaves
}

// sortByDistance opens some accounts, and puts those first that are furthest above their ideal.
func (t *attempt) sortByDistance(leaves []*account, lack resource.Vector) {
	for _, a := range leaves {
		a.distance = t.distance(t.open(a), lack)
	}
	slices.SortStableFunc(leaves, byDistance) // They are nearly in order from the last time.
	t.work.Look(len(leaves))
}

func positive(amount int64) bool { return amount > 0 }

// findIdeals gives every queue its ideal share of a pool, in each resource that is wanted.
func (p *Preempter) findIdeals(pool int, wanted resource.Vector, balancing bool) {
	tree := p.ledger.Tree()
	nodes := &p.ledger.Nodes().Pools[pool]
	for i, amount := range wanted {
		key := idealKey{pool, resource.ID(i), balancing}
		if amount <= 0 || p.survey.ideals[key] {
			continue
		}
		p.survey.ideals[key] = true
		root := p.shareOf(tree.Root, key)
		root.protect()
		// Other schedulers' pods are not there to be shared.
		free := resource.Sum(nodes.Free(key.id), p.reservations.Aside(pool, key.id))
		root.ideal = min(nodes.Capacity.At(key.id), resource.Sum(tree.Root.Usage.In(queue.Used, pool).At(key.id), free))
		root.divide(balancing)
		root.keep(key)
	}
}

func (p *Preempter) shareOf(q *queue.Queue, key idealKey) share {
	in := &q.InPool[key.pool]
	s := share{
		min: in.Guarantee.At(key.id), max: in.Max.At(key.id), used: q.Staying(key.pool, key.id),
		pending: q.Usage.In(queue.Pending, key.pool).At(key.id), disabled: q.Settings().Protected, account: p.accountOf(q, key.pool),
	}
	p.work.Look(len(q.Children))
	if s.used > 0 || s.pending > 0 {
		s.children = make([]share, len(q.Children))
		for i, child := range q.Children {
			s.children[i] = p.shareOf(child, key)
		}
	}
	return s
}

func (s *share) keep(key idealKey) {
	s.account.ideal(key.balancing).Set(key.id, s.ideal)
	for i := range s.children {
		s.children[i].keep(key)
	}
}
