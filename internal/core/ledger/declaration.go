package ledger

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// MaxMembers is the most members that a gang may declare.
const MaxMembers = 50_000

// Membership is what a pod says of its gang.
type Membership struct {
	// Gang tells the gangs of one application apart. It is a PodGroup's name, or empty.
	Gang string
	// Role is the pod's task group. It is empty in a gang that is declared by size.
	Role string
	// Declares is nil on a pod that only names its role. While no pod of the gang
	// declares it, such pods are ordinary.
	Declares *Declaration
	// Problem says why the declaration cannot be read, and names the field. The
	// gang does not start while a member has one.
	Problem string
	// Formed is set on a pod that bears the mark of a Witness decision.
	Formed bool
}

// Declaration is a gang as any of its forms describes it. Members must agree on
// all of it but the templates' classes and Refs. It is not changed once given.
type Declaration struct {
	// Source names the annotation or object that gives the roles, for messages.
	Source string
	// Roles has one role with no name for a gang that is declared by size.
	Roles []Role
	// Total is what the minimum asks for together, if a gang that is declared by
	// size says so. Room for missing members is then held out of what the
	// present ones leave of it. Without it, the gang waits for its members.
	Total resource.List
	// Timeout runs from the gang's start, and ends its holds. With 0 they last as
	// long as the application.
	Timeout time.Duration
	// Hard makes the members that still wait at the time-out fail.
	Hard bool
	// Indivisible makes the gang a victim as a whole, once it is at its minimum.
	Indivisible bool
	// Require is a node label in which all members' nodes must agree. Prefer has
	// labels in which they should, narrow to wide.
	Require string
	Prefer  []string
}

// Role is members that are declared alike.
type Role struct {
	Name string
	Min  int
	// Template has the Request, Class, Selector and Ref of a member that does not
	// exist yet. It is nil in a gang that is declared by size.
	Template *PodSpec
}

// Differs names what two declarations disagree on, or returns nothing.
func (d *Declaration) Differs(other *Declaration) string {
	sameRole := func(a, b Role) bool {
		return a.Name == b.Name && a.Min == b.Min && (a.Template == nil) == (b.Template == nil) &&
			(a.Template == nil || slices.Equal(a.Template.Request, b.Template.Request))
	}
	switch {
	case d == other:
	case d.Source != other.Source:
		return "whether " + d.Source + " or " + other.Source + " declares it"
	case !slices.EqualFunc(d.Roles, other.Roles, sameRole) || !slices.Equal(d.Total, other.Total):
		return d.Source
	case d.Require != other.Require:
		return "allot.dev/require-topology"
	case !slices.Equal(d.Prefer, other.Prefer):
		return "allot.dev/prefer-topology"
	case d.Indivisible != other.Indivisible:
		return "allot.dev/gang-eviction"
	case d.Timeout != other.Timeout || d.Hard != other.Hard:
		return "its time-out or style (schedulingPolicyParameters, allot.dev/gang-timeout)"
	}
	return ""
}

// Minimum is the number of members that the gang starts with.
func (d *Declaration) Minimum() int {
	sum := 0
	for _, role := range d.Roles {
		sum += role.Min
	}
	return sum
}
