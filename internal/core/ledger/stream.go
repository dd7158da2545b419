package ledger

import "github.com/allot-scheduler/allot/internal/core/queue"

// stream turns the log into entries.
type stream struct {
	listeners []Listener
	round     uint64
	// Since the last round, these applications may have changed, and those have ended.
	changed []*Application
	closed  []ApplicationEntry
	// pools has the names of the pools as of the last round, which a reload may have changed since.
	pools []string
}

// announcement is what listeners have last heard of an application.
type announcement struct {
	phase Phase
	seat  *queue.Seat
}

// Listen adds a listener. The ledger must not have any pods yet.
func (l *Ledger) Listen(listener Listener) {
	l.stream.listeners = append(l.stream.listeners, listener)
	l.stream.pools = l.tree.Pools
}

func (s *stream) noteChanged(a *Application) {
	if len(s.listeners) > 0 {
		s.changed = append(s.changed, a)
	}
}

func (s *stream) noteClosed(a *Application) {
	if len(s.listeners) == 0 {
		return
	}
	last := entryOf(a)
	last.Phase = last.Phase.final()
	last.Closed = true
	s.closed = append(s.closed, last)
}

// announce tells the listeners how each pod in the log differs from where it stood before its first move.
func (l *Ledger) announce() {
	s := &l.stream
	if len(s.listeners) == 0 {
		return
	}
	s.round++
	for _, a := range s.changed {
		l.announceApplication(a)
	}
	for i := range l.log {
		p := l.log[i].Pod
		if p.announced != s.round {
			p.announced = s.round
			l.announcePod(p, &l.log[i].From)
		}
	}
	for _, last := range s.closed {
		l.tellApplication(last)
	}
	s.changed = nil
	s.closed = nil
	s.pools = l.tree.Pools
}

func (l *Ledger) announceApplication(a *Application) {
	if a == nil || a.closed {
		return
	}
	now := announcement{a.Phase(), a.seat}
	if now != a.announced {
		a.announced = now
		l.tellApplication(entryOf(a))
	}
}

func (l *Ledger) tellApplication(entry ApplicationEntry) {
	entry.Time = l.now
	for _, listener := range l.stream.listeners {
		listener.Application(entry)
	}
}

func (l *Ledger) announcePod(p *Pod, from *Standing) {
	to := &p.standing
	l.announceApplication(from.App)
	l.announceApplication(to.App)
	l.announceHold(p, from)
	switch {
	case p.Spec().StandIn:
	case from.App == to.App && to.App != nil:
		if kind, differs := kindOf(from, to); differs {
			l.tellPod(kind, p, from, to)
		}
	default:
		if from.App != nil {
			l.tellPod(byBinding(from, Released, Withdrawn), p, from, nil)
		}
		if to.App != nil {
			l.tellPod(byBinding(to, Allocated, Requested), p, nil, to)
		}
	}
}

func (s *Standing) bound() bool { return s.State >= Running }

func byBinding(s *Standing, ifBound, ifNot PodKind) PodKind {
	if s.bound() {
		return ifBound
	}
	return ifNot
}

// kindOf says what has happened to a pod that has stayed in its application, if anything has.
func kindOf(from, to *Standing) (PodKind, bool) {
	switch {
	case from.bound() != to.bound():
		return Allocated, true
	case from.Size != to.Size:
		return Resized, true
	}
	return Reassigned, from.Seat != to.Seat || from.Pool != to.Pool
}

// tellPod makes an entry. One of the standings may be nil.
func (l *Ledger) tellPod(kind PodKind, p *Pod, from, to *Standing) {
	entry := PodEntry{Kind: kind, Time: l.now, Pod: p.Spec()}
	if from != nil {
		entry.Application = from.App.serial
		entry.Before = chargeOf(p, from, l.stream.pools)
	}
	if to != nil {
		entry.Application = to.App.serial
		entry.After = chargeOf(p, to, l.tree.Pools)
	}
	if kind == Released {
		entry.Cause = p.dismissal
	}
	for _, listener := range l.stream.listeners {
		listener.Pod(entry)
	}
}

func chargeOf(p *Pod, s *Standing, pools []string) Charge {
	charge := Charge{Request: s.Size.List, Pool: pools[s.Pool], Namespace: s.Spec.Namespace, Account: accountOf(s.Seat)}
	if s.bound() {
		charge.Node = s.Node.Name
		charge.Began = p.Began()
	}
	return charge
}
