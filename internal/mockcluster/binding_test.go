package mockcluster_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	goruntime "runtime"
	"sync"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestOneOfRacingBindsWins(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
		const pods = 50
		fill(t, c, pods)
		store := informOnPods(t, client)
		var wins atomic.Int32
		var binders sync.WaitGroup
		for binder := range 8 {
			binders.Go(func() {
				for i := range pods {
					if bind(t.Context(), client, fmt.Sprint("job-", i), fmt.Sprint("node-", binder)) == nil {
						wins.Add(1)
					}
				}
			})
		}
		binders.Wait()
		pass(0)
		equal(t, int(wins.Load()), pods)
		for _, object := range store.List() {
			seen := object.(*v1.Pod)
			equal(t, seen.Spec, getPod(t, c, seen.Name).Spec)
		}
	})
}

// fill adds a node, and pods like those of a real job.
func fill(t testing.TB, c *mockcluster.Cluster, pods int) {
	must(t, c.Add(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node", Labels: map[string]string{v1.LabelTopologyZone: "east"}}}))
	pod := newPod("")
	pod.Spec.Containers[0].Resources.Limits = v1.ResourceList{v1.ResourceCPU: resource.MustParse("500m"), v1.ResourceMemory: resource.MustParse("1Gi")}
	pod.Spec.Volumes = []v1.Volume{{Name: "kube-api-access-x2x2x", VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{
		Sources: []v1.VolumeProjection{{ServiceAccountToken: &v1.ServiceAccountTokenProjection{Path: "token"}}},
	}}}}
	for i := range pods {
		pod.Name = fmt.Sprint("job-", i)
		pod.Labels = map[string]string{"applicationId": "job", "queue": "root.a", "index": fmt.Sprint(i)}
		must(t, c.Add(pod))
	}
}

// BenchmarkAdd also reports what a stored pod weighs.
func BenchmarkAdd(b *testing.B) {
	heap := func() float64 {
		var stats goruntime.MemStats
		b.StopTimer()
		defer b.StartTimer()
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	c := mockcluster.New(mockcluster.Options{})
	before := heap()
	fill(b, c, b.N)
	b.ReportMetric((heap()-before)/float64(b.N), "kept-B/pod")
	goruntime.KeepAlive(c)
}

// BenchmarkBind is the mock's own cost of a bind and its watch event, with no client-go on either side.
func BenchmarkBind(b *testing.B) {
	c := mockcluster.New(mockcluster.Options{})
	fill(b, c, b.N)
	config := c.Config()
	request := func(method, path string, body io.Reader) *http.Request {
		r, err := http.NewRequestWithContext(b.Context(), method, config.Host+"/api/v1/"+path, body)
		must(b, err)
		r.Header.Set("Accept", runtime.ContentTypeProtobuf)
		return r
	}
	binds := make([]*http.Request, b.N)
	for i := range binds {
		binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("job-", i)}, Target: v1.ObjectReference{Kind: "Node", Name: "node"}}
		body, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), binding)
		must(b, err)
		binds[i] = request(http.MethodPost, "namespaces/default/pods/"+binding.Name+"/binding", bytes.NewReader(body))
	}
	events, err := config.Transport.RoundTrip(request(http.MethodGet, "pods?watch=true&sendInitialEvents=false", nil))
	must(b, err)
	defer func() { must(b, events.Body.Close()) }()
	frame := make([]byte, 4096)
	b.ReportAllocs()
	goruntime.GC()
	b.ResetTimer()
	for _, r := range binds {
		reply, err := config.Transport.RoundTrip(r) //nolint:bodyclose // The answer is in memory.
		if err != nil || reply.StatusCode != http.StatusCreated {
			b.Fatal(reply, err)
		}
		if _, err := events.Body.Read(frame); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkBindWithClient adds what client-go spends on the request and on decoding the event.
func BenchmarkBindWithClient(b *testing.B) {
	c := mockcluster.New(mockcluster.Options{})
	fill(b, c, b.N)
	client := kubernetes.NewForConfigOrDie(c.Config())
	w, err := client.CoreV1().Pods("").Watch(b.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=node"})
	must(b, err)
	defer w.Stop()
	b.ReportAllocs()
	b.ResetTimer()
	var watching sync.WaitGroup
	watching.Go(func() {
		for range b.N {
			<-w.ResultChan()
		}
	})
	for i := range b.N {
		if err := bind(b.Context(), client, fmt.Sprint("job-", i), "node"); err != nil {
			b.Fatal(err)
		}
	}
	watching.Wait()
}
