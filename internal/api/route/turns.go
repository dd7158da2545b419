package route

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// TurnTimeout is how long a call waits for its turn.
const TurnTimeout = 20 * time.Second

// Allowance is how many things of one kind may be under way, in all and for one client.
type Allowance struct{ InAll, OfClient int }

// Turns counts what is under way of one kind. The client with no name stands for
// all who cannot be told apart, and has no limit of its own.
type Turns struct {
	mu       sync.Mutex
	open     int
	byClient map[string]int
	freed    chan struct{} // nil unless someone has been refused
}

// Take returns a function that gives a turn back, or if none is free, a channel that is closed when one may be.
func (t *Turns) Take(client string, most Allowance) (release func(), freed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open >= most.InAll || client != "" && t.byClient[client] >= most.OfClient {
		if t.freed == nil {
			t.freed = make(chan struct{})
		}
		return nil, t.freed
	}
	if t.byClient == nil {
		t.byClient = map[string]int{}
	}
	t.open++
	t.byClient[client]++
	return func() { t.release(client) }, nil
}

func (t *Turns) release(client string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open--
	t.byClient[client]--
	if t.byClient[client] == 0 {
		delete(t.byClient, client)
	}
	if t.freed != nil {
		close(t.freed)
		t.freed = nil
	}
}

// Await waits for a turn, for up to TurnTimeout.
func (t *Turns) Await(ctx context.Context, client string, most Allowance) (release func(), err error) {
	timeout := time.After(TurnTimeout)
	for {
		release, freed := t.Take(client, most)
		if release != nil {
			return release, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-timeout:
			return nil, Fail(http.StatusTooManyRequests, "too many requests of this kind are under way")
		}
	}
}
