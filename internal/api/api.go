// Package api is allot's HTTP server: its own API under /api/v1, YuniKorn's
// under /ws/v1, metrics, probes and the pages. It is handed views, and knows no scheduler.
//
// Each route is a function from a call to a value, in one of two tables. What
// they have in common is here and in access.go: who may call, and how answers
// and errors are written.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/uuid"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	jsonType = "application/json; charset=UTF-8"
	// Smaller bodies are not compressed.
	gzipFrom = 1400
)

// Source is what the server reports on.
type Source interface {
	Ready() bool
	Metrics() prometheus.Gatherer
	Views() *view.Reader
}

// server answers the routes.
type server struct {
	source Source
	views  *view.Reader
	gate   *Gate // nil if nobody signs in
	// instance tells the event IDs of one start from those of another.
	instance string

	log *slog.Logger

	calls, heavy, bodies, streams turns
	// validating is held while a configuration is parsed, which takes many times its size.
	validating sync.Mutex
	lastQueues atomic.Pointer[encodedQueues]
}

// route is one method and path.
type route struct {
	pattern string
	answer  func(*call) (any, error)
	// needs is a right that it takes, besides being signed in.
	needs right
	// anytime routes also answer while there is no engine. Heavy ones may hold every pod.
	anytime, heavy bool
	// An endless one is a stream, which has limits of its own.
	endless bool
}

// call is one request, from a known caller.
type call struct {
	*server
	*http.Request
	*caller
	ctx context.Context
	w   http.ResponseWriter
}

// written is the answer of a route that has written its own.
type written struct{}

// failure is an error with its status.
type failure struct {
	status  int
	message string
}

func (f *failure) Error() string { return f.message }

func fail(status int, format string, args ...any) error {
	return &failure{status, fmt.Sprintf(format, args...)}
}

// Handler returns all routes. With a gate, callers sign in.
func Handler(source Source, gate *Gate, options Options) http.Handler {
	s := &server{source: source, views: source.Views(), gate: gate, instance: string(uuid.NewUUID()), log: cmp.Or(options.Log, slog.Default())}
	compress, _ := gzhttp.NewWrapper(gzhttp.MinSize(gzipFrom), gzhttp.EnableZstd(false)) // These options are valid.
	data := http.NewServeMux()
	for _, r := range s.routes(options.Profiling) {
		data.Handle(r.pattern, compress(s.handle(r)))
	}
	data.Handle(streamPattern, s.handle(route{pattern: streamPattern, answer: (*call).streamEvents, endless: true}))
	data.Handle("GET /api/", s.handle(route{anytime: true, answer: func(*call) (any, error) {
		return nil, fail(http.StatusNotFound, "there is no such route; /api/v1/openapi.json lists them")
	}}))

	mux := http.NewServeMux()
	for _, prefix := range []string{"/api/", "/ws/", "/debug/", "/metrics"} {
		mux.Handle(prefix, data)
	}
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if !source.Ready() {
			http.Error(w, "loading the cluster", http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	if options.Pages != nil {
		mux.Handle("/", compress(options.Pages))
	}
	return mux
}

func (s *server) routes(profiling bool) []route {
	routes := append(yunikornRoutes(), s.metricRoutes()...)
	for _, operation := range operations() {
		routes = append(routes, operation.route)
	}
	if !profiling {
		return routes
	}
	for path, handler := range map[string]http.HandlerFunc{
		"pprof/": pprof.Index, "pprof/cmdline": pprof.Cmdline, "pprof/profile": pprof.Profile,
		"pprof/symbol": pprof.Symbol, "pprof/trace": pprof.Trace,
	} {
		routes = append(routes, route{pattern: "GET /debug/" + path, answer: delegate(handler), needs: thePath, anytime: true})
	}
	return routes
}

func delegate(handler http.Handler) func(*call) (any, error) {
	return func(c *call) (any, error) {
		handler.ServeHTTP(c.w, c.Request)
		return written{}, nil
	}
}

func (s *server) handle(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		c := &call{server: s, Request: request, ctx: request.Context(), w: w}
		if err := c.serve(r); err != nil {
			c.refuse(err)
		}
	})
}

func (c *call) serve(r route) (err error) {
	c.caller, err = c.server.gate.identify(c.Request)
	if err != nil {
		return err
	}
	// Turns are taken only after sign-in, so that strangers cannot use them up.
	if !r.endless {
		release, _ := c.calls.take(c.userName, mostCalls)
		if release == nil {
			return fail(http.StatusTooManyRequests, "too many requests are under way; the limit is %d, and %d for one user", mostCalls.inAll, mostCalls.ofClient)
		}
		defer release()
	}
	if err := c.demand(r.needs); err != nil {
		return err
	}
	if !r.anytime {
		if err := c.views.Await(c.ctx); err != nil {
			return err
		}
	}
	if r.heavy {
		release, err := c.heavy.await(c.ctx, c.userName, mostHeavy)
		if err != nil {
			return err
		}
		defer release()
	}
	answer, err := r.answer(c)
	if _, done := answer.(written); done {
		return nil
	}
	// An answer that was made while a right could not be checked may lack something.
	err = cmp.Or(c.undecided(), err)
	if err != nil {
		return err
	}
	c.write(http.StatusOK, answer)
	return nil
}

// encoded is an answer that is JSON already.
type encoded []byte

func (c *call) write(status int, answer any) {
	c.w.Header().Set("Content-Type", jsonType)
	c.w.WriteHeader(status)
	// A client that has gone cannot be told of an error.
	if body, ok := answer.(encoded); ok {
		_, _ = c.w.Write(body)
	} else {
		_ = json.NewEncoder(c.w).Encode(answer)
	}
}

// refuse writes an error in the form of the API that was called.
func (c *call) refuse(err error) {
	body := v1.Error{Code: http.StatusServiceUnavailable, Message: err.Error()}
	if known, ok := errors.AsType[*failure](err); ok {
		body.Code = known.status
	} else if errors.Is(err, view.ErrStandby) {
		body.Leader = c.views.Leader(c.ctx)
		body.Message += "; the leader is " + cmp.Or(body.Leader, "not known")
	}
	switch body.Code {
	case http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="allot"`)
	case http.StatusTooManyRequests:
		c.w.Header().Set("Retry-After", "1")
	}
	if strings.HasPrefix(c.URL.Path, "/api/") {
		c.write(body.Code, body)
	} else {
		c.write(body.Code, yunikorn.Error{StatusCode: body.Code, Message: body.Message, Description: body.Message})
	}
}
