package constraints

import (
	"iter"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// These are as in kube-scheduler's default profile.
const (
	spreadWeight   = 2 // of the scores of PodTopologySpread
	affinityWeight = 2 // of the scores of InterPodAffinity
	// requiredWeight is how much a placed pod draws the pods that its required affinity selects.
	requiredWeight = 1
)

// preferences are what placed pods make of the nodes for one pod, over the tallies of the census. They stand in
// for the scores of PodTopologySpread and InterPodAffinity, and give the same numbers. They implement place.Preferences.
type preferences struct {
	trial   *Trial
	spreads []softSpread
	pulls   []pull
}

// softSpread is a spread that a pod may break.
type softSpread struct {
	*tally
	maxSkew int32
}

// pull is a term of pod affinity, of the pod itself or of placed pods. Each pod in the tally adds
// the weight to the nodes of its domain. That of an anti-affinity is negative.
type pull struct {
	*tally
	weight int64
}

// preferencesOf returns nil if placed pods make no node better than another.
func (c *Constraints) preferencesOf(t *Trial, selectedBy []*term) *preferences {
	pulls := slices.Clip(t.rules.pulls)
	for _, term := range selectedBy {
		if !term.repels && c.bearsOn(term, t.pod) {
			pulls = append(pulls, pull{c.census.ownersOf(term), term.weight})
		}
	}
	if len(pulls)+len(t.rules.softSpreads) == 0 {
		return nil
	}
	return &preferences{t, t.rules.softSpreads, pulls}
}

// bearsOn reports whether a placed pod has a term, and that selects a pod.
func (c *Constraints) bearsOn(term *term, pod *v1.Pod) bool {
	return len(term.owners.byNode) > 0 && term.Matches(pod, c.namespaces[pod.Namespace])
}

// Ideal implements place.Preferences. An ideal node is as good as any by each spread and each term alone.
func (p *preferences) Ideal(n *node.Spec) bool {
	info := p.trial.c.snapshot.nodes[n.Name]
	for _, s := range p.spreads {
		if !s.has[info.position] || s.beside(info) > s.least() {
			return false
		}
	}
	for _, pull := range p.pulls {
		if pull.beside(info) != pull.ideal() {
			return false
		}
	}
	return !p.trial.choosesClaims
}

// ideal is the count of the nodes that a pull favours most.
func (p pull) ideal() int {
	switch {
	case p.weight > 0:
		return p.greatest()
	case p.unlabelled > 0:
		return 0
	}
	return p.least()
}

// Weighed implements place.Preferences. Terms of affinity only add up, but each spread has a scale of its own.
func (p *preferences) Weighed() bool {
	return len(p.spreads)+min(len(p.pulls), 1) > 1 || p.trial.choosesClaims
}

// Liking implements place.Preferences.
func (p *preferences) Liking(n *node.Spec) int64 {
	info := p.trial.c.snapshot.nodes[n.Name]
	var liking int64
	for _, s := range p.spreads {
		if s.alone(info.position) {
			liking -= int64(s.beside(info))
		}
	}
	for _, pull := range p.pulls {
		if pull.alone(info.position) {
			liking += pull.weight * int64(pull.beside(info))
		}
	}
	return liking
}

// DrawnTo implements place.Preferences.
func (p *preferences) DrawnTo() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, pull := range p.pulls {
			if pull.weight < 0 {
				continue
			}
			for number := range pull.counts {
				if d := &pull.about[number]; d.nodes == 1 && !yield(d.first) {
					return
				}
			}
		}
	}
}

// Areas implements place.Preferences. Rules and volumes that allow only some of a few domains
// divide the nodes too, so that those which they refuse are left out whole.
func (p *preferences) Areas() iter.Seq[*place.Area] {
	var topologies []*topology
	for _, s := range p.spreads {
		topologies = append(topologies, s.topology)
	}
	for _, pull := range p.pulls {
		topologies = append(topologies, pull.topology)
	}
	confinements := slices.DeleteFunc(p.trial.confinements(), func(f confinement) bool { return len(f.about) > fewDomains })
	for _, f := range confinements {
		topologies = append(topologies, f.topology)
	}
	c := p.trial.c
	return func(yield func(*place.Area) bool) {
		for _, area := range c.census.areasOf(topologies) {
			first := c.snapshot.nodes[area.Nodes[0]]
			refused := slices.ContainsFunc(confinements, func(f confinement) bool { return !f.alone(first.position) && f.excludes(first) })
			if !refused && !yield(area) {
				return
			}
		}
	}
}

// addScores adds to the totals of some nodes what the two plugins would, if those were all that had passed the filters.
func (p *preferences) addScores(totals []int64, nodes []*nodeInfo) {
	if len(p.spreads) > 0 {
		for i, score := range p.spreadScores(nodes) {
			totals[i] += spreadWeight * score
		}
	}
	for i, score := range p.affinityScores(nodes) {
		totals[i] += affinityWeight * score
	}
}

// spreadScores gives 100 to the nodes with the fewest pods beside them, and 0 to those that lack a label.
func (p *preferences) spreadScores(nodes []*nodeInfo) []int64 {
	labelled := func(n *nodeInfo) bool { return p.spreads[0].has[n.position] }
	sums := make([]float64, len(nodes))
	for _, s := range p.spreads {
		domains := make(sets.Set[int32], min(len(nodes), len(s.about)))
		for _, n := range nodes {
			if labelled(n) {
				domains.Insert(s.domain[n.position])
			}
		}
		weight := math.Log(float64(len(domains) + 2))
		for i, n := range nodes {
			sums[i] += float64(s.beside(n))*weight + float64(s.maxSkew-1)
		}
	}
	crowds := make([]int64, len(nodes))
	var least int64 = math.MaxInt64
	var most int64
	for i, n := range nodes {
		if labelled(n) {
			crowds[i] = int64(math.Round(sums[i]))
			least = min(least, crowds[i])
			most = max(most, crowds[i])
		}
	}
	scores := make([]int64, len(nodes))
	for i, n := range nodes {
		switch {
		case !labelled(n):
		case most == 0:
			scores[i] = fwk.MaxScore
		default:
			scores[i] = fwk.MaxScore * (most + least - crowds[i]) / most
		}
	}
	return scores
}

// affinityScores gives 100 to the nodes that are pulled at most, and 0 to those that are least.
func (p *preferences) affinityScores(nodes []*nodeInfo) []int64 {
	sums := make([]int64, len(nodes))
	for _, pull := range p.pulls {
		for i, n := range nodes {
			sums[i] += pull.weight * int64(pull.beside(n))
		}
	}
	least := slices.Min(sums)
	span := max(slices.Max(sums)-least, 1)
	scores := make([]int64, len(nodes))
	for i, sum := range sums {
		scores[i] = int64(float64(fwk.MaxScore) * (float64(sum-least) / float64(span)))
	}
	return scores
}
