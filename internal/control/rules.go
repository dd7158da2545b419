package control

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// Owners may have only so many orders stand, so that they cannot fill the record against administrators.
const mostOfAnOwner, mostOfOwners = 100, 500

// Caller is who gives a command, as Kubernetes has it.
type Caller interface {
	Name() string
	Groups() []string
	// Sees reports whether the caller may see the work of a namespace.
	Sees(namespace string) bool
	// Administers reports whether RBAC makes the caller an administrator of a queue, by its very path.
	Administers(path string) bool
}

// Fault is a kind of Refusal.
type Fault uint8

// The faults.
const (
	Unknown   Fault = iota // there is no such application or queue
	Forbidden              // the caller may not give the order
	Conflict               // things do not allow it as they stand
)

// Refusal is why an order was not taken. Any other error says nothing of the order itself.
type Refusal struct {
	Fault   Fault
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(fault Fault, format string, args ...any) error {
	return &Refusal{fault, fmt.Sprintf(format, args...)}
}

// facts are what the engine says of a command's target.
type facts struct {
	app *inspect.Subject // nil for a queue, and for an application that does not exist
	// governing is the queue whose administrators may give the order: the target's, or the nearest above that exists.
	governing *queue.Identity
	exists    bool
	to        *queue.Identity // of a move, if it exists
}

func factsOf(i inspect.Inspector, c *Command) facts {
	f := facts{governing: i.Identity("root"), to: i.Identity(c.To)}
	if c.Application == "" {
		f.governing = nearest(i, c.Queue)
		f.exists = f.governing.Path == c.Queue
		return f
	}
	f.app = i.Subject(c.Namespace, c.Application)
	f.exists = f.app != nil
	if f.exists && f.app.Queue != nil {
		f.governing = f.app.Queue
	}
	return f
}

func nearest(i inspect.Inspector, path string) *queue.Identity {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		if q := i.Identity(path[:end]); q != nil {
			return q
		}
	}
	return i.Identity("root")
}

// administers reports whether an ACL or RBAC gives the caller a queue, or one above it. The queue may be nil.
func administers(caller Caller, q *queue.Identity) bool {
	if q.AdministeredBy(caller.Name(), caller.Groups()) {
		return true
	}
	for ; q != nil; q = q.Parent {
		if caller.Administers(q.Path) {
			return true
		}
	}
	return false
}

// draft is an order that its caller may give, if things allow.
type draft struct {
	Order
	facts
	access application.Access
}

// authorize finds out as whom the caller gives a command. It may ask the cluster.
// Whoever may not see an application is refused alike whether or not it exists.
func authorize(caller Caller, c *Command, f facts) (*draft, error) {
	d := &draft{Order: Order{Command: *c, By: caller.Name(), Administrator: administers(caller, f.governing), Time: time.Now()}, facts: f}
	if f.app != nil {
		d.Owner = f.app.User
	}
	if c.Verb == Requeue && f.app != nil {
		d.Submitted = f.app.Submitted
	}
	owns := d.Owner == caller.Name() && d.Owner != "" && d.Owner != translate.Nobody
	switch {
	case c.Application == "" && !d.Administrator:
		return nil, refuse(Forbidden, "%s may not %s %s: that takes its adminacl, or the right to administer it", d.By, c.Verb, c.Target)
	case c.Application == "" && !f.exists && c.Verb == Resume:
		// A paused queue may have gone.
	case !f.exists && (d.Administrator || caller.Sees(c.Namespace)):
		return nil, refuse(Unknown, "there is no %s", c.Target)
	case !d.Administrator && !owns:
		return nil, refuse(Forbidden, "%s may not %s %s: that takes its owner, or an administrator of its queue", d.By, c.Verb, c.Target)
	case d.Administrator && administers(caller, f.to):
		d.access = application.Granted
	case d.Administrator:
		d.access = application.ByACL
	}
	return d, nil
}

// checkOrders returns why the orders that stand do not allow the draft, or nil.
func (d *draft) checkOrders(orders Orders) error {
	replaced := orders.find(d.Verb.standing(), &d.Order)
	switch {
	case d.Verb == Resume && replaced == nil:
		return d.notPaused(orders)
	case d.Administrator:
		return nil
	case replaced != nil && replaced.Administrator && d.Verb != Requeue:
		return refuse(Forbidden, "only an administrator may change this order: %s", replaced)
	case d.Verb == Move && orders.pauseAbove(d.app.Queue) != nil:
		return refuse(Forbidden, "only an administrator may move it out of a paused queue: %s", orders.pauseAbove(d.app.Queue))
	case d.Verb == Prioritize && d.Priority > replaced.precedence().Over(d.app.Priority):
		return refuse(Forbidden, "an owner may only lower the priority, which is %d", replaced.precedence().Over(d.app.Priority))
	case d.Verb == Resume || replaced != nil:
		return nil
	}
	return d.checkCount(orders)
}

func (d *draft) notPaused(orders Orders) error {
	if above := orders.pauseAbove(d.governing); above != nil {
		return refuse(Conflict, "%s is not paused itself: %s", d.Target, above)
	}
	return refuse(Conflict, "%s is not paused", d.Target)
}

// pauseAbove returns the pause of a queue or of one above it, or nil.
func (orders Orders) pauseAbove(q *queue.Identity) *Order {
	for ; q != nil; q = q.Parent {
		if pause := orders.find(Pause, &Order{Command: Command{Target: Target{Queue: q.Path}}}); pause != nil {
			return pause
		}
	}
	return nil
}

func (d *draft) checkCount(orders Orders) error {
	var own, all int
	for i := range orders {
		if o := &orders[i]; !o.Administrator {
			all++
			if o.By == d.By {
				own++
			}
		}
	}
	if own >= mostOfAnOwner || all >= mostOfOwners {
		return refuse(Conflict, "too many orders stand: the limit is %d for one owner, and %d for all owners", mostOfAnOwner, mostOfOwners)
	}
	return nil
}

// checkEngine returns why the engine's state does not allow the draft, or nil.
func (d *draft) checkEngine(e *core.Engine) error {
	now := factsOf(e.Inspect(), &d.Command)
	if now.exists != d.exists || now.governing.Path != d.governing.Path || now.app != nil && now.app.User != d.Owner {
		return refuse(Conflict, "%s has just changed; try again", d.Target)
	}
	switch {
	case d.Verb == Requeue && e.Inspect().Config().Preemption.ObserveOnly:
		return refuse(Conflict, "allot evicts nothing while observeonly is set")
	case d.Verb == Requeue && now.app.Running == 0:
		return refuse(Conflict, "%s has no running pod", d.Target)
	case d.Verb != Move:
		return nil
	}
	if err := e.CheckMove(d.Namespace, d.Application, d.To, d.access); err != nil {
		return refuse(Conflict, "%s cannot be moved to %.200s: %v", d.Target, d.To, err)
	}
	return nil
}
