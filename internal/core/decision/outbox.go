package decision

// Outbox gathers decisions until the engine hands them out. It counts binds against
// the window of the step, wherever they are decided. The zero value is empty and full.
type Outbox struct {
	decisions []Decision
	window    int
	halted    bool
}

// Open says how many more binds may be asked for.
func (o *Outbox) Open(window int) {
	o.window = window
	o.halted = false
}

// Halt has no more gangs start before the outbox is opened again.
func (o *Outbox) Halt() { o.halted = true }

// Halted reports whether Halt has been called since Open.
func (o *Outbox) Halted() bool { return o.halted }

// Full reports that no gang may start. One that does start is never cut short, so it may pass the window.
func (o *Outbox) Full() bool { return o.window <= 0 || o.halted }

// Add adds a decision.
func (o *Outbox) Add(d Decision) {
	if start, ok := d.(*Start); ok {
		o.window -= len(start.Members)
	}
	o.decisions = append(o.decisions, d)
}

// Take returns the decisions since the last call, in order.
func (o *Outbox) Take() []Decision {
	decisions := o.decisions
	o.decisions = nil
	return decisions
}
