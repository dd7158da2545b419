package sim

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// job is a job that has come and not ended.
type job struct {
	*trace.Job
	outcome   measure.Outcome
	serial    uint64
	identity  ledger.Submission
	namespace string
	member    *ledger.Membership
	shapes    []*shape
	tally     *measure.Tally // root's until the engine finds it a queue

	pods    []*pod // oldest first, with nil for those that have gone
	made    int
	alive   int
	waiting int
	next    int    // the first task of the next stage
	undone  int    // pods of this stage that have not finished
	redo    []work // what a driver that was evicted asks for again
	left    int    // pods that have not finished
	ended   bool
	index   int32 // in the player's jobs
}

func indexOfJob(j *job) *int32 { return &j.index }

func (p *player) submit(spec *trace.Job) {
	p.touch()
	route := p.routes.byName[spec.Queue]
	j := &job{Job: spec, tally: p.gauge.Root, left: spec.Pods(), namespace: cmp.Or(spec.Namespace, route.namespace)}
	name := p.nextName()
	j.identity = ledger.Submission{ID: string(name[:]) + "-" + spec.ID, Queue: route.queue, User: cmp.Or(spec.User, "nobody"), Groups: spec.Groups}
	j.serial = p.serial
	j.outcome = measure.Outcome{ID: spec.ID, Queue: route.queue, User: j.identity.User, Pods: j.left, Submit: spec.Submit, Ideal: spec.Ideal(), State: measure.Completed}
	p.jobs.Add(j, indexOfJob)
	for i := range spec.Shapes {
		s := p.shapes.of(&spec.Shapes[i])
		j.shapes = append(j.shapes, s)
		if s.misfit != "" {
			if route.exists {
				j.tally = p.gauge.tally(route.queue)
			}
			p.end(j, measure.Stuck, s.misfit)
			return
		}
	}
	p.seer.submitted(j)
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
	stage := j.Tasks[j.next].Stage
	for j.next < len(j.Tasks) && j.Tasks[j.next].Stage == stage {
		task := &j.Tasks[j.next]
		j.next++
		j.undone += task.Count
		for range task.Count {
			p.create(j, work{task: task}, task.Delay)
		}
	}
}

func (j *job) add(one *pod) {
	if len(j.pods) > 2*j.alive {
		j.pods = j.living()
		for i, other := range j.pods {
			other.index = i
		}
	}
	one.index = len(j.pods)
	j.pods = append(j.pods, one)
	j.alive++
}

func (j *job) living() []*pod {
	return slices.DeleteFunc(slices.Clone(j.pods), func(one *pod) bool { return one == nil })
}

func (p *player) end(j *job, state measure.State, why string) {
	for _, one := range j.living() {
		p.remove(one)
	}
	p.jobs.Remove(j, indexOfJob)
	j.ended = true
	p.done += j.left
	o := &j.outcome
	o.State = state
	o.Reason = why
	o.End = p.now
	j.tally.End(o)
	if why != "" && len(p.result.Problems) < MaxProblems {
		p.result.Problems = append(p.result.Problems, *o)
	}
	if p.Ended != nil {
		p.fail(p.Ended(o))
	}
}
