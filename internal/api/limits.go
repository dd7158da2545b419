package api

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	mostHeaderBytes = 64 << 10
	headerTimeout   = 5 * time.Second
	readTimeout     = 15 * time.Second
	writeTimeout    = time.Minute
	idleTimeout     = 2 * time.Minute
	turnTimeout     = 20 * time.Second
)

// allowance is how many things of one kind may be under way, in all and for one client.
type allowance struct{ inAll, ofClient int }

// No one client can use up any of these.
var (
	mostConnections = allowance{4096, 1024}
	mostCalls       = allowance{256, 64}
	// mostHeavy is for answers that may hold every pod.
	mostHeavy  = allowance{4, 2}
	mostBodies = allowance{4, 1}
)

// turns counts what is under way of one kind. The client with no name stands for
// all who cannot be told apart, and has no bound of its own.
type turns struct {
	mu       sync.Mutex
	open     int
	byClient map[string]int
	freed    chan struct{} // nil unless someone has been refused
}

// take returns a function that gives a turn back, or if none is free, a channel that is closed when one may be.
func (t *turns) take(client string, most allowance) (release func(), freed <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open >= most.inAll || client != "" && t.byClient[client] >= most.ofClient {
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

func (t *turns) release(client string) {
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

// await waits for a turn, for a while.
func (t *turns) await(ctx context.Context, client string, most allowance) (release func(), err error) {
	for timeout := time.After(turnTimeout); ; {
		release, freed := t.take(client, most)
		if release != nil {
			return release, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-timeout:
			return nil, fail(http.StatusTooManyRequests, "too many requests of this kind are under way")
		}
	}
}

func newHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), MaxHeaderBytes: mostHeaderBytes, ConnState: limitByAddress(),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
}

// limitByAddress returns a server's ConnState hook, which closes an address's surplus
// connections. One client could else take them all, and the probes would fail.
func limitByAddress() func(net.Conn, http.ConnState) {
	var (
		open     turns
		releases sync.Map
	)
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if release, _ := open.take(hostOf(conn.RemoteAddr().String()), mostConnections); release != nil {
				releases.Store(conn, release)
			} else {
				_ = conn.Close()
			}
		case http.StateClosed:
			if release, ok := releases.LoadAndDelete(conn); ok {
				release.(func())()
			}
		}
	}
}

func hostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}
