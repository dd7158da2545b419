package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

type source bool

func (s source) Ready() bool { return bool(s) }

func (source) Metrics() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "some_gauge"}))
	return registry
}

func TestRoutes(t *testing.T) {
	for _, c := range []struct {
		ready source
		path  string
		code  int
		body  string
	}{
		{false, "/healthz", http.StatusOK, "ok"},
		{false, "/readyz", http.StatusServiceUnavailable, "loading"},
		{true, "/readyz", http.StatusOK, "ok"},
		{false, "/metrics", http.StatusOK, "some_gauge 0"},
		{true, "/debug/pprof/", http.StatusNotFound, ""},
	} {
		answer := httptest.NewRecorder()
		Handler(c.ready).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, c.path, nil))
		if answer.Code != c.code || !strings.Contains(answer.Body.String(), c.body) {
			t.Errorf("%s while ready is %v: %d %q", c.path, c.ready, answer.Code, answer.Body)
		}
	}
}
