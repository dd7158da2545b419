package queue

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Applicant is an application that looks for a queue.
type Applicant struct {
	ID, Queue, User string
	Groups          []string
	Namespace       *Namespace
	// Trusted skips the ACLs. It is for pods that already run while their
	// user's groups are unknown, and must be counted somewhere meanwhile.
	Trusted bool
}

// Namespace is what a namespace's annotations say.
type Namespace struct {
	Name, ParentQueue string
	// Guaranteed and Max are written to a dynamic leaf as a pair, if either is set.
	Guaranteed, Max Capacity
	MaxApplications int64
}

// The tags that the tag rule can read.
const (
	NamespaceTag   = "namespace"
	ParentQueueTag = "namespace.parentqueue"
)

const fallbackPath = "root.default"

// passedOver is the error of a rule that yields nothing usable, so that the next is tried.
type passedOver string

func (p passedOver) Error() string { return string(p) }

// Place finds an application's queue by the placement rules, creating it if a
// rule says so. The caller seats the application there at once. The error says
// why each rule failed.
func (t *Tree) Place(a *Applicant) (*Queue, error) {
	var causes []string
	for i := range t.Config.Rules {
		path, err := t.apply(&t.Config.Rules[i], a)
		if err == nil && path != "" {
			var q *Queue
			if q, err = t.enter(path, a); err == nil {
				return q, nil
			}
		}
		if _, ok := errors.AsType[passedOver](err); err != nil && !ok {
			return nil, err
		}
		if err != nil && !slices.Contains(causes, err.Error()) {
			causes = append(causes, err.Error())
		}
	}
	if t.byPath[fallbackPath] != nil {
		q, err := t.enter(fallbackPath, a)
		if err == nil {
			return q, nil
		}
		causes = append(causes, err.Error())
	}
	if len(causes) == 0 && a.Queue == "" {
		return nil, errors.New("the pod names no queue, and no placement rule gives one")
	}
	if len(causes) == 0 {
		return nil, fmt.Errorf("no placement rule applies to user %s", a.User)
	}
	return nil, errors.New(strings.Join(causes, "; "))
}

// Recovery returns the queue of running applications that no rule places. The
// caller seats an application there at once.
func (t *Tree) Recovery() *Queue {
	if q := t.byPath[RecoveryPath]; q != nil {
		return q
	}
	return t.add(t.Root, &Spec{Name: strings.TrimPrefix(RecoveryPath, "root.")}, Dynamic)
}

// apply returns the path that a rule gives, or nothing if it does not apply.
func (t *Tree) apply(rule *Rule, a *Applicant) (string, error) {
	if !rule.Filter.passes(a) {
		return "", nil
	}
	if rule.Kind == Reject {
		return "", fmt.Errorf("a placement rule rejects application %s of user %s", a.ID, a.User)
	}
	names, whole := rule.names(a)
	if len(names) == 0 || names[0] == "" {
		return "", nil
	}
	prefix := ""
	if !whole {
		parent, err := t.parentPath(rule, a)
		if parent == "" {
			return "", err
		}
		prefix = parent + "."
	}
	var path string
	for _, name := range names {
		if !whole && rule.Kind != Fixed {
			name = strings.ReplaceAll(name, ".", "_dot_")
		}
		path = strings.ToLower(prefix + name)
		if t.byPath[path] != nil {
			return path, nil
		}
	}
	if !rule.Create || rule.Kind == SecondaryGroup {
		return "", passedOver("queue " + clip(path) + " does not exist")
	}
	return path, nil
}

func (t *Tree) parentPath(rule *Rule, a *Applicant) (string, error) {
	if rule.Parent == nil {
		return t.Root.Path, nil
	}
	path, err := t.apply(rule.Parent, a)
	if q := t.byPath[path]; q != nil && !q.Spec.Parent {
		return "", fmt.Errorf("queue %s is a leaf, and a rule uses it as a parent", path)
	}
	return path, err
}

