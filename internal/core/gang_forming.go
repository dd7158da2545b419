package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// gathering is how long a gang waits after a member has come, while more of
// that role are missing. Pods that are being created together are so planned as
// they are, and not as they were declared.
const gathering = 2 * time.Second

// regathering is the same for pods that come after their gang has run. They may
// be the last few of a Job, or the first of all its replacements.
const regathering = 15 * time.Second

// form reviews a gang that has not started, as far as the engine has seen.
func (e *Engine) form(g *ledger.Gang) {
	life := lifeOf(g)
	if e.timers.Cancel(life.timer); len(g.Members) == 0 {
		e.retire(g)
		return
	}
	// While a large gang is being created, it is not gone through for each member.
	const many = 256
	if why := g.Hindrance; why != nil && why.Kind == reason.GangIncomplete && g.Live == 0 &&
		len(g.Members) > many && len(g.Members) < why.Members && life.gathered().After(e.now) {
		e.reviewAt(g, life.gathered(), func() {})
		return
	}
	members := slices.DeleteFunc(slices.Clone(g.Members), func(p *ledger.Pod) bool { return p.State == ledger.Leaving || p.Part.Doom != nil })
	slices.SortFunc(members, func(a, b *ledger.Pod) int { return a.Spec.CompareAge(b.Spec) })
	problem := e.agree(g, members)
	marked := !life.dismissed && slices.ContainsFunc(g.Members, func(p *ledger.Pod) bool {
		return p.Spec.Member.Formed && (g.Live > 0 || p.State != ledger.Leaving)
	})
	life.again = life.again || marked

	last, hindered := g.Roster, g.Hindrance != nil
	switch g.Phase, g.Roster, g.Hindrance = ledger.Forming, nil, nil; {
	case g.Declaration == nil && problem == "":
		g.Phase = ledger.Undeclared
	case g.Live > 0:
		e.adopt(g, members)
	case problem != "":
		g.Hindrance = &reason.Reason{Kind: reason.InvalidGang, Detail: problem}
	default:
		if g.Roster, g.Hindrance = e.muster(g, members); sameRoster(last, g.Roster) {
			g.Roster = last // It keeps its line, and what that has learnt.
		}
	}
	if g.Roster != last || hindered != (g.Hindrance != nil) || g.Roster == nil {
		e.refile(g)
	}
}

// gathered is when a gang that lacks members has waited long enough for them.
func (l *gangLife) gathered() time.Time {
	if l.again && l.bySize && l.rejoined {
		return l.joined.Add(regathering)
	}
	return l.joined.Add(gathering)
}

// retire ends a gang that has no members. That one of a given size has run is
// remembered for a while, as a Job may create its last few pods only now.
func (e *Engine) retire(g *ledger.Gang) {
	life := lifeOf(g)
	if g.Roster, g.Hindrance = nil, nil; life.again && life.bySize && !g.App.Life.Finished {
		e.reviewAt(g, e.now.Add(completing), func() { life.again = false })
	} else {
		e.ledger.CloseGang(g)
	}
}

// agree gives a gang the declaration of its oldest member that has one, and returns what is wrong, if anything.
func (e *Engine) agree(g *ledger.Gang, members []*ledger.Pod) (problem string) {
	at := slices.IndexFunc(members, func(p *ledger.Pod) bool { return p.Spec.Member.Declares != nil })
	switch {
	case at < 0:
		e.declare(g, nil, nil)
	case g.Declaration == nil || g.First.UID != members[at].Spec.UID || g.Declaration != members[at].Spec.Member.Declares:
		e.declare(g, members[at].Spec, members[at].Spec.Member.Declares)
		lifeOf(g).bySize = len(g.Roles) == 1 && g.Roles[0].Template == nil
	}
	for _, p := range members {
		if problem = mismatch(g, p); problem != "" {
			return fmt.Sprintf("pod %s: %s", p.Spec.Name, problem)
		}
	}
	return ""
}

// mismatch says how a member is at odds with its gang's declaration, if it is.
func mismatch(g *ledger.Gang, p *ledger.Pod) string {
	switch m := p.Spec.Member; {
	case m.Problem != "" || g.Declaration == nil:
		return m.Problem
	case m.Declares != nil && m.Declares.Differs(g.Declaration) != "":
		return fmt.Sprintf("it disagrees with pod %s on %s", g.First.Name, m.Declares.Differs(g.Declaration))
	case m.Role != "" && p.Part.Role == nil:
		return fmt.Sprintf("its task-group-name is %.64q, which %s does not list", m.Role, g.Declaration.Source)
	}
	return ""
}

