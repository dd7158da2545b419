package scenario

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// obey is a scheduler that does what labels say, once a second: it binds a pod to the node in its label "to", evicts
// one that has the label "evict", and marks the others.
func obey(ctx context.Context, config *rest.Config) error {
	client := kubernetes.NewForConfigOrDie(config)
	for sleep(ctx, time.Second) == nil {
		list, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			pods := client.CoreV1().Pods(pod.Namespace)
			named := metav1.ObjectMeta{Name: pod.Name}
			// What fails is tried again in the next round.
			switch {
			case pod.Labels["evict"] != "":
				_ = pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}})
			case pod.Spec.NodeName != "":
			case pod.Labels["to"] != "":
				_ = pods.Bind(ctx, &v1.Binding{ObjectMeta: named, Target: v1.ObjectReference{Name: pod.Labels["to"]}}, metav1.CreateOptions{})
			default:
				pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionFalse, Reason: "Unschedulable", Message: "nowhere to go"}}
				_, _ = pods.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
				event := &v1.Event{ObjectMeta: named, InvolvedObject: v1.ObjectReference{Namespace: pod.Namespace, Name: pod.Name}, Message: "still waiting"}
				_, _ = client.CoreV1().Events(pod.Namespace).Create(ctx, event, metav1.CreateOptions{})
			}
		}
	}
	return nil
}