// names returns what a rule would call the queue, best first, and whether that is a whole path.
func (rule *Rule) names(a *Applicant) (names []string, whole bool) {
	name := ""
	switch rule.Kind {
	case Fixed:
		return []string{rule.Value}, rule.Value == "root" || strings.HasPrefix(rule.Value, "root.")
	case User:
		return []string{a.User}, false
	case Application:
		return []string{a.ID}, false
	case PrimaryGroup:
		return a.Groups[:min(1, len(a.Groups))], false
	case SecondaryGroup:
		return a.Groups[min(1, len(a.Groups)):], false
	case Provided:
		name = a.Queue
	case Tag:
		name = map[string]string{NamespaceTag: a.Namespace.Name, ParentQueueTag: a.Namespace.ParentQueue}[rule.Value]
	case Reject:
	}
	return []string{name}, strings.HasPrefix(strings.ToLower(name), "root.")
}

// enter checks that an application may use the leaf at a path, and creates what is missing of it.
func (t *Tree) enter(path string, a *Applicant) (*Queue, error) {
	if path == RecoveryPath || strings.HasPrefix(path, RecoveryPath+".") {
		return nil, passedOver("queue " + RecoveryPath + " takes no new applications")
	}
	q, missing, err := t.deepest(path)
	switch {
	case err != nil:
		return nil, err
	case !a.Trusted && !q.admits(a):
		return nil, passedOver("user " + a.User + " may not submit to " + path)
	case len(missing) == 0 && q.Spec.Parent:
		return nil, passedOver("queue " + path + " is a parent, and only leaves take applications")
	case len(missing) == 0 && q.Origin == Draining:
		return nil, passedOver("queue " + path + " is draining")
	case len(missing) == 0:
	case !q.Spec.Parent:
		return nil, fmt.Errorf("queue %s cannot be created below the leaf %s", path, q.Path)
	case q.Origin == Draining:
		return nil, fmt.Errorf("queue %s cannot be created below %s, which is draining", path, q.Path)
	case q.dynamic >= MaxDynamicChildren:
		return nil, fmt.Errorf("queue %s already has %d dynamic queues, which is the most", q.Path, MaxDynamicChildren)
	}
	for i, name := range missing {
		spec := &Spec{Name: name, Parent: i < len(missing)-1, Template: q.Spec.Template}
		if !spec.Parent && spec.Template != nil {
			spec.Terms = *spec.Template
		}
		q = t.add(q, spec, Dynamic)
	}
	if q.Origin == Dynamic {
		q.annotate(a.Namespace)
	}
	return q, nil
}

// deepest returns the last queue of a path that exists, and the names below it.
func (t *Tree) deepest(path string) (*Queue, []string, error) {
	if q := t.byPath[path]; q != nil {
		return q, nil, nil
	}
	names := strings.SplitN(path, ".", MaxDepth+1)
	if len(names) > MaxDepth {
		return nil, nil, fmt.Errorf("queue %s has more than %d levels", clip(path), MaxDepth)
	}
	q, found := t.Root, 1
	for i, name := range names[1:] {
		if !ValidName.MatchString(name) {
			return nil, nil, fmt.Errorf("%q is not a valid name for a queue: use 1 to 64 letters, digits or _:#/@-", clip(name))
		}
		if child := t.byPath[q.Path+"."+name]; child != nil && found == i+1 {
			q, found = child, found+1
		}
	}
	return q, names[found:], nil
}

// annotate writes a namespace's quota to a dynamic leaf.
func (q *Queue) annotate(ns *Namespace) {
	terms := q.Spec.Terms
	if ns.Guaranteed.set() || ns.Max.set() {
		terms.Guaranteed, terms.Max = ns.Guaranteed, ns.Max
	}
	if ns.MaxApplications > 0 {
		terms.MaxApplications = ns.MaxApplications
	}
	if terms.MaxApplications != q.Spec.MaxApplications || !terms.Guaranteed.equal(q.Spec.Guaranteed) || !terms.Max.equal(q.Spec.Max) {
		q.Spec.Terms = terms
		q.configure()
		q.tree.stale = q.tree.stale || len(q.seats) > 0
		for _, s := range q.seats {
			s.survey()
		}
	}
}

// clip shortens a name that a pod gave, for a message.
func clip(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
