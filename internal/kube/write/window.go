package write

import (
	"context"
	"sync"
	"time"
)

const (
	smallestWindow = 4
	firstWindow    = 32
	largestWindow  = 256
	// A bind may take this long, or twice as long as the quickest, before the
	// window shrinks. It is about how long an urgent pod waits in a flood.
	tolerableLatency = 100 * time.Millisecond
	windowStep       = 0.25
)

// Window is how many binds and prompt pre-binds may be under way. It grows while
// the API server answers promptly, shrinks while it is slow, and halves when it
// says 429. It is safe for concurrent use.
type Window struct {
	opened func()

	mu       sync.Mutex
	size     float64
	inFlight int
	quickest time.Duration
	halved   time.Time
}

// NewWindow returns a window that calls opened, on any goroutine, when it gains room.
func NewWindow(opened func()) *Window {
	return &Window{opened: opened, size: firstWindow, quickest: callTimeout}
}

// Room is how many more binds may start now.
func (w *Window) Room() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(0, int(w.size)-w.inFlight)
}

// Size is how many binds may be under way.
func (w *Window) Size() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return int(w.size)
}

// enter takes room even if there is none, since a gang is decided whole.
func (w *Window) enter(binds int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inFlight += binds
}

func (w *Window) leave(binds int) {
	w.mu.Lock()
	w.inFlight -= binds
	w.mu.Unlock()
	w.opened()
}

// succeeded adapts the size to the latency of one bind.
func (w *Window) succeeded(latency time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The quickest creeps up, so that a server which has become slower for
	// good is not taken for an overloaded one.
	w.quickest = min(latency, w.quickest+w.quickest/4096+time.Microsecond)
	if latency > max(tolerableLatency, 2*w.quickest) {
		w.size = max(smallestWindow, w.size-windowStep)
	} else if float64(w.inFlight) > w.size/2 {
		w.size = min(largestWindow, w.size+windowStep)
	}
}

// overloaded halves the size, once for all the binds that were under way together.
func (w *Window) overloaded(sent time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if sent.After(w.halved) {
		w.size = max(smallestWindow, w.size/2)
		w.halved = time.Now()
	}
}

// yield delays a less urgent write while binds fill half the window. It waits half
// a second at most, so a long flood slows such writes and does not stop them.
func (w *Window) yield(ctx context.Context) {
	const pause, pauses = 50 * time.Millisecond, 10
	for range pauses {
		if w.Room() > w.Size()/2 || !sleep(ctx, pause) {
			return
		}
	}
}
