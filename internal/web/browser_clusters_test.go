//go:build browser

package web_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/internal/web"
)

const gpu = "nvidia.com/gpu"

// scene is a mock cluster with no kubelets, so whatever is evicted stays leaving.
type scene struct {
	*mockcluster.Cluster
	t *testing.T
}

type edit = func(*corev1.Pod)

func newScene(t *testing.T, queues string) scene {
	s := scene{mockcluster.New(mockcluster.Options{}), t}
	must(t, s.Add(configMap(queues), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "red"}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "blue"}}))
	return s
}

func sized(cpu, gpus int) corev1.ResourceList {
	list := cores(fmt.Sprint(cpu))
	if gpus > 0 {
		list[gpu] = resource.MustParse(fmt.Sprint(gpus))
	}
	return list
}

func (s scene) node(name string, size corev1.ResourceList, labels map[string]string, taints ...corev1.Taint) {
	size[corev1.ResourcePods] = resource.MustParse("100")
	must(s.t, s.Add(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: corev1.NodeSpec{Taints: taints}, Status: corev1.NodeStatus{Allocatable: size},
	}))
}

// job adds the pods of a Job, whose user is named after its namespace.
func (s scene) job(namespace, name, queue string, count int, size corev1.ResourceList, edits ...edit) {
	for i := range count {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: namespace, Name: fmt.Sprint(name, "-", i), Labels: map[string]string{"applicationId": name, "queue": queue},
				Annotations:     map[string]string{"yunikorn.apache.org/user.info": fmt.Sprintf(`{"user":%q}`, namespace)},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: name, UID: types.UID(name), Controller: new(true)}},
			},
			Spec: corev1.PodSpec{SchedulerName: "allot", TerminationGracePeriodSeconds: new(int64(900)), Containers: []corev1.Container{
				{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: size, Limits: size}},
			}},
		}
		for _, edit := range edits {
			edit(pod)
		}
		must(s.t, s.Add(pod))
	}
}

func annotated(key, value string) edit { return func(p *corev1.Pod) { p.Annotations[key] = value } }

func boundTo(node string) edit { return func(p *corev1.Pod) { p.Spec.NodeName = node } }

func withID(id string) edit { return func(p *corev1.Pod) { p.Labels["applicationId"] = id } }

// await returns once an application is as wanted.
func await(t *testing.T, s *scheduler.Scheduler, namespace, id string, wanted func(*view.Application) bool) {
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		m, err := s.Views().Moment(ctx)
		if err != nil {
			return false, err
		}
		app := m.Lookup(namespace, id, time.Time{})
		return app != nil && wanted(app), nil
	}))
}

