package mockcluster_test

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// What the mock shares with a real server is tested on both, by the conformance test in the package e2e.

func TestMain(m *testing.M) {
	utilruntime.ErrorHandlers = nil // one of them sleeps for decades under virtual time
	os.Exit(m.Run())
}

// inBubble runs a test on a fresh cluster, in virtual time.
func inBubble(t *testing.T, options mockcluster.Options, test func(*testing.T, *mockcluster.Cluster, kubernetes.Interface)) {
	synctest.Test(t, func(t *testing.T) {
		c := mockcluster.New(options)
		test(t, c, kubernetes.NewForConfigOrDie(c.Config()))
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func newPod(name string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PodSpec{Containers: []v1.Container{{Name: "main", Image: "none"}}}}
}

func getPod(t *testing.T, c *mockcluster.Cluster, name string) *v1.Pod {
	t.Helper()
	pod, err := mockcluster.Get[v1.Pod](c, "", name)
	must(t, err)
	return pod
}

func bind(ctx context.Context, client kubernetes.Interface, pod, node string) error {
	binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: v1.ObjectReference{Kind: "Node", Name: node}}
	return client.CoreV1().Pods("default").Bind(ctx, binding, metav1.CreateOptions{})
}

func TestDirectCalls(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, _ kubernetes.Interface) {
		given := newPod("b")
		given.UID = "chosen"
		given.CreationTimestamp = metav1.NewTime(time.Now().Add(-time.Hour))
		given.Spec.Priority = ptr.To[int32](9)
		given.Status.Phase = v1.PodRunning
		untouched := given.DeepCopy()
		must(t, c.Add(given, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "usual"}, Value: 3, GlobalDefault: true}, newPod("a")))
		equal(t, given, untouched)
		b := getPod(t, c, "b")
		equal(t, []any{b.UID, b.CreationTimestamp, *b.Spec.Priority, b.Status.Phase}, []any{given.UID, given.CreationTimestamp, int32(9), v1.PodRunning})
		equal(t, *getPod(t, c, "a").Spec.Priority, int32(3))
		equal(t, apierrors.IsAlreadyExists(c.Add(given)), true)
		if c.Add(&v1.LimitRange{}) == nil {
			t.Error("added a kind that is not served")
		}

		must(t, mockcluster.Update(c, "", "a", func(pod *v1.Pod) {
			pod.Spec.NodeName = "node"
			pod.Status.Message = "both"
		}))
		must(t, c.SetPhase("", "a", v1.PodFailed))
		pods := mockcluster.List[v1.Pod](c, "")
		equal(t, []any{len(pods), pods[0].Spec.NodeName, pods[0].Status.Message, pods[0].Status.Phase}, []any{2, "node", "both", v1.PodFailed})
		equal(t, len(mockcluster.List[v1.Pod](c, "kube-system")), 0)

		must(t, mockcluster.Delete[v1.Pod](c, "", "b"))
		equal(t, apierrors.IsNotFound(c.SetPhase("", "b", v1.PodFailed)), true)
		equal(t, c.Requests(), map[string]int{})
	})
}

func TestOlderServer(t *testing.T) {
	options := mockcluster.Options{Version: "v1.33.2", Without: []string{"resource.k8s.io/v1", "batch", "v1/secrets"}}
	inBubble(t, options, func(t *testing.T, _ *mockcluster.Cluster, client kubernetes.Interface) {
		version, err := client.Discovery().ServerVersion()
		must(t, err)
		equal(t, version.Minor, "33")
		_, noGroup := client.Discovery().ServerResourcesForGroupVersion(resourcev1.SchemeGroupVersion.String())
		_, noJobs := client.BatchV1().Jobs("").List(t.Context(), metav1.ListOptions{})
		_, noSecrets := client.CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})
		for _, err := range []error{noGroup, noJobs, noSecrets} {
			equal(t, apierrors.IsNotFound(err), true)
		}
	})
}

