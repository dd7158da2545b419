package gang

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// The pods of a Deployment or a StatefulSet are replicas: any of them will do, and in a rollout those of two revisions exist together.

// areReplicas reports whether some members of a gang by size never end by themselves.
func (g *Gang) areReplicas(members []*Member) bool {
	ends := func(m *Member) bool { return !m.pod.Spec().Endless }
	return g.past.bySize && len(members) > 0 && !slices.ContainsFunc(members, ends)
}

// replacesPlainPods reports that a rollout is making a gang of replicas that run. The rest of its members come only as those go.
func (g *Gang) replacesPlainPods(members []*Member) bool {
	lacking := g.Minimum() - len(members)
	if g.live > 0 || lacking <= 0 || g.app.Placed() < lacking || !g.areReplicas(members) {
		return false
	}
	for _, p := range g.app.Pods() {
		lacking -= oneIf(p.Spec().Member == nil && p.State() == ledger.Running && ofOneWorkload(p.Spec(), members[0].pod.Spec()))
	}
	return lacking <= 0
}

// ofOneWorkload goes by the workload's kind, age and name, since an application's ID may join several.
func ofOneWorkload(a, b *ledger.PodSpec) bool {
	sameName := a.Likeness == nil || b.Likeness == nil || a.Likeness.Name == b.Likeness.Name
	return a.Endless == b.Endless && a.Submitted == b.Submitted && sameName
}

// mostAlikeFirst returns members by how many have their shape, and else in their order.
func mostAlikeFirst(members []*Member) []*Member {
	shapeOf := func(m *Member) cohortKey { return cohortKey{size: m.pod.Size(), class: m.pod.Spec().Class} }
	counts := map[cohortKey]int{}
	for _, m := range members {
		counts[shapeOf(m)]++
	}
	return slices.SortedStableFunc(slices.Values(members), func(a, b *Member) int { return cmp.Compare(counts[shapeOf(b)], counts[shapeOf(a)]) })
}

// isInRollout reports that a member waits or runs beside a replica of another revision, which need be no member.
func (g *Gang) isInRollout() bool {
	stays := func(p *ledger.Pod) bool {
		return p.Spec().Revision.Hash != "" && (p.State() == ledger.Waiting || p.State() == ledger.Running)
	}
	hashes := map[string]string{}
	for _, m := range g.members {
		if revision := m.pod.Spec().Revision; stays(m.pod) {
			hashes[revision.Of] = revision.Hash
		}
	}
	return len(hashes) > 0 && slices.ContainsFunc(g.app.Pods(), func(p *ledger.Pod) bool {
		revision := p.Spec().Revision
		hash, related := hashes[revision.Of]
		return related && stays(p) && revision.Hash != hash
	})
}
