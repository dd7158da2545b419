package estimate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A play stands where the cluster does: every bind succeeds, pods end when they are expected
// to, and a victim of preemption takes its grace period and is made again.

// window is how many pods start before their binds are answered.
const window = 1024

type pod struct {
	spec   *ledger.PodSpec
	placed bool
	end    int64 // 0 unless it is among those that are ending
	// evicted is set once it has been told to go, and returns if its controller will make it again.
	evicted, returns bool
	index            int
}

func (one *pod) Compare(other *pod) int {
	if one.end != other.end {
		return cmp.Compare(one.end, other.end)
	}
	return cmp.Compare(one.spec.UID, other.spec.UID)
}

func (one *pod) Index() *int { return &one.index }

func (p *play) apply(event core.Event) { p.engine.Apply(p.now, event) }

// plain returns a pod without the constraints that depend on other pods, volumes or devices.
func plain(spec *ledger.PodSpec) *ledger.PodSpec {
	if spec == nil || spec.Class.Fast() {
		return spec
	}
	copied := *spec
	copied.Class.Peers = unique.Handle[string]{}
	return &copied
}

// plainRoles is plain for the templates of a declaration, which may be nil.
func (p *play) plainRoles(d *ledger.Declaration) *ledger.Declaration {
	if d == nil || !slices.ContainsFunc(d.Roles, func(r ledger.Role) bool { return plain(r.Template) != r.Template }) {
		return d
	}
	if p.declarations[d] == nil {
		copied := *d
		copied.Roles = slices.Clone(d.Roles)
		for i, role := range d.Roles {
			copied.Roles[i].Template = plain(role.Template)
		}
		p.declarations[d] = &copied
	}
	return p.declarations[d]
}

func (p *play) add(given *ledger.PodSpec) *pod {
	spec := plain(given)
	if m := spec.Member; m != nil && p.plainRoles(m.Declares) != m.Declares {
		spec = new(*spec)
		spec.Member = new(*m)
		spec.Member.Declares = p.plainRoles(m.Declares)
	}
	one := &pod{spec: spec, placed: spec.Node != ""}
	if spec != given && !one.placed {
		p.constrained[nameOf(spec)] = true
	}
	p.pods[spec.UID] = one
	p.apply(core.PodSet{Pod: spec})
	return one
}

func (p *play) declare(given *ledger.GangSpec) {
	gang := *given
	gang.Declaration = p.plainRoles(given.Declaration)
	if gang.Declaration != given.Declaration {
		p.constrained[nameOfGang(given)] = true
	}
	p.apply(core.GangSet{Gang: &gang})
}

func nameOfGang(gang *ledger.GangSpec) inspect.Name {
	return inspect.Name{Namespace: gang.Namespace, ID: gang.Submission.ID}
}

// create adds a waiting pod like another.
func (p *play) create(like ledger.PodSpec) {
	p.made++
	like.UID = "played-" + strconv.Itoa(p.made)
	like.Name = like.UID
	like.Created = p.now.UnixMicro()
	like.Node = ""
	like.Grant = nil
	like.Devices = nil
	like.Began = 0
	if like.Member != nil {
		like.Member = new(*like.Member)
		like.Member.Formed = false
	}
	p.add(&like)
}

// schedule gives a placed pod its end, if that can be told or is being supposed.
func (p *play) schedule(one *pod) {
	if one.end != 0 {
		return
	}
	now := p.now.UnixMicro()
	run := p.engine.Inspect().Run(one.spec.UID)
	end := run.End
	if end < now-ledger.Patience.Microseconds() {
		end = 0 // It has overrun, so its word tells nothing.
	}
	if run.Estimate != nil && !run.Lasting {
		guessed := run.Began + p.guess(run.Estimate, time.Duration(now-run.Began)*time.Microsecond).Microseconds()
		end = min(guessed, cmp.Or(end, guessed))
	}
	if p.supposing == NoRunTimes && !run.Lasting || p.supposing == NeverFreed && !one.spec.Daemon {
		end = now
	}
	if end != 0 {
		p.endAt(one, max(end, now))
	}
}

