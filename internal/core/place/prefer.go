package place

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// A pod with Preferences takes the first ideal node that the search meets. If none is among the first few,
// the best node of each area joins those, so that no better node is missed for being late in the order.
//
// All classes share a lineup of each area, in the order of the node policy. That serves a class with pods on few
// nodes: it looks at the nodes that it is drawn to, and passes over those that it dislikes. A class
// for which that has grown dear gets lineups of its own, in the order of its liking.

const (
	// glance is how many nodes are tried in the order of the node policy before the areas are.
	glance = 8
	// lineUpCost is how many nodes can be passed over in the time that it takes to put one in its place in a lineup.
	lineUpCost = 4
	// mostLinedUp bounds the memory of all lineups together.
	mostLinedUp = 1 << 19
)

// level is the nodes that only preferences and the node policy tell apart, for one cohort.
type level struct {
	ratings *node.Ratings
	score   int64
	pools   uint64
	domain  node.Domain // zero for none
}

func (l *level) has(n *node.Node) bool {
	inDomain := l.domain == node.Domain{} || l.domain.Has(n)
	return inDomain && l.pools&(1<<n.Pool) != 0 && l.ratings.Of(n) == node.Rating{Score: l.score}
}

// lineups caches the lineups of areas.
type lineups struct {
	byKey map[lineupKey]*lineup
	nodes int // in all of them
	tabs  map[ledger.Class]*tab
	swept int // when, in filings
}

type lineupKey struct {
	area *Area
	level
	class ledger.Class // zero for the lineup that all share
}

type lineup struct {
	*node.Lineup
	nodes int
	used  int // when, in filings
}

// tab is how many nodes a class would have been spared by lineups of its own, less the cost of keeping those current.
type tab struct {
	nodes int
	used  int // when, in filings
}

// sweep drops what has gone unused for so long that it would have to be made anew.
func (c *lineups) sweep(now int) {
	if c.byKey == nil || c.nodes > mostLinedUp {
		*c = lineups{byKey: map[lineupKey]*lineup{}, tabs: map[ledger.Class]*tab{}, swept: now}
	}
	if now-c.swept < node.FilingsKept {
		return
	}
	c.swept = now
	maps.DeleteFunc(c.tabs, func(_ ledger.Class, t *tab) bool { return now-t.used > node.FilingsKept })
	for key, l := range c.byKey {
		if now-l.used > node.FilingsKept {
			c.nodes -= l.nodes
			delete(c.byKey, key)
		}
	}
}

// scout finds the best node of each area, for one pod.
type scout struct {
	*try
	cohort *Cohort
	level  level
	looked int // at nodes that were not the best of their area
}

// searchPreferred is searchAll for a pod that may have preferences.
func (t *try) searchPreferred(c *Cohort, pools uint64) {
	s := &t.search
	s.glancing = !t.packsAny(pools) // Lineups know nothing of the order in which GPUs are packed.
	t.searchAll(c, pools)
	if s.preferences == nil || s.ideal || s.stop != nil || !s.hasEnough() {
		return
	}
	best := t.bestOfAreas(c, pools)
	if at := slices.IndexFunc(best, func(n *node.Node) bool { return s.preferences.Ideal(n.Spec) }); at >= 0 {
		s.found = append(s.found[:0], best[at])
		return
	}
	if s.glancing && s.preferences.Weighed() {
		s.glancing = false
		s.found = s.found[:0]
		t.searchAll(c, pools)
	}
	sample := s.found
	for _, n := range best {
		if !slices.Contains(sample, n) {
			s.found = append(s.found, n)
		}
	}
}

func (t *try) packsAny(pools uint64) bool {
	for rest := pools; rest != 0; rest &= rest - 1 {
		if t.ledger.Nodes().Packs(bits.TrailingZeros64(rest)) {
			return true
		}
	}
	return false
}

