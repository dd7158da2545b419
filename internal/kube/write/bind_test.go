package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// binderRig is a binder that counts its results.
type binderRig struct {
	bench
	*Binder
	bound, failed atomic.Int32
}

func (b bench) binder() *binderRig {
	r := &binderRig{bench: b}
	r.Binder = NewBinder(b.client, NewWindow(func() {}), func(result Result) {
		if result.Err == nil {
			r.bound.Add(1)
		} else {
			r.failed.Add(1)
		}
	})
	return r
}

// members adds the waiting pods of one application. With volumes, each has a pre-bind.
func (r *binderRig) members(namespace, application string, count int, v *volumes) []decision.Member {
	r.t.Helper()
	var members []decision.Member
	for i := range count {
		name := fmt.Sprint(application, "-", i)
		r.must(r.Add(&v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "main", Image: "none"}}},
		}))
		pod, err := mockcluster.Get[v1.Pod](r.Cluster, namespace, name)
		r.must(err)
		member := decision.Member{Pod: &ledger.PodSpec{Namespace: namespace, Name: name, UID: string(pod.UID)}, Node: "node"}
		member.Pod.Submission.ID = application
		member.Owner = &ledger.Owner{Application: application, Queue: "root.a", User: "ann"}
		if v != nil {
			member.Trial = v
		}
		members = append(members, member)
	}
	return members
}

// expect waits, and then checks the results so far.
func (r *binderRig) expect(after time.Duration, bound, failed int32) {
	r.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	if r.bound.Load() != bound || r.failed.Load() != failed {
		r.t.Errorf("%d pods are bound and %d have failed, want %d and %d", r.bound.Load(), r.failed.Load(), bound, failed)
	}
}

// overlap measures how many calls are under way at once.
type overlap struct {
	mu        sync.Mutex
	now, most int
}

func (o *overlap) add(calls int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.now += calls
	o.most = max(o.most, o.now)
}

// volumes is a trial whose pre-bind takes some time.
type volumes struct {
	place.Trial
	takes             time.Duration
	err               error
	running           overlap
	begun, unreserved atomic.Int32
}

func (v *volumes) Prepares() bool            { return true }
func (v *volumes) Unreserve(context.Context) { v.unreserved.Add(1) }

func (v *volumes) PreBind(ctx context.Context) error {
	v.begun.Add(1)
	v.running.add(1)
	defer v.running.add(-1)
	if !sleep(ctx, v.takes) {
		return ctx.Err()
	}
	return v.err
}

func TestBindsGoOnWhenAPluginRenewsItsToken(t *testing.T) {
	b := bench{Cluster: mockcluster.New(mockcluster.Options{}), t: t}
	var valid atomic.Value
	credential := filepath.Join(t.TempDir(), "credential")
	issue := func(token string) {
		const text = `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`
		b.must(os.WriteFile(credential, fmt.Appendf(nil, text, token), 0o600))
		valid.Store("Bearer " + token)
	}
	mock := &httputil.ReverseProxy{Transport: b.Connect(), Rewrite: func(*httputil.ProxyRequest) {}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != valid.Load() {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		mock.ServeHTTP(w, request)
	}))
	defer server.Close()
	var err error
	b.client, err = kube.NewClient(&rest.Config{
		Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true},
		ExecProvider: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
			Command: "cat", Args: []string{credential},
		},
	})
	b.must(err)

	r := b.binder()
	for _, token := range []string{"first", "second", "third"} {
		issue(token)
		r.Start(t.Context(), r.members("default", token, 1, nil))
		r.Wait()
		if r.failed.Load() > 0 {
			t.Fatalf("the bind under the %s token failed", token)
		}
	}
	if bound := r.bound.Load(); bound != 3 {
		t.Errorf("%d pods are bound, want 3", bound)
	}
}

func TestABindingSparesASuccessorOfTheSameName(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		members := r.members("default", "job", 1, nil)
		members[0].Pod.UID = "that-of-an-earlier-pod"
		r.Start(b.t.Context(), members)
		r.expect(time.Second, 0, 1)
	})
}

func TestABindingCarriesTheGrant(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		members := r.members("default", "job", 1, nil)
		r.Start(b.t.Context(), members)
		r.expect(time.Second, 1, 0)
		pod, err := mockcluster.Get[v1.Pod](r.Cluster, "default", "job-0")
		r.must(err)
		if got, want := pod.Annotations["allot.dev/grant"], "v=1,uid="+string(pod.UID)+",app=job,queue=root.a,user=ann"; got != want {
			t.Errorf("the grant is %q, want %q", got, want)
		}
	})
}

