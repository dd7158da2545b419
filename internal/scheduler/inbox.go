package scheduler

import (
	"math"
	"slices"
	"sync"
)

// inbox is how other goroutines reach the engine's. Putting never blocks.
type inbox struct {
	bell chan struct{}

	mu    sync.Mutex
	items []any
}

func newInbox() *inbox { return &inbox{bell: make(chan struct{}, 1)} }

func (b *inbox) put(item any) {
	b.mu.Lock()
	b.items = append(b.items, item)
	b.mu.Unlock()
	b.ring()
}

// ring has the loop take a turn.
func (b *inbox) ring() {
	select {
	case b.bell <- struct{}{}:
	default:
	}
}

// take takes all items.
func (b *inbox) take() []any {
	items, _ := b.takeSome(math.MaxInt)
	return items
}

// takeSome takes up to a number of the oldest items, and reports whether those were all.
func (b *inbox) takeSome(most int) (items []any, all bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	items = b.items
	if len(items) <= most {
		b.items = nil
		return items, true
	}
	b.items = items[most:]
	return items[:most:most], false
}

// keep drops all other items.
func (b *inbox) keep(wanted func(any) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = slices.DeleteFunc(b.items, func(item any) bool { return !wanted(item) })
}