func (p *play) endAt(one *pod, end int64) {
	if one.end != 0 {
		p.ending.Remove(one)
	}
	one.end = end
	p.ending.Add(one)
}

func (p *play) remove(one *pod) {
	if one.end != 0 {
		p.ending.Remove(one)
	}
	delete(p.pods, one.spec.UID)
	p.stirred = p.now
	p.apply(core.PodGone{UID: one.spec.UID, Succeeded: one.placed && !one.evicted})
	if one.returns {
		p.create(*one.spec)
	}
}

// admission is a world in which applications get their queues, and nothing starts.
type admission struct{ *play }

func (a admission) Step(now time.Time) ([]decision.Decision, time.Time) { return a.engine.Step(now, 0) }

// Step implements virtual.World.
func (p *play) Step(now time.Time) ([]decision.Decision, time.Time) {
	return p.engine.Step(now, window)
}

// Advance implements virtual.World. Some pod must be ending, or the engine must want to wake.
func (p *play) Advance(wake time.Time) (time.Time, bool) {
	next := wake
	if len(p.ending) > 0 && (wake.IsZero() || p.ending[0].end < wake.UnixMicro()) {
		next = time.UnixMicro(p.ending[0].end)
	}
	if next.After(p.now) {
		p.now = next
	}
	for len(p.ending) > 0 && p.ending[0].end <= p.now.UnixMicro() {
		p.remove(p.ending[0])
	}
	return p.now, true
}

// Start implements virtual.World.
func (p *play) Start(start *decision.Start) {
	p.stirred = p.now
	for _, member := range start.Members {
		if one := p.pods[member.Pod.UID]; one != nil {
			p.apply(core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt})
			one.placed = true
			p.schedule(one)
			p.reach(nameOf(one.spec))
		}
	}
}

// Evict implements virtual.World.
func (p *play) Evict(evict *decision.Evict) {
	for _, victim := range evict.Victims {
		one := p.pods[victim.Pod.UID]
		if one == nil || one.evicted || evict.Observed {
			continue
		}
		one.evicted = true
		one.returns = evict.Why.Kind != reason.LifetimeExceeded && evict.Why.Kind != reason.Overran
		gone := p.now.Add(one.spec.Grace).UnixMicro()
		p.endAt(one, min(gone, cmp.Or(one.end, gone)))
	}
}

// Fail implements virtual.World.
func (p *play) Fail(fail decision.Fail) {
	if one := p.pods[fail.Pod.UID]; one != nil {
		p.remove(one)
	}
}

// Lookup implements virtual.World. The groups that were known have come with the pods.
func (p *play) Lookup(lookup decision.Lookup) {
	p.apply(core.GroupsFound{Lookup: lookup, Groups: []string{lookup.User}})
}

// Resume implements virtual.Workloads. The workload makes its pods at once.
func (p *play) Resume(resume decision.Resume) {
	gang := resume.Gang
	p.reach(nameOfGang(gang))
	for _, role := range gang.Declaration.Roles {
		like := *role.Template
		like.StandIn = false
		like.Namespace = gang.Namespace
		like.Submission = gang.Submission
		like.Priority = gang.Priority
		like.Member = &ledger.Membership{Gang: gang.Key, Role: role.Name}
		// Workloads that wait without pods could else make a play of any size.
		if p.made+role.Min > MaxCopied {
			p.steps = MaxSteps
			return
		}
		for range role.Min {
			p.create(like)
		}
	}
}

// Suspend implements virtual.Workloads. The workload deletes its pods that wait.
func (p *play) Suspend(suspend decision.Suspend) {
	for _, uid := range slices.Sorted(maps.Keys(p.pods)) {
		one := p.pods[uid]
		if m := one.spec.Member; !one.placed && m != nil && m.Gang == suspend.Gang.Key && nameOf(one.spec) == nameOfGang(suspend.Gang) {
			p.remove(one)
		}
	}
}
