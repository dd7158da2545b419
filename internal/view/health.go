package view

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

// orphanPatience is how long pods may stay on a deleted node. Kubernetes collects them within about a minute.
const orphanPatience = 5 * time.Minute

// Health is the result of the checks, which have YuniKorn's names.
type Health struct{ Checks []Check }

// Check is one check.
type Check struct {
	Name, Description, Diagnosis string
	Passed                       bool
}

// Healthy reports whether every check has passed.
func (h *Health) Healthy() bool {
	return !slices.ContainsFunc(h.Checks, func(c Check) bool { return !c.Passed })
}

// Health returns the last result. Just after the start it waits a moment for the first.
// It is nil if there is none, or the checks are off.
func (r *Reader) Health(ctx context.Context) *Health {
	if r.Config().CheckEvery == 0 {
		return nil
	}
	awaitStart(ctx, func() bool { return r.health.Load() != nil })
	return r.health.Load()
}

// AddDrift counts differences that an audit has found between the books and the cluster. The next check fails.
func (r *Reader) AddDrift(differences int) { r.drift.Add(int64(differences)) }

// Drift is the sum of all that AddDrift was given.
func (r *Reader) Drift() int64 { return r.drift.Load() }

// checker is what one check remembers of the last.
type checker struct {
	at            time.Time
	totals        Totals
	drift         int64
	orphanedSince time.Time
}

// findings are read from the books at one time.
type findings struct {
	totals                                Totals
	empty, negative, orphaned, unpromised int // nodes
	unbacked                              resource.List
	started, applications                 int64
}

func (r *Reader) find(i inspect.Inspector) findings {
	counts := i.Counts()
	f := findings{totals: r.recorder.counts.Totals, started: counts.Started, applications: int64(counts.Applications)}
	unbacked := i.Used()
	reserved := len(i.Reservations()) > 0
	for _, n := range i.Nodes() {
		unbacked.Add(n.Booked, -1)
		switch {
		case slices.ContainsFunc(n.Booked, isNegative):
			f.negative++
		case n.Deleted:
			f.orphaned++
		case len(n.Capacity) == 0:
			f.empty++
		case n.Reserved && !reserved:
			f.unpromised++
		}
	}
	f.unbacked = slices.DeleteFunc(unbacked, func(a resource.Amount) bool { return a.Value <= 0 })
	return f
}

func isNegative(a resource.Amount) bool { return a.Value < 0 }

func (r *Reader) checkHealth(ctx context.Context, last *checker) {
	now := time.Now()
	if every := r.Config().CheckEvery; every == 0 || now.Sub(last.at) < every {
		return
	}
	var f findings
	v := &visit{ctx: ctx, source: r.source}
	v.look(func(i inspect.Inspector) { f = r.find(i) })
	tree, err := r.books(ctx)
	if v.err != nil || err != nil {
		return
	}
	negative := 0
	for _, q := range tree.Queues {
		if slices.ContainsFunc(slices.Concat(q.Used, q.Pending), isNegative) {
			negative++
		}
	}
	if f.orphaned == 0 || last.orphanedSince.IsZero() {
		last.orphanedSince = now
	}
	failed := f.totals.BindsFailed - last.totals.BindsFailed
	bound := f.totals.Allocated - last.totals.Allocated
	drift := r.Drift()

	health := &Health{}
	check := func(name, description string, passed bool, diagnosis string, args ...any) {
		health.Checks = append(health.Checks, Check{name, description, fmt.Sprintf(diagnosis, args...), passed})
	}
	check("Scheduling errors", "Binds do not all fail", failed == 0 || bound > 0, "Since the last check, binds failed: %d; pods bound: %d", failed, bound)
	check("Failed nodes", "Some node offers resources", f.empty == 0 || len(tree.Queues[0].Max) > 0, "Nodes that offer none: %d", f.empty)
	check("Negative resources", "No queue's usage is negative", negative == 0, "Queues with negative usage: %d", negative)
	check("Negative resources", "No node's usage is negative", f.negative == 0, "Nodes with negative usage: %d", f.negative)
	check("Consistency of data", "What the queues use is on nodes", len(f.unbacked) == 0, "Usage on no node: [%s]", f.unbacked)
	check("Consistency of data", "The audit finds no drift", drift == last.drift, "Differences since the last check: %d", drift-last.drift)
	check("Reservation check", "Room is withheld only for a reservation", f.unpromised == 0, "Nodes that withhold it for none: %d", f.unpromised)
	check("Orphan allocation on node check", "No pod stays on a deleted node", now.Sub(last.orphanedSince) < orphanPatience, "Deleted nodes with pods: %d", f.orphaned)
	check("Orphan allocation on app check", "The queues count only applications that exist", f.started <= f.applications,
		"Started in the queues: %d; in all: %d", f.started, f.applications)
	r.health.Store(health)
	last.at = now
	last.totals = f.totals
	last.drift = drift
}