// pooledCluster has the manual's example of pools, a driver with holds, an unreachable node, and applications that cannot start or have ended.
func pooledCluster(t *testing.T) *scheduler.Scheduler {
	text, err := os.ReadFile("../../examples/shares-and-pools.yaml")
	must(t, err)
	s := newScene(t, string(text))
	const cloud = "gke-production-europe-west4-default-pool-7c1d2f3a-"
	s.node(cloud+"k2x9", sized(16, 0), map[string]string{"accelerator": "none"})
	s.node(cloud+"zq41", sized(16, 0), nil, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
	s.node("gpu-1", sized(16, 8), map[string]string{"accelerator": "h100"})
	s.job("red", "billing", "root.research", 1, sized(1, 0), withID("spark-0a1b"), func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"accelerator": "h100"} },
		annotated("yunikorn.apache.org/task-group-name", "driver"), annotated("yunikorn.apache.org/task-groups",
			`[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}, "nodeSelector": {"accelerator": "h100"}},
			{"name": "executor", "minMember": 6, "minResource": {"cpu": "1", "nvidia.com/gpu": "1"}}]`))
	s.job("red", "ranks", "root.production", 4, sized(1, 0), boundTo(cloud+"k2x9"), annotated("allot.dev/gang-size", "3"))
	s.job("red", "nightly", "root.default", 1, sized(1, 0), boundTo(cloud+"k2x9"))
	s.job("red", "behind-gate", "root.default", 1, sized(1, 0), func(p *corev1.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/data"}} })
	s.job("red", "misspelt", "root.default", 1, sized(1, 0), annotated("allot.dev/max-runtime", "soon"))
	running := start(t, s.Config())
	await(t, running, "red", "nightly", func(app *view.Application) bool { return app.PlacedPods == 1 })
	must(t, s.SetPhase("red", "ranks-0", corev1.PodSucceeded))
	must(t, s.SetPhase("red", "ranks-1", corev1.PodSucceeded))
	must(t, s.SetPhase("red", "nightly-0", corev1.PodFailed))
	// It names another queue, so it is another run.
	s.job("red", "nightly-again", "root.production", 1, sized(1, 0), withID("nightly"), boundTo(cloud+"k2x9"))
	return running
}

// contestedCluster has a preemption under way, a gang that waits for others' long jobs, and users at a limit and at a share.
func contestedCluster(t *testing.T) *scheduler.Scheduler {
	opens := time.Now().UTC().Add(5 * time.Hour).Format("2006-01-02 15:04")
	s := newScene(t, `partitions:
  - windows: [{name: firmware, selector: {role: small}, start: `+opens+`, duration: 30m, lead: 10m}]
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: owner, resources: {guaranteed: {vcore: 5}}, properties: {preemption.delay: 1s}}
          - {name: borrower}
          - {name: long, resources: {guaranteed: {vcore: 16}}}
          - {name: limited, resources: {guaranteed: {vcore: 3}}, limits: [{users: ["*"], maxresources: {vcore: 3}}]}
          - {name: shared, resources: {guaranteed: {vcore: 2}}, properties: {user.limit.factor: 1}}
          - {name: unused, limits: [{users: [red], maxapplications: 7}]}
`)
	in := func(role string) edit {
		return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"role": role} }
	}
	for name, role := range map[string]string{"fought": "fought", "long-1": "long", "long-2": "long", "small": "small"} {
		s.node(name, sized(8, 0), map[string]string{"role": role})
	}
	s.job("blue", "squatter", "root.borrower", 1, sized(8, 0), boundTo("fought"))
	s.job("red", "claimant", "root.owner", 2, cores("2500m"), in("fought"), annotated("allot.dev/gang-size", "2"))
	s.job("blue", "marathon", "root.long", 4, sized(4, 0), in("long"), annotated("allot.dev/max-runtime", "2h"))
	s.job("red", "first", "root.limited", 2, sized(1, 0), boundTo("small"), annotated("allot.dev/max-runtime", "1h"))
	s.job("red", "second", "root.limited", 3, sized(1, 0), in("small"), annotated("allot.dev/max-runtime", "1h"))
	s.job("red", "greedy", "root.shared", 3, sized(1, 0), in("small"), annotated("allot.dev/max-runtime", "3h"))
	running := start(t, s.Config())
	await(t, running, "blue", "marathon", func(app *view.Application) bool { return app.PlacedPods == 4 })
	s.job("red", "sprint", "root.long", 2, sized(8, 0), in("long"), annotated("allot.dev/gang-size", "2"), annotated("allot.dev/max-runtime", "90m"))
	return running
}

// crowdedCluster has 130 nodes whose cores are all taken, one of which has a GPU free.
func crowdedCluster(t *testing.T) *scheduler.Scheduler {
	s := newScene(t, `partitions: [{queues: [{name: q, submitacl: "*"}]}]`)
	for i := range 130 {
		name := fmt.Sprintf("node-%03d", i)
		s.node(name, sized(8, 8), nil)
		size := sized(8, 8)
		if i == 77 {
			size = sized(7, 7)
		}
		s.job("red", "on-"+name, "root.q", 1, size, boundTo(name))
	}
	return start(t, s.Config())
}

// serveReplicas returns the address of a leader's pages. A POST to reroute leaves them to a standby, and one to stop ends the leader.
func serveReplicas(t *testing.T) string {
	s := newScene(t, `partitions: [{queues: [{name: q, submitacl: "*"}]}]`)
	s.node("n1", sized(8, 0), nil)
	s.job("red", "before", "root.q", 1, sized(1, 0))
	replica := func(ctx context.Context) (*scheduler.Scheduler, *http.Handler) {
		running, err := scheduler.New(scheduler.Options{
			Cluster: s.Config(), Namespace: "default", SchedulerNames: []string{"allot"}, LeaderElect: true, Log: slog.New(slog.DiscardHandler),
		})
		must(t, err)
		go func() { _ = running.Run(ctx) }()
		return running, new(api.Handler(running, nil, api.Options{Pages: web.Handler()}))
	}
	leading, stop := context.WithCancel(t.Context())
	leader, first := replica(leading)
	await(t, leader, "red", "before", func(*view.Application) bool { return true })
	_, second := replica(t.Context())
	var serving atomic.Pointer[http.Handler]
	serving.Store(first)
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { (*serving.Load()).ServeHTTP(w, r) })
	mux.HandleFunc("POST /reroute", func(http.ResponseWriter, *http.Request) { serving.Store(second) })
	mux.HandleFunc("POST /stop", func(http.ResponseWriter, *http.Request) {
		stop()
		s.job("red", "after", "root.q", 1, sized(1, 0))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Cleanup(stop)
	return server.URL + "/"
}
