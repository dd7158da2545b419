package api

import (
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
)

const (
	mostHeaderBytes = 64 << 10
	headerTimeout   = 5 * time.Second
	writeTimeout    = time.Minute
	idleTimeout     = 2 * time.Minute
)

// No one client can use up any of these.
var (
	mostConnections = route.Allowance{InAll: 4096, OfClient: 1024}
	mostCalls       = route.Allowance{InAll: 256, OfClient: 64}
	// mostHeavy is for answers that may list every pod.
	mostHeavy = route.Allowance{InAll: 4, OfClient: 2}
)

func newHTTPServer(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug), MaxHeaderBytes: mostHeaderBytes, ConnState: limitByAddress(),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: route.ReadTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
	}
}

// limitByAddress returns a server's ConnState hook, which closes an address's surplus
// connections. Otherwise one client could take them all, and the probes would fail.
func limitByAddress() func(net.Conn, http.ConnState) {
	var (
		open     route.Turns
		releases sync.Map
	)
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if release, _ := open.Take(route.HostOf(conn.RemoteAddr().String()), mostConnections); release != nil {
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
