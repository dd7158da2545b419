package mockcluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// batchBytes is how much a watch encodes ahead of its reader.
	batchBytes = 32 << 10
	// maxBacklog is how far a reader may fall behind before its watch is closed.
	maxBacklog = 1 << 20
)

// ending is why a watch stops.
type ending uint8

const (
	open     ending = iota
	timedOut        // after the pending changes, and a bookmark
	broken          // at once
	expired         // at once, with a 410
)

// stream is the body of a watch. It has no goroutine: its reader encodes the changes as it takes them.
// A change with neither record is a bookmark.
type stream struct {
	cluster   *Cluster
	kind      *kind
	selector  selector
	format    format
	bookmarks bool
	ctx       context.Context
	cut       <-chan struct{}
	wake      chan struct{}

	// Guarded by the cluster's lock.
	pending []change
	ending  ending
	timer   *time.Timer

	// The reader's own.
	taken          []change
	next           int
	initial        bool // the next bookmark ends the initial events
	frames, object []byte
	sent           int
	err            error
}

func (c *Cluster) watch(r *request, s selector) (*http.Response, error) {
	var from uint64
	if text := r.query.Get("resourceVersion"); text != "" {
		var err error
		from, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, apierrors.NewBadRequest("invalid resource version: " + text)
		}
	}
	if c.options.NoWatchList && r.query.Has("sendInitialEvents") {
		return nil, apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", field.ErrorList{
			field.Forbidden(field.NewPath("sendInitialEvents"), "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled"),
		})
	}
	w := &stream{
		cluster: c, kind: r.kind, selector: s, format: r.format, bookmarks: r.flag("allowWatchBookmarks"),
		ctx: r.ctx, cut: r.Connection.cut, wake: make(chan struct{}, 1), initial: r.flag("sendInitialEvents"),
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := r.kind.table
	c.watches[w] = struct{}{}
	t.watches = append(t.watches, w)
	switch {
	case w.initial, from == 0 && !r.query.Has("sendInitialEvents"):
		for _, found := range t.list(s) {
			w.pending = append(w.pending, change{revision: found.revision, after: found})
		}
		if w.initial {
			w.pending = append(w.pending, change{revision: c.revision})
		}
	case from == 0:
	case from < t.compacted:
		w.end(expired)
	default:
		if i := slices.IndexFunc(t.history, func(past change) bool { return past.revision > from }); i >= 0 {
			w.pending = slices.Clone(t.history[i:])
		}
	}
	if seconds, _ := strconv.Atoi(r.query.Get("timeoutSeconds")); seconds > 0 {
		w.timer = time.AfterFunc(time.Duration(seconds)*time.Second, w.timeOut)
	}
	return newResponse(http.StatusOK, watchHeaders[r.format], w), nil
}

// BreakWatches closes every open watch, dropping the changes that it has not begun to send. Clients can resume.
func (c *Cluster) BreakWatches() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for w := range c.watches {
		w.end(broken)
	}
}

// ExpireWatches forgets all history, and ends every open watch with a 410, so that clients must list again.
func (c *Cluster) ExpireWatches() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.revision++
	for _, k := range *c.served.Load() {
		k.table.history = nil
		k.table.compacted = c.revision
	}
	for w := range c.watches {
		w.end(expired)
	}
}

// StallWatches delays the events of all watches until resume is called, so that clients' caches go stale.
// ExpireWatches during a stall makes them miss those events for good.
func (c *Cluster) StallWatches() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalls++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.stalls--
		for w := range c.watches {
			w.signal()
		}
	})
}

func (w *stream) push(next change) {
	switch {
	case w.ending != open:
	case len(w.pending) >= maxBacklog:
		w.end(broken)
	default:
		w.pending = append(w.pending, next)
		if len(w.pending) == 1 {
			w.signal()
		}
	}
}

func (w *stream) end(why ending) {
	w.ending = max(w.ending, why)
	if why != timedOut {
		w.pending = nil
	}
	w.signal()
}

func (w *stream) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *stream) timeOut() {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	if w.bookmarks {
		w.push(change{revision: w.cluster.revision})
	}
	w.end(timedOut)
}

// Close implements [io.Closer]. It may be called during a Read.
func (w *stream) Close() error {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.end(broken)
	delete(w.cluster.watches, w)
	t := w.kind.table
	t.watches = slices.DeleteFunc(t.watches, func(other *stream) bool { return other == w })
	return nil
}

// Read implements [io.Reader].
func (w *stream) Read(p []byte) (int, error) {
	for w.sent == len(w.frames) {
		if w.err != nil {
			return 0, w.err
		}
		w.frames = w.frames[:0]
		w.sent = 0
		if w.next == len(w.taken) {
			w.err = w.take()
		}
		for ; w.next < len(w.taken) && len(w.frames) < batchBytes; w.next++ {
			w.encode(w.taken[w.next])
			w.taken[w.next] = change{}
		}
	}
	n := copy(p, w.frames[w.sent:])
	w.sent += n
	return n, nil
}

// take waits for changes, or returns the error with which the stream ends.
func (w *stream) take() error {
	w.taken = w.taken[:0]
	w.next = 0
	for {
		select {
		case <-w.cut:
			return errReset
		default:
		}
		w.cluster.mu.Lock()
		if w.cluster.stalls == 0 {
			w.taken, w.pending = w.pending, w.taken
		}
		why := w.ending
		stalled := len(w.pending) > 0
		w.cluster.mu.Unlock()
		switch {
		case len(w.taken) > 0:
			return nil
		case why == expired:
			gone := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version for %s", w.kind.gr())).Status()
			w.frames = w.format.appendEvent(w.frames, watch.Error, w.format.appendObject(nil, statusKind, &gone))
			return io.EOF
		case why != open && !stalled:
			return io.EOF
		}
		select {
		case <-w.wake:
		case <-w.cut:
		case <-w.ctx.Done():
			return w.ctx.Err()
		}
	}
}

// encode appends the event that a change is to this watch: an object that stops matching is deleted from its view.
func (w *stream) encode(next change) {
	if next.before == nil && next.after == nil {
		w.encodeBookmark(next.revision)
		return
	}
	what := watch.Modified
	shown := next.after
	switch was, is := w.selector.matches(next.before), w.selector.matches(next.after); {
	case !was && !is:
		return
	case !was:
		what = watch.Added
	case !is:
		what = watch.Deleted
		shown = next.before
	}
	w.object = w.format.appendRecord(w.object[:0], w.kind, shown, next.revision)
	w.frames = w.format.appendEvent(w.frames, what, w.object)
}

func (w *stream) encodeBookmark(revision uint64) {
	mark := w.kind.newObject()
	mark.SetResourceVersion(formatRevision(revision))
	if w.initial {
		mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		w.initial = false
	}
	w.frames = w.format.appendEvent(w.frames, watch.Bookmark, w.format.appendObject(nil, w.kind.gvk, mark))
}
