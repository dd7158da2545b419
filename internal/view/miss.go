package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/inspect"
)

// Miss is a node that does not take a pod.
type Miss struct {
	inspect.Miss
	// Cause rules the node out whatever room it has. It is empty if nothing of the node itself does.
	Cause string
}

// NearestMiss returns the node that a waiting pod may use and that lacks least for
// it, or if it may use none, the one that lacks least of all. For a gang only nodes
// that lack something count, since the rest take members already. Nodes without
// the devices that it asks for count only if no node has them. It may return nil.
//
// The figures are those of the moment. Whether the pod may use a node is asked of the engine's constraints.
func (r *Reader) NearestMiss(ctx context.Context, m *Moment, p *inspect.Pod, gang bool) (*Miss, error) {
	type choice struct{ node, cause string }
	uid := p.Spec.UID
	nearest, err := share(ctx, r, [2]string{"miss", uid}, func(v *visit) (nearest choice) {
		const ratingCost = 32
		walk(v, m.misses(p, gang), func(i inspect.Inspector, miss inspect.Miss) int {
			if nearest.node != "" && nearest.cause == "" {
				return 0
			}
			if cause, ok := i.Refusal(uid, miss.Node.Name); ok && (nearest.node == "" || cause == "") {
				nearest = choice{miss.Node.Name, cause}
			}
			return ratingCost
		})
		return nearest
	})
	n := m.Nodes.Lookup(nearest.node)
	if n == nil {
		return nil, err
	}
	return &Miss{m.Miss(n.Node, p), nearest.cause}, err
}

// misses returns those that count, the nearest first.
func (m *Moment) misses(p *inspect.Pod, gang bool) (misses []inspect.Miss) {
	pinned := p.Spec.Class.Pinned
	for _, n := range m.Nodes {
		if miss := m.Miss(n.Node, p); (!gang || miss.Lacks != nil) && (pinned == "" || pinned == n.Name) {
			misses = append(misses, miss)
		}
	}
	deviceless := func(miss inspect.Miss) bool { return miss.Deviceless }
	if others := slices.DeleteFunc(slices.Clone(misses), deviceless); len(others) > 0 {
		misses = others
	}
	slices.SortFunc(misses, compareMisses)
	return misses
}

func compareMisses(a, b inspect.Miss) int {
	switch {
	case a.TooSmall == b.TooSmall:
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Node.Name, b.Node.Name))
	case a.TooSmall:
		return 1
	}
	return -1
}
