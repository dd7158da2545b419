package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

const rootName = "root"

var (
	queueKeys    = []string{"name", "parent", "queues", "resources", "pools", "maxapplications", "properties", "submitacl", "adminacl", "childtemplate", "limits", "budget"}
	templateKeys = []string{"resources", "pools", "maxapplications", "properties", "budget"}
)

// draft is a queue as written: its Spec, and what the checks need besides.
type draft struct {
	spec        *queue.Spec
	path        string
	line, depth int // root has depth 1
	children    []*draft
	byName      map[string]*draft
	terms
	template *terms // its own, if it is a parent
	limits   limits
	passes   inheritance // to its children
}

// tree reads a partition's queues, under a root that it adds if there is none.
func (r reader) tree(p *partition, f field, line int) *draft {
	r = r.at(rootName)
	items := r.objects(f)
	for _, item := range items {
		name := nameOf(item)
		switch {
		case !strings.EqualFold(name, rootName):
		case len(items) > 1:
			r.warnf(item.line, "%s has siblings, so it is the ordinary queue root.root; indent them under its queues", name)
		default:
			if name != rootName {
				r.errorf(item.line, "the top queue must be spelt root, not %s", name)
			}
			return r.listedQueue(p, item, rootName, nil)
		}
	}
	return r.queue(p, nil, items, cmp.Or(f.line, line), rootName, nil)
}

// nameOf finds a queue's name ahead of reading it, so that every problem in
// it can be filed under its path.
func nameOf(item field) string {
	quiet := quietReader()
	return quiet.text(quiet.entries(item).get("name"))
}

func (r reader) listedQueue(p *partition, item field, name string, parent *draft) *draft {
	keys := r.object(item, queueKeys)
	r.text(keys.get("name"))
	return r.queue(p, keys, r.objects(keys.get("queues")), item.line, name, parent)
}

// queue reads a queue, and the items that are its children. The reader is at
// the queue's path.
func (r reader) queue(p *partition, keys fields, items []field, line int, name string, parent *draft) *draft {
	p.queues++
	r.queues++
	if r.queues == MaxQueues+1 {
		r.errorf(line, "there are more queues than the limit of %d", MaxQueues)
	}
	spec := &queue.Spec{
		Name:   name,
		Parent: r.boolean(keys.get("parent"), false) || parent == nil || len(items) > 0,
		Submit: r.acl(keys.get("submitacl")),
		Admin:  r.acl(keys.get("adminacl")),
	}
	q := &draft{spec: spec, path: r.where, line: line, depth: 1}
	var inherited inheritance
	var template *queue.Terms
	if parent != nil {
		q.depth = parent.depth + 1
		inherited = parent.passes
		template = parent.spec.Template
	}
	q.terms = r.terms(keys, p.pools, parent == nil, &spec.Terms)
	own := r.inherit(inherited, keys.get("properties"))
	spec.Properties = own.properties
	spec.Settings = own.settings
	q.setLimits(r.limits(keys.get("limits")))

	written, declared := r.template(keys.get("childtemplate"), p.pools, spec.Parent)
	if spec.Parent {
		q.template = written
		spec.Template = cmp.Or(declared, template)
	}
	if len(items) > 0 && q.depth == queue.MaxDepth {
		r.errorf(items[0].line, "the tree is deeper than the limit of %d levels", queue.MaxDepth)
	} else if len(items) > 0 {
		q.passes = own.passed()
		r.children(p, q, items)
	}
	return q
}

func (r reader) children(p *partition, q *draft, items []field) {
	q.byName = make(map[string]*draft, len(items))
	for _, item := range items {
		if r.overLimit() {
			return
		}
		written := nameOf(item)
		name := strings.ToLower(written)
		switch {
		case !queue.ValidName.MatchString(written):
			r.errorf(item.line, "the queue name %s %s", text.Quote(written), nameFault(written))
			name = text.Quote(written)
		case q.byName[name] != nil:
			r.errorf(item.line, "two children are named %s, ignoring case; the first is on line %d", name, q.byName[name].line)
		case q.path+"."+name == queue.RecoveryPath:
			r.errorf(item.line, "the name %s is kept for running pods that no rule places", name)
		}
		child := r.at(q.path+"."+name).listedQueue(p, item, name, q)
		q.byName[name] = cmp.Or(q.byName[name], child)
		q.children = append(q.children, child)
		q.spec.Children = append(q.spec.Children, child.spec)
	}
}

// nameFault says why a name does not match queue.ValidName.
func nameFault(name string) string {
	switch {
	case name == "":
		return "is empty"
	case strings.Contains(name, "."):
		return "contains a dot"
	case len(name) > 64:
		return "is longer than 64 characters"
	}
	return "may hold only letters, digits and _ : # / @ -"
}

// template reads a childtemplate. One that sets nothing counts as absent.
func (r reader) template(f field, pools poolSet, parent bool) (*terms, *queue.Terms) {
	keys := r.object(f, templateKeys)
	if len(keys) == 0 {
		return nil, nil
	}
	if !parent {
		r.unused = true
		r.warnf(f.line, "childtemplate is ignored on a leaf; add parent: true")
	}
	values := &queue.Terms{}
	written := r.terms(keys, pools, false, values)
	own := r.inherit(inheritance{}, keys.get("properties"))
	values.Properties = own.properties
	values.Settings = own.settings
	if values.Settings.QuotaDelay > 0 {
		values.Settings.QuotaDelay = 0
		line := quietReader().entries(keys.get("properties")).get(quotaDelayKey).line
		r.warnf(line, "%s has no effect in a childtemplate: only configured queues have it", quotaDelayKey)
	}
	if len(written.guaranteed.list)+len(written.lendable.list)+len(written.max.list)+len(values.Pools)+len(values.MaxPod)+len(values.Properties) == 0 && values.MaxApplications == 0 && values.Budget == nil {
		return nil, nil
	}
	return &written, values
}

// warnOfClosedQueues names the highest queues in which nobody may submit anywhere.
func (r reader) warnOfClosedQueues(q *draft) {
	switch {
	case !q.openSomewhere():
		r.at(q.path).warnf(q.line, "nobody may submit here: no submitacl or adminacl on this queue, above or below it names anyone")
	case !q.open():
		for _, child := range q.children {
			r.warnOfClosedQueues(child)
		}
	}
}

func (q *draft) open() bool { return grants(q.spec.Submit) || grants(q.spec.Admin) }

func (q *draft) openSomewhere() bool {
	return q.open() || slices.ContainsFunc(q.children, (*draft).openSomewhere)
}