// muster chooses the members with which a gang starts, or says why it cannot be tried yet.
func (e *Engine) muster(g *ledger.Gang, members []*ledger.Pod) (*ledger.Roster, *reason.Reason) {
	byRole, setbacks := map[*ledger.Places][]*ledger.Pod{}, map[*ledger.Places]*reason.Reason{}
	for _, p := range members {
		if role := p.Part.Role; p.BackingOff() {
			setbacks[role] = p.Setback.Reason
		} else if role != nil && len(byRole[role]) < role.Min {
			byRole[role] = append(byRole[role], p)
		}
	}
	life, roll := lifeOf(g), rollCall{Roster: ledger.Roster{Gang: g, Declared: g.Declaration}, cohorts: map[cohortKey]int{}}
	incomplete := &reason.Reason{Kind: reason.GangIncomplete, Members: g.Declaration.Minimum()}
	var waits, unknown bool
	for _, role := range g.Roles {
		present := byRole[role]
		roll.add(present)
		missing := role.Min - len(present)
		if missing == 0 {
			continue
		}
		if why := setbacks[role]; why != nil {
			return nil, why
		}
		incomplete.Missing += missing
		if waits = waits || len(present) > 0; life.again {
			continue
		}
		if role.Like = likeness(g, role, present, missing); role.Like == nil {
			unknown = true
			continue
		}
		roll.Cohorts = append(roll.Cohorts, ledger.Cohort{Spec: role.Like, Size: e.ledger.Measure(role.Like.Request), Missing: missing, Role: role})
		roll.unbounded = true
	}
	if unknown {
		return nil, incomplete
	}
	if gathered := life.gathered(); waits && gathered.After(e.now) {
		e.reviewAt(g, gathered, func() {})
		return nil, incomplete
	}
	if roll.pods == 0 { // Holds are for the sake of a pod.
		if members[0].BackingOff() {
			return nil, members[0].Setback.Reason
		}
		roll.add(members[:1])
	}
	if roll.unbounded {
		roll.Bound = 0
	}
	return &roll.Roster, nil
}

// rollCall makes a roster.
type rollCall struct {
	ledger.Roster
	cohorts   map[cohortKey]int
	pods      int
	unbounded bool
}

type cohortKey struct {
	size   *ledger.Size
	class  ledger.Class
	driver bool
}

func (r *rollCall) add(pods []*ledger.Pod) {
	var last cohortKey
	var at int
	for _, p := range pods {
		spec := p.Spec
		if key := (cohortKey{p.Size, spec.Class, spec.Driver}); key != last {
			var known bool
			if at, known = r.cohorts[key]; !known {
				at, r.cohorts[key] = len(r.Cohorts), len(r.Cohorts)
				r.Cohorts = append(r.Cohorts, ledger.Cohort{Spec: spec, Size: p.Size})
			}
			last = key
		}
		r.Cohorts[at].Pods = append(r.Cohorts[at].Pods, p)
		if r.pods++; r.pods == 1 || spec.Priority > r.Priority {
			r.Priority = spec.Priority
		}
		r.Bound, r.unbounded, r.Meek = max(r.Bound, spec.Bound), r.unbounded || spec.Bound == 0, r.Meek || spec.Meek
	}
}

func sameRoster(a, b *ledger.Roster) bool {
	return a != nil && b != nil && a.Declared.Differs(b.Declared) == "" && a.Priority == b.Priority && a.Bound == b.Bound && a.Meek == b.Meek &&
		slices.EqualFunc(a.Cohorts, b.Cohorts, func(x, y ledger.Cohort) bool {
			return x.Missing == y.Missing && x.Role == y.Role && x.Spec.Class == y.Spec.Class && x.Spec.Driver == y.Spec.Driver &&
				x.Size.Unknown == y.Size.Unknown && x.Size.Request.Equal(y.Size.Request) && slices.Equal(x.Pods, y.Pods)
		})
}

// likeness returns what a role's missing members are taken to be like, or nil
// if that is not known. A member that exists says more than a declaration does.
func likeness(g *ledger.Gang, role *ledger.Places, present []*ledger.Pod, missing int) *ledger.PodSpec {
	if len(present) == 0 {
		return role.Template
	}
	like := *present[len(present)-1].Spec
	switch {
	case role.Template == nil && g.Declaration.Total == nil:
		return nil
	case role.Template == nil:
		request := remainder(g.Declaration.Total, present, missing)
		if like.Node != "" || slices.ContainsFunc(request, func(a resource.Amount) bool { _, has := like.Request.Get(a.Name); return !has }) {
			like.Class, like.Selector = ledger.AnyNode, nil
		}
		like.Request, like.Class = request, ledger.Class{Nodes: like.Class.Nodes}
	case like.Node != "" || like.Class.Pinned != "":
		return role.Template
	case larger(like.Request, role.Template.Request) == "":
		like.Request = role.Template.Request
	}
	return &like
}

// remainder shares out among the missing members what the others leave of a total.
func remainder(total resource.List, present []*ledger.Pod, missing int) resource.List {
	each := map[string]int64{resource.PodsName: 1}
	for _, amount := range total {
		for _, p := range present {
			taken, _ := p.Spec.Request.Get(amount.Name)
			amount.Value -= min(amount.Value, taken)
		}
		if amount.Value /= int64(missing); amount.Value > 0 {
			each[amount.Name] = cmp.Or(each[amount.Name], amount.Value)
		}
	}
	return resource.ListOf(each)
}

// larger names a resource of which a request has more than was declared, if there is one.
func larger(request, declared resource.List) string {
	for _, amount := range request {
		if most, _ := declared.Get(amount.Name); amount.Value > most && amount.Name != resource.PodsName {
			return amount.Name
		}
	}
	return ""
}
