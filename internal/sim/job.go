package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// job is a job that has come and not ended.
type job struct {
	*trace.Job
	outcome   measure.Outcome
	serial    uint64
	claim     ledger.Claim
	namespace string
	member    *ledger.Membership
	shapes    []*shape
	tally     *measure.Tally // root's until the engine finds it a queue

	pods    []*pod // oldest first, with nil for those that have gone
	alive   int
	waiting int
	next    int    // the first task of the next stage
	undone  int    // pods of this stage that have not finished
	redo    []work // what a driver that was evicted asks for again
	left    int    // pods that have not finished
	told    *reason.Reason
	ended   bool
	place   int32
}

// work is what one pod does, over all its tries.
type work struct {
	task     *trace.Task // nil for a driver
	restarts int32
}

type podState uint8

const (
	delayed podState = iota
	waiting
	running
	gone
)

type pod struct {
	spec ledger.PodSpec
	work
	job   *job
	shape *shape
	began time.Duration
	place int
	state podState
	due   bool       // it is in the agenda
	name  serialName // saves an allocation, and a read of memory
}

func podOf(spec *ledger.PodSpec) *pod { return spec.Ref.(*pod) }

func placeOfJob(j *job) *int32 { return &j.place }

// serialName sorts in the order in which the names were made. The engine breaks
// ties by name, so jobs of one instant go in the trace's order.
type serialName [10]byte

func (p *player) nextName() (digits serialName) {
	p.serial++
	for i, rest := len(digits)-1, p.serial; i >= 0; i, rest = i-1, rest/10 {
		digits[i] = '0' + byte(rest%10)
	}
	return digits
}

func (p *player) submit(spec *trace.Job) {
	p.touch()
	route := p.routes.byName[spec.Queue]
	j := &job{Job: spec, tally: p.gauge.Root, left: spec.Pods(), namespace: cmp.Or(spec.Namespace, route.namespace)}
	name := p.nextName()
	j.claim = ledger.Claim{ID: string(name[:]) + "-" + spec.ID, Queue: route.queue, User: cmp.Or(spec.User, "nobody"), Groups: spec.Groups}
	j.serial = p.serial
	j.outcome = measure.Outcome{ID: spec.ID, Queue: route.queue, User: j.claim.User, Pods: j.left, Submit: spec.Submit, Ideal: spec.Ideal(), State: measure.Completed}
	p.jobs.Add(j, placeOfJob)
	for i := range spec.Shapes {
		s := p.shapes.of(&spec.Shapes[i])
		if j.shapes = append(j.shapes, s); s.misfit != "" {
			if route.exists {
				j.tally = p.gauge.tally(route.queue)
			}
			p.end(j, measure.Stuck, s.misfit)
			return
		}
	}
	if spec.Gang && j.left > 1 {
		j.member = &ledger.Membership{Declares: &ledger.Declaration{Source: "the trace", Roles: []ledger.Role{{Min: j.left}}, Indivisible: true}}
	}
	if spec.Driver {
		p.create(j, work{}, 0)
	} else {
		p.beginStage(j)
	}
}

func (p *player) beginStage(j *job) {
	for stage := j.Tasks[j.next].Stage; j.next < len(j.Tasks) && j.Tasks[j.next].Stage == stage; j.next++ {
		task := &j.Tasks[j.next]
		j.undone += task.Count
		for range task.Count {
			p.create(j, work{task: task}, task.Delay)
		}
	}
}

func (p *player) create(j *job, w work, delay time.Duration) {
	if p.alive == MaxAlive {
		p.fail(fmt.Errorf("at %.0f s more pods wait or run than the limit of %d", p.now.Seconds(), MaxAlive))
		return
	}
	one := &pod{work: w, job: j, shape: j.shapes[0], name: p.nextName()}
	name := unsafe.String(&one.name[0], len(one.name)) //nolint:gosec // It is never written again.
	if w.task != nil {
		one.shape = j.shapes[w.task.Shape]
	}
	one.spec = ledger.PodSpec{
		Name: name, UID: name, Namespace: j.namespace, Claim: j.claim, Priority: j.Priority, Driver: w.task == nil, Member: j.member,
		Request: one.shape.request, Class: one.shape.class, Selector: one.shape.labels, Bound: j.Bound, Enforced: j.Bound > 0, Ref: one,
	}
	p.alive++
	if j.add(one); delay > 0 {
		p.agenda.add(one, p.now+delay)
	} else {
		p.request(one)
	}
}

func (j *job) add(one *pod) {
	if len(j.pods) > 2*j.alive {
		j.pods = j.living()
		for i, other := range j.pods {
			other.place = i
		}
	}
	one.place, j.pods, j.alive = len(j.pods), append(j.pods, one), j.alive+1
}

func (j *job) living() []*pod {
	return slices.DeleteFunc(slices.Clone(j.pods), func(one *pod) bool { return one == nil })
}

