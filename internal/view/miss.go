package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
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
func (r *Reader) NearestMiss(ctx context.Context, spec *ledger.PodSpec, gang bool) (*Miss, error) {
	return share(ctx, r, [2]string{"miss", spec.UID}, func(v *visit) (nearest *Miss) {
		var misses []inspect.Miss
		read(v, func(i inspect.Inspector) *inspect.Cursor[inspect.Miss] { return i.Misses(spec) }, func(miss inspect.Miss) {
			if (!gang || miss.Lacks != nil) && (spec.Class.Pinned == "" || spec.Class.Pinned == miss.Node) {
				misses = append(misses, miss)
			}
		})
		deviceless := func(miss inspect.Miss) bool { return miss.Deviceless }
		if others := slices.DeleteFunc(slices.Clone(misses), deviceless); len(others) > 0 {
			misses = others
		}
		slices.SortFunc(misses, compareMisses)
		const ratingCost = 32
		walk(v, func() []inspect.Miss { return misses }, func(i inspect.Inspector, miss inspect.Miss) int {
			if nearest != nil && nearest.Cause == "" {
				return 0
			}
			if cause, ok := i.Refusal(spec.UID, miss.Node); ok && (nearest == nil || cause == "") {
				nearest = &Miss{miss, cause}
			}
			return ratingCost
		})
		return nearest
	})
}

func compareMisses(a, b inspect.Miss) int {
	switch {
	case a.TooSmall == b.TooSmall:
		return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Node, b.Node))
	case a.TooSmall:
		return 1
	}
	return -1
}
