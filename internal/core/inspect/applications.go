package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Application is an application.
type Application struct {
	// Serial is that of its entries in the ledger's stream.
	Serial                     uint64
	Namespace, ID, Queue, User string
	// Group is the one that limits count it under, if any.
	Group     string
	Phase     ledger.Phase
	Submitted time.Time
	Usage
	// UsedIn and UnevictableIn are by pool. They are nil where there is only one.
	UsedIn, UnevictableIn []resource.List

	Waiting, Placed int
	Counted         bool  // against the max applications of its queues
	Priority        int32 // what was ordered, else the highest that waits, else order.NoPriority
	// Hindrance keeps all its pods waiting, if it is set.
	Hindrance *reason.Reason
	// Waiter is one of its waiting pods, and Reason that pod's. Either may be nil.
	Waiter *ledger.PodSpec
	Reason *reason.Reason
	Gangs  []Gang
}

// Gang is a gang that is declared.
type Gang struct {
	Name     string
	Phase    gang.Phase
	Placed   int
	Topology string
	// Suspended says that it waits without pods.
	Suspended bool
	Roles     []Role
}

// Role is how far one role's minimum is filled.
type Role struct {
	Name                 string
	Minimum, Taken, Held int
	Request              resource.List // nil in a gang that is declared by size
}

// Applications has all that are under way.
func (i Inspector) Applications() *Cursor[*Application] {
	return cursorOver(slices.Clone(i.ledger.Applications()), func(app *ledger.Application, visit func(*Application)) int {
		if app.Closed() {
			return 1
		}
		copied, read := i.copyApplication(app)
		visit(copied)
		return 4 + read
	})
}

// Application returns one that is under way, or nil.
func (i Inspector) Application(namespace, id string) *Application {
	app := i.ledger.Application(namespace, id)
	if app == nil {
		return nil
	}
	copied, _ := i.copyApplication(app)
	return copied
}

// copyApplication also returns how many pods it has read.
func (i Inspector) copyApplication(app *ledger.Application) (*Application, int) {
	names := i.ledger.Names()
	copied := &Application{
		Serial: app.Serial(), Namespace: app.Namespace(), ID: app.ID(), User: app.First().Submission.User,
		Phase: app.Phase(), Submitted: time.UnixMicro(app.Submitted()), Usage: totalOf(names, app.Usage()),
		Waiting: len(app.Pods()) - app.Placed(), Placed: app.Placed(), Counted: app.Started(),
		Priority: app.Priority(), Hindrance: app.Hindrance(), Gangs: i.gangsOf(app),
	}
	for _, g := range i.gangs.In(app) {
		if g.AwaitsTurn() && g.Phase() == gang.Forming {
			copied.Waiting += g.Unmade() - 1 // Its lead is counted already.
		}
	}
	if seat := app.Seat(); seat != nil {
		copied.Queue = seat.Leaf.Path
		copied.Group = seat.Group
	}
	if pools := len(i.ledger.Tree().Pools); pools > 1 && app.Placed() > 0 {
		for pool := range pools {
			copied.UsedIn = append(copied.UsedIn, names.List(app.Usage().In(queue.Used, pool)))
			copied.UnevictableIn = append(copied.UnevictableIn, names.List(app.Usage().In(queue.Unevictable, pool)))
		}
	}
	if copied.Waiting == 0 && len(copied.Held) == 0 {
		return copied, 0
	}
	// The pods that came last are the likeliest to wait.
	read := 0
	for _, p := range slices.Backward(app.Pods()) {
		read++
		if waits(p.State()) && (!p.Spec().StandIn || i.unmade(p) > 0) {
			copied.Waiter = p.Spec()
			copied.Reason = cmp.Or(app.Hindrance(), i.explainer.Told(p))
			break
		}
	}
	return copied, read
}

func (i Inspector) gangsOf(app *ledger.Application) []Gang {
	var gangs []Gang
	for _, g := range i.gangs.In(app) {
		if g.Spec() == nil {
			continue
		}
		copied := Gang{Name: g.Key(), Phase: g.Phase(), Placed: g.Live(), Suspended: g.Suspended(), Topology: g.Spec().Declaration.Require}
		for _, r := range g.Roles() {
			declared := r.Declared()
			role := Role{Name: declared.Name, Minimum: declared.Min, Taken: r.Taken(), Held: len(r.StandIns())}
			if g.Phase() == gang.Forming {
				role.Held = 0 // The lead holds nothing.
			}
			if declared.Template != nil {
				role.Request = declared.Template.Request
			}
			copied.Roles = append(copied.Roles, role)
		}
		gangs = append(gangs, copied)
	}
	return gangs
}
