//go:build browser

package web_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/demo"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/web"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, cluster *rest.Config) *scheduler.Scheduler {
	s, err := scheduler.New(scheduler.Options{
		Cluster: cluster, Namespace: "default", SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	go func() { _ = s.Run(t.Context()) }()
	go s.Views().Run(t.Context())
	return s
}

// serve returns the address of the pages, which lie under a prefix as they do behind a proxy.
func serve(t *testing.T, s *scheduler.Scheduler, gate *api.Gate) string {
	server := httptest.NewServer(http.StripPrefix("/proxy", api.Handler(s, gate, api.Options{Pages: web.Handler(), OnLoopback: true})))
	t.Cleanup(server.Close)
	return server.URL + "/proxy/"
}

func configMap(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "allot"}, Data: map[string]string{"queues.yaml": text}}
}

func cores(n string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(n)}
}

// oddCluster has queues with no max or no guarantee, a gang that waits, markup for names, and a refused configuration.
func oddCluster(t *testing.T) *scheduler.Scheduler {
	cluster := mockcluster.New(mockcluster.Options{})
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n1"}, Status: corev1.NodeStatus{Allocatable: cores("8")}}
	node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("100")
	must(t, cluster.Add(node, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "red"}}, configMap(`partitions:
  - name: default
    nodepools: [{name: gpu, selector: {gpu: "yes"}}]
    windows: [{name: firmware, selector: {}, start: 2100-01-01 00:00, duration: 1h}]
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: bare}
          - {name: nomax, resources: {guaranteed: 25%}}
          - {name: capped, resources: {max: 50%}, budget: {period: month, hours: {vcore: 500}}}
`)))
	for i, id := range []string{"<img src=x>/#?", "<img src=x>/#?", "<img src=x>/#?", "gang", "gang"} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "red", Name: fmt.Sprint("pod-", i), Annotations: map[string]string{
				"yunikorn.apache.org/app-id": id, "yunikorn.apache.org/queue": "root.capped",
			}},
			Spec: corev1.PodSpec{SchedulerName: "allot", Containers: []corev1.Container{
				{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: cores("1")}},
			}},
		}
		if id == "gang" {
			pod.Annotations["allot.dev/gang-size"] = "2"
		} else {
			pod.Spec.NodeName = "n1"
		}
		must(t, cluster.Add(pod))
	}
	s := start(t, cluster.Config())
	_, err := scheduler.Inspect(t.Context(), s, func(*core.Engine) bool { return true })
	kube, newErr := kubernetes.NewForConfig(cluster.Config())
	must(t, errors.Join(err, newErr))
	_, err = kube.CoreV1().ConfigMaps("default").Update(t.Context(),
		configMap("partitions:\n  - name: default\n    queues:\n      - {name: root, queues: [{name: a, maxapplications: many}]}\n"), metav1.UpdateOptions{})
	must(t, err)
	return s
}

// guardedCluster has a queue that keeps room, unevictable pods, a nominated pod, and an application that is split for recovery.
func guardedCluster(t *testing.T) *scheduler.Scheduler {
	cluster := mockcluster.New(mockcluster.Options{})
	must(t, cluster.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "red"}}, configMap(`partitions:
  - queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: prod, resources: {guaranteed: {vcore: 8}, lendable: 25%}, properties: {preemption.minruntime: 90m, preemption.delay: 1h}}
          - {name: batch}
`)))
	for _, name := range []string{"n1", "n2"} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Allocatable: cores("8")}}
		node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("100")
		must(t, cluster.Add(node))
	}
	add := func(name, app, queue, cpu, node string, edit func(*corev1.Pod)) {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "red", Name: name, Labels: map[string]string{"applicationId": app, "queue": queue}},
			Spec: corev1.PodSpec{SchedulerName: "allot", NodeName: node, Containers: []corev1.Container{
				{Name: "main", Image: "none", Resources: corev1.ResourceRequirements{Requests: cores(cpu)}},
			}},
		}
		edit(pod)
		must(t, cluster.Add(pod))
	}
	plain := func(*corev1.Pod) {}
	unevictable := func(p *corev1.Pod) { p.Annotations = map[string]string{"allot.dev/evictable": "false"} }
	add("lost-0", "lost", "root.gone", "7", "n2", plain)
	add("lost-1", "lost", "root.batch", "2", "", plain)
	add("serve-0", "serve", "root.prod", "2", "", unevictable)
	add("serve-1", "serve", "root.prod", "9", "", unevictable)
	add("train-0", "train", "root.prod", "6", "", plain)
	add("vip", "", "", "3", "", func(p *corev1.Pod) {
		p.Spec.SchedulerName = "default-scheduler"
		p.Status.NominatedNodeName = "n1"
	})
	return start(t, cluster.Config())
}

