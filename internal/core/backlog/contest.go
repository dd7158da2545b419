package backlog

import (
	"cmp"
	"math/bits"
	"slices"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A parked line that the ends of other pods would let start contends for something. The lines of
// one leaf that contend for the same form a contest, and the first of them is its head.
// Only a head has a reservation.

// Stake is what a line contends for: a quota, or else one kind of resource on the nodes that suit it.
type Stake struct {
	Quota queue.Quota

	Resource resource.ID
	pools    uint64
	class    unique.Handle[string]
	pinned   bool
}

// contest is the lines of one leaf that have one stake.
type contest struct {
	stake    Stake
	lines    order.Tree[*contender]
	inBranch int32
}

// contender is a line in its contest.
type contender struct {
	position
	contest *contest
	entry   order.Entry[*contender]
}

// position has copies of what orders a line, so that keys change one at a time.
type position struct {
	line  *Line
	key   order.Key // of its group
	first *waiter
}

func (l *Line) position() position { return position{l, l.group.rankedAs, l.first} }

func (c *contender) Compare(other *contender) int {
	a, b := c.line, other.line
	if a.terms.Urgent != b.terms.Urgent {
		return oneIf(b.terms.Urgent) - oneIf(a.terms.Urgent)
	}
	return cmp.Or(c.key.Compare(&other.key), cmp.Compare(b.priority, a.priority), c.first.Compare(other.first))
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func indexInBranch(c *contest) *int32 { return &c.inBranch }

// findStake works out what a line that is being parked contends for, if anything.
// One that lacks only what is promised to others does not: it is tried again as that changes.
func (b *Backlog) findStake(l *Line) {
	if b.ledger.Config().Reservation.Disabled || l.failure.Stopped() || b.outgrowsAPool(l) {
		return
	}
	r := l.request
	cohort := l.failure.CohortOf(r)
	open := l.verdict.Pools
	if len(b.ledger.Tree().Pools) > 1 {
		open &= b.placer.Suitable(cohort)
	}
	switch {
	case open != 0:
		class := &cohort.Spec.Class
		l.stake = Stake{Resource: b.kindOf(r.Ask.Request), pools: open, class: class.Nodes, pinned: class.Pinned != ""}
		l.hasStake = true
	case l.verdict.Depths != 0 || l.verdict.Gate != nil:
		l.shortage = r.Seat.Awaits(&r.Ask, r.First.Pool())
		if l.shortage != nil {
			l.stake = Stake{Quota: l.shortage.Quota()}
			l.hasStake = true
		}
	}
}

// outgrowsAPool reports whether the members of a gang that can use only one pool are too many for its max there.
func (b *Backlog) outgrowsAPool(l *Line) bool {
	r := l.request
	for rest := l.verdict.Partly; rest != 0; rest &= rest - 1 {
		pool := bits.TrailingZeros64(rest)
		var need resource.Vector
		for i := range r.Cohorts {
			if c := &r.Cohorts[i]; b.placer.Suitable(c)&r.Seat.Pools(&r.Ask) == 1<<pool {
				need.AddTimes(b.placer.WorstOf(c.Spec, c.Size), c.Count())
			}
		}
		if r.Seat.TooLargeIn(pool, need) {
			return true
		}
	}
	return false
}

// kindOf returns the first device that a request asks for, or else the resource of which it needs most.
func (b *Backlog) kindOf(request resource.Vector) resource.ID {
	for i, amount := range request {
		if id := resource.ID(i); amount > 0 && b.ledger.Names().IsDevice(id) {
			return id
		}
	}
	return request[:min(len(request), int(resource.Pods))].Dominant(b.ledger.Tree().Root.Max)
}

// Stake returns what a parked line contends for, if anything.
func (l *Line) Stake() (Stake, bool) { return l.stake, l.hasStake }

// Shortage is the quota that a line contends for, as it stood when the line was parked, or nil.
func (l *Line) Shortage() *queue.Shortage { return l.shortage }

func (l *Line) contends() bool { return l.hasStake && !l.passed }

// fileContender keeps a line that hangs in its group in the contest for its stake.
func (b *Backlog) fileContender(l *Line) {
	if c := l.contender; c != nil && (!l.contends() || c.contest.stake != l.stake) {
		l.withdraw()
	}
	if !l.contends() {
		return
	}
	if l.contender == nil {
		l.contender = &contender{contest: l.branch.contestFor(l.stake)}
	}
	c := l.contender
	c.position = l.position()
	c.contest.lines.Put(&c.entry, c, order.Lead{}, &order.Summary{})
}

func (br *Branch) contestFor(stake Stake) *contest {
	c := br.byStake[stake]
	if c == nil {
		if br.byStake == nil {
			br.byStake = map[Stake]*contest{}
		}
		c = &contest{stake: stake}
		br.byStake[stake] = c
		br.contests.Add(c, indexInBranch)
	}
	return c
}

// withdraw takes a line out of its contest, if it is in one.
func (l *Line) withdraw() {
	if l.contender == nil {
		return
	}
	c := l.contender.contest
	c.lines.Remove(&l.contender.entry)
	l.contender = nil
	if c.lines.Empty() {
		delete(l.branch.byStake, c.stake)
		l.branch.contests.Remove(c, indexInBranch)
	}
}

// HeadOf returns the head of a contest in a line's leaf, or nil.
func (l *Line) HeadOf(stake Stake) *Line {
	if c := l.branch.byStake[stake]; c != nil {
		return c.lines.First().line
	}
	return nil
}

// IsHead reports whether a line is the head of a contest. One that has ended is not.
func (l *Line) IsHead() bool {
	return l.contender != nil && l.contender.contest.lines.First() == l.contender
}

// Version changes whenever any line of the same leaf does, or the order there.
func (l *Line) Version() uint64 { return l.branch.version }

// AnyHead reports whether any line contends.
func (b *Backlog) AnyHead() bool { return b.root.summary().Mask&contends != 0 }

// EachHead visits the heads of all contests in order, until visit returns true. An urgent one comes first, and again in its turn.
func (b *Backlog) EachHead(visit func(*Line) bool) {
	isUrgent := func(l *Line) bool { return l.terms.Urgent && visit(l) }
	if b.root.summary().Mask&urgent == 0 || !b.root.eachHead(contends|urgent, isUrgent) {
		b.root.eachHead(contends, visit)
	}
}

// EachHeadBeside visits the heads in a line's leaf in order, until visit returns true.
func (l *Line) EachHeadBeside(visit func(*Line) bool) { l.branch.eachHead(contends, visit) }

func (br *Branch) eachHead(mask uint64, visit func(*Line) bool) bool {
	switch len(br.contests) {
	case 0:
		has := func(s *order.Summary) bool { return s.Mask&mask == mask }
		return br.children.Search(has, func(child *Branch) bool { return child.eachHead(mask, visit) })
	case 1:
		return visit(br.contests[0].lines.First().line)
	}
	heads := make([]*contender, len(br.contests))
	for i, c := range br.contests {
		heads[i] = c.lines.First()
	}
	slices.SortFunc(heads, (*contender).Compare)
	return slices.ContainsFunc(heads, func(head *contender) bool { return visit(head.line) })
}

// Before reports whether a line comes before another in scheduling order, as of the last Settle. It is false if either has ended.
func (l *Line) Before(other *Line) bool {
	x, y := l.branch, other.branch
	switch {
	case l.group == nil || other.group == nil:
		return false
	case l.terms.Urgent != other.terms.Urgent:
		return l.terms.Urgent
	case l.group == other.group:
		return l.Compare(other) < 0
	case x == y:
		return l.group.Compare(other.group) < 0
	}
	for x.parent != y.parent {
		if x.queue.Depth > y.queue.Depth {
			x = x.parent
		} else {
			y = y.parent
		}
	}
	return x.Compare(y) < 0
}

func indexInPassed(l *Line) *int32 { return &l.inPassed }

// Pass takes a line that can use no reservation out of its contest, until Reconsider.
func (b *Backlog) Pass(l *Line) {
	if !l.passed {
		l.passed = true
		b.passed.Add(l, indexInPassed)
		b.staleLine(l)
	}
}

func (b *Backlog) unpass(l *Line) {
	if l.passed {
		l.passed = false
		b.passed.Remove(l, indexInPassed)
	}
}

// Passed is the number of lines to reconsider.
func (b *Backlog) Passed() int { return len(b.passed) }

// Reconsider lets the lines that have passed contend again.
func (b *Backlog) Reconsider() {
	for _, l := range b.passed {
		l.passed = false
		b.staleLine(l)
	}
	b.passed = nil
}
