package view

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/inspect"
)

// Within reports whether a path is that of a queue or of one below it.
func Within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

// Below is Within for a name in lower case that a person has typed: a whole path, or the end of one.
func Below(path, name string) bool {
	return Within(path, name) || strings.HasSuffix(path, "."+name) || strings.Contains(path, "."+name+".")
}

// Tree is all queues.
type Tree struct {
	*inspect.Tree
	unlabelled map[*inspect.Queue]bool // those with no series of their own in metrics
	sums       map[*inspect.Queue][]subtree
}

// subtree is the sums over the applications below a queue, in one pool.
type subtree struct {
	Figures
	started int64
}

func newTree(queues *inspect.Tree, unlabelled map[*inspect.Queue]bool, apps *Applications) *Tree {
	t := &Tree{Tree: queues, unlabelled: unlabelled, sums: map[*inspect.Queue][]subtree{}}
	for _, app := range apps.All {
		q := t.Lookup(app.Queue)
		for pool := 0; q != nil && len(app.Pods) > 0 && pool < len(t.Pools); pool++ {
			sum := subtree{Figures: app.In(pool)}
			if len(sum.Used) > 0 {
				sum.started = 1
			}
			t.add(q, pool, sum)
		}
	}
	for _, q := range slices.Backward(t.Queues[1:]) {
		for pool, sum := range t.sums[q] {
			t.add(q.Parent, pool, sum)
		}
	}
	return t
}

func (t *Tree) add(q *inspect.Queue, pool int, more subtree) {
	if t.sums[q] == nil {
		t.sums[q] = make([]subtree, len(t.Pools))
	}
	sum := &t.sums[q][pool]
	sum.add(more.Figures)
	sum.started += more.started
}

// Figures returns those of a queue's subtree in a pool.
func (t *Tree) Figures(q *inspect.Queue, pool int) (f Figures) {
	for at, sum := range t.sums[q] {
		if pool == AllPools || pool == at {
			f.add(sum.Figures)
		}
	}
	return f
}

// Started counts the applications of a queue's subtree that have started. In one pool, it counts those that have room there.
func (t *Tree) Started(q *inspect.Queue, pool int) int64 {
	switch {
	case pool == AllPools:
		return q.Started
	case t.sums[q] == nil:
		return 0
	}
	return t.sums[q][pool].started
}

// Named returns the queue with a path in any case, or else all whose paths end in the name.
func (t *Tree) Named(name string) []*inspect.Queue {
	if q := t.Lookup(name); q != nil {
		return []*inspect.Queue{q}
	}
	end := "." + strings.ToLower(name)
	return slices.DeleteFunc(slices.Clone(t.Queues), func(q *inspect.Queue) bool { return !strings.HasSuffix(q.Path, end) })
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
