// Package scrape serves Prometheus metrics that are read from views. Every series
// is made afresh at each scrape, so that none outlives its queue.
package scrape

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	timeout    = 8 * time.Second
	mostAtOnce = 8
)

// Route serves the metrics that a gatherer has, and those that collect adds.
// Collect should leave out what it cannot read.
func Route(path string, gatherer prometheus.Gatherer, views *view.Reader, collect func(*Scrape)) route.Route {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{views, collect})
	handler := promhttp.HandlerFor(prometheus.Gatherers{gatherer, registry},
		promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: mostAtOnce})
	return route.Route{Pattern: "GET " + path, Answer: route.Delegate(handler), Needs: route.GetPath, Anytime: true}
}

type collector struct {
	views   *view.Reader
	collect func(*Scrape)
}

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	c.collect(&Scrape{ctx, c.views, out})
}

// Scrape is one reading of the metrics.
type Scrape struct {
	Context context.Context
	Views   *view.Reader
	out     chan<- prometheus.Metric
}

// Series adds one series to a gauge or a counter.
type Series func(value float64, labels ...string)

// Gauge declares a gauge.
func (s *Scrape) Gauge(name, help string, labels ...string) Series {
	return s.family(prometheus.GaugeValue, name, help, labels)
}

// Counter declares a counter.
func (s *Scrape) Counter(name, help string, labels ...string) Series {
	return s.family(prometheus.CounterValue, name, help, labels)
}

func (s *Scrape) family(kind prometheus.ValueType, name, help string, labels []string) Series {
	desc := prometheus.NewDesc(name, help, labels, nil)
	return func(value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, kind, value, labels...); err == nil {
			s.out <- metric
		}
	}
}

// Buckets adds one series to a histogram. Each count is of the values up to its
// limit and above the limit before. A count beyond the limits is of all larger values.
type Buckets func(limits []float64, counts []uint64, sum float64, labels ...string)

// Histogram declares a histogram.
func (s *Scrape) Histogram(name, help string, labels ...string) Buckets {
	desc := prometheus.NewDesc(name, help, labels, nil)
	return func(limits []float64, counts []uint64, sum float64, labels ...string) {
		cumulative := map[float64]uint64{}
		var total uint64
		for i, count := range counts {
			total += count
			if i < len(limits) {
				cumulative[limits[i]] = total
			}
		}
		if metric, err := prometheus.NewConstHistogram(desc, total, sum, cumulative, labels...); err == nil {
			s.out <- metric
		}
	}
}
