package scheduler_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func TestAPromptlyPlacedPodCostsOneWrite(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 1000)
		r.start(false)
		r.addPods("job", 500, 0)
		r.expectBound(time.Minute, "job", 500)
		for request, count := range r.Requests() {
			if request == "get configmaps" && count <= 60 || request == "create configmaps" && count == 2 || request == "update configmaps" && count == 2 {
				continue // The store is read at the start and at the first checkpoint. A minute has three checkpoints, which each write.
			}
			if verb, _, _ := strings.Cut(request, " "); verb != "watch" && verb != "list" && (request != "create pods/binding" || count != 500) {
				t.Errorf("%d of %s", count, request)
			}
		}
	})
}

func TestAnUrgentPodOvertakesAFlood(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 5000)
		r.addPods("flood", 3000, 0)
		r.onBinding(func(mockcluster.Request) mockcluster.Fault { return mockcluster.Fault{Delay: 100 * time.Millisecond} })
		r.start(false)
		time.Sleep(time.Second)
		r.addPods("urgent", 1, 100)
		r.expectBound(250*time.Millisecond, "urgent", 1)
		if flood := r.bound(0, "flood"); flood > 2000 {
			t.Errorf("the flood is too nearly over to tell, at %d", flood)
		}
	})
}

func TestVolumesThatNeverComeStopNoPlainPod(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 1000)
		r.must(r.Add(&storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: "slow"}, Provisioner: "example.com/slow", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}))
		for i := range 400 {
			meta := metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("stuck-", i), Labels: map[string]string{"applicationId": "stuck"}}
			r.must(r.Add(&v1.PersistentVolumeClaim{ObjectMeta: meta, Spec: v1.PersistentVolumeClaimSpec{StorageClassName: new("slow")}}))
			r.must(r.Add(&v1.Pod{ObjectMeta: meta, Spec: v1.PodSpec{
				SchedulerName: "yunikorn", Priority: new(int32(100)), Containers: []v1.Container{{Name: "main", Image: "none"}},
				Volumes: []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: meta.Name}}}},
			}}))
		}
		r.addPods("plain", 100, 0)
		r.start(false)
		for _, step := range []struct {
			after           time.Duration
			plain, preBinds int
		}{
			{400 * time.Millisecond, 0, 32}, // The pre-binds, whose priority is higher, fill the window.
			{400 * time.Millisecond, 100, 256},
		} {
			r.expectBound(step.after, "plain", step.plain)
			if got := r.Requests()["update persistentvolumeclaims"]; got != step.preBinds {
				t.Errorf("%d pre-binds have begun, want %d", got, step.preBinds)
			}
		}
	})
}

func TestNoWatchSharesAConnectionWithWrites(t *testing.T) {
	r := rig{Cluster: mockcluster.New(mockcluster.Options{}), t: t}
	r.addNode("node", 1)
	r.addPods("job", 1, 0)
	var watches sync.Map
	bindsFrom := make(chan string, 1)
	mock := &httputil.ReverseProxy{Transport: r.Connect(), Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("watch") {
			watches.Store(request.RemoteAddr, request.URL.Path)
		}
		mock.ServeHTTP(w, request)
		if strings.HasSuffix(request.URL.Path, "/binding") {
			bindsFrom <- request.RemoteAddr
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	settings := options(t, &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	settings.Log = slog.New(slog.DiscardHandler) // Informers outlive the test.
	s, err := scheduler.New(settings)
	r.must(err)
	ended := make(chan error, 1)
	go func() { ended <- s.Run(t.Context()) }()
	select {
	case err := <-ended:
		t.Fatal(err)
	case address := <-bindsFrom:
		if path, shared := watches.Load(address); shared {
			t.Errorf("the Binding came over the connection that watches %s", path)
		}
	}
}

func TestTheWindowShrinksOnOverloadAndGrowsAgain(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 5000)
		r.addPods("job", 3000, 0)
		r.onBinding(func(mockcluster.Request) mockcluster.Fault {
			return mockcluster.Fault{Err: apierrors.NewTooManyRequests("busy", 1)}
		})
		s := r.start(false)
		time.Sleep(10 * time.Second)
		before := r.Requests()["create pods/binding"]
		time.Sleep(time.Minute)
		if sent := r.Requests()["create pods/binding"] - before; sent == 0 || sent > 60*8 {
			t.Errorf("%d Bindings went to an overloaded server in a minute", sent)
		}
		r.onBinding(func(mockcluster.Request) mockcluster.Fault { return mockcluster.Fault{Delay: 50 * time.Millisecond} })
		if bound := r.bound(10*time.Second, "job"); bound < 2900 {
			t.Errorf("%d pods were bound in 10 s; the smallest window does 800", bound)
		}
		r.expectBound(time.Minute, "job", 3000)
		r.must(audit(r.t.Context(), s.Scheduler))
	})
}