func (p *player) request(one *pod) {
	one.state, one.spec.Created = waiting, p.clock().UnixMicro()
	one.job.wait(1)
	p.apply(core.PodSet{Pod: &one.spec})
}

func (j *job) wait(delta int) {
	j.waiting += delta
	j.tally.Wait(delta)
}

func (p *player) start(member core.Member) {
	one := podOf(member.Pod)
	if one.state != waiting { // An earlier decision of this step has taken it away.
		return
	}
	p.touch()
	p.apply(core.Outcome{UID: one.spec.UID, Attempt: member.Attempt})
	j := one.job
	one.state, one.began = running, p.now
	j.wait(-1)
	j.tally.Use(one.shape.amounts, 1)
	if !j.outcome.Started {
		j.outcome.Started, j.outcome.Start = true, p.now
	}
	switch {
	case one.task != nil:
		p.agenda.add(one, p.now+j.RunOf(one.task))
	case j.undone == 0:
		p.beginStage(j)
	default:
		for _, w := range j.redo {
			p.create(j, w, 0)
		}
		j.redo = nil
	}
}

// due asks for a pod that was delayed, or ends one that has run.
func (p *player) due(one *pod) {
	if p.touch(); one.state == delayed {
		p.request(one)
		return
	}
	j := one.job
	p.remove(one)
	if j.RunOf(one.task) < one.task.Run {
		j.outcome.State = measure.Killed
	}
	j.undone, j.left, p.done = j.undone-1, j.left-1, p.done+1
	switch {
	case j.undone > 0:
	case j.next < len(j.Tasks):
		p.beginStage(j)
	default:
		p.end(j, j.outcome.State, "")
	}
}

func (p *player) remove(one *pod) {
	j := one.job
	switch one.state {
	case waiting:
		j.wait(-1)
	case running:
		j.tally.Use(one.shape.amounts, -1)
	}
	if one.state != delayed {
		p.apply(core.PodGone{UID: one.spec.UID})
	}
	p.agenda.cancel(one)
	j.pods[one.place], j.alive = nil, j.alive-1
	one.state, p.alive = gone, p.alive-1
}

// evict takes the victims away at once, and has their work start again from
// its beginning. A gang, or a job whose driver goes, loses all its pods.
func (p *player) evict(d *core.Evict) {
	p.touch()
	for _, victim := range d.Victims {
		one := podOf(victim.Pod)
		j, lost := one.job, []*pod{one}
		if one.state == gone {
			continue
		}
		whole, over := j.Gang || one.task == nil, d.Why.Kind == reason.LifetimeExceeded
		if whole || over {
			lost = j.living()
		}
		for _, other := range lost {
			if other.state == running {
				j.outcome.Evictions++
				j.outcome.Lost += (p.now - other.began).Seconds()
				other.restarts++
			}
			p.remove(other)
		}
		switch {
		case over:
			p.end(j, measure.Failed, d.Why.String())
		case one.restarts > MaxRestarts:
			p.end(j, measure.Failed, fmt.Sprintf("One of its pods was evicted more than %d times.", MaxRestarts))
		default:
			p.restart(j, lost, one.task == nil)
		}
	}
}

func (p *player) restart(j *job, lost []*pod, driverLost bool) {
	for _, one := range lost {
		if driverLost && one.task != nil {
			j.redo = append(j.redo, one.work)
		} else {
			p.create(j, one.work, 0)
		}
	}
}

func (p *player) end(j *job, state measure.State, why string) {
	for _, one := range j.living() {
		p.remove(one)
	}
	p.jobs.Remove(j, placeOfJob)
	j.ended, p.done = true, p.done+j.left
	o := &j.outcome
	o.State, o.Reason, o.End = state, why, p.now
	j.tally.End(o)
	if why != "" && len(p.result.Problems) < MaxProblems {
		p.result.Problems = append(p.result.Problems, *o)
	}
	if p.Ended != nil {
		p.fail(p.Ended(o))
	}
}

// breakDeadlock gives up on jobs when no pod will end and no job will come.
// Drivers that wait for their tasks hold room that others may need, so the
// youngest of their jobs go first, and the run goes on with the rest.
func (p *player) breakDeadlock() {
	for _, wait := range p.engine.Explain() {
		if one := podOf(wait.Pod); one.state == waiting {
			one.job.told = wait.Reason
		}
	}
	jobs := slices.SortedFunc(slices.Values(p.jobs), func(a, b *job) int { return cmp.Compare(a.serial, b.serial) })
	if holders := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.alive == j.waiting }); len(holders) > 0 {
		// A share of them at a time, or a great many would take a great many rounds.
		const share = 20
		jobs = holders[len(holders)-1-len(holders)/share:]
	}
	for _, j := range jobs {
		why := "The scheduler did not start it, and gave no reason."
		if j.told != nil {
			why = j.told.String()
		}
		p.end(j, measure.Stuck, why)
	}
}
