package scheduler

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	registry *prometheus.Registry

	bound, failed       prometheus.Counter
	bindSeconds         prometheus.Histogram
	evictions           prometheus.Counter
	leader, configOK    prometheus.Gauge
	waiting, placed     prometheus.Gauge
	nodes, applications prometheus.Gauge
	window              prometheus.Gauge
	// turns are one measure, under our name and under two of YuniKorn's.
	turns   []prometheus.Histogram
	dropped atomic.Pointer[atomic.Int64]
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	binds := with.NewCounterVec(prometheus.CounterOpts{Name: "allot_binds_total", Help: "Binds, by how they ended."}, []string{"result"})
	pods := with.NewGaugeVec(prometheus.GaugeOpts{Name: "allot_pods", Help: "Pods that wait, and pods of any scheduler that take room."}, []string{"state"})
	var turns []prometheus.Histogram
	for _, name := range []string{"allot_turn_duration_seconds", "yunikorn_scheduler_scheduling_latency_milliseconds", "yunikorn_scheduler_scheduling_cycle_milliseconds"} {
		turns = append(turns, with.NewHistogram(prometheus.HistogramOpts{
			Name: name, Help: "Seconds that one turn of the engine's loop takes.", Buckets: prometheus.ExponentialBuckets(0.0001, 10, 8),
		}))
	}
	return &metrics{
		registry: registry, turns: turns,
		bound: binds.WithLabelValues("bound"), failed: binds.WithLabelValues("failed"),
		waiting: pods.WithLabelValues("waiting"), placed: pods.WithLabelValues("placed"),
		bindSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "allot_bind_duration_seconds", Help: "Time from a decision to its outcome, volumes and devices included.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}),
		evictions:    with.NewCounter(prometheus.CounterOpts{Name: "allot_evictions_total", Help: "Pods that allot has decided to evict."}),
		leader:       gauge("allot_leader", "1 while this replica schedules."),
		configOK:     gauge("allot_config_accepted", "1 if the latest configuration is in force, 0 if it was refused."),
		nodes:        gauge("allot_nodes", "Nodes in the cluster."),
		applications: gauge("allot_applications", "Applications that have not ended."),
		window:       gauge("allot_bind_window", "Binds that may be under way at once."),
	}
}

func (m *metrics) observeTurn(took time.Duration) {
	for _, histogram := range m.turns {
		histogram.Observe(took.Seconds())
	}
}

// countDroppedEvents counts those of one more loop.
func (m *metrics) countDroppedEvents(dropped *atomic.Int64) {
	if last := m.dropped.Swap(dropped); last != nil {
		dropped.Add(last.Load())
		return
	}
	promauto.With(m.registry).NewCounterFunc(
		prometheus.CounterOpts{Name: "allot_events_dropped_total", Help: "Kubernetes events that were not written."},
		func() float64 { return float64(m.dropped.Load().Load()) })
}
