package api

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

const scrapeTimeout = 8 * time.Second

// metricRoutes serve the source's own metrics but for the other path's, and those that come from views.
func (s *server) metricRoutes() []route {
	serve := func(path, leftOut string, collect func(*scrape)) route {
		registry := prometheus.NewRegistry()
		registry.MustRegister(collector{s.views, collect})
		own := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			families, err := s.source.Metrics().Gather()
			return keep(families, func(f *dto.MetricFamily) bool { return !strings.HasPrefix(f.GetName(), leftOut) }), err
		})
		handler := promhttp.HandlerFor(prometheus.Gatherers{own, registry},
			promhttp.HandlerOpts{DisableCompression: true, ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 8})
		return route{pattern: "GET " + path, answer: delegate(handler), needs: thePath, anytime: true}
	}
	return []route{serve("/metrics", "yunikorn_", (*scrape).ours), serve("/ws/v1/metrics", "allot_", (*scrape).yunikorns)}
}

// collector makes its series afresh at each scrape, so that none outlives its queue.
type collector struct {
	views   *view.Reader
	collect func(*scrape)
}

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	c.collect(&scrape{ctx, c.views, out})
}

// scrape leaves out what it cannot read.
type scrape struct {
	ctx   context.Context
	views *view.Reader
	out   chan<- prometheus.Metric
}

type series func(value float64, labels ...string)

func (s *scrape) family(kind prometheus.ValueType, name, help string, labels ...string) series {
	desc := prometheus.NewDesc(name, help, labels, nil)
	return func(value float64, labels ...string) {
		if metric, err := prometheus.NewConstMetric(desc, kind, value, labels...); err == nil {
			s.out <- metric
		}
	}
}

func (s *scrape) gauge(name, help string, labels ...string) series {
	return s.family(prometheus.GaugeValue, name, help, labels...)
}

func (s *scrape) counter(name, help string, labels ...string) series {
	return s.family(prometheus.CounterValue, name, help, labels...)
}

// inUnits gives vcore in cores, and all else as it is.
func inUnits(amount resource.Amount) float64 {
	if amount.Name == resource.VCoreName {
		return float64(amount.Value) / 1000
	}
	return float64(amount.Value)
}

// hasSeries reports whether a queue labels metrics.
func hasSeries(q *view.Queue) bool { return q.Origin != queue.Dynamic || q.Label == q.Path }

func (s *scrape) ours() {
	s.counter("allot_drift_total", "Differences that audits have found between the books and the cluster.")(float64(s.views.Drift()))
	if s.views.Available() != nil {
		return
	}
	if health := s.views.Health(s.ctx); health != nil {
		s.gauge("allot_healthy", "1 if the last health check passed.")(map[bool]float64{true: 1}[health.Healthy()])
	}
	if tree, err := s.views.Tree(s.ctx); err == nil {
		s.queues(tree)
	}
	if census, err := s.views.Census(s.ctx); err == nil {
		waiting := s.gauge("allot_queue_waiting_pods", "Pods that wait, by queue and kind of reason.", "queue", "reason")
		for key, pods := range census.Pods {
			waiting(float64(pods), key.Queue, cmp.Or(string(key.Kind), "None"))
		}
		oldest := s.gauge("allot_queue_longest_wait_seconds", "Age of the oldest pod that waits.", "queue")
		for path, created := range census.Oldest {
			oldest(max(time.Since(created).Seconds(), 0), path)
		}
	}
	tallies, err := s.views.Tallies(s.ctx)
	if err != nil {
		return
	}
	waits := prometheus.NewDesc("allot_queue_pod_wait_seconds", "Time from a pod's creation to its binding.", []string{"queue"}, nil)
	evictions := s.counter("allot_queue_evictions_total", "Pods that allot has decided to evict, by their queue and the cause.", "queue", "reason")
	for path, t := range tallies {
		buckets := map[float64]uint64{}
		count := uint64(0)
		for i, pods := range t.Waits {
			count += pods
			if i < len(view.WaitBuckets) {
				buckets[view.WaitBuckets[i]] = count
			}
		}
		s.out <- prometheus.MustNewConstHistogram(waits, count, t.WaitSeconds, buckets, path)
		for kind, pods := range t.Evictions {
			evictions(float64(pods), path, string(kind))
		}
	}
}

func (s *scrape) queues(tree *view.Tree) {
	amounts := func(name, help string) func(resource.List, *view.Queue, string) {
		add := s.gauge("allot_queue_"+name, help+" vcore is in cores, memory in bytes.", "queue", "pool", "resource")
		return func(list resource.List, q *view.Queue, pool string) {
			for _, amount := range list {
				add(inUnits(amount), q.Path, pool, amount.Name)
			}
		}
	}
	used := amounts("used", "What a queue's subtree uses.")
	held := amounts("held", "The part of used that is held.")
	pending := amounts("pending", "What waits.")
	guarantee := amounts("guarantee", "The effective guarantee.")
	most := amounts("max", "The effective max.")
	running := s.gauge("allot_queue_running_applications", "Applications that have started in a queue's subtree.", "queue")
	for _, q := range keep(tree.Queues, hasSeries) {
		running(float64(q.Started), q.Path)
		for i, in := range q.Pools {
			// Usage is given even where it is zero, so that it can be compared.
			all := slices.Clone(in.Used)
			for _, amount := range in.Max {
				if _, listed := in.Used.Get(amount.Name); !listed {
					all = append(all, resource.Amount{Name: amount.Name})
				}
			}
			used(all, q, tree.Pools[i])
			held(in.Held, q, tree.Pools[i])
			pending(in.Pending, q, tree.Pools[i])
			guarantee(in.Guarantee, q, tree.Pools[i])
			most(in.Max, q, tree.Pools[i])
		}
	}
}
