package order

func init() {
	ApplicationPolicies["fair"] = fair{}
	QueuePolicies[""] = fair{}
	QueuePolicies["fair"] = fair{}
}

// fair goes by priority, then the lowest dominant share.
type fair struct{}

func (fair) Steady() bool { return false }

func (fair) Rank(f Facts) Rank { return withPriority(f, f.Share) }
