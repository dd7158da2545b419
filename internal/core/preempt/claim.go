package preempt

import (
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// ground is why a gang may have one resource.
type ground uint8

const (
	// unfounded means that nobody is evicted where the resource is lacking.
	unfounded ground = iota
	// uncontested means that the pool has enough free, or that it only comes along. Nobody is evicted for it, but victims for another resource may free it.
	uncontested
	// implied means that another guarantee brings it. That takes no queue below a written one.
	implied
	// written means that it fits in a guarantee.
	written
)

// claim is a gang's right to one resource.
type claim struct {
	ground ground
	holder *queue.Queue // of the guarantee, if there is one
}

// claims are a gang's in one pool, by resource.
type claims []claim

func (c claims) at(id resource.ID) claim {
	if int(id) < len(c) {
		return c[id]
	}
	return claim{}
}

// claimant is a gang that asks for something in one pool.
type claimant struct {
	*Preempter
	leaf *queue.Queue
	pool int
	ask  resource.Vector
}

// claims judges each resource that the gang asks for. If that leaves it no right to evict, it says why instead.
func (c claimant) claims() (claims, *reason.Obstacle) {
	all := make(claims, len(c.ask))
	fitting := c.fitting()
	if fitting == nil {
		return nil, c.obstacle(c.scarcest(), nil)
	}
	for i, need := range c.ask {
		if need <= 0 {
			continue
		}
		id := resource.ID(i)
		var stands bool
		all[id], stands = c.judge(id, fitting)
		if !stands {
			return nil, c.obstacle(id, fitting)
		}
	}
	return all, nil
}

// fitting is the part of the ask that fits in written guarantees, or nil.
func (c claimant) fitting() (fitting resource.Vector) {
	for i, need := range c.ask {
		if id := resource.ID(i); need > 0 && c.leaf.Written(c.pool, id).Admits(need) {
			fitting.Set(id, need)
		}
	}
	return fitting
}

// judge returns the claim on one resource, and whether the claims on the others stand beside it.
// They do not if the gang needs something contested on which it has no claim.
func (c claimant) judge(id resource.ID, fitting resource.Vector) (claim, bool) {
	own := c.leaf.Written(c.pool, id)
	if fitting.At(id) > 0 {
		return claim{written, own.Holder}, true
	}
	if c.comesAlong(id, fitting) {
		return claim{ground: uncontested}, true
	}
	plentiful := c.free(id) >= c.ask[id]
	// Pods with devices come first for what their queue names only while that is plentiful.
	brought := c.leaf.Implied(c.pool, id, fitting)
	if brought.Admits(c.ask[id]) && (plentiful || brought.Holder != own.Holder) {
		return claim{implied, brought.Holder}, true
	}
	stands := plentiful && (own.Holder == nil || c.outweighs(fitting, id))
	if plentiful && !c.ledger.Names().IsDevice(id) {
		return claim{ground: uncontested}, stands
	}
	return claim{}, stands
}

// comesAlong reports whether a resource is one that pods use beside the guaranteed ones, such as a scratch disk or a network device, and
// that no queue is guaranteed. A victim that frees the one may then free the other too. A device comes only with another.
func (c claimant) comesAlong(id resource.ID, fitting resource.Vector) bool {
	if id <= resource.Pods || c.ledger.Tree().Guarantees(c.pool, id) {
		return false
	}
	names := c.ledger.Names()
	for i, need := range fitting {
		if need > 0 && (names.IsDevice(resource.ID(i)) || !names.IsDevice(id)) {
			return true
		}
	}
	return false
}

// outweighs reports whether any resource that fits is a device, or is scarcer than one that does not.
func (c claimant) outweighs(fitting resource.Vector, other resource.ID) bool {
	for i, need := range fitting {
		if id := resource.ID(i); need > 0 && (c.ledger.Names().IsDevice(id) || c.freeShare(id) < c.freeShare(other)) {
			return true
		}
	}
	return false
}

// free is what the pool has free of a resource, or will have when allot's leaving pods have gone.
func (c claimant) free(id resource.ID) int64 {
	leaving := c.ledger.Tree().Root.Usage.In(queue.Leaving, c.pool)
	return resource.Sum(c.ledger.Nodes().Pools[c.pool].Free(id), leaving.At(id))
}

func (c claimant) freeShare(id resource.ID) float64 {
	return float64(c.free(id)) / float64(max(c.ledger.Nodes().Pools[c.pool].Capacity.At(id), 1))
}

// scarcest returns the resource of the ask of which the least is free. Guaranteed ones go first.
func (c claimant) scarcest() resource.ID {
	var scarcest resource.ID
	least := 3.0
	for i, need := range c.ask {
		id := resource.ID(i)
		share := min(c.freeShare(id), 1)
		if c.leaf.Written(c.pool, id).Holder == nil {
			share += 1.5
		}
		if need > 0 && share < least {
			scarcest = id
			least = share
		}
	}
	return scarcest
}

// obstacle says that the gang has no claim on a resource.
func (c claimant) obstacle(id resource.ID, fitting resource.Vector) *reason.Obstacle {
	name := c.ledger.Names().Name(id)
	g := c.leaf.Written(c.pool, id)
	if g.Holder == nil {
		g = c.leaf.Implied(c.pool, id, fitting)
	}
	if g.Holder == nil {
		return &reason.Obstacle{Kind: reason.NoGuarantee, Queue: c.leaf.Path, Resource: name}
	}
	return &reason.Obstacle{Kind: reason.AboveGuarantee, Queue: g.Holder.Path, Resource: name, Need: c.ask.At(id), Used: g.Used(), Guarantee: g.Amount}
}

// balancingClaims are those of a gang that may pass its guarantees, up to its leaf's ideal share. They are nil if it has no guarantee.
func (c claimant) balancingClaims() (all claims, passes bool) {
	for i, need := range c.ask {
		g := c.leaf.Written(c.pool, resource.ID(i))
		if need <= 0 || g.Holder == nil {
			continue
		}
		if all == nil {
			all = make(claims, len(c.ask))
		}
		all[i] = claim{written, g.Holder}
		passes = passes || !g.Admits(need)
	}
	return all, passes
}
