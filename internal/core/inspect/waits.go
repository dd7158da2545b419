package inspect

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// parkedLine returns the line of a pod that has been tried and is blocked, or nil.
func (i Inspector) parkedLine(uid string) *backlog.Line {
	p := i.ledger.Pod(uid)
	if p == nil || !i.backlog.Settled() {
		return nil
	}
	line := i.backlog.LineOf(p)
	if line == nil || !line.Parked() {
		return nil
	}
	return line
}

// Obstacle says why preemption does not help a waiting pod. It is nil if the pod has
// not been tried, or waits for something that no eviction could bring.
func (i Inspector) Obstacle(uid string) *reason.Obstacle {
	line := i.parkedLine(uid)
	if line == nil || line.Failure().Stopped() {
		return nil
	}
	return i.reclaimer.Obstacle(line)
}

// Refreshed returns a pod's reason of the kind NotLent, Unevictable or ResourceQuota with the usage
// and the limit of now. If the same thing is not known to block the pod still, it is as it was told.
func (i Inspector) Refreshed(uid string, told reason.Reason) reason.Reason {
	now := i.recheck(uid, &told)
	if now == nil || now.Kind != told.Kind || now.Resource != told.Resource || now.Need != told.Need {
		return told
	}
	why := told
	why.Used = now.Used
	why.Limit = now.Limit
	return why
}

func (i Inspector) recheck(uid string, told *reason.Reason) *reason.Reason {
	if told.Kind == reason.ResourceQuota {
		return i.gangs.ResourceQuotaRefusal(told.Subject, resource.List{{Name: told.Resource, Value: told.Need}})
	}
	line := i.parkedLine(uid)
	if line == nil {
		return nil
	}
	r := line.Request()
	pool := max(slices.Index(i.ledger.Tree().Pools, told.Pool), 0)
	now := r.Seat.RefusalIn(pool, &r.Ask)
	if now == nil || now.Queue != told.Queue || now.Subject != told.Subject {
		return nil
	}
	return now
}
