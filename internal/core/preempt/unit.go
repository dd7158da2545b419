package preempt

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// unit is pods that are taken together: one, or a whole gang.
type unit struct {
	pod   *ledger.Pod
	whole []*ledger.Pod // nil if the pod goes alone
	harm
	// For pods that are evicted: who has them, and what they take in the pod's pool.
	seat    *queue.Seat
	account *account
	size    resource.Vector

	claim  *claim            // that it is taken under
	stood  []ledger.Standing // before they were lifted
	reason resource.Vector   // the resources that the plan needs it for
}

func (u *unit) pods() []*ledger.Pod {
	if u.whole != nil {
		return u.whole
	}
	return []*ledger.Pod{u.pod}
}

// open brings a leaf's account up to the start of the attempt, and returns it.
func (t *attempt) open(a *account) *account {
	leaf, pool := a.queue, a.pool
	if a.attempt == t.number {
		return a
	}
	if a.listed && a.lender != t.lender() {
		a.listed, a.seeds = false, [tiers][]seed{}
	}
	a.meet = accountOf(leaf.Meet(t.claimant), pool)
	for at := a; at.attempt != t.number; at = at.parent {
		at.attempt, at.taken = t.number, at.taken[:0]
		at.base = append(at.base[:0], at.queue.Usage.In(queue.Used, pool)...)
		if at.base.Add(at.queue.Usage.In(queue.Leaving, pool), -1); at == a.meet {
			break
		}
	}
	a.ceiling = math.MaxInt64
	a.open = t.opens(a)
	return a
}

// distance is how far a leaf is above its ideal share, in the lacking resource where that is most.
func (t *attempt) distance(a *account, lack resource.Vector) float64 {
	distance, capacity := math.Inf(-1), t.ledger.Nodes.Pools[a.pool].Capacity
	for i, lacking := range lack {
		if id := resource.ID(i); lacking > 0 && t.wanted.At(id) > 0 && t.contests() {
			distance = max(distance, float64(a.left(id)-a.ideals[oneIf(t.balancing)].At(id))/float64(max(capacity.At(id), 1)))
		}
	}
	return distance
}

// contests reports whether the claim is one between queues.
func (t *attempt) contests() bool { return t.guarantor != nil || t.Request == nil }

// unitOf fills in what would go with a pod, and reports whether that may be taken for a lack.
func (t *attempt) unitOf(u *unit, pod *ledger.Pod, lack resource.Vector) bool {
	if *u = (unit{pod: pod}); pod.Chosen || !evictable(pod) {
		return !pod.Chosen && Going(pod, t.ledger.Now)
	}
	u.seat, u.account, u.size = pod.Seat, t.open(accountOf(pod.Seat.Leaf, pod.Pool)), pod.Size.Request
	if !u.account.open || int64(pod.Spec.Priority) > u.account.ceiling {
		return false
	}
	if inGang(pod) {
		if !t.gives(u.account, lack) {
			return false
		}
		g := pod.Part.Gang
		u.needed = !extra(pod, t.lost[pod.Part.Role])
		if g.Declaration.Indivisible && u.needed || !g.Declaration.Indivisible && leads(pod) {
			whole := t.wholeOf(g, pod.Pool)
			if u.whole, u.size, u.harm = whole.whole, whole.size, whole.harm; !u.evicts || int64(u.priority) > u.account.ceiling {
				return false
			}
		}
	}
	if u.whole == nil && !t.weigh(&u.harm, pod, nil) || u.breaks > 0 && t.ledger.Tree.Config.Preemption.StrictBudgets {
		return false
	}
	u.distance = t.distance(u.account, lack)
	u.atIdeal = u.distance <= 0
	return t.yields(u, lack)
}

// weigh adds a pod to a harm, and reports whether it can be evicted. Spent has
// what the pods before it have taken of their budgets, if it is not alone.
func (t *attempt) weigh(h *harm, pod *ledger.Pod, spent map[*Budget]int) bool {
	spec, refusal := pod.Spec, t.facts.Refused[pod]
	own := harm{
		evicts: true, breaks: oneIf(t.breaks(pod, spent) || refusal != nil), owned: !t.lent(pod), reluctant: spec.Reluctant, leader: leads(pod),
		priority: spec.Priority, victims: 1, needed: h.needed, oldest: pod,
	}
	h.add(&own)
	return refusal == nil || refusal.Budget
}

