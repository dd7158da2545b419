package gang

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/work"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/binding"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// Gangs are all gangs.
type Gangs struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	backlog *backlog.Backlog
	binder  *binding.Binder
	timers  *timer.Queue
	outbox  *decision.Outbox
	wear    Wear

	all        order.Bag[*Gang]
	byApp      map[*ledger.Application]map[string]*Gang
	members    ledger.Table[*Member]
	namespaces map[string]*namespace
	stands     map[standKey]*stand
	due        []*Gang
	wornOut    []*Gang // that are shielded for their wear; some may have started since
	resources  int     // names that were known when the gangs were last measured
}

// Wear returns how often an application has been preempted.
type Wear func(*ledger.Application) int

// New returns an empty set.
func New(l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, binder *binding.Binder, timers *timer.Queue, outbox *decision.Outbox, wear Wear) *Gangs {
	return &Gangs{
		ledger: l, placer: placer, backlog: b, binder: binder, timers: timers, outbox: outbox, wear: wear,
		byApp: map[*ledger.Application]map[string]*Gang{}, namespaces: map[string]*namespace{},
		stands: map[standKey]*stand{},
	}
}

func indexOfGang(g *Gang) *int32 { return &g.index }

// All returns every gang. They are to be read only.
func (s *Gangs) All() []*Gang { return s.all }

// In returns the gangs of an application, by key.
func (s *Gangs) In(app *ledger.Application) []*Gang {
	var gangs []*Gang
	for _, g := range s.byApp[app] {
		gangs = append(gangs, g)
	}
	slices.SortFunc(gangs, func(a, b *Gang) int { return cmp.Compare(a.key, b.key) })
	return gangs
}

// open returns one of an application's gangs, which it adds if need be.
func (s *Gangs) open(app *ledger.Application, key string) *Gang {
	if g := s.byApp[app][key]; g != nil {
		return g
	}
	if s.byApp[app] == nil {
		s.byApp[app] = map[string]*Gang{}
	}
	g := &Gang{app: app, key: key}
	s.byApp[app][key] = g
	s.all.Add(g, indexOfGang)
	s.inherit(g)
	return g
}

// close removes a gang that has no members, if it is still there.
func (s *Gangs) close(g *Gang) {
	g.timer.Stop()
	s.wishFor(g, nil)
	gangs := s.byApp[g.app]
	if gangs[g.key] != g {
		return
	}
	delete(gangs, g.key)
	if len(gangs) == 0 {
		delete(s.byApp, g.app)
	}
	s.all.Remove(g, indexOfGang)
}

// CloseAll ends the gangs of an application that ends.
func (s *Gangs) CloseAll(app *ledger.Application) {
	for _, g := range s.In(app) {
		s.close(g)
	}
}

// TermsOf returns what a waiting pod's gang asks of it, and a reason if that keeps it from being tried.
func (s *Gangs) TermsOf(p *ledger.Pod) (place.Terms, *reason.Reason) {
	m := s.members.Get(p)
	if m == nil {
		return place.Terms{}, nil
	}
	g := m.gang
	return place.Terms{Roster: g.roster, Domain: g.start.domain, Urgent: m.urgent}, cmp.Or(m.failure, g.hindrance)
}

// refile puts a gang's waiting members where their terms now say.
func (s *Gangs) refile(g *Gang) {
	for _, m := range g.members {
		if m.pod.State() == ledger.Waiting {
			s.backlog.File(m.pod)
		}
	}
}

// Remeasure has every gang reviewed if another resource has become known.
func (s *Gangs) Remeasure() {
	known := s.ledger.Names().Len()
	if known == s.resources {
		return
	}
	s.resources = known
	for _, g := range s.all {
		s.list(g)
	}
}

// list has a gang reviewed before the next decision.
func (s *Gangs) list(g *Gang) {
	if !g.listed {
		g.listed = true
		s.due = append(s.due, g)
	}
}

// listAt has something done at a time, and the gang then reviewed. It replaces the gang's timer.
func (s *Gangs) listAt(g *Gang, at time.Time, do func()) {
	g.timer.Stop()
	g.timer = s.timers.At(at, func() {
		do()
		s.list(g)
	})
}

// Due reports whether any gang is to be reviewed.
func (s *Gangs) Due() bool { return len(s.due) > 0 }

// Evict has running pods go, and reports whether they will.
type Evict func(why *reason.Reason, pods ...*ledger.Pod) bool

// Review takes some of the gangs whose members have changed as far as they can go, while binds may be asked for.
func (s *Gangs) Review(evict Evict) {
	const membersInATurn = 1024
	for left := membersInATurn; left > 0 && s.Due() && !s.outbox.Full(); {
		g := s.due[0]
		left -= 1 + len(g.members)
		s.ledger.Work().Look(1 + len(g.members)*work.LooksPerUnit/4)
		s.due = s.due[1:]
		g.listed = false
		g.lowerMinimum()
		switch {
		case !g.phase.hasStarted():
		case g.live == 0 && !g.awaitsPods():
			s.disband(g)
		case !g.isOver() && !g.isScaledDown():
			s.holdForLosses(g)
		case g.phase != Formed:
			s.finish(g, whole)
		default:
			g.start.losses = nil
		}
		switch g.phase {
		case Undeclared, Forming:
			s.form(g, evict)
		case Claiming:
			// Its handover decides what becomes of it.
		case Started, Overdue:
			s.complete(g, evict)
		case Formed:
			s.mark(g)
		case Broken:
			s.mend(g, evict)
		}
		s.ledger.Publish()
	}
}

// Audit returns a fault for each stand-in that no gang has a use for, and for each member that could start though its gang forbids it.
func (s *Gangs) Audit() error {
	var faults []error
	for _, p := range s.ledger.Pods() {
		if _, hindrance := s.TermsOf(p); hindrance != nil && s.backlog.LineOf(p) != nil {
			faults = append(faults, fmt.Errorf("pod %s stands in a line despite this: %s", p.Spec().Name, hindrance))
		}
		if !p.Spec().StandIn || p.Spec().Foreign {
			continue
		}
		if m := s.members.Get(p); m == nil || m.gang.phase == Formed || m.gang.phase <= Forming && m.gang.stand == nil {
			faults = append(faults, fmt.Errorf("stand-in %s outlives its gang's start", p.Spec().Name))
		}
	}
	return errors.Join(faults...)
}
