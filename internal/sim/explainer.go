package sim

// explainer says when the engine should explain its waiting pods. A scheduler
// has it do so after any change, and that also moves their demand to the pool
// which they wait for. Without pools it would change nothing.
type explainer struct {
	pools bool
	due   bool
	// spent is the waiting pods that were explained, less what new ones have paid for.
	// It keeps the cost of a long backlog in proportion to the trace.
	spent int
}

func (e *explainer) asked() {
	const paid = 10
	e.due = e.pools
	e.spent -= paid
}

// explain reports whether it has had the engine explain, after which a step must follow.
func (p *player) explain() bool {
	const free = 10_000_000
	e := &p.explainer
	if !e.due || e.spent > free {
		return false
	}
	e.due = false
	e.spent += p.engine.Counts().Waiting
	p.engine.Explain()
	return true
}
