package yunikorn

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	// A stream looks for events at each streamPoll, and ends if its reader takes none for streamPatience.
	streamPoll, streamPatience = 200 * time.Millisecond, 10 * time.Second
	// piece is how many events or records are read at a time.
	piece = 1000
)

var errNoTracking = route.Fail(http.StatusInternalServerError, "Event tracking is disabled")

// history is the latest records, each with an ID that counts from 0. It reads
// the view's events when it is asked, and turns each into one record or several.
type history struct {
	mu      sync.Mutex
	unread  int // the ID of the view's next event
	records []record
	next    int // the ID of the next record
}

// from returns up to count records from an ID on, and the IDs of the oldest that
// is kept and of the next to come. It returns none if the ID is outside those.
func (h *history) from(views *view.Reader, id, count int) (records []record, lowest, next int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catchUp(views)
	lowest = h.next - len(h.records)
	if id >= lowest && id < h.next {
		records = h.records[id-lowest:] // They are only ever appended to.
	}
	return records[:min(count, len(records))], lowest, h.next
}

func (h *history) catchUp(views *view.Reader) {
	for {
		events, first := views.Events(h.unread, piece)
		if lost := first - h.unread; lost > 0 {
			// The view has dropped events that were never read. Skipped IDs show the gap.
			h.records = nil
			h.next += lost
		}
		h.unread = first + len(events)
		before := len(h.records)
		for i := range events {
			h.records = appendRecords(h.records, &events[i])
		}
		h.next += len(h.records) - before
		h.records = h.records[max(len(h.records)-views.Config().Kept, 0):]
		if len(events) < piece {
			return
		}
	}
}

func (c *call) seesRecord(r record) bool {
	namespace, _ := r.event.Application()
	return (namespace == "" || c.Sees(namespace)) && (r.of != ofNode || c.SeesNodes())
}

// batchEvents leaves an event that the caller may not see empty, since a record's position gives its ID.
func (c *call) batchEvents() (any, error) {
	settings := c.Views.Config()
	if !settings.Tracking {
		return nil, errNoTracking
	}
	start, startErr := c.Number("start", 0, math.MaxInt)
	count, countErr := c.Number("count", settings.InBatch, math.MaxInt)
	if err := cmp.Or(startErr, countErr); err != nil || count == 0 {
		return nil, cmp.Or(err, route.Fail(http.StatusBadRequest, `0 is not a valid value for "count"`))
	}
	records, lowest, next := c.history.from(c.Views, start, min(count, settings.InBatch))
	batch := EventBatch{InstanceUUID: c.instance, LowestID: lowest, HighestID: max(next-1, 0)}
	for _, r := range records {
		var event Event
		if c.seesRecord(r) {
			event = r.render()
		}
		batch.EventRecords = append(batch.EventRecords, event)
	}
	return batch, nil
}

// streamEvents reads from the history at its client's pace, so that the engine never waits for one.
func (c *call) streamEvents() (any, error) {
	settings := c.Views.Config()
	if !settings.Tracking {
		return nil, errNoTracking
	}
	replay, err := c.Number("count", 0, math.MaxInt)
	if err != nil {
		return nil, err
	}
	release, _ := c.streams.Take(cmp.Or(c.UserName, route.HostOf(c.RemoteAddr)), route.Allowance{InAll: settings.Streams, OfClient: settings.StreamsOfClient})
	if release == nil {
		return nil, route.Fail(http.StatusServiceUnavailable, "Too many streaming connections")
	}
	defer release()

	_, lowest, next := c.history.from(c.Views, -1, 0)
	c.Writer.Header().Set("Content-Type", route.JSONType)
	c.stream(max(next-replay, lowest))
	return route.Written{}, nil
}

// stream writes the records from an ID on, until the client goes, falls behind or loses its credentials.
func (c *call) stream(at int) {
	control := http.NewResponseController(c.Writer)
	out := json.NewEncoder(c.Writer)
	if err := out.Encode(map[string]string{"InstanceUUID": c.instance}); err != nil {
		return
	}
	signedInAt := time.Now()
	for {
		_ = control.SetWriteDeadline(time.Now().Add(streamPatience)) // A writer that has no deadlines needs none.
		records, lowest, next := c.history.from(c.Views, at, piece)
		for _, r := range records {
			if !c.seesRecord(r) || c.Undecided() != nil {
				continue
			}
			if err := out.Encode(r.render()); err != nil {
				return
			}
		}
		// The stream ends rather than skip a record.
		if at < lowest || c.Method == http.MethodHead || c.Undecided() != nil {
			return
		}
		if err := control.Flush(); err != nil {
			return
		}
		at += len(records)
		if at == next {
			select {
			case <-c.Context().Done():
				return
			case <-time.After(streamPoll):
			}
		}
		// Credentials and rights may end before the stream does.
		if time.Since(signedInAt) >= route.IdentityMemory {
			signedInAt = time.Now()
			if err := c.SignIn(); err != nil {
				return
			}
		}
	}
}
