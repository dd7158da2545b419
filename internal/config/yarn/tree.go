package yarn

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

const rootName = "root"

// creation is which of YARN's two kinds of auto-creation a parent has.
type creation uint8

const (
	createsNothing creation = iota
	createsLeaves           // version 1
	createsAll              // version 2: parents too
)

// draft is one of YARN's queues, or the template of the leaves that one creates.
type draft struct {
	name, path string // in the case of the input, as its keys have them
	line       int    // of the setting that declares it
	scope      scope
	parent     *draft
	children   []*draft
	creates    creation
	template   bool
	node       *yaml.Node // what it was converted to
}

func (q *draft) leaf() bool { return len(q.children) == 0 && q.creates == createsNothing }

// tree is the queues that root.queues leads to.
type tree struct {
	root    *draft
	parents []*draft            // root first
	byPath  map[string]*draft   // in lower case, as allot compares them
	byName  map[string][]*draft // likewise
	// weights are the keys user-settings.USER.weight, by the scope that they are in.
	weights map[string][]string
}

func (c *converter) findTree() {
	c.byPath = map[string]*draft{}
	c.byName = map[string][]*draft{}
	c.weights = map[string][]string{}
	c.root = c.declare(nil, rootName, 0)
	if c.root.leaf() && !c.failed() {
		c.refuseLine(0, "there is no setting %sroot.queues, so this is not a configuration of the Capacity Scheduler", keyPrefix)
	}
	for _, s := range c.list {
		if at := strings.Index(s.key, userSettings); at >= 0 && strings.HasSuffix(s.key[at+len(userSettings):], weightSuffix) {
			c.weights[s.key[:at]] = append(c.weights[s.key[:at]], s.key[at:])
		}
	}
}

// declare enters a queue and all that are below it.
func (c *converter) declare(parent *draft, name string, line int) *draft {
	q := &draft{name: name, path: name, line: line, parent: parent}
	if parent != nil {
		q.path = parent.path + "." + name
	}
	q.scope = scope{keyPrefix + q.path + "."}
	c.byPath[strings.ToLower(q.path)] = q
	c.byName[strings.ToLower(name)] = append(c.byName[strings.ToLower(name)], q)
	if on, _ := c.flag(q.scope, "auto-create-child-queue.enabled"); on {
		q.creates = createsLeaves
	}
	if on, _ := c.flag(q.scope, "auto-queue-creation-v2.enabled"); on {
		q.creates = createsAll
	}
	list := c.get(q.scope, "queues")
	if q.creates != createsNothing || list != nil && len(items(list.value)) > 0 {
		c.parents = append(c.parents, q)
	}
	if list != nil {
		c.declareChildren(q, list)
	}
	return q
}

func (c *converter) declareChildren(q *draft, list *setting) {
	q.line = list.line // the loader files a conflict among children under their parent
	for _, name := range items(list.value) {
		switch twin := c.byPath[strings.ToLower(q.path+"."+name)]; {
		case len(c.byPath) >= config.MaxQueues:
			c.refuse(list, "there are more queues than the limit of %d", config.MaxQueues)
			return
		case strings.Count(q.path, ".")+1 == queue.MaxDepth:
			c.refuse(list, "the tree is deeper than the limit of %d levels", queue.MaxDepth)
			return
		case !queue.ValidName.MatchString(name):
			c.refuse(list, "%s cannot name a queue: use 1 to 64 letters, digits or _:#/@-, with commas between names", text.Quote(name))
		case twin == nil:
			q.children = append(q.children, c.declare(q, name, list.line))
		case twin.name == name:
			c.note(list, "%s is listed twice", name)
		default:
			c.refuse(list, "%s and %s differ only in case, which allot ignores; rename one", twin.name, name)
		}
	}
}

// templateOf returns the leaf that stands for those which a parent creates.
func templateOf(q *draft) *draft {
	t := &draft{path: q.path, line: q.line, parent: q, template: true}
	if q.creates == createsLeaves {
		t.scope = scope{keyPrefix + q.path + ".leaf-queue-template."}
		return t
	}
	// The nearest pattern wins: root.a.b, then root.a.*, then root.*.*. The
	// last, root.a.b.*, is YARN's for leaves below created parents, which in
	// allot share this template.
	parts := strings.Split(q.path, ".")
	paths := []string{q.path}
	for i := range slices.Backward(parts[1:]) {
		parts[i+1] = "*"
		paths = append(paths, strings.Join(parts, "."))
	}
	for _, path := range append(paths, q.path+".*") {
		prefix := keyPrefix + path + ".auto-queue-creation-v2."
		t.scope = append(t.scope, prefix+"leaf-template.", prefix+"template.")
	}
	return t
}

// owner returns the deepest queue whose path a setting's name begins with, or nil.
func (t *tree) owner(name string) *draft {
	var q *draft
	path := ""
	for part := range strings.SplitSeq(strings.ToLower(name), ".") {
		next := t.byPath[path+part]
		if next == nil {
			break
		}
		q = next
		path += part + "."
	}
	return q
}
