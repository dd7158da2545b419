package order

func init() {
	QueuePolicies["utilization"] = utilization{}
	QueuePolicies["priority-utilization"] = utilization{byPriority: true}
}

// utilization is YARN's order of queues: those with a guarantee first, then the
// least used, then the larger guarantee. By priority, the higher priority wins
// among queues on the same side of their guarantee.
type utilization struct{ byPriority bool }

func (utilization) Steady() bool { return false }

func (u utilization) Rank(f Facts) Rank {
	const below, satisfied, unguaranteed = 0, 1, 2
	rank := Rank{below, 0, f.Utilization, -f.Guarantee}
	switch {
	case f.Guarantee == 0:
		rank.First = unguaranteed
		rank.Third = f.Share
	case f.Utilization >= 1:
		rank.First = satisfied
	}
	if u.byPriority {
		rank.Second = -float64(f.Priority)
	}
	return rank
}
