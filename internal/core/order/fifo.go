package order

func init() {
	ApplicationPolicies[""] = fifo{}
	ApplicationPolicies["fifo"] = fifo{}
}

// fifo goes by priority, then age.
type fifo struct{}

func (fifo) Steady() bool { return true }

func (fifo) Rank(f Facts) Rank {
	if f.PriorityFirst {
		// Age is left to the Key, so that decayed usage can come before it.
		return withPriority(f, 0)
	}
	return withPriority(f, float64(f.Submitted))
}
