package scheduler

import (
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

func (b *inbox) take() []any {
	b.mu.Lock()
	defer b.mu.Unlock()
	items := b.items
	b.items = nil
	return items
}

// keep drops all other items.
func (b *inbox) keep(wanted func(any) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = slices.DeleteFunc(b.items, func(item any) bool { return !wanted(item) })
}
