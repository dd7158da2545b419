package ledger

import "iter"

// HoldListener hears how the room that is held changes, for stand-ins and for pods that await their victims.
type HoldListener interface {
	// Hold gives what a record was held for until a time, and what it is from then on. Either may be zero.
	Hold(time int64, before, after Charge)
}

func (l *Ledger) announceHold(p *Pod, from *Standing) {
	to := &p.standing
	if from.State != Held && to.State != Held {
		return
	}
	before := heldFor(p, from, l.stream.pools)
	after := heldFor(p, to, l.tree.Pools)
	for _, listener := range l.stream.listeners {
		if hears, ok := listener.(HoldListener); ok {
			hears.Hold(l.now, before, after)
		}
	}
}

func heldFor(p *Pod, s *Standing, pools []string) Charge {
	if s.State != Held || s.App == nil {
		return Charge{}
	}
	return chargeOf(p, s, pools)
}

// Charges yields how each pod of an application counts that is bound or held, as the stream has last said.
// The charge of a hold has no Node.
func (l *Ledger) Charges() iter.Seq[Charge] {
	return func(yield func(Charge) bool) {
		for _, p := range l.pods {
			s := &p.standing
			if s.App != nil && (s.bound() || s.State == Held) && !yield(chargeOf(p, s, l.tree.Pools)) {
				return
			}
		}
	}
}

// Account is whom the application counts against.
func (a *Application) Account() Account { return accountOf(a.seat) }
