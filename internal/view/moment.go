package view

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// A moment is kept for recallPatience after it was last asked for, unless there are more than keptMoments.
// One that is older than oldestRecall is refused, so that no caller can hold its memory, and its pods', by asking on and on.
const (
	recallPatience = 5 * time.Second
	oldestRecall   = 2 * time.Minute
	keptMoments    = 8
)

// ErrForgotten is the answer for a moment that is not kept any more, or that another leader made.
var ErrForgotten = errors.New("that moment is no longer kept; ask again without it")

// Moment is the engine between two of its steps, with all that pages show of it. Every sum
// in it is made from the same pods, so no two figures disagree.
type Moment struct {
	*inspect.Copy
	// ID tells it from every other, of any leader.
	ID           string
	Totals       Totals
	Tree         *Tree
	Nodes        Nodes
	Applications *Applications
	// Foreign are other schedulers' pods.
	Foreign []*inspect.Pod
	// Evictions are the latest, newest first.
	Evictions []Eviction

	memos sync.Map
}

// memo returns what is worked out from a moment at the first call with a key.
func memo[T any](m *Moment, key any, work func() T) T {
	once, known := m.memos.Load(key)
	if !known {
		once, _ = m.memos.LoadOrStore(key, sync.OnceValue(work))
	}
	return once.(func() T)()
}

// taken is what a moment takes from the engine and the recorder, on their goroutine.
type taken struct {
	engine     *inspect.Copy
	courses    []*Course // of the engine's applications
	finished   []*Application
	gated      []*ledger.PodSpec
	evictions  []Eviction
	totals     Totals
	unlabelled map[*inspect.Queue]bool
}

func (r *Recorder) take(i inspect.Inspector, into *inspect.Copy) *taken {
	i.CopyInto(into)
	t := &taken{
		engine: into, courses: make([]*Course, len(into.Applications)), finished: r.finished.all(),
		evictions: r.Evictions(), totals: r.counts.Totals, unlabelled: r.counts.unlabelled(into.Tree),
	}
	for at := range into.Applications {
		t.courses[at] = r.courses[into.Applications[at].Serial].shown()
	}
	for _, spec := range r.gated {
		t.gated = append(t.gated, spec)
	}
	return t
}

// addUp makes the sums, beside the engine.
func (t *taken) addUp() *Moment {
	m := &Moment{Copy: t.engine, ID: rand.Text(), Totals: t.totals, Evictions: t.evictions}
	for at := range m.Others {
		if p := &m.Others[at]; p.Spec.Foreign {
			m.Foreign = append(m.Foreign, p)
		}
	}
	m.Applications = t.applications()
	m.Tree = newTree(t.engine.Tree, t.unlabelled, m.Applications)
	m.Nodes = newNodes(m)
	return m
}

// Moment returns a recent moment.
func (r *Reader) Moment(ctx context.Context) (*Moment, error) {
	m, err := share(ctx, r, "moment", func(v *visit) *Moment {
		var counts inspect.Counts
		v.look(func(i inspect.Inspector) { counts = i.Counts() })
		into := inspect.NewCopy(counts)
		var t *taken
		v.look(func(i inspect.Inspector) { t = r.recorder.take(i, into) })
		if v.err != nil {
			return nil
		}
		return t.addUp()
	})
	if err == nil {
		r.moments.keep(m)
	}
	return m, err
}

// Recall returns the moment with an ID, or ErrForgotten.
func (r *Reader) Recall(id string) (*Moment, error) {
	m := r.moments.find(id)
	if m == nil || time.Since(m.Time) > oldestRecall {
		return nil, ErrForgotten
	}
	r.moments.keep(m)
	return m, nil
}

// moments are those that a page or a command may still be reading, the one that was last asked for last.
type moments struct {
	mu   sync.Mutex
	kept []keptMoment
}

type keptMoment struct {
	*Moment
	asked time.Time
}

func (s *moments) keep(m *Moment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = slices.DeleteFunc(s.kept, func(k keptMoment) bool { return k.Moment == m })
	s.kept = append(s.kept, keptMoment{m, time.Now()})
	s.kept = slices.Delete(s.kept, 0, max(len(s.kept)-keptMoments, 0))
}

func (s *moments) find(id string) *Moment {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.kept {
		if k.ID == id {
			return k.Moment
		}
	}
	return nil
}

func (s *moments) forgetUnread() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = slices.DeleteFunc(s.kept, func(k keptMoment) bool { return time.Since(k.asked) > recallPatience })
}

// AllPools stands where the index of a pool does.
const AllPools = -1

// FiguresIn adds up all pods in a pool, whether or not they are in a queue.
func (m *Moment) FiguresIn(pool int) Figures {
	return memo(m, [2]any{"figures", pool}, func() (f Figures) {
		for _, app := range m.Applications.All {
			f.add(app.In(pool))
		}
		for _, p := range m.Foreign {
			if pool == AllPools || p.Pool == pool {
				f.count(p)
			}
		}
		return f
	})
}

// UnderWay counts the applications that have not finished, or in one pool those that have a pod there.
func (m *Moment) UnderWay(pool int) int {
	return memo(m, [2]any{"under way", pool}, func() (count int) {
		for _, app := range m.Applications.All {
			if app.Finished.IsZero() && app.IsIn(pool) {
				count++
			}
		}
		return count
	})
}
