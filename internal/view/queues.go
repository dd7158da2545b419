package view

import (
	"context"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Within reports whether a path is that of a queue or of one below it.
func Within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

// Tree is all queues.
type Tree struct {
	*inspect.Tree
	unlabelled map[*inspect.Queue]bool // those with no series of their own in metrics
}

// Tree returns all queues.
func (r *Reader) Tree(ctx context.Context) (*Tree, error) {
	return share(ctx, r, "tree", func(v *visit) *Tree {
		tree := &Tree{unlabelled: map[*inspect.Queue]bool{}}
		read(v, func(i inspect.Inspector) (cursor *inspect.Cursor[*inspect.Queue]) {
			tree.Tree, cursor = i.GrowTree()
			return cursor
		}, func(q *inspect.Queue) {
			if q.Origin == queue.Dynamic && r.recorder.counts.tallies[q.Path] == nil {
				tree.unlabelled[q] = true
			}
		})
		return tree
	})
}

// Label is the path under which metrics count a queue: its own, or an ancestor's.
func (t *Tree) Label(q *inspect.Queue) string {
	for t.unlabelled[q] {
		q = q.Parent
	}
	return q.Path
}

// Labelled returns the queues that have series of their own in metrics.
func (t *Tree) Labelled() []*inspect.Queue {
	return slices.DeleteFunc(slices.Clone(t.Queues), func(q *inspect.Queue) bool { return t.unlabelled[q] })
}
