package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// BenchmarkReaders is BenchmarkPipeline with 100,000 pods on the books, half of
// which run already and ask for next to nothing. Each client reads the tree and a
// page of applications once a second.
func BenchmarkReaders(b *testing.B) {
	for _, clients := range []int{0, 10} {
		b.Run(fmt.Sprint(clients, "-clients"), func(b *testing.B) {
			var answers atomic.Int64
			for b.Loop() {
				drainWithReaders(b, clients, &answers)
			}
			reportRate(b, pipelinePods, "pods/s")
			b.ReportMetric(float64(answers.Load())/b.Elapsed().Seconds(), "answers/s")
		})
	}
}

func drainWithReaders(b *testing.B, clients int, answers *atomic.Int64) {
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

	var readers sync.WaitGroup
	handler := api.Handler(p.scheduler, nil, api.Options{})
	readers.Go(func() { p.scheduler.Views().Run(ctx) })
	for i := range clients {
		readers.Go(func() { poll(ctx, handler, time.Duration(i)*time.Second/time.Duration(clients), answers) })
	}
	b.StartTimer()
	release()
	p.await("the last Binding", func() bool { return p.cluster.Requests()["create pods/binding"] >= pipelinePods })
	b.StopTimer()
	stop()
	readers.Wait()
	p.must(<-p.stopped)
	if clients > 0 && answers.Load() == 0 {
		b.Fatal("no client got an answer")
	}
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

func poll(ctx context.Context, handler http.Handler, first time.Duration, answers *atomic.Int64) {
	for pause := first; ; pause = time.Second {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		for _, path := range []string{"/api/v1/queues?limit=10000", "/api/v1/applications?limit=100"} {
			request, answer := httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil), httptest.NewRecorder()
			request.Header.Set("Accept-Encoding", "gzip")
			handler.ServeHTTP(answer, request)
			if answer.Code == http.StatusOK {
				answers.Add(1)
			}
		}
	}
}
