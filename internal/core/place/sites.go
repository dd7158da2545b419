package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// site is a node with the room that one plan may count on, now or later.
type site struct {
	node       *node.Node
	room, need resource.Vector // what is left, and what the plan has taken
	// For an outlook: what it was given, what of that comes from pods that end, and its tally.
	given, freed resource.Vector
	tally        *tally
	key          float64
}

// siteStore keeps sites for reuse. They last until the next reset.
type siteStore struct {
	all    []*site
	used   int
	bySlot []*site
}

func (s *siteStore) reset() {
	for _, at := range s.all[:s.used] {
		s.bySlot[at.node.Slot], at.node, at.tally = nil, nil, nil
	}
	s.used = 0
}

func (s *siteStore) lookup(n *node.Node) *site {
	if n.Slot < len(s.bySlot) {
		return s.bySlot[n.Slot]
	}
	return nil
}

func (s *siteStore) add(n *node.Node, room resource.Vector) *site {
	if s.used == len(s.all) {
		s.all = append(s.all, &site{})
	}
	for len(s.bySlot) <= n.Slot {
		s.bySlot = append(s.bySlot, nil)
	}
	at := s.all[s.used]
	*at = site{node: n, room: append(at.room[:0], room...), need: at.need[:0], given: at.given[:0], freed: at.freed[:0]}
	s.used, s.bySlot[n.Slot] = s.used+1, at
	return at
}

// list returns the sites in the order in which they were added. It is not nil.
func (s *siteStore) list() []*site { return append([]*site{}, s.all[:s.used]...) }

// rota offers sites to the members of one cohort, beginning where the last went.
type rota struct {
	sites []*site
	at    int
}

func (r *rota) each(request resource.Vector, visit func(*node.Node) bool) {
	for i := range r.sites {
		if s := r.sites[(r.at+i)%len(r.sites)]; request.FitsIn(s.room) && visit(s.node) {
			return
		}
	}
}

func (r *rota) take(n *node.Node, request resource.Vector) {
	if r.sites == nil {
		return
	}
	for r.sites[r.at].node != n {
		r.at = (r.at + 1) % len(r.sites)
	}
	r.sites[r.at].take(request, 1)
}

func (s *site) take(request resource.Vector, times int) {
	s.room.AddTimes(request, -times)
	s.need.AddTimes(request, times)
}

// inTightest books the gang in the domain of a label that has the least room to spare.
func (t *try) inTightest(label, within string) bool {
	type choice struct {
		*node.Domain
		slots int
	}
	main := &t.Cohorts[0]
	for i := range t.Cohorts {
		if t.Cohorts[i].Count() > main.Count() {
			main = &t.Cohorts[i]
		}
	}
	var choices []choice
	most := 0
	for _, d := range t.ledger.Nodes.Domains(label, within) {
		slots := 0
		for _, n := range d.Nodes {
			slots += t.slots(main, n, 1<<30)
		}
		if most = max(most, slots); slots >= main.Count() {
			choices = append(choices, choice{d, slots})
		}
		t.work += len(d.Nodes) / (16 * nodesPerUnit)
	}
	if t.Failed.Stop != nil {
		return false
	}
	t.Failed, t.fitted = main, min(most, main.Count())
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Or(a.slots-b.slots, strings.Compare(a.Value, b.Value)) })
	for _, c := range choices {
		if t.inAnyOrder(func() []*site { return t.sitesOf(main, c.Nodes) }) {
			return true
		}
		if t.Failed.Stop != nil {
			break
		}
	}
	return false
}

// sitesOf orders some nodes as a cohort would choose them.
func (t *try) sitesOf(c *Cohort, nodes []*node.Node) []*site {
	t.sites.reset()
	for _, n := range nodes {
		if t.pools&(1<<n.Pool) != 0 && t.Ask.Parts.Smallest.FitsIn(t.reach.room(n)) {
			if s := t.sites.add(n, t.reach.room(n)); c.Spec.Class.Pinned == "" {
				s.key = float64(t.sieveOf(c).Score(n))
			}
		}
	}
	sites := t.sites.list()
	slices.SortFunc(sites, func(a, b *site) int { return cmp.Or(cmp.Compare(b.key, a.key), a.node.Compare(b.node)) })
	return sites
}

// tightestNodes are some nodes with room, the least first. Members of unlike
// sizes may fit that way when they do not if they are spread out.
func (t *try) tightestNodes() []*site {
	t.sites.reset()
	t.eachPresent(func(n *node.Node) {
		if t.sites.lookup(n) == nil {
			s := t.sites.add(n, t.reach.room(n))
			s.key = float64(t.Ask.Parts.Smallest.Times(s.room, 1<<30))
		}
	})
	sites := t.sites.list()
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.key, b.key) })
	return sites
}

// eachPresent visits nodes that have room for a member now: more than the gang could need, or all.
func (t *try) eachPresent(visit func(*node.Node)) {
	for i := range t.Cohorts {
		left := 2 * t.Members
		t.candidates(&t.Cohorts[i], t.pools, func(n *node.Node) bool {
			visit(n)
			left--
			return left <= 0 && t.Require() == ""
		}, never)
	}
}

// promisedSites are the reservation's nodes, with as much of the promised room as is free.
func (t *try) promisedSites() []*site {
	t.sites.reset()
	for _, share := range t.Reservation.Shares {
		if share.Node.Reserved() {
			t.sites.add(share.Node, share.Need).room.Lower(share.Node.Free())
		}
	}
	return t.sites.list()
}
