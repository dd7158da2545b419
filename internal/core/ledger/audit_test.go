package ledger

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// auditInSlices does one round in the smallest slices, and calls between after each.
func auditInSlices(l *Ledger, between func()) error {
	var auditor Auditor
	var all []error
	for ended := false; !ended; between() {
		var faults []error
		faults, ended = auditor.Audit(l, 1)
		all = append(all, faults...)
	}
	return errors.Join(all...)
}

func TestBothAuditsNameAWrongTotal(t *testing.T) {
	for _, c := range []struct {
		total         string
		plant         func(*Pod)
		whole, sliced string
	}{
		{"node", func(p *Pod) { p.Node().Used.Add(p.Size().Request, 1) }, "node n has", "node n has"},
		{"application", func(p *Pod) { drift(&p.App().usage, p) }, "application ns/job has usage", "application ns/job has usage"},
		{"leaf", func(p *Pod) { drift(&p.Seat().Leaf.Usage, p) }, "root.a has usage", "root.a has usage"},
		{"parent", func(p *Pod) { drift(&p.Seat().Leaf.Parent.Usage, p) }, "root has usage", "root has usage"},
		{"started", func(p *Pod) { p.Seat().Leaf.Started++ }, "root.a has started 2", "root.a has"},
		{"limit", func(p *Pod) { p.Seat().Allowances[0].Used.Add(p.Size().Request, 1) }, "UserLimit of ann in root.a has usage", "a limit counts"},
	} {
		t.Run(c.total, func(t *testing.T) {
			b := newBooks(t)
			p := b.run("p")
			b.add("waiting")
			if err := errors.Join(b.Audit(), auditInSlices(b.Ledger, func() {})); err != nil {
				t.Fatalf("before the drift: %v", err)
			}
			c.plant(p)
			if err := b.Audit(); err == nil || !strings.Contains(err.Error(), c.whole) {
				t.Errorf("Audit gives %v, want %q", err, c.whole)
			}
			if err := auditInSlices(b.Ledger, func() {}); err == nil || !strings.Contains(err.Error(), c.sliced) {
				t.Errorf("the Auditor gives %v, want %q", err, c.sliced)
			}
		})
	}
}

// drift counts a pod once more.
func drift(usage *queue.Usage, p *Pod) { usage.Book(queue.Used, p.Pool(), p.Size().Request, 1) }

func TestTheAuditorFindsNoFaultInBooksThatChangeBetweenItsSlices(t *testing.T) {
	b := newBooks(t)
	last := b.run("first")
	slices := 0
	err := auditInSlices(b.Ledger, func() {
		slices++
		b.Remove(last)
		b.add(fmt.Sprint("waiting-", slices))
		last = b.run(fmt.Sprint("running-", slices))
		if slices == 2 {
			b.Reconfigure(configWithPool(t, "quick"))
		}
	})
	if err != nil || slices < 5 {
		t.Errorf("after %d slices: %v", slices, err)
	}
}
