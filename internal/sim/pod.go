package sim

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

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
	succeeded bool
	spec      ledger.PodSpec
	work
	job       *job
	shape     *shape
	began     time.Duration
	placement *Placement // nil unless they are asked for
	index     int        // in its job's pods
	state     podState
	due       bool       // it is in the agenda
	name      serialName // saves an allocation, and a read of memory
}

func podOf(spec *ledger.PodSpec) *pod { return spec.Ref.(*pod) }

// serialName sorts in the order in which the names were made. The engine breaks
// ties by name, so jobs of one instant go in the trace's order.
type serialName [10]byte

func (p *player) nextName() (digits serialName) {
	p.serial++
	rest := p.serial
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i] = '0' + byte(rest%10)
		rest /= 10
	}
	return digits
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
		Name: name, UID: name, Namespace: j.namespace, Submission: j.identity, Priority: j.Priority, Driver: w.task == nil, Replaced: true, Member: j.member,
		Request: one.shape.request, Class: one.shape.class, Selector: one.shape.labels, MaxRuntime: j.MaxRuntime, Enforced: j.MaxRuntime > 0,
		Unevictable: j.Unevictable, Ref: one,
	}
	if p.Placed != nil {
		one.placement = &Placement{Job: j.ID, Pod: j.made}
	}
	j.made++
	p.alive++
	j.add(one)
	if delay > 0 {
		p.agenda.add(one, p.now+delay)
	} else {
		p.request(one)
	}
}

func (p *player) request(one *pod) {
	one.state = waiting
	one.spec.Created = p.clock().UnixMicro()
	p.wait(one, 1)
	p.apply(core.PodSet{Pod: &one.spec})
}

// wait counts a pod that begins to wait if delta is 1, and one that ceases to if it is -1.
func (p *player) wait(one *pod, delta int) {
	if one.task == nil {
		p.waitingDrivers += delta
	}
	one.job.waiting += delta
	one.job.tally.Wait(delta)
}

func (p *player) start(member decision.Member) {
	one := podOf(member.Pod)
	if one.state != waiting { // An earlier decision of this step has taken it away.
		return
	}
	p.touch()
	p.apply(core.Outcome{UID: one.spec.UID, Attempt: member.Attempt})
	j := one.job
	one.state = running
	one.began = p.now
	if one.placement != nil {
		one.placement.Node = member.Node
		one.placement.Devices = member.Devices
	}
	p.wait(one, -1)
	j.tally.Use(one.shape.amounts, 1)
	if !j.outcome.Started {
		j.outcome.Started = true
		j.outcome.Start = p.now
		p.seer.started(j)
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
	p.touch()
	if one.state == delayed {
		p.request(one)
		return
	}
	j := one.job
	one.succeeded = true // A job that is killed at its max runtime is over too.
	p.remove(one)
	if j.RunOf(one.task) < one.task.Run {
		j.outcome.State = measure.Killed
	}
	j.undone--
	j.left--
	p.done++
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
		p.wait(one, -1)
	case running:
		j.tally.Use(one.shape.amounts, -1)
		if one.placement != nil {
			one.placement.Start = one.began
			one.placement.End = p.now
			p.fail(p.Placed(one.placement))
		}
	}
	if one.state != delayed {
		p.apply(core.PodGone{UID: one.spec.UID, Succeeded: one.succeeded})
	}
	p.agenda.cancel(one)
	j.pods[one.index] = nil
	j.alive--
	one.state = gone
	p.alive--
}

// evict takes the victims away at once, job by job.
func (p *player) evict(d *decision.Evict) {
	p.touch()
	var jobs []*job
	victims := map[*job][]*pod{}
	for _, victim := range d.Victims {
		one := podOf(victim.Pod)
		if one.state == gone {
			continue
		}
		if victims[one.job] == nil {
			jobs = append(jobs, one.job)
		}
		victims[one.job] = append(victims[one.job], one)
	}
	for _, j := range jobs {
		p.lose(j, victims[j], d.Why)
	}
}

// lose does what a job's controller would when some of its pods are evicted: it starts
// their work again from its beginning. Tasks do not outlive their driver.
func (p *player) lose(j *job, lost []*pod, why *reason.Reason) {
	driverLost := slices.ContainsFunc(lost, func(one *pod) bool { return one.task == nil })
	exhausted := slices.ContainsFunc(lost, func(one *pod) bool { return one.restarts >= MaxRestarts })
	expired := why.Kind == reason.LifetimeExceeded
	if driverLost || expired {
		lost = j.living()
	}
	for _, one := range lost {
		if one.state == running {
			j.outcome.Evictions++
			j.outcome.Lost += (p.now - one.began).Seconds()
			one.restarts++
		}
		p.remove(one)
	}
	switch {
	case expired:
		p.end(j, measure.Failed, why.String())
	case exhausted:
		p.end(j, measure.Failed, fmt.Sprintf("One of its pods was evicted more than %d times.", MaxRestarts))
	default:
		p.restart(j, lost, driverLost)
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