func mustParse(t *testing.T, text string) *Scenario {
	t.Helper()
	s, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEveryStep(t *testing.T) {
	audits := 0
	mustParse(t, `
needs: [resource.k8s.io/v1]
steps:
  - nodes: {name: node, count: 2, cpu: 4}
  - pods: {name: job, count: 3, cpu: 1, recreate: true, labels: {to: node-1}}
  - pods: {name: lost, count: 2, namespace: team}
  - expect:
      bound: {job+lost: 3}
      placed: {job: {node: 3, node-1: 3, node-0: 0}}
      unschedulable: {lost: 2}
      reason: {lost: {Unschedulable: 2, Other: 0}}
      message: {lost: nowhere}
      event: {lost-1: waiting}
  - patch: {kind: Pod, name: job-0, type: json, body: [{op: add, path: /metadata/labels/evict, value: now}]}
  - expect: {evicted: {job+lost: 1}, bound: {job: 3}}
  - finish: [job-3]
  - patch: {set: lost, subresource: status, body: {status: {phase: Failed}}}
  - expect: {bound: {job: 2}, failed: {lost: 2, job: 0}}
  - delete: {set: job}
  - expect: {bound: {job: 0}, evicted: {job: 1}}
  - scheduler: kill
  - pods: {name: late, cpu: 6, labels: {to: node-0}}
  - expect: {bound: {late: 0}}
  - apply: {apiVersion: v1, kind: Node, metadata: {name: node-0}, status: {allocatable: {cpu: "6"}}}
  - scheduler: start
  - expect: {bound: {late: 1}}
  - finishSet: late
  - expect: {bound: {late: 0}, within: 1ms}
  - deleteNode: node-1
  - sleep: 10m
  - nodes: {name: node-1}
`).TestOnMock(t, obey, func() error {
		audits++
		return nil
	})
	if audits != 6 {
		t.Errorf("%d audits, want one for each expectation with a scheduler running", audits)
	}
}

func TestObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := mockcluster.New(mockcluster.Options{})
		mustParse(t, `
queues: first
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: yunikorn, name: yunikorn-configs}, data: {other: kept}}
  - queues: second
  - nodes: {name: node, count: 2, gpu: 8, labels: {rack: a}, taints: [{key: special, effect: NoSchedule}]}
  - deleteNode: node-0
  - pods: {name: job, app: train, queue: root.a, user: ann, groups: [dev], priority: -5, gpu: 2, labels: {to: node-1},
           owner: {apiVersion: batch/v1, kind: Job, name: train, uid: x}}
  - expect: {bound: {job: 1}}
`).Test(t, MockStage(c, obey))
		config := mockcluster.List[v1.ConfigMap](c, Namespace)[0]
		nodes := mockcluster.List[v1.Node](c, "")
		pod := mockcluster.List[v1.Pod](c, "")[0]
		for _, pair := range [][2]any{
			{config.Data, map[string]string{"queues.yaml": "second", "other": "kept"}},
			{nodes[0].Labels, map[string]string{"set": "node", "rack": "a", v1.LabelHostname: "node-1"}},
			{[]any{len(nodes), nodes[0].Spec.Taints[0].Key, nodes[0].Status.Allocatable.Memory().String()}, []any{1, "special", "64Gi"}},
			{pod.Labels, map[string]string{"set": "job", "index": "0", "applicationId": "train", "queue": "root.a", "to": "node-1"}},
			{pod.Annotations, map[string]string{"yunikorn.apache.org/user.info": `{"user":"ann","groups":["dev"]}`}},
			{[]any{pod.Spec.SchedulerName, *pod.Spec.Priority, pod.OwnerReferences[0].Name}, []any{SchedulerName, int32(-5), "train"}},
			{[]any{pod.Status.Phase, pod.Status.StartTime != nil}, []any{v1.PodRunning, true}},
		} {
			if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestFailures(t *testing.T) {
	const scene = `
steps:
  - nodes: {name: node, cpu: 2}
  - pods: {name: job, count: 2, cpu: 1, labels: {to: node-0}}
  - pods: {name: lost}
  - `
	for step, want := range map[string]string{
		`expect: {bound: {job: 3}}`:                                          "step 4: never reached: job bound: 2, want 3\n  default/job-0 Running on node-0",
		`expect: {bound: {job: 0}}`:                                          "did not hold: job bound:",
		`expect: {bound: {job: 2}, within: 500ms}`:                           "never reached: job bound: 0, want 2",
		`expect: {placed: {job: {nod: 2}}}`:                                  "job on nod: 0, want 2",
		`expect: {evicted: {job: 1}}`:                                        "job evicted: 0, want 1",
		`expect: {failed: {job: 1}}`:                                         "job failed: 0, want 1",
		`expect: {unschedulable: {job: 1}}`:                                  "job unschedulable: 0, want 1",
		`expect: {reason: {lost: {Quota: 1}}}`:                               "lost with reason Quota: 0, want 1",
		`expect: {message: {lost: quota}}`:                                   `no pod of lost says "quota"`,
		`expect: {event: {lost-0: quota}}`:                                   `no event on lost-0 says "quota", only ["still waiting"]`,
		`expect: {bound: {job: 2}}`:                                          "step 4: the books are wrong",
		`finishSet: lost`:                                                    "no pod of lost is bound",
		`scheduler: start`:                                                   "already running",
		`delete: {kind: Unheard, name: a}`:                                   "does not serve Unheard",
		`delete: {kind: ConfigMap, name: missing}`:                           "not found",
		"sleep: 1s\nneeds: [scheduling.x-k8s.io/v1a1]":                       ErrNotServed.Error(),
		"pods: {name: extra, cpu: 1m, labels: {to: node-0}}\n  - expect: {}": "node node-0 is overcommitted: its pods ask for 2001m cpu of 2",
	} {
		synctest.Test(t, func(t *testing.T) {
			stage := MockStage(mockcluster.New(mockcluster.Options{}), obey)
			stage.AfterExpect = func() error { return errors.New("the books are wrong") }
			if err := mustParse(t, scene+step).Play(t.Context(), stage); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", step, err, want)
			}
		})
	}
}

func TestSchedulerThatStopsFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		crash := errors.New("crash")
		stage := MockStage(mockcluster.New(mockcluster.Options{}), func(context.Context, *rest.Config) error { return crash })
		if err := mustParse(t, "steps: [{sleep: 1h}]").Play(t.Context(), stage); !errors.Is(err, crash) || time.Since(start) > time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestKilledSchedulerHasNoLastWord(t *testing.T) {
	mustParse(t, "steps: [{scheduler: kill}]").TestOnMock(t, func(ctx context.Context, config *rest.Config) error {
		<-ctx.Done()
		if _, err := kubernetes.NewForConfigOrDie(config).Discovery().ServerVersion(); err == nil {
			t.Error("a request got through")
		}
		return nil
	}, nil)
}
