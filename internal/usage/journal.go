package usage

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Finished is what has come of an application, as far as one engine has seen it.
type Finished struct {
	Namespace, ID, Queue, User string
	Outcome                    ledger.Phase
	Submitted                  time.Time
	// Wait is from its submission to its first pod's start, or to its end if none started. Run is from that start to its last pod's end.
	Wait, Run time.Duration
	// Pods counts those that were bound. Of those, some have done their work, and some were evicted.
	Pods, Succeeded, Evicted int
	// Hours has those of the kinds Used and Lost.
	Hours Row
}

// Failure says whether the pods of an application have failed.
type Failure struct {
	// Failed is set if the last pod to end by itself has failed, or the last driver. So a retry that succeeds makes up for a failure.
	Failed bool

	driverFailed bool
}

// EndedByItself takes in a pod that was neither evicted nor deleted.
func (f *Failure) EndedByItself(pod *ledger.PodSpec, failed bool) {
	if pod.Driver {
		f.driverFailed = failed
	}
	f.Failed = failed || f.driverFailed
}

// Journal follows each application to its end. It is a ledger.Listener and a core.Observer.
type Journal struct {
	tell    func(*Finished)
	courses map[uint64]*course
	// The last entry of a pod that was released. The event that says how it ended follows at once.
	released ledger.PodEntry
}

// course has a pod's request times its start taken off its hours, until the request times its end is added.
type course struct {
	Finished
	Failure
	started, ended int64 // microseconds
}

// NewJournal returns a journal that tells of each application when it ends.
func NewJournal(tell func(*Finished)) *Journal {
	return &Journal{tell: tell, courses: map[uint64]*course{}}
}

// Pod implements ledger.Listener.
func (j *Journal) Pod(entry ledger.PodEntry) {
	c := j.courses[entry.Application]
	before, after := &entry.Before, &entry.After
	from := entry.Time
	switch entry.Kind {
	case ledger.Allocated:
		from = min(after.Began, entry.Time)
		c.Pods++
		c.started = min(cmp.Or(c.started, from), from)
	case ledger.Withdrawn:
		c.ended = entry.Time
	case ledger.Released:
		c.ended = entry.Time
		j.released = entry
	}
	if before.Node != "" {
		c.Hours.addFor(Used, before.Request, millis(entry.Time))
	}
	if after.Node != "" {
		c.Hours.addFor(Used, after.Request, -millis(from))
	}
	if entry.Cause != nil {
		c.Evicted++
		c.Hours.addFor(Lost, before.Request, max(0, millis(entry.Time)-millis(before.Began)))
	}
}

// Application implements ledger.Listener.
func (j *Journal) Application(entry ledger.ApplicationEntry) {
	c := j.courses[entry.Serial]
	if c == nil {
		c = &course{}
		j.courses[entry.Serial] = c
	}
	if !entry.Closed {
		return
	}
	delete(j.courses, entry.Serial)
	c.Namespace = entry.First.Namespace
	c.ID = entry.First.Submission.ID
	c.User = entry.First.Submission.User
	if entry.Queue != nil {
		c.Queue = entry.Queue.Path
	}
	c.Outcome = entry.Phase
	if c.Failed && entry.Phase == ledger.PhaseCompleted {
		c.Outcome = ledger.PhaseFailed
	}
	c.Submitted = time.UnixMicro(entry.Submitted)
	ended := cmp.Or(c.ended, entry.Time)
	started := cmp.Or(c.started, ended)
	c.Wait = time.Duration(max(0, started-entry.Submitted)) * time.Microsecond
	c.Run = time.Duration(ended-started) * time.Microsecond
	j.tell(&c.Finished)
}

// Applied implements core.Observer.
func (j *Journal) Applied(_ time.Time, event core.Event) {
	gone, ok := event.(core.PodGone)
	pod := j.released.Pod
	j.released.Pod = nil
	if !ok || pod == nil || gone.UID != pod.UID {
		return
	}
	switch c := j.courses[j.released.Application]; {
	case c == nil: // It had no queue, and has ended with its pod.
	case gone.Succeeded:
		c.Succeeded++
		c.EndedByItself(pod, false)
	case gone.Failed && j.released.Cause == nil:
		c.EndedByItself(pod, true)
	}
}

// Decided implements core.Observer.
func (*Journal) Decided(time.Time, decision.Decision) {}
