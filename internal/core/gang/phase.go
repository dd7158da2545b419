package gang

import "fmt"

// Phase is where a gang is in its life.
type Phase uint8

// The phases.
const (
	// Undeclared is a gang whose pods only name roles. They are scheduled one by one.
	Undeclared Phase = iota
	// Forming is one whose members wait together.
	Forming
	// Claiming is one that has been given room which victims are yet to leave.
	Claiming
	// Started is one that has room for its minimum, some of which is yet to run.
	Started
	// Overdue is one that was not whole at its time-out. It has no holds.
	Overdue
	// Formed is one that was whole once, or was given up on. Its members are scheduled one by one.
	Formed
	// Broken is one that goes whole, was whole, and has lost a member.
	Broken
)

func (p Phase) String() string {
	return [...]string{"Undeclared", "Forming", "Claiming", "Started", "Overdue", "Formed", "Broken"}[p]
}

// hasStarted reports whether a gang in this phase has been given room, and has members on nodes or holds for them.
func (p Phase) hasStarted() bool { return p >= Started }

// awaitsMembers reports whether a gang in this phase has started, and gives a member that comes precedence.
func (p Phase) awaitsMembers() bool { return p == Started || p == Overdue || p == Broken }

// event is something that takes a gang to another phase.
type event string

const (
	declared        event = "a pod declares it"
	declarationLost event = "no pod declares it"
	placed          event = "it is placed"
	foundRunning    event = "members are found running"
	preempted       event = "victims are evicted for it"
	planFailed      event = "the plan fails"
	whole           event = "it needs no more members"
	timedOut        event = "its time-out passes"
	bindRefused     event = "a first bind is refused"
	givenUp         event = "it is given up"
	memberLost      event = "a member is lost"
	emptied         event = "no member is left on a node"
)

type transition struct {
	from  Phase
	event event
	to    Phase
}

// transitions are a gang's whole life.
var transitions = []transition{
	{Undeclared, declared, Forming},

	{Forming, declarationLost, Undeclared},
	{Forming, placed, Started},
	{Forming, foundRunning, Started},
	{Forming, preempted, Claiming},

	{Claiming, placed, Started},
	{Claiming, planFailed, Forming},

	{Started, whole, Formed},
	{Started, timedOut, Overdue},
	{Started, emptied, Forming},

	{Overdue, whole, Formed},
	{Overdue, givenUp, Formed},
	{Overdue, bindRefused, Started},
	{Overdue, emptied, Forming},

	{Formed, memberLost, Broken},
	{Formed, emptied, Forming},

	{Broken, whole, Formed},
	{Broken, givenUp, Formed},
	{Broken, emptied, Forming},
}

// on is the one way in which a gang's phase changes. An event that the table does not have is a fault in this package.
func (g *Gang) on(e event) {
	for _, t := range transitions {
		if t.from == g.phase && t.event == e {
			g.phase = t.to
			return
		}
	}
	panic(fmt.Sprintf("gang %q of %s is %s, and %s", g.key, g.app.Name(), g.phase, e))
}
