package yarn

import (
	"regexp"
	"strings"

	"github.com/allot-scheduler/allot/internal/text"
)

// reasons say why a setting that nothing asked for is dropped. A pattern is
// matched against the key without the common prefix and its queue's path, and
// the first match decides.
var reasons = []struct {
	keys *regexp.Regexp
	why  string
}{
	{regexp.MustCompile(`^yarn\.resourcemanager\.scheduler\.monitor\.policies$`), "allot has one policy of preemption"},
	{regexp.MustCompile(`preemption\.monitoring_interval$`), "allot has rounds only with total_preemption_per_round, and otherwise preempts as soon as it may"},
	{regexp.MustCompile(`preemption\.natural_termination_factor$`), "allot evicts all that a placement needs at once"},
	{regexp.MustCompile(`after-satisfied\.max-wait-before-kill$`), "a queue has one preemption.delay, for balancing too"},
	{regexp.MustCompile(`intra-queue-preemption\.(minimum-threshold|max-allowable-limit)$`), "preemption within a leaf has no threshold or budget"},
	{regexp.MustCompile(`intra-queue-preemption\.(disable_preemption|preemption-order-policy)$`), "it counts only with intra-queue-preemption.enabled, as in YARN"},
	{regexp.MustCompile(`underutilized-preemption\.`), "no queue loses pods below its guarantee, whatever its priority"},
	{regexp.MustCompile(`(conservative-drf|select_based_on_reserved_containers|lazy-preemption-enabled)$`), "allot always evicts for a placement that it has found, and no more"},
	{regexp.MustCompile(`preemption|^yarn\.resourcemanager\.scheduler\.monitor\.`), "allot's preemption has no such setting"},
	{regexp.MustCompile(`parent-template\.`), "a created parent has no settings"},
	{regexp.MustCompile(`template\.acl_`), "a created queue has only the ACLs of the queues above it"},
	{regexp.MustCompile(`(max-queues|maximum-queue-depth)$`), "allot has fixed limits on created queues"},
	{regexp.MustCompile(`(queue-auto-removal\.enable|queue-expiration-time)$`), "a created queue goes when its last application ends"},
	{regexp.MustCompile(`fail-on-exceeding-parent-capacity$`), "a queue is created whatever its parent has left"},
	{regexp.MustCompile(`acl_(administer_jobs|submit_jobs|administer_queues)$`), "YARN ignores this key too; its ACLs are acl_submit_applications and acl_administer_queue"},
	{regexp.MustCompile(`default-node-label-expression$`), "a pod tries its queue's guaranteed pools first, and needs a nodeSelector to keep to one"},
	{regexp.MustCompile(`accessible-node-labels\..*maximum-am-resource-percent$`), "drivers have one cap over all pools"},
	{regexp.MustCompile(`^accessible-node-labels\..*capacity$`), "no pool has this label"},
	{regexp.MustCompile(`default-application-lifetime$`), "a pod cannot ask for a lifetime, so only the maximum holds"},
	{
		regexp.MustCompile(`(application-priority|acl_application_max_priority)$|priority-mappings`),
		"a pod's priority comes from its PriorityClass, and only a ResourceQuota limits who may use one",
	},
	{regexp.MustCompile(`^priority$`), "it counts only below a parent with priority-utilization, as in YARN"},
	{regexp.MustCompile(`^maximum-applications$`), "allot rejects no application for their number, and only a leaf's limit is converted"},
	{regexp.MustCompile(`^(minimum-user-limit-percent|user-limit-factor|maximum-am-resource-percent)$`), "YARN reads it only on a leaf"},
	{regexp.MustCompile(`^ordering-policy\.fair\.`), "it counts only in a leaf with the fair order, as in YARN"},
	{regexp.MustCompile(`^maximum-allocation-`), "maximum-allocation wins, as in YARN"},
	{regexp.MustCompile(`^mapping-rule-json-file$`), "no other file is read, so its rules are missing; put them in mapping-rule-json"},
	{regexp.MustCompile(`^(mapping-rule-json|queue-mappings)$|queue-placement-rules\.app-name$`), "mapping-rule-format chooses the other format"},
	{regexp.MustCompile(`^(legacy-queue-mode\.enabled|allow-zero-capacity-sum)$`), "allot always lets forms mix, and shares add up to less than 100"},
	{regexp.MustCompile(`locality`), "Kubernetes has affinity in place of delays for locality"},
	{regexp.MustCompile(`^(per-node-heartbeat|schedule-asynchronously|multi-node)`), "allot does not schedule by heartbeats"},
	{regexp.MustCompile(`template\.`), "no created leaf takes this setting"},
}

// noteUnused reports every setting that nothing has asked for.
func (c *converter) noteUnused() {
	for _, s := range c.list {
		if !s.used {
			c.note(s, "dropped: %s", c.whyUnused(s))
		}
	}
}

func (c *converter) whyUnused(s *setting) string {
	rest, ours := strings.CutPrefix(s.key, keyPrefix)
	q := c.owner(rest)
	switch {
	case q == nil:
	case !ours:
		return "the key lacks " + keyPrefix + " at its start"
	case !strings.HasPrefix(rest, q.path):
		return "the queue is declared as " + q.path + ", and YARN minds the case"
	default:
		rest = strings.TrimPrefix(rest[len(q.path):], ".")
	}
	for _, r := range reasons {
		if r.keys.MatchString(rest) {
			return r.why
		}
	}
	first, _, dotted := strings.Cut(rest, ".")
	switch {
	case !ours:
		return "it is not a setting of the Capacity Scheduler"
	case q == nil && c.byPath[rootName+"."+strings.ToLower(first)] != nil:
		return "the path lacks root, so YARN ignores it too"
	case q != nil && dotted:
		return "allot has no such setting, and " + q.path + " declares no queue " + text.Quote(first)
	}
	return "allot has no such setting"
}
