package ledger

import (
	"cmp"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// GangPhase is where a gang is on its way.
type GangPhase uint8

// The phases.
const (
	Undeclared GangPhase = iota // its pods only name roles, and are ordinary
	Forming                     // its members wait together
	Claiming                    // it has room that victims are yet to leave
	Started                     // some of its minimum are yet to run
	Formed                      // it was whole once, or its time is up; members are ordinary
)

// Holds reports whether a gang in this phase may have stand-ins.
func (p GangPhase) Holds() bool { return p == Claiming || p == Started }

func (p GangPhase) String() string {
	return [...]string{"Undeclared", "Forming", "Claiming", "Started", "Formed"}[p]
}

// Gang is the record of pods that start together. It changes no total: the
// engine keeps it, from the moves of its members.
type Gang struct {
	App   *Application
	Name  string
	Phase GangPhase
	// First is the oldest member that declares the gang. Declaration is nil while none does so soundly.
	First       *PodSpec
	Declaration *Declaration
	Roles       []*Places // those of the declaration, in its order
	Members     order.Bag[*Pod]
	// Live counts the real members that have room and are not leaving.
	Live int
	// Domain is where all members must be, once one is.
	Domain *Domain

	// While it is Forming, a gang has either a Roster to try or a Hindrance.
	Roster    *Roster
	Hindrance *reason.Reason
	// Began is when it started, in microseconds.
	Began int64
	// Life belongs to the engine.
	Life any

	place int32
}

// Domain is the nodes with one value of a label.
type Domain struct{ Label, Value string }

// Has reports whether a node that the cluster has is in the domain. All are in a nil one.
func (d *Domain) Has(n *node.Node) bool {
	if d == nil {
		return true
	}
	value, has := n.Spec.Labels[d.Label]
	return has && value == d.Value
}

// Places is how far one role's minimum is filled.
type Places struct {
	Role
	// Taken counts the real members that have had one of the places, and Ran
	// those of them that were bound. A member that ran keeps its place.
	Taken, Ran int
	// StandIns fill places that no real member has taken.
	StandIns order.Bag[*Pod]
	// Bound counts the role's members that are binding or running.
	Bound int
	// Like is what its stand-ins are copied from, if it is to have any.
	Like *PodSpec
}

// Open is the number of places that nothing fills.
func (p *Places) Open() int { return p.Min - p.Taken - len(p.StandIns) }

// Forfeit gives up a place whose hold has been taken. A member that comes for it is ordinary.
func (p *Places) Forfeit() { p.Taken, p.Ran = p.Taken+1, p.Ran+1 }

// Part is a pod's part in its gang.
type Part struct {
	Gang *Gang
	Role *Places // nil if the pod names none that is declared
	// Counts is set for a member that has one of its role's places, and Ran once it was bound there.
	Counts, Ran bool
	// Urgent is set while a gang that has started waits for this pod.
	Urgent bool
	// Owed is set for one that a crash or a refused bind has left behind.
	Owed bool
	// Doom is set once the pod has been told to fail.
	Doom *reason.Reason

	// State is the pod's, as the gang has counted it.
	State           State
	Witness, Warned bool
	inGang, inRole  int32
}

// Live reports whether the gang counts the pod as live.
func (p *Part) Live() bool { return p.State >= Held && p.State <= Running }

// Bound reports whether the role counts the pod as bound.
func (p *Part) Bound() bool { return p.State == Binding || p.State == Running }

// Hindrance is what keeps the pod waiting on its gang's account, or nil.
func (p *Part) Hindrance() *reason.Reason {
	if p == nil {
		return nil
	}
	return cmp.Or(p.Doom, p.Gang.Hindrance)
}

// GangOf returns one of an application's gangs, which it adds if need be.
func (l *Ledger) GangOf(a *Application, name string) *Gang {
	g := a.Gangs[name]
	if g == nil {
		if g = (&Gang{App: a, Name: name}); a.Gangs == nil {
			a.Gangs = map[string]*Gang{}
		}
		a.Gangs[name] = g
		l.Gangs.Add(g, placeOfGang)
	}
	return g
}

// CloseGang removes a gang that has no members, if it is still there.
func (l *Ledger) CloseGang(g *Gang) {
	if g.App.Gangs[g.Name] == g {
		delete(g.App.Gangs, g.Name)
		l.Gangs.Remove(g, placeOfGang)
	}
}

func placeOfGang(g *Gang) *int32 { return &g.place }

// Join makes a pod a member.
func (g *Gang) Join(p *Pod) {
	p.Part = &Part{Gang: g}
	g.Members.Add(p, placeInGang)
}

// Leave ends a pod's membership.
func (g *Gang) Leave(p *Pod) {
	if p.Spec.StandIn {
		p.Part.Role.StandIns.Remove(p, placeInRole)
	}
	g.Members.Remove(p, placeInGang)
	p.Part = nil
}

// Enlist makes a stand-in a member, once the plan that made it is kept.
func (g *Gang) Enlist(p *Pod, role *Places) {
	g.Join(p)
	p.Part.Role = role
	role.StandIns.Add(p, placeInRole)
}

func placeInGang(p *Pod) *int32 { return &p.Part.inGang }
func placeInRole(p *Pod) *int32 { return &p.Part.inRole }

// RoleOf returns the role that a pod names, or nil.
func (g *Gang) RoleOf(spec *PodSpec) *Places {
	for _, role := range g.Roles {
		if role.Name == "" || role.Name == spec.Member.Role {
			return role
		}
	}
	return nil
}

// StandIn adds a waiting record for a member that is like a spec and does not exist yet.
func (l *Ledger) StandIn(g *Gang, like *PodSpec) *Pod {
	l.standIns++
	suffix := "-hold-" + strconv.FormatUint(l.standIns, 36)
	return l.Record(nil, &PodSpec{
		StandIn: true, UID: g.First.UID + suffix, Name: g.First.Name + suffix, Namespace: g.First.Namespace,
		Priority: g.First.Priority, Created: g.First.Created, Meek: g.First.Meek, Claim: g.First.Claim,
		Request: like.Request, Class: like.Class, Selector: like.Selector, Near: like.Near, Ref: like.Ref,
	}, g.App)
}

// Cohort is members of a gang that have one shape.
type Cohort struct {
	Spec *PodSpec // of any of them
	Size *Size
	Pods []*Pod
	// Missing counts more members, of one Role, that do not exist yet.
	Missing int
	Role    *Places
}

// Count is the number of members.
func (c *Cohort) Count() int { return len(c.Pods) + c.Missing }

// Roster is the members with which a gang would start. It is not changed once made.
type Roster struct {
	Gang     *Gang
	Declared *Declaration
	Cohorts  []Cohort
	Priority int32         // the highest
	Bound    time.Duration // the longest; 0 if any is not known
	Meek     bool          // any is
}
