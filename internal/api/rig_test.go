package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const queuesText = `partitions:
  - name: default
    placementrules:
      - {name: provided, filter: {type: deny, users: [mallory]}}
    windows: [{name: later, selector: {}, start: 2100-01-01 00:00, duration: 1h}]
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 1s}
        childtemplate: {maxapplications: 3, resources: {max: {vcore: 2}}}
        limits:
          - {users: [red-user], maxresources: {vcore: 100}, maxapplications: 5}
          - {groups: [staff], maxresources: {vcore: 200}}
        queues:
          - {name: research, resources: {max: {vcore: 4}}, properties: {preemption.policy: disabled}}
          - {name: prod, budget: {period: month, hours: {vcore: 1000}}, maxapplications: 4, resources: {guaranteed: {vcore: 4}}}
          - {name: borrow, resources: {max: 100%}}
`

// rig is a scheduler on a mock cluster, in virtual time, behind a gate at which a token is its user's name.
type rig struct {
	t         *testing.T
	cluster   *mockcluster.Cluster
	scheduler *scheduler.Scheduler
	handler   http.Handler
	revoked   *atomic.Bool
	stop      context.CancelFunc // ends the latest replica
}

func onMock(t *testing.T, text string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for informers that are backing off
		r := &rig{t: t, cluster: mockcluster.New(mockcluster.Options{}), revoked: new(atomic.Bool)}
		for _, name := range []string{"red", "blue"} {
			r.must(r.cluster.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		}
		r.must(r.cluster.Add(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "allot"}, Data: map[string]string{"queues.yaml": text}}))
		r.scheduler, r.handler = r.replica()
		test(r)
	})
}

func (r *rig) replica() (*scheduler.Scheduler, http.Handler) {
	s, err := scheduler.New(scheduler.Options{
		Cluster: r.cluster.Config(), Namespace: "default", SchedulerNames: []string{"allot", "yunikorn"}, LeaderElect: true, Log: slog.New(slog.DiscardHandler),
	})
	r.must(err)
	ctx, stop := context.WithCancel(r.t.Context())
	r.stop = stop
	go func() { _ = s.Run(ctx) }()
	go s.Views().Run(ctx)
	time.Sleep(time.Second)
	return s, Handler(s, &Gate{
		Namespace: "default",
		Authenticator: bearertoken.New(authenticator.TokenFunc(func(_ context.Context, token string) (*authenticator.Response, bool, error) {
			return &authenticator.Response{User: &user.DefaultInfo{Name: token}}, token != "wrong" && !r.revoked.Load(), nil
		})),
		Authorizer: authorizer.AuthorizerFunc(decide),
	}, Options{})
}

// decide lets admin do anything, and red and blue list nodes and their own pods, and get any URL.
func decide(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	switch name := a.GetUser().GetName(); {
	case name == "unlucky":
		return authorizer.DecisionNoOpinion, "", errors.New("no answer")
	case name == "admin", name != "stranger" && (a.GetNamespace() == name || a.GetResource() == "nodes" || !a.IsResourceRequest()):
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", nil
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// configure sets a key of the ConfigMap.
func (r *rig) configure(key, value string) {
	r.must(mockcluster.Update(r.cluster, "default", "allot", func(c *corev1.ConfigMap) { c.Data[key] = value }))
	time.Sleep(time.Second)
}

func cores(n int) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(fmt.Sprint(n))}
}

func (r *rig) addNode(name string, cpu int) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Allocatable: cores(cpu)}}
	node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("10000")
	r.must(r.cluster.Add(node))
}

// addPods is createPods, and waits until the pods have been tried and told.
func (r *rig) addPods(job, queue string, count, cpu int, edits ...func(*corev1.Pod)) {
	r.t.Helper()
	r.createPods(job, queue, count, cpu, edits...)
	time.Sleep(3 * time.Second)
}

