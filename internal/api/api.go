// Package api is allot's HTTP server: its own API under /api/v1, YuniKorn's
// under /ws/v1, metrics, probes and the pages. It is handed views, and knows no scheduler.
//
// This package has the server and the answers of /api/v1, whose objects are in
// api/v1. All of YuniKorn's API is in api/yunikorn. Both list their routes in
// the terms of api/route, and this file signs callers in and writes the answers.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/view"
)

// gzipFrom is the size from which a body is compressed.
const gzipFrom = 1400

// Source is what the server reports on.
type Source interface {
	Ready() bool
	Metrics() prometheus.Gatherer
	Views() *view.Reader
	// Order checks an operator's command and, unless it is a dry run, carries it out. Orders returns those that stand.
	Order(ctx context.Context, caller control.Caller, command control.Command, dryRun bool) (*control.Receipt, error)
	Orders() control.Orders
}

// server answers the routes.
type server struct {
	source     Source
	gate       *Gate // nil if nobody signs in
	onLoopback bool

	calls, heavy route.Turns
	lastQueues   atomic.Pointer[encodedQueues]
}

// call is a call to this server.
type call struct {
	*server
	*route.Call
	// starts are from the one forecast that the whole answer goes by.
	starts        map[inspect.Name]estimate.Start
	forecastAsked bool
}

// Handler returns all routes. With a gate, callers sign in.
func Handler(source Source, gate *Gate, options Options) http.Handler {
	s := &server{source: source, gate: gate, onLoopback: options.OnLoopback}
	compress, _ := gzhttp.NewWrapper(gzhttp.MinSize(gzipFrom), gzhttp.EnableZstd(false)) // These options are valid.
	data := http.NewServeMux()
	for _, r := range s.routes(options) {
		handler := s.handle(r)
		if !r.Stream {
			handler = compress(handler)
		}
		data.Handle(r.Pattern, handler)
	}
	data.Handle("GET /api/", s.handle(route.Route{Anytime: true, Answer: func(*route.Call) (any, error) {
		return nil, route.Fail(http.StatusNotFound, "there is no such route; /api/v1/openapi.json lists them")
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

func (s *server) routes(options Options) []route.Route {
	views := s.source.Views()
	routes := yunikorn.Routes(cmp.Or(options.Log, slog.Default()))
	routes = append(routes, yunikorn.MetricsRoute(views, s.source.Metrics()), metricsRoute(views, s.source.Metrics()))
	for _, op := range operations() {
		answer := func(c *route.Call) (any, error) { return op.answer(&call{server: s, Call: c}) }
		routes = append(routes, route.Route{Pattern: op.pattern, Answer: answer, Needs: op.needs, Anytime: op.anytime, Timeless: op.timeless})
	}
	if !options.Profiling {
		return routes
	}
	for path, handler := range map[string]http.HandlerFunc{
		"pprof/": pprof.Index, "pprof/cmdline": pprof.Cmdline, "pprof/profile": pprof.Profile,
		"pprof/symbol": pprof.Symbol, "pprof/trace": pprof.Trace,
	} {
		routes = append(routes, route.Route{Pattern: "GET /debug/" + path, Answer: route.Delegate(handler), Needs: route.GetPath, Anytime: true})
	}
	return routes
}

func (s *server) handle(r route.Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		c := &call{server: s, Call: &route.Call{Request: request, Writer: w, Views: s.source.Views(), Identify: s.gate.identify}}
		if err := c.serve(r); err != nil {
			c.refuse(err)
		}
	})
}

func (c *call) serve(r route.Route) error {
	if err := c.SignIn(); err != nil {
		return err
	}
	// Turns are taken only after sign-in, so that strangers cannot use them up.
	if !r.Stream {
		release, _ := c.calls.Take(c.UserName, mostCalls)
		if release == nil {
			return route.Fail(http.StatusTooManyRequests, "too many requests are under way; the limit is %d, and %d for one user", mostCalls.InAll, mostCalls.OfClient)
		}
		defer release()
	}
	if err := c.Demand(r.Needs); err != nil {
		return err
	}
	if !r.Anytime {
		if err := c.Views.Await(c.Context()); err != nil {
			return err
		}
	}
	if r.Heavy {
		release, err := c.heavy.Await(c.Context(), c.UserName, mostHeavy)
		if err != nil {
			return err
		}
		defer release()
	}
	if !r.Anytime && !r.Timeless {
		if err := c.chooseMoment(); err != nil {
			return err
		}
	}
	answer, err := r.Answer(c.Call)
	if _, done := answer.(route.Written); done {
		return nil
	}
	// If the cluster did not say whether the caller has a right, the answer may be incomplete, so it is refused.
	err = cmp.Or(c.Undecided(), err)
	if err != nil {
		return err
	}
	c.write(http.StatusOK, answer)
	return nil
}

// chooseMoment takes the moment that the request names, or else a recent one, and names it in the answer.
func (c *call) chooseMoment() (err error) {
	if id := c.Header.Get(v1.MomentHeader); id != "" {
		c.Moment, err = c.Views.Recall(id)
	} else {
		c.Moment, err = c.Views.Moment(c.Context())
	}
	if errors.Is(err, view.ErrForgotten) {
		return route.Fail(http.StatusGone, "%v", err)
	}
	if err == nil {
		c.Writer.Header().Set(v1.MomentHeader, c.Moment.ID)
	}
	return err
}

func (c *call) write(status int, answer any) {
	c.Writer.Header().Set("Content-Type", route.JSONType)
	c.Writer.WriteHeader(status)
	// A client that has gone cannot be told of an error.
	if body, ok := answer.(route.Encoded); ok {
		_, _ = c.Writer.Write(body)
	} else {
		_ = json.NewEncoder(c.Writer).Encode(answer)
	}
}

// refuse writes an error in the form of the API that was called.
func (c *call) refuse(err error) {
	body := v1.Error{Code: http.StatusServiceUnavailable, Message: err.Error()}
	if known, ok := errors.AsType[*route.Failure](err); ok {
		body.Code = known.Status
	} else if errors.Is(err, view.ErrStandby) {
		body.Leader = c.Views.Leader(c.Context())
		body.Message += "; the leader is " + cmp.Or(body.Leader, "not known")
	}
	switch body.Code {
	case http.StatusUnauthorized:
		c.Writer.Header().Set("WWW-Authenticate", `Bearer realm="allot"`)
	case http.StatusTooManyRequests:
		c.Writer.Header().Set("Retry-After", "1")
	}
	if strings.HasPrefix(c.URL.Path, "/api/") {
		c.write(body.Code, body)
	} else {
		c.write(body.Code, yunikorn.ErrorOf(body.Code, body.Message))
	}
}
