package queue

import (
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
	// Granted says that Queue is where its pods were bound. It has that queue again if it exists.
	Granted bool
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

// fallback comes after all rules, if its queue exists.
var fallback = Rule{Kind: Fixed, Value: "root.default"}

// Refusal is why an application got no queue.
type Refusal struct {
	Cause string
	// Passing is set if it may end when a draining or dynamic queue goes.
	Passing bool

	final bool // no later rule is tried
}

// Route finds an application's queue by the placement rules, creating it if a
// rule says so. The caller seats the application there at once. The refusal
// says why each rule failed.
func (t *Tree) Route(a *Applicant) (*Queue, *Refusal) {
	if q := t.byPath[a.Queue]; a.Granted && q != nil && q.Origin == Managed {
		return q, nil
	}
	var all Refusal
	rules := t.rules()
	for i := range rules {
		path, refusal := t.apply(&rules[i], a)
		if path != "" {
			var q *Queue
			q, refusal = t.enter(path, a)
			if q != nil {
				return q, nil
			}
		}
		if refusal == nil || strings.Contains(all.Cause, refusal.Cause) {
			continue
		}
		all.Cause = strings.TrimPrefix(all.Cause+"; "+refusal.Cause, "; ")
		all.Passing = all.Passing || refusal.Passing
		if refusal.final {
			break
		}
	}
	switch {
	case all.Cause != "":
	case a.Queue == "":
		all.Cause = "the pod names no queue, and no placement rule gives one"
	default:
		all.Cause = "no placement rule applies to user " + a.User
	}
	return nil, &all
}

func (t *Tree) rules() []Rule {
	if t.byPath[fallback.Value] != nil {
		return append(slices.Clip(t.Config.Rules), fallback)
	}
	return t.Config.Rules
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
func (t *Tree) apply(rule *Rule, a *Applicant) (string, *Refusal) {
	if !rule.Filter.passes(a) {
		return "", nil
	}
	if rule.Kind == Reject {
		return "", &Refusal{Cause: "a placement rule rejects application " + a.ID + " of user " + a.User, final: true}
	}
	names, whole := rule.names(a)
	if len(names) == 0 || names[0] == "" {
		return "", nil
	}
	prefix := ""
	if !whole {
		parent, refusal := t.parentPath(rule, a)
		if parent == "" {
			return "", refusal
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
	if refusal := checkPath(path); refusal != nil && rule.Kind != SecondaryGroup {
		return "", refusal
	}
	if !rule.Create || rule.Kind == SecondaryGroup {
		return "", &Refusal{Cause: "queue " + clip(path) + " does not exist"}
	}
	return path, nil
}

func (t *Tree) parentPath(rule *Rule, a *Applicant) (string, *Refusal) {
	if rule.Parent == nil {
		return t.Root.Path, nil
	}
	path, refusal := t.apply(rule.Parent, a)
	if q := t.byPath[path]; q != nil && !q.Spec.Parent {
		return "", &Refusal{Cause: "queue " + path + " is a leaf, and a rule uses it as a parent", Passing: q.Origin != Managed, final: true}
	}
	return path, refusal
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

// checkEntry returns why an application may not use the leaf at a path, which may be yet to be created, or nil.
func (t *Tree) checkEntry(path string, a *Applicant) *Refusal {
	if path == RecoveryPath || strings.HasPrefix(path, RecoveryPath+".") {
		return &Refusal{Cause: "queue " + RecoveryPath + " takes no new applications"}
	}
	q, missing := t.deepest(path)
	passing := q.Origin != Managed
	switch {
	case !a.Trusted && !q.Admits(a):
		return &Refusal{Cause: "user " + a.User + " may not submit to " + path}
	case len(missing) == 0 && q.Spec.Parent:
		return &Refusal{Cause: "queue " + path + " is a parent, and only leaves take applications", Passing: passing}
	case len(missing) == 0 && q.Origin == Draining:
		return &Refusal{Cause: "queue " + path + " is draining", Passing: true}
	case len(missing) == 0:
	case !q.Spec.Parent:
		return &Refusal{Cause: "queue " + path + " cannot be created below the leaf " + q.Path, Passing: passing, final: true}
	case q.Origin == Draining:
		return &Refusal{Cause: "queue " + path + " cannot be created below " + q.Path + ", which is draining", Passing: true, final: true}
	case q.dynamic >= MaxDynamicChildren:
		cause := fmt.Sprintf("queue %s already has %d dynamic queues, which is the most", q.Path, MaxDynamicChildren)
		return &Refusal{Cause: cause, Passing: true, final: true}
	}
	return nil
}

// enter checks that an application may use the leaf at a path, and creates what is missing of it.
func (t *Tree) enter(path string, a *Applicant) (*Queue, *Refusal) {
	if refusal := t.checkEntry(path, a); refusal != nil {
		return nil, refusal
	}
	q, missing := t.deepest(path)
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

// checkPath refuses a path that no queue could have.
func checkPath(path string) *Refusal {
	names := strings.SplitN(path, ".", MaxDepth+1)
	if len(names) > MaxDepth {
		return &Refusal{Cause: fmt.Sprintf("queue %s has more than %d levels", clip(path), MaxDepth), final: true}
	}
	for _, name := range names {
		if !ValidName.MatchString(name) {
			return &Refusal{Cause: fmt.Sprintf("%q is not a valid name for a queue: use 1 to 64 letters, digits or _:#/@-", clip(name)), final: true}
		}
	}
	return nil
}

// deepest returns the last queue of a path that exists, and the names below it.
func (t *Tree) deepest(path string) (*Queue, []string) {
	var missing []string
	for t.byPath[path] == nil {
		dot := strings.LastIndexByte(path, '.')
		missing = append(missing, path[dot+1:])
		path = path[:dot]
	}
	slices.Reverse(missing)
	return t.byPath[path], missing
}

// annotate writes a namespace's quota to a dynamic leaf.
func (q *Queue) annotate(ns *Namespace) {
	terms := q.Spec.Terms
	if ns.Guaranteed.set() || ns.Max.set() {
		terms.Guaranteed = ns.Guaranteed
		terms.Max = ns.Max
	}
	if ns.MaxApplications > 0 {
		terms.MaxApplications = ns.MaxApplications
	}
	if terms.MaxApplications != q.Spec.MaxApplications || !terms.Guaranteed.equal(q.Spec.Guaranteed) || !terms.Max.equal(q.Spec.Max) {
		q.Spec = new(*q.Spec) // Views of the old one may be in use.
		q.Spec.Terms = terms
		q.identify()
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
