package scheduler

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/allot-scheduler/allot/internal/view"
)

type metrics struct {
	registry *prometheus.Registry

	bound, failed       prometheus.Counter
	bindSeconds         prometheus.Histogram
	evictions           prometheus.Counter
	resumed, suspended  prometheus.Counter
	leader, configOK    prometheus.Gauge
	waiting, placed     prometheus.Gauge
	nodes, applications prometheus.Gauge
	window              prometheus.Gauge
	turnSeconds         prometheus.Histogram
	orders              *prometheus.CounterVec
	storeCurrent        *prometheus.GaugeVec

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
	workloads := with.NewCounterVec(prometheus.CounterOpts{
		Name: "allot_workloads_total", Help: "Times that allot has decided to resume a managed workload, or to suspend one.",
	}, []string{"action"})
	return &metrics{
		registry: registry,
		turnSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "allot_turn_duration_seconds", Help: "Seconds that one turn of the engine's loop takes.", Buckets: view.DurationBuckets[:],
		}),
		orders: newOrdersCounter(with),
		storeCurrent: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "allot_store_current", Help: "1 if a ConfigMap of the store is up to date, 0 if it could not be written.",
		}, []string{"configmap"}),
		bound: binds.WithLabelValues("bound"), failed: binds.WithLabelValues("failed"),
		waiting: pods.WithLabelValues("waiting"), placed: pods.WithLabelValues("placed"),
		resumed: workloads.WithLabelValues("resumed"), suspended: workloads.WithLabelValues("suspended"),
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

// countDroppedEvents serves a new loop's count of dropped events, which goes on from that of the loop before.
func (m *metrics) countDroppedEvents(dropped *atomic.Int64) {
	if last := m.dropped.Swap(dropped); last != nil {
		dropped.Add(last.Load())
		return
	}
	promauto.With(m.registry).NewCounterFunc(
		prometheus.CounterOpts{Name: "allot_events_dropped_total", Help: "Kubernetes events that were not written."},
		func() float64 { return float64(m.dropped.Load().Load()) })
}
