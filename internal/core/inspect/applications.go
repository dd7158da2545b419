package inspect

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Application is an application.
type Application struct {
	// Serial is that of its entries in the ledger's stream.
	Serial                     uint64
	Namespace, ID, Queue, User string
	// AskedQueue is the queue that it names, if any.
	AskedQueue string
	// Group is the one that limits count it under, if any.
	Group     string
	Phase     ledger.Phase
	Submitted time.Time

	Counted  bool  // against the max applications of its queues
	Priority int32 // what was ordered, else the highest that waits, else order.NoPriority
	// Hindrance keeps all its pods waiting, if it is set.
	Hindrance *reason.Reason
	// Typical is how long its pods are expected to run; 0 if that has not been learned.
	Typical time.Duration
	Gangs   []Gang
	Pods    []Pod
}

// Gang is a gang that is declared. Its members are among the pods of its application.
type Gang struct {
	Name     string
	Phase    gang.Phase
	Topology string
	// Suspended says that it waits without pods.
	Suspended bool
	// Lost counts the members that it has lost since it started.
	Lost  int
	Roles []Role
}

// Role is members that are declared alike.
type Role struct {
	Name string
	// Taken counts the real members that count towards the Minimum, even if they have ended since.
	Minimum, Taken int
	Request        resource.List // nil in a gang that is declared by size
}

func (c *copier) copyApplication(app *ledger.Application) Application {
	copied := Application{
		Serial: app.Serial(), Namespace: app.Namespace(), ID: app.ID(), User: app.First().Submission.User, AskedQueue: app.First().Submission.Queue,
		Phase: app.Phase(), Submitted: time.UnixMicro(app.Submitted()), Counted: app.Started(),
		Priority: app.Priority(), Hindrance: app.Hindrance(), Typical: app.Lengths().Typical,
	}
	if seat := app.Seat(); seat != nil {
		copied.Queue = seat.Leaf.Path
		copied.Group = seat.Group
	}
	first := len(c.into.pods)
	gangs := slices.DeleteFunc(c.gangs.In(app), func(g *gang.Gang) bool { return g.Spec() == nil })
	for _, p := range app.Pods() {
		if len(gangs) == 0 || !isDeclared(c.gangs.MemberOf(p)) {
			c.add(p)
		}
	}
	if len(gangs) > 0 {
		copied.Gangs = make([]Gang, len(gangs))
	}
	for at, g := range gangs {
		c.copyGang(&copied.Gangs[at], g)
	}
	copied.Pods = slices.Clip(c.into.pods[first:])
	return copied
}

func isDeclared(m *gang.Member) bool { return m != nil && m.Gang().Spec() != nil }

func (c *copier) copyGang(copied *Gang, g *gang.Gang) {
	*copied = Gang{Name: g.Key(), Phase: g.Phase(), Suspended: g.Suspended(), Lost: g.Lost(), Topology: g.Spec().Declaration.Require}
	for _, r := range g.Roles() {
		declared := r.Declared()
		role := Role{Name: declared.Name, Minimum: declared.Min, Taken: r.Taken()}
		if declared.Template != nil {
			role.Request = declared.Template.Request
		}
		copied.Roles = append(copied.Roles, role)
	}
	for _, m := range g.Members() {
		if g.Phase() == gang.Forming && c.gangs.LedBy(m.Pod()) != nil {
			c.addUnmade(copied, g, m.Pod())
		} else {
			c.addMember(copied, m.Pod(), m.Role())
		}
	}
}

func (c *copier) addMember(to *Gang, p *ledger.Pod, role *gang.Role) *Pod {
	member := c.add(p)
	member.Gang = to
	if role != nil {
		member.Role = role.Declared().Name
	}
	return member
}

// addUnmade puts a record for each role in the place of the one stand-in that waits for a whole workload.
func (c *copier) addUnmade(to *Gang, g *gang.Gang, lead *ledger.Pod) {
	made := map[*gang.Role]int{}
	for _, m := range g.Members() {
		if !m.Pod().Spec().StandIn {
			made[m.Role()]++
		}
	}
	for _, role := range g.Roles() {
		declared := role.Declared()
		if declared.Min <= made[role] || declared.Template == nil {
			continue
		}
		unmade := c.addMember(to, lead, role)
		unmade.Unmade = declared.Min - made[role]
		unmade.Size = c.ledger.Measure(declared.Template.Request)
	}
}
