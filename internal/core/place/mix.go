package place

import (
	"cmp"
	"slices"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// Each new mix makes all nodes be weighed again. So one is made only after as many pods as the last had, up to mixEvery.
	mixEvery = 4096
	// All counts are halved at mixMemory pods or mixKinds kinds, so that old work fades.
	mixMemory = 1 << 15
	mixKinds  = 2048
	// leastShare keeps a few tiny fractions from outweighing all other work.
	leastShare = resource.Whole / 20
)

// learner counts the pods with GPUs as they come.
type learner struct {
	tallies []*tally // the oldest first
	byKey   map[tallyKey]*tally
	pods    int      // in the tallies
	due     int      // pods that must come before the next mix
	rated   []*rated // for the mix that is in use
}

type tallyKey struct {
	node.Kind
	class unique.Handle[string] // zero if any node will do, or that is not known
}

type tally struct {
	tallyKey
	spec *ledger.PodSpec // of any of them
	pods int
}

// Follow implements ledger.Follower. It counts each pod once, when it first asks for GPUs.
func (p *Placer) Follow(change *ledger.Change) {
	size, before := change.Pod.Size(), change.From.Size
	if size == nil || size.GPUs == 0 || before != nil && before.GPUs > 0 {
		return
	}
	if spec := change.Pod.Spec(); !spec.StandIn && !spec.Foreign && spec.Class.Pinned == "" {
		kind := node.Kind{GPU: size.GPU, GPUs: size.GPUs, VCore: size.Request.At(resource.VCore), Memory: size.Request.At(resource.Memory)}
		p.learner.count(tallyKey{kind, spec.Class.Nodes}, spec)
	}
}

func (l *learner) count(key tallyKey, spec *ledger.PodSpec) {
	for l.pods >= mixMemory || len(l.tallies) >= mixKinds {
		l.halve()
	}
	t := l.byKey[key]
	if t == nil {
		t = &tally{tallyKey: key, spec: spec}
		l.byKey[key] = t
		l.tallies = append(l.tallies, t)
	}
	t.pods++
	l.pods++
	l.due--
}

func (l *learner) halve() {
	l.pods = 0
	l.tallies = slices.DeleteFunc(l.tallies, func(t *tally) bool {
		t.pods /= 2
		l.pods += t.pods
		if t.pods == 0 {
			delete(l.byKey, t.tallyKey)
		}
		return t.pods == 0
	})
}

// Learn gives the nodes a new mix, if enough pods have come since the last.
func (p *Placer) Learn() {
	l := &p.learner
	if l.due > 0 || l.pods == 0 {
		return
	}
	l.due = min(l.pods, mixEvery)
	tallies := slices.Clone(l.tallies)
	slices.SortStableFunc(tallies, func(a, b *tally) int { return cmp.Compare(b.pods, a.pods) })
	last := l.rated
	l.rated = nil
	mix := node.Mix{Classes: []*node.Ratings{nil}}
	classes := map[unique.Handle[string]]int{{}: 0}
	for _, t := range tallies {
		class, known := classes[t.class]
		if !known && len(mix.Classes) == node.MixClasses {
			continue
		}
		if !known {
			class = len(mix.Classes)
			classes[t.class] = class
			c := Cohort{Spec: t.spec, rated: p.ratings.acquire(ratingsKey{class: t.class})}
			mix.Classes = append(mix.Classes, p.ratingsOf(&c))
			l.rated = append(l.rated, c.rated)
		}
		// What is usable counts in pods of each kind, not in GPUs: small pods are what fills the last gaps.
		mix.Work = append(mix.Work, node.Work{Kind: t.Kind, Class: class, Weight: float64(t.pods) / float64(max(t.GPUs, leastShare))})
	}
	p.ledger.Nodes().SetMix(mix)
	for _, r := range last {
		p.ratings.release(r, p.ledger.Nodes())
	}
}