// wholeOf returns what is left of a gang as one unit. That evicts nothing if any member cannot go now.
func (t *attempt) wholeOf(g *ledger.Gang, pool int) *unit {
	if u := t.wholes[g]; u != nil && u.account.pool == pool {
		return u
	}
	u, spent := &unit{account: accountOf(g.App.Seat.Leaf, pool), harm: harm{needed: true}}, map[*Budget]int{}
	t.work += len(g.Members) / 16
	for _, pod := range g.Members {
		if pod.Chosen || !pod.State.Placed() || pod.State == ledger.Leaving {
			continue
		}
		if !evictable(pod) || !t.weigh(&u.harm, pod, spent) {
			u.harm = harm{}
			break
		}
		if u.whole = append(u.whole, pod); pod.Pool == pool {
			u.size.Add(pod.Size.Request, 1)
		}
	}
	// Among equals, the first is no more of a loss than the rest.
	u.leader = u.leader && (!g.Declaration.Indivisible || slices.ContainsFunc(u.whole, func(p *ledger.Pod) bool { return p.Spec.Driver }))
	if t.wholes == nil {
		t.wholes = map[*ledger.Gang]*unit{}
	}
	t.wholes[g] = u
	return u
}

// breaks reports whether a budget has nothing left for a pod, and counts the pod in spent if that is not nil.
func (t *attempt) breaks(pod *ledger.Pod, spent map[*Budget]int) (breaks bool) {
	covering := 0
	t.eachBudget(pod, func(b *Budget) {
		covering++
		breaks = breaks || t.allowance(b)-spent[b] <= 0 || covering > 1 // The API server evicts no pod under two.
		if spent != nil {
			spent[b]++
		}
	})
	return breaks
}

func (t *attempt) eachBudget(pod *ledger.Pod, visit func(*Budget)) {
	if len(t.facts.Budgets) == 0 || pod.Spec.StandIn {
		return
	}
	for _, b := range t.facts.Budgets[pod.Spec.Namespace] {
		if b.Covers(pod.Spec) {
			visit(b)
		}
	}
}

// allowance is what a budget has left, after the evictions that are under way and the victims so far.
func (t *attempt) allowance(b *Budget) int {
	left, known := t.allowances[b]
	if !known {
		left = b.Allowed
		for _, pod := range t.evicting {
			left -= oneIf(pod.Spec.Namespace == b.Namespace && b.Covers(pod.Spec))
		}
		if t.allowances == nil {
			t.allowances = map[*Budget]int{}
		}
		t.allowances[b] = left
	}
	return left
}

// take counts a unit as chosen if sign is 1, and no longer if sign is -1.
func (t *attempt) take(u *unit, sign int64) {
	for _, pod := range u.pods() {
		if pod.Chosen = sign > 0; !u.evicts {
			return
		}
		t.eachBudget(pod, func(b *Budget) {
			t.allowances[b] = t.allowance(b) - int(sign)
			clear(t.wholes)
		})
		if pod.Part != nil {
			if delete(t.wholes, pod.Part.Gang); t.lost == nil {
				t.lost = map[*ledger.Places]int{}
			}
			t.lost[pod.Part.Role] += int(sign) * oneIf(!pod.Spec.StandIn)
		}
	}
	for a := u.account; a != u.account.meet; a = a.parent {
		a.taken.Add(u.size, sign)
	}
	t.charge(u, sign)
}

func (t *attempt) release(units []unit) {
	for i := range units {
		t.take(&units[i], -1)
	}
}

// tied reports whether a unit is a member of a gang that another takes whole.
func tied(u *unit, units []unit) bool {
	return u.whole == nil && u.evicts && u.pod.Part != nil &&
		slices.ContainsFunc(units, func(other unit) bool { return other.whole != nil && other.pod.Part.Gang == u.pod.Part.Gang })
}
