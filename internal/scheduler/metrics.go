package scheduler

import (
	"sync/atomic"
	"time"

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
	leader, configOK    prometheus.Gauge
	waiting, placed     prometheus.Gauge
	nodes, applications prometheus.Gauge
	window              prometheus.Gauge
	// Each of these is one measure under several names.
	turns, placements []prometheus.Observer
	preemptions       prometheus.Observer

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
	timing := func(name, help string) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0001, 10, 8)}
	}
	timer := func(name, help string) prometheus.Observer { return with.NewHistogram(timing(name, help)) }
	const yunikorn, turn, placement = "yunikorn_scheduler_", "Seconds that one turn of the engine's loop takes.", "Seconds of a turn for each pod that it has placed."
	sorting := with.NewHistogramVec(timing(yunikorn+"node_sorting_latency_milliseconds", "Seconds of sorting. It stays empty, since nothing is sorted."), []string{"level"})
	sorting.WithLabelValues("app")
	sorting.WithLabelValues("queue")
	return &metrics{
		registry: registry,
		turns: []prometheus.Observer{
			timer("allot_turn_duration_seconds", turn),
			timer(yunikorn+"scheduling_latency_milliseconds", turn), timer(yunikorn+"scheduling_cycle_milliseconds", turn),
		},
		placements: []prometheus.Observer{
			timer(yunikorn+"trynode_latency_milliseconds", placement), timer(yunikorn+"trynode_evaluation_milliseconds", placement),
		},
		preemptions: timer(yunikorn+"trypreemption_latency_milliseconds", "Seconds of a turn for each preemption that it has decided."),
		bound:       binds.WithLabelValues("bound"), failed: binds.WithLabelValues("failed"),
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

// observeTurn shares a turn's time among its decisions, since the engine has no clock to time each.
func (m *metrics) observeTurn(took time.Duration, decided view.Decided) {
	share := func(among int, histograms ...prometheus.Observer) {
		for i := 0; among > 0 && i < len(histograms); i++ {
			histograms[i].Observe(took.Seconds() / float64(among))
		}
	}
	share(1, m.turns...)
	share(decided.Pods, m.placements...)
	share(decided.Preemptions, m.preemptions)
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
