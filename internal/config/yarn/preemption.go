package yarn

// preemption converts what allot has of YARN's settings for preemption. A key
// that is asked for here is no longer reported as dropped.
func (c *converter) preemption(q *draft) []property {
	const key = "preemption.policy"
	switch disabled, s := c.flag(q.scope, "disable_preemption"); {
	case s == nil:
		return nil
	case disabled:
		return []property{{key, "disabled"}}
	default:
		return []property{{key, "default"}}
	}
}
