//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/scenario"
)

const loadNodes, loadCores, loadMax, loadBacklog = 10, 8, 50, 160

// load keeps a backlog of pods of one core, in two queues, and ends each soon after it is bound.
// It checks every state that its watch shows against the nodes' size and the queues' max.
type load struct {
	*Cluster
	t *testing.T

	mu        sync.Mutex
	pods      map[string]*v1.Pod
	made, ran int
}

func (l *load) see(object any, gone bool) {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	pod := object.(*v1.Pod)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pods[pod.Name] = pod
	if gone {
		delete(l.pods, pod.Name)
		return
	}
	onNode := 0
	inQueue := 0
	for _, other := range l.pods {
		if other.Spec.NodeName != "" && other.Spec.NodeName == pod.Spec.NodeName {
			onNode++
		}
		if other.Spec.NodeName != "" && other.Labels["queue"] == pod.Labels["queue"] {
			inQueue++
		}
	}
	if onNode > loadCores || inQueue > loadMax {
		l.t.Errorf("with %s, its node has %d pods and its queue %d", pod.Name, onNode, inQueue)
	}
}

// turn ends some pods and, if asked to, tops up the backlog. It returns how many pods there are.
// Errors are the API server's absence, and are made up for in a later turn.
func (l *load) turn(ctx context.Context, create bool) int {
	l.mu.Lock()
	var bound []string
	for name, pod := range l.pods {
		if pod.Spec.NodeName != "" {
			bound = append(bound, name)
		}
	}
	count := len(l.pods)
	l.mu.Unlock()
	pods := l.Client.CoreV1().Pods("default")
	// It leaves the cluster nearly full, where a mistake shows.
	for _, name := range bound[:min(len(bound), 6)] {
		if pods.Delete(ctx, name, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)}) == nil {
			l.ran++
		}
	}
	for i := 0; create && i < min(12, loadBacklog-count); i++ {
		labels := map[string]string{"queue": []string{"root.a", "root.a", "root.b"}[l.made%3]}
		_, err := pods.Create(ctx, podOfOneCore(fmt.Sprint("pod-", l.made), labels), metav1.CreateOptions{})
		if err == nil || apierrors.IsAlreadyExists(err) {
			l.made++
		}
	}
	return count
}

func TestKillingLeadersAndTheAPIServerUnderLoad(t *testing.T) {
	ctx := t.Context()
	allot := BuildAllot(t)
	l := &load{Cluster: StartCluster(t), t: t, pods: map[string]*v1.Pod{}}
	core := l.Client.CoreV1()
	_, _ = core.Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: scenario.Namespace}}, metav1.CreateOptions{}) // It may be there.
	_, _ = core.ServiceAccounts("default").Create(ctx, &v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	must(core.ConfigMaps(scenario.Namespace).Create(ctx, &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "allot"}, Data: map[string]string{
		"queues.yaml": fmt.Sprintf(`partitions: [{queues: [{name: root, submitacl: "*", queues: [
			{name: a, resources: {max: {vcore: %d}}}, {name: b, resources: {max: {vcore: %[1]d}}}]}]}]`, loadMax),
	}}, metav1.CreateOptions{}))(t)
	for i := range loadNodes {
		must(core.Nodes().Create(ctx, nodeOfCores(fmt.Sprint("node-", i), loadCores), metav1.CreateOptions{}))(t)
	}
	factory := informers.NewSharedInformerFactory(l.Client, 0)
	must(factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(pod any) { l.see(pod, false) }, UpdateFunc: func(_, pod any) { l.see(pod, false) }, DeleteFunc: func(pod any) { l.see(pod, true) },
	}))(t)
	factory.StartWithContext(ctx)

	start := func() *Process { return must(l.Start(allot, "run", "--listen", "127.0.0.1:0"))(t) }
	holder := func() string {
		lease, err := l.Client.CoordinationV1().Leases(scenario.Namespace).Get(ctx, "allot", metav1.GetOptions{})
		if err != nil {
			return ""
		}
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	// The oldest replica leads, as there is only one standby at a time.
	replicas := []*Process{start()}
	until := func(what string, create bool, done func(pods int) bool) {
		t.Helper()
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			replicas = slices.DeleteFunc(replicas, (*Process).ended)
			if len(replicas) == 0 {
				replicas = append(replicas, start())
			}
			return done(l.turn(ctx, create)), nil
		})
		if err != nil {
			t.Fatalf("waiting until %s: %v", what, err)
		}
	}
	flows := func() {
		t.Helper()
		before := l.ran
		until("pods flow", true, func(int) bool { return l.ran > before+150 })
	}
	for kill := range 10 {
		flows()
		replicas = append(replicas, start())
		if kill == 5 {
			l.KillAPIServer()
			if err := l.StartAPIServer(); err != nil {
				t.Fatal(err)
			}
		}
		flows()
		leader := holder()
		replicas[0].Kill()
		killed := time.Now()
		until("another leads", true, func(int) bool { return !slices.Contains([]string{"", leader}, holder()) })
		t.Logf("another replica led after %v", time.Since(killed).Round(100*time.Millisecond))
	}
	until("every pod has run", false, func(pods int) bool { return pods == 0 })
	if left := must(core.Pods("default").List(ctx, metav1.ListOptions{}))(t).Items; len(left) > 0 {
		t.Errorf("%d pods are left", len(left))
	}
	if log := string(must(os.ReadFile(l.logPath("allot")))(t)); strings.Contains(log, "drifted") {
		t.Error("the self-audit has found a drift")
	}
	t.Logf("%d pods ran", l.ran)
}
