package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// reclaim takes a guarantee back from those who borrow, whatever their priority.
type reclaim struct {
	uncounted
	leaf     *queue.Queue
	claims   claims
	deadZone float64
	// balancing takes only what leaves the victims' queue with its ideal share.
	balancing bool
	returned  map[*ledger.Pod]bool // see Preempter.Kept
	// givesWay is set for a claimant that may be taking turns with another. It takes no pod that has returned.
	givesWay bool
}

func (r *reclaim) opens(a *account) bool {
	return !a.queue.Settings().Protected && r.reaches(a)
}

// reaches reports whether a leaf is outside some guarantee that is claimed, and inside the claimant's fence.
func (r *reclaim) reaches(a *account) bool {
	outside := func(c claim) bool { return c.ground >= implied && !c.holder.Contains(a.queue) }
	return slices.ContainsFunc(r.claims, outside) && !fenced(r.leaf, a.queue)
}

// fenced reports whether a fence keeps the work of one leaf from finding victims in another.
func fenced(from, to *queue.Queue) bool {
	for q := from; !q.Contains(to); q = q.Parent {
		if q.Settings().PreemptionFence {
			return true
		}
	}
	return false
}

func (r *reclaim) yields(u *unit, lack resource.Vector) bool {
	if r.returned[u.pod] && (r.givesWay || withinGuarantees(u)) {
		return false
	}
	for i, lacking := range lack {
		id := resource.ID(i)
		size := u.size.At(id)
		if lacking > 0 && size > 0 && r.borrows(u.account, id, size) && (r.claims[id].ground == written || u.onlyBorrows(id)) {
			return true
		}
	}
	return false
}

// withinGuarantees reports whether a unit's queue has guarantees that the claimant does not share, and is above none of them.
// Pods with devices are measured against what their devices bring.
func withinGuarantees(u *unit) bool {
	leaf, pool := u.seat.Leaf, u.account.pool
	some := false
	for i, size := range u.size {
		id := resource.ID(i)
		g := leaf.Written(pool, id)
		if size <= 0 || g.Holder == nil || g.Holder.Contains(u.account.meet.queue) {
			continue
		}
		if !g.Admits(0) && !leaf.Implied(pool, id, u.size).Admits(0) {
			return false
		}
		some = true
	}
	return some
}

// givesWay reports whether a claimant is worn and would borrow too. One that is most worn gives way
// in any case, since the rest of its leaf's work may be what borrows.
func givesWay(leaf *queue.Queue, wear, pool int, ask resource.Vector) bool {
	return wear >= mostWorn || wear >= worn && passesGuarantee(leaf, pool, ask)
}

// passesGuarantee reports whether an ask would take a leaf above any of its guarantees, and above what its devices bring.
func passesGuarantee(leaf *queue.Queue, pool int, ask resource.Vector) bool {
	for i, need := range ask {
		id := resource.ID(i)
		g := leaf.Written(pool, id)
		if need > 0 && g.Holder != nil && !g.Admits(need) && !leaf.Implied(pool, id, ask).Admits(need) {
			return true
		}
	}
	return false
}

// borrows reports whether a resource is claimed from a leaf, and that is above its guarantee, and so is each
// queue above it that is not the claimant's too. What is taken may bring them below.
func (r *reclaim) borrows(leaf *account, id resource.ID, size int64) bool {
	if c := r.claims.at(id); c.ground < implied || c.holder.Contains(leaf.queue) || leaf.left(id) <= 0 {
		return false
	}
	if r.deadZone > 0 && float64(leaf.base.At(id)) <= float64(leaf.guarantee(id))*(1+r.deadZone/100) {
		return false
	}
	if r.balancing && leaf.left(id)-size < leaf.ideal(true).At(id) {
		return false
	}
	for a := leaf; a != leaf.meet; a = a.parent {
		if a.left(id) <= a.guarantee(id) && a.queue.Guarantees(a.pool, id) {
			return false
		}
	}
	return true
}

// onlyBorrows reports whether all that a unit has of a resource is borrowed: without it no queue is
// below a written guarantee, and its own is above what its other guarantees bring.
func (u *unit) onlyBorrows(id resource.ID) bool {
	brought := u.seat.Leaf.Implied(u.account.pool, id, u.size)
	for a := u.account; a != u.account.meet; a = a.parent {
		if a.left(id)-u.size.At(id) < a.guarantee(id) && a.queue.Guarantees(a.pool, id) {
			return false
		}
		if a.queue == brought.Holder && a.leftOf(brought, id) <= brought.Amount {
			return false
		}
	}
	return true
}

func (r *reclaim) cause() string {
	if r.balancing {
		return "which is below its ideal share while this pod's queue is above its own"
	}
	var nearest *queue.Queue
	for _, c := range r.claims {
		if c.holder != nil && (nearest == nil || nearest.Contains(c.holder)) {
			nearest = c.holder
		}
	}
	if nearest != r.leaf {
		return "which takes back the guarantee of " + nearest.Path + " from those who borrow it"
	}
	return "which takes its guarantee back from those who borrow it"
}

// forTenantDaemon takes what has no higher priority and is only borrowed. It takes no other DaemonSet's pod.
type forTenantDaemon struct {
	uncounted
	leaf     *queue.Queue
	priority int32
}

func (r *forTenantDaemon) opens(a *account) bool {
	a.ceiling = int64(r.priority)
	return !a.queue.Settings().Protected && !fenced(r.leaf, a.queue)
}

func (r *forTenantDaemon) yields(u *unit, lack resource.Vector) bool {
	for i, lacking := range lack {
		if id := resource.ID(i); lacking > 0 && u.size.At(id) > 0 && !u.onlyBorrows(id) {
			return false
		}
	}
	return !u.pod.Spec().TenantDaemon && !withinGuarantees(u)
}

func (*forTenantDaemon) cause() string {
	return "a DaemonSet's pod that must run on this node, where this pod has borrowed its room"
}
