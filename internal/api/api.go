// Package api is allot's HTTP server: health, readiness and metrics.
package api

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Source is what the server reports on.
type Source interface {
	Ready() bool
	Metrics() prometheus.Gatherer
}

// Handler returns all routes.
func Handler(source Source) http.Handler {
	mux := http.NewServeMux()
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if !source.Ready() {
			http.Error(w, "loading the cluster", http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(source.Metrics(), promhttp.HandlerOpts{}))
	return mux
}

// Serve answers on a listener until the context ends, and then closes it.
func Serve(ctx context.Context, listener net.Listener, source Source) error {
	server := &http.Server{
		Handler: Handler(source), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
