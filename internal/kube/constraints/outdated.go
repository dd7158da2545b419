package constraints

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// mostKeys limits the label keys under which unbound pods are filed, since each costs every pod a little.
const mostKeys = 16

// unbound has the pods and templates that have a class and no node. A new term of pod affinity changes
// the class of those that it selects, and finds them here without meeting the rest.
type unbound struct {
	all     order.Bag[*classed]
	byLabel labelIndex[*classed]
	pods    map[types.UID]*classed
	gangs   map[types.UID][]*classed
	// suspects are yet to be tested against a new term.
	suspects []suspect
	looked   int // at how many, in all; only a test of the cost reads it
}

// classed is a pod, or a template of a declaration or of a workload's gang.
type classed struct {
	pod         *v1.Pod
	declaration *declaration
	gang        types.UID
	lastTerm    uint64 // the number of the newest that its class knows of
	bagIndex    int32
	done        bool // it has been removed, or reported as outdated
}

type suspect struct {
	*classed
	term *term
}

func bagIndexOfClassed(c *classed) *int32 { return &c.bagIndex }

func newUnbound() unbound {
	return unbound{byLabel: labelIndex[*classed]{}, pods: map[types.UID]*classed{}, gangs: map[types.UID][]*classed{}}
}

func (u *unbound) add(c *classed) *classed {
	u.all.Add(c, bagIndexOfClassed)
	u.byLabel.add(c, c.pod)
	return c
}

func (u *unbound) remove(all ...*classed) {
	for _, c := range all {
		u.all.Remove(c, bagIndexOfClassed)
		u.byLabel.remove(c, c.pod)
		c.done = true
	}
}

func (u *unbound) removePod(uid types.UID) {
	if c := u.pods[uid]; c != nil {
		u.remove(c)
		delete(u.pods, uid)
	}
}

func (u *unbound) removeGang(uid types.UID) {
	u.remove(u.gangs[uid]...)
	delete(u.gangs, uid)
}

// suspect notes those that a new term may select, and whose class is older than the term.
func (u *unbound) suspect(t *term) {
	if len(u.byLabel) > mostKeys {
		clear(u.byLabel)
	}
	all := func(yield func(*classed, *v1.Pod) bool) {
		u.looked += len(u.all)
		for _, c := range u.all {
			if !yield(c, c.pod) {
				return
			}
		}
	}
	for c := range u.byLabel.candidates(t.Selector, all, len(u.all)) {
		u.looked++
		if c.lastTerm < t.number && !c.done {
			u.suspects = append(u.suspects, suspect{c, t})
		}
	}
}

// Outdated is what has to be set again, in the constraints and the core, before the next decision.
type Outdated struct {
	// Pods are unbound, or declare a template whose class has changed.
	Pods map[types.UID]*v1.Pod
	// Gangs are those of SetGang, in no order.
	Gangs []types.UID
	// More says that another call may find more.
	More bool
}

// TakeOutdated returns what new terms have outdated. It tests no more than a number of pods and templates.
func (c *Constraints) TakeOutdated(most int) Outdated {
	u := &c.unbound
	var outdated Outdated
	for most > 0 && len(u.suspects)+len(c.terms.added) > 0 {
		if len(u.suspects) == 0 {
			u.suspect(c.terms.added[0])
			c.terms.added = c.terms.added[1:]
			continue
		}
		if s := u.suspects[0]; !s.done && s.term.maySelect(s.pod) {
			outdated.add(s.classed)
		}
		u.suspects = u.suspects[1:]
		most--
	}
	outdated.More = len(u.suspects)+len(c.terms.added) > 0
	if !outdated.More {
		u.suspects = nil
		c.terms.added = nil
	}
	return outdated
}

// TakeTemplates returns all templates as outdated.
func (c *Constraints) TakeTemplates() (outdated Outdated) {
	for _, one := range c.unbound.all {
		if !one.done && (one.gang != "" || one.declaration != nil) {
			outdated.add(one)
		}
	}
	return outdated
}

func (o *Outdated) add(c *classed) {
	c.done = true
	if o.Pods == nil {
		o.Pods = map[types.UID]*v1.Pod{}
	}
	switch {
	case c.gang != "":
		o.Gangs = append(o.Gangs, c.gang)
	case c.declaration != nil:
		c.declaration.classed = nil
		maps.Copy(o.Pods, c.declaration.pods)
	default:
		o.Pods[c.pod.UID] = c.pod
	}
}
