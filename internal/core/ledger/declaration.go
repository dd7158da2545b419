package ledger

import (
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
	// Formed is set on a pod that bears the mark of a MarkFormed decision.
	Formed bool
	// Owed is how many completions are still owed, in a gang by size whose pods belong
	// to one Job that counts them. It is 0 if that is not known.
	Owed int
	// InWaves says that its Job has more completions than pods at once, so that pods which wait need not be replacements.
	InWaves bool
	// Most is the most pods that the workload runs at once; 0 if that is not known.
	Most int
	// Over says that the workload has ended, is suspended or is deleted.
	Over bool
}

// Declaration is a gang as any of its forms describes it. Where members differ,
// that of the newest counts. It is not changed once given.
type Declaration struct {
	// Source names the annotation or object that gives the roles, for messages.
	Source string
	// Roles has one role with no name for a gang that is declared by size.
	Roles []Role
	// Total is what the minimum asks for together, if a gang that is declared by
	// size says so. What the present members leave of it is then held,
	// whether or not any are missing. Without it, the gang waits for its members.
	Total resource.List
	// Timeout runs from the gang's start, and ends its holds. The gang's queue
	// caps it, and with 0 it is that cap.
	Timeout time.Duration
	// BrokenTimeout is how long the replacement of a lost member may wait for room, before the
	// rest of an Indivisible gang are evicted. With 0 it is the default.
	BrokenTimeout time.Duration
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

// Minimum is the number of members that the gang starts with.
func (d *Declaration) Minimum() int {
	sum := 0
	for _, role := range d.Roles {
		sum += role.Min
	}
	return sum
}

// GangSpec is who a gang is: its identity, age and priority. It comes from the
// oldest pod that declares the gang, or from an object that stands for the gang
// before it has pods. It is not changed once given.
type GangSpec struct {
	UID, Name, Namespace string
	Created              int64
	Submission           Submission
	// Key is what the members have as Membership.Gang.
	Key           string
	Priority      int32
	NeverPreempts bool
	Declaration   *Declaration
	// TimedLike is the pod or template whose max runtime budgets assume for members that do not exist yet, or nil.
	// Those members are not bound by it, so nothing is promised or lent on it.
	TimedLike *PodSpec
	// Ref is the caller's own object.
	Ref any

	// The rest is for a gang that a workload declares.

	// Resumed says that the workload may make pods.
	Resumed bool
	// MayComeShort says that it may rightly make fewer than the minimum before the time-out, as when it runs in stages.
	MayComeShort bool
	// Backoff counts only when the gang is first declared.
	Backoff Backoff
	// Problem says why the gang cannot start as it is declared.
	Problem string
}

// Backoff is how often in a row a workload's pods have not come for their room, and until when it is not tried again.
type Backoff struct {
	Lapses int
	Until  time.Time
}

// Gang returns the gang that a pod declares, as it is while that pod is its oldest.
func (s *PodSpec) Gang() *GangSpec {
	return &GangSpec{
		UID: s.UID, Name: s.Name, Namespace: s.Namespace, Created: s.Created, Submission: s.Submission,
		Key: s.Member.Gang, Priority: s.Priority, NeverPreempts: s.NeverPreempts, Declaration: s.Member.Declares, TimedLike: s, Ref: s.Ref,
	}
}

// StandIn describes a member that does not exist yet. Its UID and its name are the gang's with a suffix.
func (g *GangSpec) StandIn(suffix string, like *PodSpec) *PodSpec {
	return &PodSpec{
		StandIn: true, UID: g.UID + suffix, Name: g.Name + suffix, Namespace: g.Namespace,
		Created: g.Created, Submission: g.Submission, Priority: g.Priority, NeverPreempts: g.NeverPreempts, TimedLike: g.TimedLike,
		Request: like.Request, Class: like.Class, Selector: like.Selector, Near: like.Near, Ref: like.Ref, Unevictable: like.Unevictable,
		PicksDevices: like.PicksDevices,
	}
}
