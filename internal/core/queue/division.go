package queue

import (
	"math"
	"math/bits"

	"github.com/allot-scheduler/allot/internal/resource"
)

// ManyDynamic is the most dynamic queues under one parent that divide its guarantee exactly. Each that comes or goes
// then changes the guarantees of its siblings. Where there are more, what they ask for together is rounded up, by less
// than one part in 32. Most then come and go without a change to any other.
const ManyDynamic = 256

const significantBits = 6

// division is how a queue's guarantee of one resource in one pool is shared out among its children.
type division struct {
	asked
	wholes [Weight + 1]int64 // that the shares of each form are of
}

// asked is what some queues' guarantees ask for together.
type asked struct {
	amounts int64
	ratios  [Weight + 1]float64
}

// add counts a queue if sign is 1, and no longer if sign is -1.
func (a *asked) add(in *PoolCapacity, id resource.ID, sign int64) {
	a.amounts = resource.Sum(a.amounts, sign*in.absolute[id])
	if share := in.guaranteed.at(id); share != nil {
		a.ratios[share.Form] += float64(sign) * share.Ratio
	}
}

func (a *asked) has(form Form) bool { return form == Absolute && a.amounts > 0 || a.ratios[form] > 0 }

func (q *Queue) hasMany() bool { return q.dynamic > ManyDynamic }

// rounded returns what the queue's children are taken to ask for.
func (q *Queue) rounded(a asked) asked {
	if !q.hasMany() {
		return a
	}
	a.amounts = max(a.amounts, toAmount(roundUp(float64(a.amounts))))
	for form, ratio := range a.ratios {
		a.ratios[form] = roundUp(ratio)
	}
	return a
}

func roundUp(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Ceil(fraction*(1<<significantBits)), exponent-significantBits)
}

// sumAbsolute sums the absolute guarantees of a subtree, from below.
func (q *Queue) sumAbsolute(pool int) {
	in := &q.InPool[pool]
	in.absolute.Grow(q.tree.names.Len())
	clear(in.absolute)
	for _, child := range q.Children {
		child.sumAbsolute(pool)
		in.absolute.Add(child.InPool[pool].absolute, 1)
	}
	for id, sum := range in.absolute {
		in.absolute[id] = q.rounded(asked{amounts: sum}).amounts
		if share := in.guaranteed.at(resource.ID(id)); share != nil {
			in.absolute[id] = share.Amount
		}
	}
}

// divide works out the capacities below q in one pool.
func (q *Queue) divide(pool int) {
	if len(q.Children) == 0 {
		return
	}
	in := &q.InPool[pool]
	guaranteed := false
	for _, child := range q.Children {
		child.limit(pool)
		guaranteed = guaranteed || child.guaranteedPools&(1<<pool) != 0 || len(child.Children) > 0
	}
	in.divisions = append(in.divisions[:0], make([]division, len(in.Guarantee))...)
	for id := 0; guaranteed && id < len(in.Guarantee); id++ {
		q.divideResource(pool, resource.ID(id))
	}
	for _, child := range q.Children {
		child.divide(pool)
	}
}

// divideResource shares out q's guarantee: absolute amounts first, then
// percentages of the rest, then weights of what is still left.
func (q *Queue) divideResource(pool int, id resource.ID) {
	in := &q.InPool[pool]
	d := &in.divisions[id]
	for _, child := range q.Children {
		d.add(&child.InPool[pool], id, 1)
	}
	for form := Absolute; form <= Weight; form++ {
		d.wholes[form] = in.Guarantee[id] - in.divided[id]
		for i := 0; d.has(form) && i < len(q.Children); i++ {
			q.Children[i].takeShare(pool, id, form)
		}
	}
}

