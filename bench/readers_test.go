package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/api"
	apiv1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

// pages are the requests of the UI's pages. Each also asks for the cluster, first.
var pages = [][]string{
	{"queues/root", "queues/root/history", "queues?limit=100", "reservations"},
	{"applications?state=active&limit=50"},
	{"queues/root", "queues/root/history", "queues/root/why", "queues?limit=100", "budgets", "orders"},
	{"nodes?limit=2000", "reservations", "windows"},
	{"timeline?limit=20", "budgets"},
	{"users?limit=50"},
}

// BenchmarkReaders is BenchmarkPipeline with 100,000 pods on the books, half of which run already and ask
// for next to nothing. Each reader has one of the UI's pages open, which asks again a second after it is answered.
// It reports how long a whole page took, and how long a copy holds the engine once all pods are bound.
func BenchmarkReaders(b *testing.B) {
	for _, clients := range []int{0, 10} {
		b.Run(fmt.Sprint(clients, "-readers"), func(b *testing.B) {
			var timed timings
			for b.Loop() {
				drainWithReaders(b, clients, &timed)
			}
			reportRate(b, pipelinePods, "pods/s")
			b.ReportMetric(milliseconds(slices.Max(timed.copies)), "copy-ms")
			if clients > 0 {
				slices.Sort(timed.pages)
				b.ReportMetric(milliseconds(timed.pages[len(timed.pages)/2]), "page-median-ms")
				b.ReportMetric(milliseconds(slices.Max(timed.pages)), "page-max-ms")
				b.ReportMetric(float64(len(timed.pages)), "pages")
			}
		})
	}
}

type timings struct {
	mu            sync.Mutex
	pages, copies []time.Duration
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func drainWithReaders(b *testing.B, clients int, timed *timings) {
	b.StopTimer()
	ctx, stop := context.WithTimeout(b.Context(), 2*time.Minute)
	defer stop()
	p := &pipeline{b: b, ctx: ctx, cluster: mockcluster.New(mockcluster.Options{}), stopped: make(chan error, 1)}
	p.must(p.cluster.Add(&v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "allot"}, Data: map[string]string{"queues.yaml": plainTree.text()},
	}))
	p.addRunningPods()
	p.start()
	p.await("the start", p.scheduler.Ready)
	release := p.cluster.StallWatches()
	p.addPods()

	reading, stopReading := context.WithCancel(ctx)
	var readers sync.WaitGroup
	handler := api.Handler(p.scheduler, nil, api.Options{})
	readers.Go(func() { p.scheduler.Views().Run(reading) })
	for i := range clients {
		r := reader{handler, pages[i%len(pages)]}
		p.must(r.load()) // The page is open before the pods come.
		readers.Go(func() { r.poll(reading, b, time.Duration(i)*time.Second/time.Duration(clients), timed) })
	}
	b.StartTimer()
	release()
	p.await("the last Binding", func() bool { return p.cluster.Requests()["create pods/binding"] >= pipelinePods })
	b.StopTimer()
	stopReading()
	readers.Wait()
	timed.copies = append(timed.copies, p.timeCopy())
	stop()
	p.must(<-p.stopped)
	b.StartTimer()
}

func (p *pipeline) addRunningPods() {
	w, nodes := newWorkload(drainApplications), make([]string, drainNodes)
	for i := range nodes {
		node := newNode(i)
		p.must(p.cluster.Add(node))
		nodes[i] = node.Name
	}
	for i := range pipelinePods {
		pod := w.pod(i)
		pod.Name, pod.UID = "old-"+pod.Name, "old-"+pod.UID
		pod.Labels["applicationId"] = "old-" + pod.Labels["applicationId"]
		pod.Spec.NodeName, pod.Spec.Containers[0].Resources = nodes[i%len(nodes)], v1.ResourceRequirements{}
		p.must(p.cluster.Add(pod))
	}
}

// timeCopy returns how long the engine takes to be copied.
func (p *pipeline) timeCopy() time.Duration {
	into := inspect.NewCopy(inspect.Counts{Placed: 2 * pipelinePods, Applications: 2 * drainApplications})
	took, err := scheduler.Inspect(p.ctx, p.scheduler, func(e *core.Engine) time.Duration {
		began := time.Now()
		e.Inspect().CopyInto(into)
		return time.Since(began)
	})
	p.must(err)
	return took
}

// reader has a page open.
type reader struct {
	handler http.Handler
	page    []string
}

func (r reader) poll(ctx context.Context, b *testing.B, first time.Duration, timed *timings) {
	for pause := first; ; pause = time.Second {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if err := r.load(); err != nil {
			b.Error(err)
		}
		timed.mu.Lock()
		timed.pages = append(timed.pages, time.Since(began))
		timed.mu.Unlock()
	}
}

// load asks for all that the page shows, from one moment.
func (r reader) load() error {
	moment := ""
	for _, path := range append([]string{"cluster"}, r.page...) {
		request, answer := httptest.NewRequestWithContext(context.Background(), http.MethodGet, "/api/v1/"+path, nil), httptest.NewRecorder()
		request.Header.Set("Accept-Encoding", "gzip")
		request.Header.Set(apiv1.MomentHeader, moment)
		r.handler.ServeHTTP(answer, request)
		if answer.Code != http.StatusOK {
			return fmt.Errorf("%s answers %d", path, answer.Code)
		}
		moment = answer.Header().Get(apiv1.MomentHeader)
	}
	return nil
}
