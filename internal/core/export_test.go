package core

// PendingPriorities lists the priority of each pod that waits in a leaf, in order.
func (e *Engine) PendingPriorities(path string) []int32 {
	return histogram(e.ledger.Tree.Lookup(path).Priorities)
}
