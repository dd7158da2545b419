package virtual

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// LongestDelay returns the longest that a configuration puts off a preemption.
// A run that is to see every preemption must look at least that far ahead.
func LongestDelay(config *queue.Config) time.Duration {
	longest := queue.DefaultPreemptionDelay
	var visit func(*queue.Spec)
	visit = func(spec *queue.Spec) {
		longest = max(longest, spec.Settings.PreemptionDelay, spec.Settings.MinRuntime)
		if spec.Template != nil {
			longest = max(longest, spec.Template.Settings.PreemptionDelay, spec.Template.Settings.MinRuntime)
		}
		if config.Preemption.Quota {
			longest = max(longest, spec.Settings.QuotaDelay)
		}
		for _, child := range spec.Children {
			visit(child)
		}
	}
	visit(config.Root)
	return longest
}
