package yarn

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

const (
	labelsKey = "accessible-node-labels"
	// poolLabel is the Kubernetes label whose value is a node's label in YARN.
	poolLabel = "allot.dev/pool"
)

var (
	// validLabel is what YARN and Kubernetes both take.
	validLabel = regexp.MustCompile(`^[0-9a-zA-Z]([0-9a-zA-Z_-]{0,61}[0-9a-zA-Z])?$`)
	// labelKeys captures the queue, and the label if the key has one.
	labelKeys = regexp.MustCompile(`^` + regexp.QuoteMeta(keyPrefix) + `(root.*?)` +
		`(?:\.leaf-queue-template|\.auto-queue-creation-v2\.(?:leaf-)?template)?` +
		`\.` + labelsKey + `(?:\.([^.]+)\.(?:maximum-)?capacity)?$`)
)

func labelPrefix(label string) string { return labelsKey + "." + label + "." }

// poolName differs from the label only where that is the name of the unlabelled nodes.
func poolName(label string) string {
	if label == queue.DefaultPool {
		return "label:" + label
	}
	return label
}

// findLabels collects the labels that the queues mention. YARN declares them elsewhere.
func (c *converter) findLabels() {
	for _, s := range c.list {
		if !strings.Contains(s.key, labelsKey) {
			continue
		}
		parts := labelKeys.FindStringSubmatch(s.key)
		if parts == nil {
			continue
		}
		path, _, _ := strings.Cut(parts[1], ".*")
		switch q := c.byPath[strings.ToLower(path)]; {
		case q == nil || q.path != path:
		case parts[2] == "":
			for _, label := range items(s.value) {
				c.addLabel(s, label)
			}
		case strings.TrimSpace(s.value) != "-1": // Ambari writes that for a label which no node has
			c.addLabel(s, parts[2])
		}
	}
	if len(c.labels) > 0 {
		c.noteLine(0, "each node label becomes an exclusive pool: label its nodes %s=NAME, and add exclusive: false where YARN's label lends", poolLabel)
		c.noteLine(0, "a pod may run in any pool that its queue may use, without asking for it as in YARN; taint a pool's nodes to keep out pods that do not ask")
	}
}

func (c *converter) addLabel(s *setting, label string) {
	switch {
	case label == "*" || slices.Contains(c.labels, label):
	case !validLabel.MatchString(label):
		c.note(s, "dropped: the label %s is not 1 to 63 letters and digits with - or _ between them", text.Quote(label))
	case len(c.labels) == queue.MaxPools:
		c.refuse(s, "there are more labels than the limit of %d", queue.MaxPools)
	default:
		c.labels = append(c.labels, label)
	}
}

func (c *converter) nodePools() *yaml.Node {
	out := sequence()
	for _, label := range c.labels {
		pool := mapping()
		selector := mapping()
		put(selector, poolLabel, scalar(label))
		put(pool, "name", scalar(poolName(label)))
		put(pool, "selector", flow(selector))
		out.Content = append(out.Content, pool)
	}
	return out
}

// pools adds a queue's pools. In allot a queue that names a pool opens it to
// its whole subtree, while in YARN a child may have fewer labels than its
// parent. So a pool is named as low as its terms allow, and closed again where
// YARN keeps a queue out.
func (c *converter) pools(q *draft, h *heritage, out *yaml.Node) {
	list := c.narrowLabels(q, h)
	for i, label := range c.labels {
		bit := uint64(1) << i
		pool := poolName(label)
		var t terms
		if h.denied&bit == 0 {
			t = c.terms(q, labelPrefix(label), pool, h)
			if len(t.guaranteed)+len(t.max) == 0 && (!q.leaf() || h.named&bit != 0) {
				continue
			}
			h.named |= bit
		} else {
			c.dropLabelTerms(q, label)
			if h.named&bit == 0 || h.closed&bit != 0 {
				continue
			}
			c.note(list, "a queue above opens the pool %s to its subtree, so a max that admits no pod closes it here", pool)
			t.max = nothing
			h.closed |= bit
		}
		if c.spend(1) {
			out.Content = append(out.Content, scalar(pool), flow(t.node()))
		}
	}
}

// narrowLabels applies a queue's own list of labels, if it has one, and returns it.
func (c *converter) narrowLabels(q *draft, h *heritage) *setting {
	s := c.raw(q.scope, labelsKey)
	if s == nil {
		return nil
	}
	listed := items(s.value)
	if s.value == "" {
		c.note(s, "the empty value is read as no labels; remove the key to inherit the parent's")
	}
	everything := slices.Contains(listed, "*")
	for i, label := range c.labels {
		switch bit := uint64(1) << i; {
		case !everything && !slices.Contains(listed, label):
			h.denied |= bit
		case h.denied&bit != 0:
			c.note(s, "approximated: the label %s is left out, because the parent may not use it", label)
		}
	}
	return s
}

func (c *converter) dropLabelTerms(q *draft, label string) {
	for _, key := range []string{"capacity", "maximum-capacity"} {
		if s := c.raw(q.scope, labelPrefix(label)+key); s != nil {
			c.note(s, "dropped: the queue may not use this label")
		}
	}
}