func TestEveryKindCanBeInformedOn(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
		object := func(text string) *unstructured.Unstructured {
			var u unstructured.Unstructured
			must(t, u.UnmarshalJSON([]byte(text)))
			return &u
		}
		must(t, c.Add(object(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": {"name": "podgroups.scheduling.x-k8s.io"}, "spec": {"group": "scheduling.x-k8s.io", "scope": "Namespaced",
			"names": {"kind": "PodGroup", "plural": "podgroups"}, "versions": [{"name": "v1alpha1", "storage": true}]}}`),
			object(`{"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "PodGroup", "metadata": {"name": "gang"}}`)))
		lists, err := client.Discovery().ServerPreferredResources()
		must(t, err)
		factory := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(c.Config()), 0)
		for _, list := range lists {
			for _, resource := range list.APIResources {
				factory.ForResource(schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion().WithResource(resource.Name))
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		factory.Start(ctx.Done())
		for resource, synced := range factory.WaitForCacheSync(ctx.Done()) {
			if !synced {
				t.Errorf("%s never synced", resource)
			}
		}
		groups := schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}
		equal(t, factory.ForResource(groups).Informer().GetStore().ListKeys(), []string{"default/gang"})
	})
}

func TestStandbyLeadsAfterCut(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, _ kubernetes.Interface) {
		news := make(chan string, 4)
		campaign := func(name string) *mockcluster.Connection {
			connection := c.Connect()
			go leaderelection.RunOrDie(t.Context(), leaderelection.LeaderElectionConfig{
				Lock: &resourcelock.LeaseLock{
					LeaseMeta:  metav1.ObjectMeta{Namespace: "default", Name: "lock"},
					Client:     kubernetes.NewForConfigOrDie(connection.Config()).CoordinationV1(),
					LockConfig: resourcelock.ResourceLockConfig{Identity: name},
				},
				LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
				Callbacks: leaderelection.LeaderCallbacks{
					OnStartedLeading: func(context.Context) { news <- name + " leads" },
					OnStoppedLeading: func() { news <- name + " stops" },
				},
			})
			return connection
		}
		first := campaign("first")
		equal(t, <-news, "first leads")
		campaign("second")
		pass(time.Minute)
		equal(t, len(news), 0)
		first.Cut()
		equal(t, []string{<-news, <-news}, []string{"first stops", "second leads"})
	})
}

func TestEventsExpire(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, _ kubernetes.Interface) {
		for _, name := range []string{"a", "b", "c"} {
			must(t, c.Add(&v1.Event{ObjectMeta: metav1.ObjectMeta{Name: name}}))
			pass(40 * time.Minute)
		}
		events := mockcluster.List[v1.Event](c, "")
		equal(t, []any{len(events), events[0].Name}, []any{2, "b"})
	})
}

func TestKubeletAndObserver(t *testing.T) {
	inBubble(t, mockcluster.Options{}, func(t *testing.T, c *mockcluster.Cluster, client kubernetes.Interface) {
		passed := make(chan mockcluster.PodChange, 16)
		stop := c.Observe(func(change mockcluster.PodChange) { passed <- change })
		c.StartKubelet(t.Context(), mockcluster.Kubelet{StartDelay: time.Second, StopDelay: 2 * time.Second, RunTime: func(pod *v1.Pod) time.Duration {
			return map[string]time.Duration{"short": time.Minute}[pod.Name]
		}})
		start := time.Now()
		next := func(milestone mockcluster.Milestone, name string, at time.Duration) {
			t.Helper()
			change := <-passed
			equal(t, []any{change.Milestone, change.Name, change.Node, time.Since(start)}, []any{milestone, name, "node", at})
		}
		for _, name := range []string{"short", "long"} {
			must(t, c.Add(newPod(name)))
			must(t, bind(t.Context(), client, name, "node"))
			next(mockcluster.Bound, name, 0)
		}
		next(mockcluster.Finished, "short", 61*time.Second)
		long := getPod(t, c, "long")
		equal(t, []any{long.Status.Phase, long.Status.StartTime.Sub(start)}, []any{v1.PodRunning, time.Second})
		must(t, client.CoreV1().Pods("default").Delete(t.Context(), "long", metav1.DeleteOptions{}))
		next(mockcluster.Terminating, "long", 61*time.Second)
		next(mockcluster.Deleted, "long", 63*time.Second)

		stop()
		must(t, c.Add(newPod("reborn")))
		must(t, bind(t.Context(), client, "reborn", "node"))
		must(t, mockcluster.Delete[v1.Pod](c, "", "reborn"))
		must(t, c.Add(newPod("reborn")))
		pass(time.Minute)
		equal(t, []any{getPod(t, c, "reborn").Status.Phase, len(passed)}, []any{v1.PodPending, 0})
	})
}
