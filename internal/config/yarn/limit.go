package yarn

import (
	"math"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

const (
	parallelKey = "max-parallel-apps"
	unlimited   = math.MaxInt32
)

// applications returns a queue's maxapplications, which allot wants on every
// queue below one that has it. Since 0 means no limit there, a limit of 0
// comes back as barred.
func (c *converter) applications(q *draft, h *heritage) (most int64, barred bool) {
	most = unlimited
	if h.applications > 0 {
		most = h.applications
	}
	lower := func(limit int64, s *setting) {
		if limit == 0 {
			c.note(s, "approximated: a limit of 0 becomes a stopped queue")
			barred = true
		} else {
			most = min(most, limit)
		}
	}
	if limit, s := c.whole(q.scope.or(global), parallelKey, 0); s != nil {
		lower(limit, s)
	}
	if q.leaf() {
		limit, s := c.whole(q.scope, "maximum-applications", -1)
		if s == nil || limit < 0 {
			limit, s = c.whole(global, "global-queue-max-application", -1)
			if limit == 0 {
				s = nil
			}
		}
		if s != nil && limit >= 0 {
			c.note(s, "approximated: it limits running applications, and more of them wait instead of being rejected")
			lower(limit, s)
		}
	}
	if most == unlimited {
		return 0, barred
	}
	h.applications = most
	return most, barred
}

// userApplications returns root's limits on each user's running applications.
// None may be above root's own maxapplications.
func (c *converter) userApplications(ofRoot int64) *yaml.Node {
	out := sequence()
	add := func(user, key string) {
		most, s := c.whole(global, key, 0)
		switch {
		case s == nil:
			return
		case user != queue.Wildcard && !config.ValidUser(user):
			c.note(s, "dropped: a limit cannot name such a user")
			return
		case most == 0:
			c.note(s, "approximated: the limit is 1, since 0 would mean none")
			most = 1
		case ofRoot > 0:
			most = min(most, ofRoot)
		}
		limit := flow(mapping())
		put(limit, "users", sequence(scalar(user)))
		put(limit, "maxapplications", integer(most))
		out.Content = append(out.Content, limit)
	}
	for _, s := range c.list {
		if rest, ok := strings.CutPrefix(s.key, keyPrefix+"user."); ok {
			if user, ok := strings.CutSuffix(rest, "."+parallelKey); ok && user != queue.Wildcard {
				add(user, "user."+rest)
			}
		}
	}
	add(queue.Wildcard, "user."+parallelKey)
	return out
}
