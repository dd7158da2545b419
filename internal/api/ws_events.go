package api

import (
	"cmp"
	"encoding/json"
	"math"
	"net/http"
	"time"

	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	streamPattern = "GET /ws/v1/events/stream"
	// A stream looks for events at each streamPoll, and ends if its reader takes none for streamPatience.
	streamPoll, streamPatience = 200 * time.Millisecond, 10 * time.Second
	streamPiece                = 1000
)

var errNoTracking = fail(http.StatusInternalServerError, "Event tracking is disabled")

func (c *call) seesEvent(e *view.Event) bool {
	namespace, _ := e.Application()
	return (namespace == "" || c.sees(namespace)) && (!yunikorn.AboutNode(e) || c.seesNodes())
}

// batchEvents leaves an event that the caller may not see empty, since a record's place is its ID.
func (c *call) batchEvents() (any, error) {
	settings := c.views.Config()
	if !settings.Tracking {
		return nil, errNoTracking
	}
	start, startErr := c.number("start", 0, math.MaxInt)
	count, countErr := c.number("count", settings.InBatch, math.MaxInt)
	if err := cmp.Or(startErr, countErr); err != nil || count == 0 {
		return nil, cmp.Or(err, fail(http.StatusBadRequest, `0 is not a valid value for "count"`))
	}
	events, lowest, next := c.views.Events(start, min(count, settings.InBatch))
	batch := yunikorn.EventBatch{InstanceUUID: c.instance, LowestID: lowest, HighestID: max(next-1, 0)}
	for i := range events {
		var record yunikorn.Event
		if c.seesEvent(&events[i]) {
			record = yunikorn.EventOf(&events[i])
		}
		batch.EventRecords = append(batch.EventRecords, record)
	}
	return batch, nil
}

// streamEvents reads from the history at its client's pace, so that the engine never waits for one.
func (c *call) streamEvents() (any, error) {
	settings := c.views.Config()
	if !settings.Tracking {
		return nil, errNoTracking
	}
	replay, err := c.number("count", 0, math.MaxInt)
	if err != nil {
		return nil, err
	}
	release, _ := c.streams.take(cmp.Or(c.userName, hostOf(c.RemoteAddr)), allowance{settings.Streams, settings.StreamsOfClient})
	if release == nil {
		return nil, fail(http.StatusServiceUnavailable, "Too many streaming connections")
	}
	defer release()

	_, lowest, next := c.views.Events(-1, 0)
	control := http.NewResponseController(c.w)
	out := json.NewEncoder(c.w)
	at := max(next-replay, lowest)
	checked := time.Now()
	c.w.Header().Set("Content-Type", jsonType)
	for err = out.Encode(map[string]string{"InstanceUUID": c.instance}); err == nil; {
		_ = control.SetWriteDeadline(time.Now().Add(streamPatience)) // A writer that has no deadlines needs none.
		events, lowest, next := c.views.Events(at, streamPiece)
		for i := 0; i < len(events) && err == nil; i++ {
			if c.seesEvent(&events[i]) && c.undecided() == nil {
				err = out.Encode(yunikorn.EventOf(&events[i]))
			}
		}
		// It ends rather than skip an event.
		if at < lowest || c.Method == http.MethodHead || cmp.Or(err, c.undecided(), control.Flush()) != nil {
			break
		}
		at += len(events)
		if at == next {
			select {
			case <-c.ctx.Done():
				return written{}, nil
			case <-time.After(streamPoll):
			}
		}
		// Credentials and rights may end before the stream does.
		if time.Since(checked) >= identityMemory {
			checked = time.Now()
			c.caller, err = c.server.gate.identify(c.Request)
		}
	}
	return written{}, nil
}