func TestALargeGangIsSentAWindowAtATime(t *testing.T) {
	onMock(t, func(b bench) {
		var requests overlap
		b.Intercept(func(mockcluster.Request) mockcluster.Fault {
			requests.add(1)
			defer requests.add(-1)
			time.Sleep(10 * time.Millisecond)
			return mockcluster.Fault{}
		})
		r := b.binder()
		r.Start(b.t.Context(), r.members("default", "gang", 3000, nil))
		if room := r.window.Room(); room != 0 {
			t.Errorf("the window has room for %d more, behind the gang", room)
		}
		r.expect(time.Second, 3000, 0)
		if requests.most != largestWindow {
			t.Errorf("%d Bindings were under way at once, want the window to grow to %d", requests.most, largestWindow)
		}
	})
}

func TestBindsInDoubtTakeLimitedGoroutines(t *testing.T) {
	onMock(t, func(b bench) {
		b.Intercept(func(request mockcluster.Request) mockcluster.Fault {
			if request.Subresource == "binding" {
				return mockcluster.Fault{Err: apierrors.NewInternalError(errors.New("a webhook is down"))}
			}
			return mockcluster.Fault{}
		})
		r := b.binder()
		before := runtime.NumGoroutine()
		r.Start(b.t.Context(), r.members("default", "gang", 2*mostBinds, nil))
		r.expect(time.Second, 0, 0)
		if more := runtime.NumGoroutine() - before; more > mostBinds+10 {
			t.Errorf("the binds have %d goroutines, want at most %d", more, mostBinds)
		}
		r.expect(time.Minute, 0, 2*mostBinds)
	})
}

func TestPromptPreBindsTakeRoomInTheWindow(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		r.Start(b.t.Context(), r.members("default", "job", 10, &volumes{takes: 50 * time.Millisecond}))
		if room := r.window.Room(); room != firstWindow-10 {
			t.Errorf("during 10 pre-binds the window has room for %d of %d", room, firstWindow)
		}
		r.expect(time.Second, 10, 0)
		if room := r.window.Room(); room != r.window.Size() {
			t.Errorf("at the end the window has room for %d of %d", room, r.window.Size())
		}
	})
}

func TestSlowVolumesOfOneNamespaceStopNoOther(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		slow := &volumes{takes: time.Minute}
		for i, member := range r.members("default", "slow", 1000, slow) {
			if i == firstWindow {
				time.Sleep(time.Second)
			}
			r.Start(b.t.Context(), []decision.Member{member})
		}
		if room := r.window.Room(); room != firstWindow {
			t.Errorf("slow volumes leave room for %d of %d", room, firstWindow)
		}
		r.Start(b.t.Context(), r.members("kube-system", "plain", 1, nil))
		r.Start(b.t.Context(), r.members("kube-system", "quick", 1, &volumes{}))
		r.expect(0, 2, 0)
		r.expect(5*time.Minute, 1002, 0)
		if slow.running.most != mostPreBinds {
			t.Errorf("%d pre-binds ran at once, want %d", slow.running.most, mostPreBinds)
		}
		if room := r.window.Room(); room != r.window.Size() {
			t.Errorf("at the end the window has room for %d of %d", room, r.window.Size())
		}
	})
}

func TestALargeGangFinishesEveryPreBindBeforeAnyBind(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		v := &volumes{takes: time.Minute}
		r.Start(b.t.Context(), r.members("default", "gang", 2*mostPreBinds+1, v))
		r.expect(3*time.Minute-time.Second, 0, 0)
		r.expect(time.Second, 2*mostPreBinds+1, 0)
	})
}

func TestAFailedPreBindFailsItsGangAndBeginsNoMore(t *testing.T) {
	onMock(t, func(b bench) {
		r := b.binder()
		v := &volumes{takes: time.Minute}
		members := r.members("default", "gang", 1000, v)
		members[0].Trial = &volumes{takes: time.Second, err: errors.New("no volume")}
		r.Start(b.t.Context(), members)
		r.expect(time.Second, 0, 1000)
		if v.begun.Load() != mostPreBinds-1 || v.unreserved.Load() != 999 {
			t.Errorf("of the other members %d began and %d were unreserved, want %d and 999", v.begun.Load(), v.unreserved.Load(), mostPreBinds-1)
		}
	})
}

func TestAnUrgentPreBindOvertakesOnlyOtherApplications(t *testing.T) {
	for application, want := range map[string]int32{"other": 1, "flood": 0} {
		t.Run(application, func(t *testing.T) {
			onMock(t, func(b bench) {
				r := b.binder()
				r.Start(b.t.Context(), r.members("default", "flood", 3*mostPreBinds, &volumes{takes: time.Minute}))
				urgent := r.members("default", "urgent", 1, &volumes{})
				urgent[0].Pod.Priority = 100
				urgent[0].Pod.Submission.ID = application
				synctest.Wait()
				r.Start(b.t.Context(), urgent)
				r.expect(time.Minute, want, 0)
				r.Wait()
			})
		})
	}
}
