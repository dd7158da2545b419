package yarn

import (
	"go.yaml.in/yaml/v3"
)

// heritage is what a queue takes from those above it. It is passed by value,
// and its maps and slices are copied before they are written.
type heritage struct {
	// Sets of labels: those that YARN keeps the queue from, those whose pools
	// an ancestor names, and those that an ancestor's max closes again.
	denied, named, closed uint64
	maxes                 map[slot]int64 // the tightest absolute ones
	applications          int64          // the tightest maxapplications; 0 for none
	byPriority            bool           // the parent's order reads its children's priorities
	everyoneBy            *draft         // the highest queue whose ACL lets everyone in
	shields               shields
	// passed are the properties that a leaf here inherits, the later winning.
	// A template must repeat them, since a dynamic queue inherits none.
	passed []property
}

// queue converts a queue with its subtree, or a template.
func (c *converter) queue(q *draft, h heritage) *yaml.Node {
	out := mapping()
	if c.exhausted() {
		return out
	}
	if !q.template {
		put(out, "name", scalar(q.name))
		q.node = out
		if len(q.children) == 0 && !q.leaf() {
			put(out, "parent", plain("true"))
		}
		c.access(q, &h, out)
	}
	resources, pools := c.capacities(q, &h)
	put(resources, "maxpod", c.largestPod(q))
	put(out, "resources", resources)
	put(out, "pools", pools)

	most, barred := c.applications(q, &h)
	if most > 0 {
		put(out, "maxapplications", integer(most))
	}
	put(out, "properties", c.properties(q, &h, barred))
	if q == c.root {
		put(out, "limits", c.userApplications(most))
	}
	if q.creates != createsNothing {
		put(out, "childtemplate", c.template(q, h))
	}
	children := sequence()
	for _, child := range q.children {
		children.Content = append(children.Content, c.queue(child, h))
	}
	put(out, "queues", children)
	return out
}

func (c *converter) template(q *draft, h heritage) *yaml.Node {
	if s := c.raw(q.scope, "auto-create-child-queue.enabled"); q.creates == createsLeaves {
		c.note(s, "approximated: when created leaves ask for more than their parent's guarantee, all shrink alike, where YARN gives the later ones none")
	} else {
		c.note(c.raw(q.scope, "auto-queue-creation-v2.enabled"),
			"approximated: one template serves the created leaves at every depth, and a created parent has no percentage or weight to divide")
	}
	out := c.queue(templateOf(q), h)
	if len(out.Content) == 0 {
		// An empty template would give way to an ancestor's.
		put(out, "properties", propertyMap([]property{{applicationOrder, "fifo"}}))
	}
	return out
}