// In each case the first Binding of the first pod does land, and the node has room for one pod.
func TestAnUnclearOutcomeKeepsItsRoom(t *testing.T) {
	refused := apierrors.NewForbidden(v1.Resource("pods"), "first-0", errors.New("no"))
	for name, faults := range map[string][2]mockcluster.Fault{
		"a lost reply, then a conflict": {{LoseReply: true}, {}},
		"a lost reply, then a refusal":  {{LoseReply: true}, {Err: refused}},
		"a late write, then a refusal":  {{Delay: 33 * time.Second}, {Err: refused}},
		"a late write, then an outage":  {{Delay: 45 * time.Second}, {Err: errors.New("down")}},
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				r.addNode("node", 1)
				r.addPods("first", 1, 9)
				r.addPods("second", 1, 0)
				var sent atomic.Int32
				r.onBinding(func(request mockcluster.Request) mockcluster.Fault {
					if request.Name != "first-0" {
						return mockcluster.Fault{}
					}
					return faults[min(sent.Add(1)-1, 1)]
				})
				s := r.start(false)
				r.StallWatches() // so that only the binder can find out
				r.expectBound(3*time.Minute, "first", 1)
				r.expectBound(0, "second", 0)
				r.must(audit(r.t.Context(), s.Scheduler))
			})
		})
	}
}

func TestAPodThatCannotBeBoundGivesWayAndTriesAnotherNode(t *testing.T) {
	for name, err := range map[string]error{
		"refused":        apierrors.NewForbidden(v1.Resource("pods"), "job-0", errors.New("no")),
		"broken webhook": apierrors.NewInternalError(errors.New("no answer")),
	} {
		t.Run(name, func(t *testing.T) {
			onMock(t, mockcluster.Options{}, func(r rig) {
				r.addNode("a-bad", 8)
				r.addNode("b-good", 8)
				r.addPods("job", 1, 0)
				r.onBinding(func(request mockcluster.Request) mockcluster.Fault {
					if request.Node == "a-bad" {
						return mockcluster.Fault{Err: err}
					}
					return mockcluster.Fault{}
				})
				s := r.start(false)
				r.expectBound(20*time.Second, "job", 1)
				r.must(audit(r.t.Context(), s.Scheduler))
			})
		})
	}
}

func TestALateConditionNeverLandsOnABoundPod(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Subresource == "status" {
				return mockcluster.Fault{Delay: 5 * time.Second}
			}
			return mockcluster.Fault{}
		})
		r.addPods("job", 1, 0)
		r.start(false)
		time.Sleep(3 * time.Second)
		r.addNode("node", 1)
		r.expectBound(time.Minute, "job", 1)
		conditions := mockcluster.List[v1.Pod](r.Cluster, "default")[0].Status.Conditions
		if r.Requests()["patch pods/status"] != 1 || len(conditions) != 1 || conditions[0].Status != v1.ConditionTrue {
			t.Errorf("after %v the pod has %v", r.Requests(), conditions)
		}
	})
}