// largeTree has 10,000 leaves and no nodes.
func largeTree(t *testing.T) *scheduler.Scheduler {
	var text strings.Builder
	text.WriteString("partitions:\n- queues:\n  - name: root\n    queues:\n")
	for i := range 10_000 {
		if i%50 == 0 {
			fmt.Fprintf(&text, "    - name: org%d\n      queues:\n", i/50)
		}
		fmt.Fprintf(&text, "      - name: team%d\n", i)
	}
	cluster := mockcluster.New(mockcluster.Options{})
	must(t, cluster.Add(configMap(text.String())))
	return start(t, cluster.Config())
}

func manyNodes(t *testing.T) *scheduler.Scheduler {
	cluster := mockcluster.New(mockcluster.Options{})
	for i := range 5000 {
		must(t, cluster.Add(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)},
			Spec:       corev1.NodeSpec{Unschedulable: i%97 == 0}, Status: corev1.NodeStatus{Allocatable: cores("8")},
		}))
	}
	return start(t, cluster.Config())
}

// TestInChromium serves real schedulers on mock clusters to ui/test/walk.ts.
func TestInChromium(t *testing.T) {
	queues := demo.Queues()
	loaded, err := config.Load(queues)
	must(t, err)
	play, err := demo.New(queues, loaded.Config)
	must(t, err)
	go func() { _ = play.Submit(t.Context()) }()
	odd := oddCluster(t)
	contested := contestedCluster(t)
	// A token is its user's name, and a user may see the namespace of that name. Red may list nodes too.
	gate := &api.Gate{
		Namespace: "default",
		Authenticator: bearertoken.New(authenticator.TokenFunc(func(_ context.Context, token string) (*authenticator.Response, bool, error) {
			return &authenticator.Response{User: &user.DefaultInfo{Name: token}}, token != "wrong", nil
		})),
		Authorizer: authorizer.AuthorizerFunc(func(_ context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
			if name := a.GetUser().GetName(); a.GetNamespace() == name || name == "red" && a.GetResource() == "nodes" {
				return authorizer.DecisionAllow, "", nil
			}
			return authorizer.DecisionNoOpinion, "", nil
		}),
	}
	walk := exec.CommandContext(t.Context(), "npm", "run", "--silent", "walk")
	walk.Dir, walk.Stdout, walk.Stderr = "ui", os.Stdout, os.Stderr
	walk.Env = append(os.Environ(), "DEMO="+serve(t, start(t, play.Cluster()), nil), "GUARDED="+serve(t, guardedCluster(t), nil),
		"ODD="+serve(t, odd, nil), "GATED="+serve(t, odd, gate), "LARGE="+serve(t, largeTree(t), nil), "WIDE="+serve(t, manyNodes(t), nil),
		"POOLED="+serve(t, pooledCluster(t), nil), "CONTESTED="+serve(t, contested, nil), "TENANT="+serve(t, contested, gate),
		"CROWDED="+serve(t, crowdedCluster(t), nil), "REPLICAS="+serveReplicas(t))
	must(t, walk.Run())
}
