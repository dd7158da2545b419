package view

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Eviction is one pod that the engine has decided to evict.
type Eviction struct {
	Time        time.Time
	Pod, For    PodName // For is zero if it makes way for nobody
	Queue, Node string
	Request     resource.List
	Why         *reason.Reason
	Observed    bool
	Spared      bool
}

// PodName names a pod.
type PodName struct{ Namespace, Name, Application string }

// NameOf names a pod, which may be nil.
func NameOf(spec *ledger.PodSpec) PodName {
	if spec == nil {
		return PodName{}
	}
	return PodName{spec.Namespace, spec.Name, spec.Submission.ID}
}

func (r *Recorder) evicting(now time.Time, evict *decision.Evict) {
	for _, victim := range evict.Victims {
		eviction := &Eviction{
			Time: now, Pod: NameOf(victim.Pod), For: NameOf(evict.For), Queue: victim.Queue, Node: victim.Pod.Node,
			Request: victim.Pod.Request, Why: evict.Why, Observed: evict.Observed,
		}
		r.evictions.add(eviction)
		c := r.courseOf(victim.Pod.UID)
		if c == nil {
			continue
		}
		eviction.Pod.Application = c.id // After a split for recovery, it is not the ID that the pod names.
		if !evict.Observed {
			r.evicted[victim.Pod.UID] = eviction
			c.tally.countEviction(evict.Why.Kind)
		}
	}
}

// Evictions returns the latest evictions, newest first.
func (r *Recorder) Evictions() []Eviction {
	var evictions []Eviction
	for _, eviction := range slices.Backward(r.evictions.all()) {
		evictions = append(evictions, *eviction)
	}
	return evictions
}

// RecallEvictions adds those of an earlier leader, newest first, as far as they came before all that the recorder has.
func (r *Recorder) RecallEvictions(earlier []Eviction) {
	own := r.evictions.all()
	r.evictions = ring[*Eviction]{most: keptEvictions}
	for _, eviction := range slices.Backward(earlier) {
		if len(own) == 0 || eviction.Time.Before(own[0].Time) {
			r.evictions.add(&eviction)
		}
	}
	for _, eviction := range own {
		r.evictions.add(eviction)
	}
}
