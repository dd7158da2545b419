package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// A mirror tries again after firstPause, and then ever less often. It looks at
// its record at least each checkEvery, in case that was emptied or mended.
const (
	firstPause = time.Second
	checkEvery = time.Minute
)

// Mirror keeps a record equal to the latest of some values. It is for a value
// that is whole without the one before it, and so replaces whatever is readable.
type Mirror[T any] struct {
	record *Record[T]
	latest atomic.Pointer[T]
	bell   chan struct{}
}

// NewMirror returns a mirror that has the record to itself.
func NewMirror[T any](record *Record[T]) *Mirror[T] {
	return &Mirror[T]{record: record, bell: make(chan struct{}, 1)}
}

// Set has a value stored, which nobody may change from then on. It never blocks.
func (m *Mirror[T]) Set(value *T) {
	m.latest.Store(value)
	select {
	case m.bell <- struct{}{}:
	default:
	}
}

// Run stores the values until the context ends. It reports how each attempt has ended.
func (m *Mirror[T]) Run(ctx context.Context, report func(error)) {
	var again <-chan time.Time // nil until the first value
	pause := firstPause
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.bell:
		case <-again:
		}
		err := m.store(ctx)
		if ctx.Err() != nil {
			return
		}
		report(err)
		if err == nil {
			again = time.After(checkEvery)
			pause = firstPause
		} else {
			again = time.After(pause)
			pause = min(2*pause, checkEvery)
		}
	}
}

func (m *Mirror[T]) store(ctx context.Context) error {
	if _, err := m.record.Load(ctx); err != nil {
		return err
	}
	err := m.record.Save(ctx, m.latest.Load())
	if errors.Is(err, ErrTooLarge) {
		// An earlier value must not pass for the latest.
		return errors.Join(err, m.record.Save(ctx, nil))
	}
	return err
}