// createPods adds a Job's pods. All that is a tenant's own, the namespace included, begins with the tenant's name.
func (r *rig) createPods(job, queue string, count, cpu int, edits ...func(*corev1.Pod)) {
	r.t.Helper()
	namespace, _, _ := strings.Cut(job, "-")
	for i := range count {
		name := fmt.Sprint(job, "-", i)
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: name, UID: types.UID(name + "-uid"), Labels: map[string]string{"applicationId": job, "queue": queue},
				Annotations:     map[string]string{"yunikorn.apache.org/user.info": fmt.Sprintf(`{"user":"%s-user","groups":["staff"]}`, namespace)},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: job, UID: types.UID(job), Controller: new(true)}},
			},
			Spec: corev1.PodSpec{SchedulerName: "allot", TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{
				{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: cores(cpu)}},
			}},
		}
		for _, edit := range edits {
			edit(pod)
		}
		r.must(r.cluster.Add(pod))
	}
}

// onBusyCluster has two tenants fill 16 cores, with something of every kind to show.
func onBusyCluster(t *testing.T, test func(*rig)) {
	t.Helper()
	onMock(t, queuesText, func(r *rig) {
		r.addNode("n1", 8)
		r.addNode("n2", 8)
		r.addPods("red-done", "root.prod", 1, 1)
		r.must(r.cluster.SetPhase("red", "red-done-0", corev1.PodSucceeded))
		r.addPods("blue-foreign", "", 1, 1, func(p *corev1.Pod) { p.Spec.SchedulerName, p.Spec.NodeName = "other", "n1" })
		r.addPods("blue-study", "root.research", 1, 1)
		r.addPods("red-train", "root.research", 3, 1)
		r.addPods("red-more", "root.research", 1, 2)
		r.addPods("blue-big", "root.borrow", 11, 1)
		r.addPods("red-urgent", "root.prod", 1, 1)
		time.Sleep(10 * time.Second)
		r.addPods("blue-gang", "root.borrow", 2, 3, func(p *corev1.Pod) { p.Annotations["allot.dev/gang-size"] = "2" })
		r.addPods("red-next", "root.borrow", 1, 2)
		r.addPods("red-huge", "root.borrow", 1, 32)
		r.addPods("red-lost", "root.nowhere", 1, 1)
		r.addPods("red-gated", "root.prod", 1, 1, gated)
		time.Sleep(time.Minute)
		test(r)
	})
}

// send makes a request, whose target may begin with a method. It reads a stream for a second.
func (r *rig) send(token, target, body string, headers ...string) *httptest.ResponseRecorder {
	method, path, named := strings.Cut(target, " ")
	if !named {
		method, path = http.MethodGet, target
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
	defer cancel()
	request, answer := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	r.handler.ServeHTTP(answer, request)
	return answer
}

func get[T any](r *rig, token, path string, headers ...string) (value T) {
	r.t.Helper()
	answer := r.send(token, path, "", append(headers, "Accept", "application/json")...)
	if answer.Code != http.StatusOK {
		r.t.Fatalf("%s: %d %s", path, answer.Code, answer.Body)
	}
	r.must(json.Unmarshal(answer.Body.Bytes(), &value))
	return value
}

func (r *rig) expect(token, target string, status int, part string) {
	r.t.Helper()
	if answer := r.send(token, target, ""); answer.Code != status || !strings.Contains(answer.Body.String(), part) {
		r.t.Errorf("%s as %q: %d %.600s\nwant %d with %s", target, token, answer.Code, answer.Body, status, part)
	}
}

// pathOf fills in a route's pattern with a tenant's names.
func pathOf(pattern, tenant string) string {
	app := map[string]string{"red": "red-more", "blue": "blue-study"}[tenant]
	return strings.NewReplacer(
		"{partition}", "default", "{path}", "root.research", "{queue}", "root.research", "{state}", "active", "{namespace}", tenant,
		"node/{id}", "node/n1", "{id}", app, "nodes/{name}", "nodes/n1", "pods/{name}", "pods/"+app+"-0", "{kind}/{name}", "Job/"+app,
		"group/{name}", "group/staff", "{name}", tenant+"-user",
	).Replace(strings.TrimPrefix(pattern, "GET "))
}