// bestOfAreas returns the best node of each area, and perhaps others, in the order of the node policy.
// They are of the level at which the search has found nodes.
func (t *try) bestOfAreas(c *Cohort, pools uint64) []*node.Node {
	nodes := t.ledger.Nodes()
	visited := nodes.Visited
	t.lineups.sweep(nodes.Filings())
	s := scout{try: t, cohort: c, level: t.levelOf(t.search.found[0], c, pools)}
	tab := t.tabOf(c.Spec.Class)
	var best []*node.Node
	if tab.nodes > lineUpCost*nodes.Len() {
		best = s.byOwnLineups()
	} else {
		tab.nodes = max(0, tab.nodes-lineUpCost*(nodes.Filings()-tab.used))
		best = s.bySharedLineups()
		tab.nodes += s.looked
	}
	tab.used = nodes.Filings()
	t.work.Add((s.looked + int(nodes.Visited-visited)) / work.NodesPerUnit)
	slices.SortFunc(best, (*node.Node).Compare)
	return slices.Compact(best)
}

func (t *try) levelOf(n *node.Node, c *Cohort, pools uint64) level {
	ratings := t.ratingsOf(c)
	l := level{ratings: ratings, score: ratings.Score(n), pools: pools &^ t.Seat.Preferred}
	if t.Seat.Preferred&(1<<n.Pool) != 0 {
		l.pools = pools & t.Seat.Preferred
	}
	if t.Domain != nil {
		l.domain = *t.Domain
	}
	return l
}

func (p *Placer) tabOf(class ledger.Class) *tab {
	if p.lineups.tabs[class] == nil {
		p.lineups.tabs[class] = &tab{}
	}
	return p.lineups.tabs[class]
}

func (s *scout) byOwnLineups() []*node.Node {
	var best []*node.Node
	for area := range s.search.preferences.Areas() {
		s.walk(lineupKey{area, s.level, s.cohort.Spec.Class}, s.liking, func(n *node.Node) bool {
			best = append(best, n)
			return true
		})
	}
	return best
}

func (s *scout) bySharedLineups() []*node.Node {
	var best []*node.Node
	for name := range s.search.preferences.DrawnTo() {
		s.looked++
		if n := s.ledger.Nodes().Lookup(name); s.level.has(n) && s.suits(n) {
			best = append(best, n)
		}
	}
	for area := range s.search.preferences.Areas() {
		if n := s.leastDisliked(area); n != nil {
			best = append(best, n)
		}
	}
	return best
}

// leastDisliked returns the first node of an area that the pod does not dislike, or else the best of them all.
func (s *scout) leastDisliked(area *Area) *node.Node {
	var best *node.Node
	var most int64
	s.walk(lineupKey{area: area, level: s.level}, func(*node.Node) int64 { return 0 }, func(n *node.Node) bool {
		liking := s.liking(n)
		if best == nil || liking > most {
			best = n
			most = liking
		}
		if liking < 0 {
			s.looked++
		}
		return liking >= 0
	})
	return best
}

func (s *scout) liking(n *node.Node) int64 { return s.search.preferences.Liking(n.Spec) }

// walk visits the nodes of a lineup that suit the pod, until visit returns true.
func (s *scout) walk(key lineupKey, score func(*node.Node) int64, visit func(*node.Node) bool) {
	nodes := s.ledger.Nodes()
	l := s.lineups.byKey[key]
	if l == nil {
		var members []*node.Node
		for _, name := range key.area.Nodes {
			if n := nodes.Lookup(name); key.has(n) {
				members = append(members, n)
			}
		}
		l = &lineup{Lineup: node.NewLineup(members), nodes: 1 + len(members)}
		s.lineups.byKey[key] = l
		s.lineups.nodes += l.nodes
	}
	l.used = nodes.Filings()
	nodes.SearchLineup(l.Lineup, score, s.cohort.Size.Sketch, func(n *node.Node) bool { return s.suits(n) && visit(n) })
}

func (s *scout) suits(n *node.Node) bool {
	untried := s.search.stop == nil && !s.search.memory.refused.Has(n) && s.search.pod.RefusedBy() != n.Name
	return untried && s.slots(s.cohort, n, 1) > 0 && s.search.passes(n)
}
