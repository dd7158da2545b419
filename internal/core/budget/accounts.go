package budget

import (
	"cmp"
	"iter"
	"maps"
	"time"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Accounts are all under one configuration.
type Accounts struct {
	names *resource.Names
	zone  *time.Location
	open  map[Payer]*Account
	// past has what the payers without an open account have spent.
	past map[calendar.Period]Spending
	due  order.Heap[*due]

	now, midnight int64
	today         calendar.Date
	// next is no later than midnight, nor than when any account runs out.
	next int64
}

// NewAccounts returns accounts that have spent nothing. Their days begin in a zone.
func NewAccounts(names *resource.Names, zone *time.Location) *Accounts {
	return &Accounts{names: names, zone: zone, open: map[Payer]*Account{}, past: map[calendar.Period]Spending{}}
}

// Succeed takes over the time and the spending of the accounts under the last configuration. None may be open yet.
func (s *Accounts) Succeed(old *Accounts) {
	s.today = old.today
	s.SetTime(old.now)
	s.past = old.Spending()
}

// Open returns a new account with what its payer has spent. The payer must have no other that is open.
func (s *Accounts) Open(payer Payer, spec *Spec) *Account {
	a := s.Peek(payer, spec)
	s.open[payer] = a
	return a
}

// Close puts away an account that counts no pod. What it has spent is remembered.
func (s *Accounts) Close(a *Account) {
	delete(s.open, a.Payer)
	remember(s.past, a)
}

// Peek returns the payer's open account, or else one that is only to be read.
func (s *Accounts) Peek(payer Payer, spec *Spec) *Account {
	if a := s.open[payer]; a != nil {
		return a
	}
	a := &Account{Payer: payer, spec: spec, accounts: s, due: map[int64]*due{}}
	for _, limit := range spec.Limits {
		a.lines = append(a.lines, line{Limit: limit})
	}
	a.restart(s.past[spec.Period][payer], s.now)
	return a
}

// Payers yields those that have an open account or have spent anything, in no order, and some more than once.
func (s *Accounts) Payers() iter.Seq[Payer] {
	return func(yield func(Payer) bool) {
		for payer := range s.open {
			if !yield(payer) {
				return
			}
		}
		for _, spending := range s.past {
			for payer := range spending {
				if !yield(payer) {
					return
				}
			}
		}
	}
}

// Spending returns a copy of all that has been spent.
func (s *Accounts) Spending() map[calendar.Period]Spending {
	all := map[calendar.Period]Spending{}
	for period, spending := range s.past {
		all[period] = maps.Clone(spending)
	}
	for _, a := range s.open {
		remember(all, a)
	}
	return all
}

func remember(all map[calendar.Period]Spending, a *Account) {
	spent := map[string]resource.Hours{}
	for i := range a.lines {
		spent[a.lines[i].Resource] = a.spent(&a.lines[i])
	}
	if all[a.spec.Period] == nil {
		all[a.spec.Period] = Spending{}
	}
	all[a.spec.Period][a.Payer] = spent
}

// Recall replaces all that has been spent up to now in the periods of some kinds.
func (s *Accounts) Recall(all map[calendar.Period]Spending) {
	for period, spending := range all {
		s.past[period] = maps.Clone(spending)
	}
	for _, a := range s.open {
		if spending, given := all[a.spec.Period]; given {
			a.restart(spending[a.Payer], s.now)
			s.expect(a)
		}
	}
}

// SetTime gives the time, which never goes back. It reports whether a day has ended, so that budgets may have been renewed.
func (s *Accounts) SetTime(now int64) bool {
	s.now = now
	for len(s.due) > 0 && s.due[0].end <= now {
		s.settle(s.due[0])
	}
	if now < s.next {
		return false
	}
	ended := now >= s.midnight
	if ended {
		s.renew()
	}
	s.next = s.midnight
	for _, a := range s.open {
		s.expect(a)
	}
	return ended
}

func (s *Accounts) renew() {
	last := s.today
	s.today = max(last, calendar.DateOf(time.UnixMilli(s.now), s.zone)) // A zone further west opens no day again.
	s.midnight = (s.today + 1).Start(s.zone).UnixMilli()
	over := func(period calendar.Period, _ Spending) bool { return period.First(s.today) > last }
	maps.DeleteFunc(s.past, over)
	for _, a := range s.open {
		if over(a.spec.Period, nil) {
			a.restart(nil, a.spec.Period.First(s.today).Start(s.zone).UnixMilli())
		}
	}
}

func (s *Accounts) expect(a *Account) { s.next = min(s.next, a.runsOut()) }

// Next returns a time by which SetTime should be called, since a budget may then be spent or renewed. It is zero while no account is open.
func (s *Accounts) Next() time.Time {
	if len(s.open) == 0 {
		return time.Time{}
	}
	return time.UnixMilli(s.next)
}

// due is the pods of an account that have one end. When that has come they commit nothing more, whether or not they go.
type due struct {
	account *Account
	end     int64
	pods    int64
	amounts []int64 // by line
	index   int
}

func (d *due) Compare(other *due) int { return cmp.Compare(d.end, other.end) }
func (d *due) Index() *int            { return &d.index }

func (d *due) commit(i int, amount int64) {
	l := &d.account.lines[i]
	d.amounts[i] += amount
	l.bounded += amount
	l.ends = l.ends.Plus(resource.HoursOf(amount, d.end))
}

func (s *Accounts) newDue(a *Account, end int64) *due {
	d := &due{account: a, end: end, amounts: make([]int64, len(a.lines))}
	a.due[end] = d
	s.due.Add(d)
	return d
}

func (s *Accounts) settle(d *due) {
	for i, amount := range d.amounts {
		d.commit(i, -amount)
	}
	delete(d.account.due, d.end)
	s.due.Remove(d)
}
