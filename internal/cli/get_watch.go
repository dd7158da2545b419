package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
	"github.com/allot-scheduler/allot/internal/text"
)

// link is a way to the scheduler that is found afresh after a failure, when another replica may lead.
type link struct {
	connect func(context.Context) (*client.Client, error)
	client  *client.Client
	cancel  context.CancelFunc
}

func (l *link) list(ctx context.Context, q query) (found listing, err error) {
	if l.client == nil {
		var lasting context.Context
		lasting, l.cancel = context.WithCancel(ctx)
		l.client, err = l.connect(lasting)
	}
	if err == nil {
		found, err = q.list(ctx, l.client)
	}
	if err != nil && !client.IsNotFound(err) {
		l.close()
	}
	return found, err
}

func (l *link) close() {
	l.client = nil
	if l.cancel != nil {
		l.cancel()
	}
}

// watcher prints what each list has that the last did not.
type watcher struct {
	*getFlags
	out, notes io.Writer
	widths     show.Widths
	// What the last list showed, and the subjects that it was about.
	shown    map[string]bool
	subjects []subject
}

// follow lists every second until the context ends. Only a failure of the first list ends it sooner.
func (f *getFlags) follow(ctx context.Context, out, notes io.Writer, list func() (listing, error)) error {
	w := watcher{getFlags: f, out: out, notes: notes}
	lost := false
	for {
		found, err := list()
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && w.shown == nil:
			return err
		case err == nil || client.IsNotFound(err):
			if lost {
				w.note("The scheduler answers again.")
			}
			lost = false
			err = w.print(found)
			if err != nil {
				return err
			}
		case !lost:
			lost = true
			w.note("Trying again every second: " + err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

func (w *watcher) note(message string) { _, _ = fmt.Fprintln(w.notes, text.Safe(message)) } // The watch goes on without its notes.

func (w *watcher) print(found listing) error {
	w.widths.Fit(found.table)
	var changed show.Page
	if w.shown == nil && !w.bare && !w.output.structured() {
		changed = slices.Clone(found.table[:1])
	}
	shown := map[string]bool{}
	present := map[subject]bool{}
	for i, item := range found.items {
		look := w.lookOf(found, i)
		shown[look] = true
		present[found.subjects[i]] = true
		if w.shown[look] {
			continue
		}
		if !w.output.structured() {
			changed = append(changed, found.table[i+1])
			continue
		}
		if w.output.format == "yaml" {
			_, _ = fmt.Fprintln(w.out, "---") // The next write reports a failure.
		}
		if err := w.output.encode(w.out, item); err != nil {
			return err
		}
	}
	for _, s := range w.subjects {
		if !present[s] {
			w.note(strings.TrimPrefix(s.namespace+"/"+s.name, "/") + " is no longer listed.")
		}
	}
	w.shown = shown
	w.subjects = found.subjects
	return w.widths.Pad(changed).Write(w.out)
}

// lookOf is all that is printed of an item, but for what changes by itself: its age and its start times.
func (w *watcher) lookOf(found listing, i int) string {
	if w.output.structured() {
		item := found.items[i]
		if app, ok := item.(v1.Application); ok {
			app.Forecast = nil
			item = app
		}
		text, _ := json.Marshal(item) // It was read from JSON.
		return string(text)
	}
	cells := slices.Clone(found.table[i+1])
	for column, title := range found.table[0] {
		if slices.Contains(show.Ticking, title) {
			cells[column] = ""
		}
	}
	return fmt.Sprintf("%q", cells)
}
