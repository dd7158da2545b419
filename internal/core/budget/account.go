package budget

import (
	"math"
	"time"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Account is one payer's use of a budget.
type Account struct {
	Payer
	spec     *Spec
	accounts *Accounts
	lines    []line // one for each limit
	since    int64  // up to which the lines' spent is counted
	due      map[int64]*due
}

// line is an account in one resource.
type line struct {
	Limit
	spent resource.Hours
	rate  int64 // what bound pods use
	// Of the pods whose end is yet to come: the sum of their requests, and that of each request times its end.
	bounded int64
	ends    resource.Hours
	// held is what the pods that have room, and have not started, will take.
	held resource.Hours
}

func (a *Account) spent(l *line) resource.Hours {
	return l.spent.Plus(resource.HoursOf(l.rate, a.accounts.now-a.since))
}

func (a *Account) committed(l *line) resource.Hours {
	return l.ends.Minus(resource.HoursOf(l.bounded, a.accounts.now)).Plus(l.held)
}

// Run counts a bound pod from now on if sign is 1, and no longer if sign is -1.
func (a *Account) Run(request resource.List, sign int64) {
	for i := range a.lines {
		l := &a.lines[i]
		amount, _ := request.Get(l.Resource)
		l.spent = a.spent(l)
		l.rate += sign * amount
	}
	a.since = a.accounts.now
	a.accounts.expect(a)
}

// Commit counts the hours that a pod has until its end if sign is 1, and no longer if sign is -1.
// It reports whether there are any.
func (a *Account) Commit(request resource.List, end, sign int64) bool {
	if end <= a.accounts.now {
		return false
	}
	d := a.due[end]
	if d == nil {
		d = a.accounts.newDue(a, end)
	}
	for i := range a.lines {
		amount, _ := request.Get(a.lines[i].Resource)
		d.commit(i, sign*amount)
	}
	d.pods += sign
	if d.pods == 0 {
		a.accounts.settle(d)
	}
	return true
}

// Hold commits the whole run time of a pod that is yet to start if sign is 1, and no longer if sign is -1.
func (a *Account) Hold(request resource.List, runtime time.Duration, sign int64) {
	for i := range a.lines {
		l := &a.lines[i]
		amount, _ := request.Get(l.Resource)
		l.held = l.held.Plus(resource.HoursOf(sign*amount, runtime.Milliseconds()))
	}
}

// Work is a request for some run time, which is 0 if it is not known.
type Work struct {
	Request resource.Vector
	Runtime time.Duration
}

// Refuses reports whether the budget keeps some work from starting: it is spent in a resource that the
// work needs, or has less left than the work's run times take. If so, and why is not nil, it fills why in.
func (a *Account) Refuses(why *reason.Reason, work ...Work) bool {
	for i := range a.lines {
		l := &a.lines[i]
		need, asked := a.need(l, work)
		if !asked {
			continue
		}
		spent := a.spent(l)
		overspends := need != resource.Hours{} && spent.Plus(a.committed(l)).Plus(need).Compare(l.Hours) > 0
		if !overspends && spent.Compare(l.Hours) < 0 {
			continue
		}
		if why != nil {
			balance := a.balance(l)
			balance.Need = need.In(l.Resource)
			*why = reason.Reason{Kind: reason.OverBudget, Queue: a.Queue, Balance: &balance}
		}
		return true
	}
	return false
}

// need returns the hours that some work takes of a line's resource, and whether it asks for that at all.
func (a *Account) need(l *line, work []Work) (need resource.Hours, asked bool) {
	id, known := a.accounts.names.Lookup(l.Resource)
	for _, w := range work {
		if known && w.Request.At(id) > 0 {
			asked = true
			need = need.Plus(resource.HoursOf(w.Request.At(id), w.Runtime.Milliseconds()))
		}
	}
	return need, asked
}

func (a *Account) balance(l *line) reason.Balance {
	return reason.Balance{
		Queue: a.Queue, User: a.User, Group: a.Group, Resource: l.Resource, Period: a.spec.Period,
		Hours: l.Hours.In(l.Resource), Spent: a.spent(l).In(l.Resource), Committed: a.committed(l).In(l.Resource),
		Renews: a.spec.Period.Next(a.accounts.today),
	}
}

// Balances returns the account's figures in each resource.
func (a *Account) Balances() []reason.Balance {
	balances := make([]reason.Balance, len(a.lines))
	for i := range a.lines {
		balances[i] = a.balance(&a.lines[i])
	}
	return balances
}

// runsOut returns when the first resource that is not yet spent will be, at the present rate, or else the latest time.
func (a *Account) runsOut() int64 {
	const far = 1 << 50
	var first int64 = math.MaxInt64
	for i := range a.lines {
		l := &a.lines[i]
		if left := l.Hours.Minus(a.spent(l)).Float(); l.rate > 0 && left > 0 {
			first = min(first, a.accounts.now+int64(min(math.Ceil(left/float64(l.rate)), far)))
		}
	}
	return first
}

// restart sets what was spent up to a time.
func (a *Account) restart(spent map[string]resource.Hours, since int64) {
	for i := range a.lines {
		a.lines[i].spent = spent[a.lines[i].Resource]
	}
	a.since = since
}