// takeShare gives the queue its part of its parent's guarantee, if it asks for that in a form.
func (q *Queue) takeShare(pool int, id resource.ID, form Form) {
	in, above := &q.InPool[pool], &q.Parent.InPool[pool]
	whole := above.divisions[id].wholes[form]
	all := q.Parent.rounded(above.divisions[id].asked)
	var amount int64
	switch share := in.guaranteed.at(id); {
	case form == Absolute:
		amount = shrink(in.absolute[id], whole, all.amounts)
	case share == nil || share.Form != form || share.Ratio == 0:
		return
	case form == Percent:
		// Queues made from one template may add up to more than 100.
		amount = percent(whole, share.Ratio*min(1, 100/all.ratios[form]))
	case q.Parent.hasMany():
		amount = toAmount(float64(whole) * (share.Ratio / all.ratios[form])) // None may be left short by the others' rounding.
	default:
		amount = toAmount(math.Round(float64(whole) * (share.Ratio / all.ratios[form])))
	}
	in.Guarantee[id] = min(amount, in.Max[id], above.Guarantee[id]-above.divided[id], q.unpromised(pool, id, form))
	above.divided[id] += in.Guarantee[id]
}

// join gives a queue whose terms are new its capacities, if that changes no other queue's. Otherwise the next Resize does.
func (q *Queue) join() {
	t := q.tree
	if !t.stale && q.guaranteedPools != 0 {
		for pool := range t.Pools {
			q.sumAbsolute(pool)
		}
		q.countAmongSiblings(1)
	}
	if t.stale {
		return
	}
	for pool := range t.Pools {
		q.limit(pool)
		for id := 0; q.guaranteedPools != 0 && id < len(t.Root.Max); id++ {
			if share := q.InPool[pool].guaranteed.at(resource.ID(id)); share != nil {
				q.takeShare(pool, resource.ID(id), share.Form)
			}
		}
	}
	q.sumPools()
	t.ease(&q.Gate)
}

// leave undoes join.
func (q *Queue) leave() {
	if q.tree.stale || q.guaranteedPools == 0 {
		return
	}
	q.countAmongSiblings(-1)
	for pool := range q.InPool {
		q.Parent.InPool[pool].divided.Add(q.InPool[pool].Guarantee, -1)
	}
}

// countAmongSiblings counts what the queue asks for if sign is 1, and no longer if sign is -1.
// If that would change the capacities of any other queue, it leaves all to the next Resize.
func (q *Queue) countAmongSiblings(sign int64) {
	t, parent := q.tree, q.Parent
	t.stale = t.stale || !parent.hasMany() || len(q.Children) > 0
	for pool := 0; !t.stale && pool < len(t.Pools); pool++ {
		in := &q.InPool[pool]
		t.stale = t.stale || in.lendable.set()
		for i := range parent.InPool[pool].divisions {
			id, d := resource.ID(i), &parent.InPool[pool].divisions[i]
			before := parent.rounded(d.asked)
			d.add(in, id, sign)
			t.stale = t.stale || parent.rounded(d.asked) != before || d.comesFirst(in.guaranteed.at(id))
		}
	}
}

// comesFirst reports whether others divide what a share leaves. That may be nil.
func (a *asked) comesFirst(share *Share) bool {
	return share != nil && (share.Form < Percent && a.has(Percent) || share.Form < Weight && a.has(Weight))
}

// unpromised returns what the absolute max, which is over all pools, leaves for
// a guarantee in one. Pools are divided in order, and a percentage or weight
// makes way for the amounts that later ones are guaranteed.
func (q *Queue) unpromised(pool int, id resource.ID, form Form) int64 {
	room := q.cap.At(id)
	if room == resource.Unlimited {
		return room
	}
	for other := range q.InPool {
		if in := &q.InPool[other]; other < pool {
			room -= min(room, in.Guarantee[id])
		} else if other > pool && form != Absolute {
			room -= min(room, in.absolute[id])
		}
	}
	return room
}

// shrink scales one of some amounts down, if together they exceed the whole.
func shrink(amount, whole, sum int64) int64 {
	if sum <= whole {
		return amount
	}
	high, low := bits.Mul64(uint64(amount), uint64(whole)) //nolint:gosec // Amounts are not negative.
	scaled, _ := bits.Div64(high, low, uint64(sum))        //nolint:gosec // As above.
	return int64(scaled)                                   //nolint:gosec // It is below amount.
}

// percent rounds down, but not for the error of a ratio such as 33.3 in binary.
func percent(whole int64, ratio float64) int64 {
	if ratio >= 100 {
		return whole
	}
	const margin = 1 + 1e-15
	return min(whole, toAmount(float64(whole)*ratio/100*margin))
}

func toAmount(value float64) int64 {
	if value >= math.MaxInt64 {
		return resource.Unlimited
	}
	return int64(value)
}
