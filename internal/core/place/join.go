package place

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// beginTrial is Constraints.Begin, unless the pod may not join a claim that others have.
func (p *Placer) beginTrial(spec *ledger.PodSpec) (Trial, *reason.Reason) {
	if spec.Sharing == nil {
		return p.constraints.Begin(spec)
	}
	for _, claim := range spec.Sharing.Joined {
		if why := p.whyNotJoin(spec, claim); why != "" {
			return nil, &reason.Reason{Kind: reason.ClaimNotReady, Detail: "resource claim " + claim.Name + " " + why}
		}
	}
	return p.constraints.Begin(spec)
}

// whyNotJoin says what keeps a waiting pod from a claim, or nothing.
func (p *Placer) whyNotJoin(spec *ledger.PodSpec, claim *ledger.SharedClaim) string {
	// The replacements of victims would else keep the devices that those were evicted for.
	stays := func(user *ledger.Pod) bool { return !user.ToldToGo() }
	if !slices.ContainsFunc(p.ledger.UsersOf(claim), stays) {
		return "is released first, since all its pods are leaving"
	}
	// The charge passes from one user to the next unasked. That must raise the usage of no quota.
	pod, bearer := p.ledger.Pod(spec.UID), p.ledger.Pod(claim.Bearer)
	if pod == nil || bearer == nil {
		return ""
	}
	if !queue.CappedAlike(pod.Seat(), bearer.Seat(), bearer.Pool(), p.ledger.Measure(claim.Charge).Request) {
		return "is charged to pod " + bearer.Spec().Name + ", which is under other maxes or limits for its devices"
	}
	// It would protect devices that no guarantee is charged for.
	if pod.Unevictable() && !bearer.Unevictable() {
		return "is charged to pod " + bearer.Spec().Name + ", which may be evicted, while this pod may not"
	}
	if pod.Unevictable() && !inOneLeaf(pod.Seat(), bearer.Seat()) {
		return "is charged to pod " + bearer.Spec().Name + " of another queue, and this pod may not be evicted"
	}
	return ""
}

func inOneLeaf(a, b *queue.Seat) bool { return a != nil && b != nil && a.Leaf == b.Leaf }
