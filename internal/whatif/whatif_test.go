package whatif

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/snapshot"
	"github.com/allot-scheduler/allot/internal/store"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// inRoot puts queues under an open root, after some keys of the partition.
func inRoot(keys, queues string) string {
	return "partitions: [{" + keys + " queues: [{name: root, submitacl: '*', queues: [" + queues + "]}]}]"
}

// world is a mock cluster in virtual time, under the real scheduler.
type world struct {
	*mockcluster.Cluster
	t *testing.T
}

// within plays the steps of a scenario, and then calls test while its scheduler still runs.
func within(t *testing.T, queues, steps string, test func(world)) {
	t.Helper()
	story := must(scenario.Parse(fmt.Appendf(nil, "about: x\nqueues: %q\nsteps:\n%s\n- sleep: 2s\n- expect: {bound: {idle: 0}}",
		queues, "- pods: {name: idle, spec: {schedulingGates: [{name: shut}]}}"+strings.ReplaceAll(steps, "\t", ""))))(t)
	synctest.Test(t, func(t *testing.T) {
		defer time.Sleep(2 * time.Minute) // for informers that are backing off
		w := world{mockcluster.New(mockcluster.Options{}), t}
		stage := scenario.MockStage(w.Cluster, func(ctx context.Context, cluster *rest.Config) error {
			s, err := scheduler.New(scheduler.Options{
				Cluster: cluster, Namespace: scenario.Namespace, SchedulerNames: []string{scenario.SchedulerName}, Log: slog.New(slog.DiscardHandler),
			})
			if err != nil {
				return err
			}
			return s.Run(ctx)
		})
		stage.AfterExpect = func() error { test(w); return nil }
		story.Test(t, stage)
	})
}

func (w world) queues(text string) *queue.Config { return must(config.Load([]byte(text)))(w.t).Config }

func (w world) try(q Question) (*Report, error) {
	if q.SchedulerNames == nil {
		q.SchedulerNames = []string{scenario.SchedulerName}
	}
	return Ask(w.t.Context(), must(snapshot.Take(w.t.Context(), w.Config(), scenario.Namespace))(w.t), q)
}

func (w world) ask(q Question) *Report {
	w.t.Helper()
	return must(w.try(q))(w.t)
}

func (w world) objects(text string) []mockcluster.Object {
	w.t.Helper()
	return must(ReadManifests(strings.NewReader(strings.ReplaceAll(text, "\t", ""))))(w.t)
}

func (w world) same(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Errorf("%s:\n%s", what, diff)
	}
}

// pods checks how many pods of each set go from one state to another, as in "job waiting>started".
func (w world) pods(changes []PodChange, want map[string]int) {
	w.t.Helper()
	got := map[string]int{}
	for _, p := range changes {
		set, _, _ := strings.Cut(p.Name, "-")
		got[strings.TrimSpace(fmt.Sprintf("%s %s>%s %s", set, p.Before.State, p.After.State, p.After.Reason))]++
	}
	w.same("pods", got, want)
}

// comesTrue previews a configuration, applies it, and holds the scheduler to the preview.
func (w world) comesTrue(next string) *Report {
	w.t.Helper()
	report := w.ask(Question{Next: w.queues(next)})
	bound := func() map[string]bool {
		all := map[string]bool{}
		for _, pod := range mockcluster.List[v1.Pod](w.Cluster, "") {
			if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
				all[pod.Name] = true
			}
		}
		return all
	}
	want := bound()
	for _, p := range append(report.Regardless, report.Pods...) {
		delete(want, p.Name)
		if p.After.State == scheduler.Starts || p.After.State == Running || p.After.State == scheduler.Observed {
			want[p.Name] = true
		}
	}
	must(0, mockcluster.Update(w.Cluster, scenario.Namespace, scenario.ConfigMap, func(c *v1.ConfigMap) { c.Data["queues.yaml"] = next }))(w.t)
	time.Sleep(seconds(report.HorizonSeconds))
	w.same("the bound pods", bound(), want)
	return report
}

const capped = "{name: a, resources: {max: {vcore: 2}}}, {name: b}"

func TestARaisedMaxStartsPodsWithinTheirConstraints(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, count: 3, cpu: 4}
	- pods: {name: job, queue: root.a, count: 5, cpu: 1, spec: {containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}]}]}}`, func(w world) {
		report := w.comesTrue(inRoot("", "{name: a, resources: {guaranteed: 50%}}, {name: c}"))
		w.pods(report.Pods, map[string]int{"job waiting>started": 1, "job waiting>waiting Unschedulable": 2})
		w.same("queues", report.Queues, []QueueChange{{"root.b", "removed"}, {"root.c", "added"}})
		at := slices.IndexFunc(report.Capacities, func(c CapacityChange) bool { return c.Queue == "root.a" && c.Resource == "vcore" })
		w.same("capacity", report.Capacities[at], CapacityChange{"root.a", "default", "vcore", Capacity{0, 2000, 2000}, Capacity{6000, 12000, 3000}})
	})
}

func TestNoChangeShowsNone(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 4}
	- pods: {name: job, queue: root.a, count: 5, cpu: 1}`, func(w world) {
		var text strings.Builder
		must(0, w.comesTrue(inRoot("", capped)).WriteText(&text))(w.t)
		_, rest, _ := strings.Cut(text.String(), "\n")
		w.same("the text", rest, "\nNo capacity, application or pod would differ.\n")
	})
}

func TestAShorterLifetimeEvicts(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 2}
	- pods: {name: old, queue: root.a, count: 2, cpu: 1}
	- sleep: 1h
	- pods: {name: next, queue: root.b, cpu: 2}`, func(w world) {
		report := w.comesTrue(inRoot("", "{name: a, properties: {application.max.lifetime: 30m}}, {name: b}"))
		w.pods(report.Pods, map[string]int{"old running>evicted LifetimeExceeded": 2, "next waiting>started": 1})
	})
}

func TestPreemptionComesTrue(t *testing.T) {
	const guaranteed = "{name: a}, {name: b, resources: {guaranteed: {vcore: 2}}, properties: {preemption.delay: 5m}}"
	const lowered = "{name: a, resources: {max: {vcore: 3}}, properties: {quota.preemption.delay: 10m}}, {name: b}"
	for name, c := range map[string]struct {
		next    string
		want    map[string]int
		seconds float64
	}{
		"guarantee": {inRoot("", guaranteed), map[string]int{"borrower running>evicted Preempted": 2, "owner waiting>started": 2}, 300},
		"off":       {inRoot("preemption: {enabled: false},", guaranteed), map[string]int{}, 0},
		"observed":  {inRoot("preemption: {observeonly: true},", guaranteed), map[string]int{"borrower running>observed Preempted": 1}, 300},
		"lowered": {
			inRoot("preemption: {quotapreemptionenabled: true},", lowered),
			map[string]int{"borrower running>evicted QuotaLowered": 1, "owner waiting>started": 1}, 600,
		},
	} {
		t.Run(name, func(t *testing.T) {
			within(t, inRoot("", "{name: a}, {name: b}"), `
			- nodes: {name: node, count: 2, cpu: 2}
			- pods: {name: borrower, queue: root.a, count: 4, cpu: 1}
			- sleep: 1s
			- pods: {name: owner, queue: root.b, count: 3, cpu: 1}`, func(w world) {
				report := w.comesTrue(c.next)
				w.pods(report.Pods, c.want)
				for _, p := range report.Pods {
					if math.Abs(c.seconds-p.After.Seconds) > 10 { // The pods have waited a little already.
						w.t.Errorf("%s is %s after %v s, want %v", p.Name, p.After.State, p.After.Seconds, c.seconds)
					}
				}
			})
		})
	}
}

func TestAPreemptionThatIsDueAnyway(t *testing.T) {
	const guaranteed = "{name: b, resources: {guaranteed: {vcore: 2}}}, {name: a"
	within(t, inRoot("", guaranteed+"}"), `
	- nodes: {name: node, cpu: 2}
	- pods: {name: borrower, queue: root.a, cpu: 2}
	- sleep: 1s
	- pods: {name: owner, queue: root.b, cpu: 2}`, func(w world) {
		w.pods(w.ask(Question{}).Regardless, map[string]int{"borrower evicted>evicted Preempted": 1, "owner started>started": 1})
		w.pods(w.ask(Question{Horizon: time.Second}).Regardless, map[string]int{})
		w.pods(w.comesTrue(inRoot("", guaranteed+", properties: {preemption.policy: disabled}}")).Pods,
			map[string]int{"borrower evicted>running": 1, "owner started>waiting Unschedulable": 1})
	})
}

func TestDaemonSetNamespaces(t *testing.T) {
	within(t, inRoot("", "{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b}"), `
	- nodes: {name: node, cpu: 2}
	- pods: {name: owner, queue: root.a, cpu: 2}
	- sleep: 1s
	- pods: {name: agent, namespace: monitoring, queue: root.b, cpu: 1, owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent},
	    spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:
	    [{matchFields: [{key: metadata.name, operator: In, values: [node-0]}]}]}}}}}`, func(w world) {
		w.pods(w.ask(Question{}).Regardless, map[string]int{})
		w.pods(w.ask(Question{DaemonSetNamespaces: []string{"monitoring"}}).Regardless,
			map[string]int{"owner evicted>evicted Preempted": 1, "agent started>started": 1})
	})
}

func TestApplicationsThatGoElsewhere(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 8}
	- pods: {name: moved, queue: root.a, user: ann, cpu: 1}
	- pods: {name: barred, queue: root.b, user: bob, cpu: 1}
	- pods: {name: large, queue: root.b, user: bob, cpu: 100}
	- pods: {name: stray, queue: root.c, user: ann, cpu: 1}`, func(w world) {
		next := inRoot("placementrules: [{name: fixed, value: root.c, filter: {users: [ann]}}],", "{name: b}, {name: c}")
		summary := func(r *Report) (all []string) {
			for _, a := range r.Applications {
				all = append(all, fmt.Sprintf("%s %s>%s %t", a.ID, a.Before.text(), a.After.text(), a.AtOnce))
			}
			return all
		}
		// A running application stays in its queue, unless that has gone.
		w.same("with a restart", summary(w.ask(Question{Next: w.queues(next), Restart: true})),
			[]string{"barred root.b>refused false", "large root.b>refused true", "moved root.a>root.c true", "stray refused>root.c true"})
		report := w.comesTrue(next)
		w.same("with a reload", summary(report),
			[]string{"barred root.b>refused false", "large root.b>refused false", "moved root.a>root.c false", "stray refused>root.c true"})
		w.same("why", report.Applications[1].After.Message, "No queue takes the application: no placement rule applies to user bob.")
		w.same("queues", report.Queues, []QueueChange{{"root.a", "draining"}, {"root.c", "added"}})
	})
}

func TestAddedNodes(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 4, labels: {zone: a}}
	- pods: {name: agent, cpu: 1, owner: {apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: u, controller: true}, spec: {schedulerName: other, nodeName: node-0}}
	- pods: {name: job, queue: root.b, count: 12, cpu: 1, spec: {nodeSelector: {zone: a}}}`, func(w world) {
		for text, starts := range map[string]int{"2": 6, "2xnode-0": 6, "2xcpu=4:zone=a": 8, "2xvcore=4,pods=1:zone=a": 2, "2xcpu=4": 0} {
			report := w.ask(Question{AddNodes: []Nodes{must(ParseNodes(text))(w.t)}})
			w.same(text, len(report.Pods), starts)
			w.same(text, slices.ContainsFunc(report.Capacities, func(c CapacityChange) bool { return c.Queue == "root" && c.After.Max == 12000 }), true)
		}
		nodes := must(NodesOf(w.objects(`{apiVersion: v1, kind: Node, metadata: {name: big, labels: {zone: a}}, status: {capacity: {cpu: 1}}}`)))(w.t)
		w.same("the node", w.ask(Question{AddNodes: nodes}).Pods[0].After, PodState{State: scheduler.Starts, Node: "big"})
	})
}

func TestACopiedNodeHasItsDevices(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 16}
	- apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: nvidia.com/gpu}}
	- apply: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: gpus}, spec: {driver: example.com,`+
		` nodeName: node-0, pool: {name: node-0, generation: 1, resourceSliceCount: 1}, devices: [{name: a}, {name: b}]}}
	- pods: {name: job, queue: root.b, count: 5, gpu: 1}`, func(w world) {
		w.pods(w.ask(Question{AddNodes: []Nodes{{Count: 1, Like: "node-0"}}}).Pods, map[string]int{"job waiting>started": 2})
	})
}

func TestRemovedNodes(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 4}
	- pods: {name: job, queue: root.b, count: 2, cpu: 1, owner: {apiVersion: batch/v1, kind: Job, name: job, uid: u, controller: true}}
	- pods: {name: bare, queue: root.b, cpu: 1}
	- pods: {name: web, cpu: 1, spec: {schedulerName: other, nodeName: node-0}}
	- sleep: 1s
	- nodes: {name: small, cpu: 1}`, func(w world) {
		report := w.ask(Question{RemoveNodes: []string{"node-0", "node-0"}})
		w.pods(report.Pods, map[string]int{"bare running>lost": 1, "job running>started": 1, "job running>waiting Unschedulable": 1})
		w.same("applications", report.Applications, []ApplicationChange{})
		w.same("before", report.Pods[1].Before, PodState{State: Running, Node: "node-0"})
		w.same("notes", report.Notes, []string{"Other schedulers' pods on the removed nodes (1) are not placed again here, and would take room elsewhere."})
	})
}

func pod(name, metadata, spec string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, spec: {containers: [{name: c, image: i, resources: {limits: {cpu: 1}}}], %s}}", name, metadata, spec)
}

func TestSubmittedWork(t *testing.T) {
	job := func(count int) string {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {parallelism: %d, template: {
			metadata: {labels: {queue: root.a}, annotations: {allot.dev/gang-size: "%[1]d"}},
			spec: {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}`, count)
	}
	within(t, inRoot("", capped), "\n- nodes: {name: node, cpu: 3}", func(w world) {
		w.pods(w.ask(Question{Submit: w.objects(job(2))}).Pods, map[string]int{"job absent>started": 2})
		w.pods(w.ask(Question{Submit: w.objects(job(3))}).Pods, map[string]int{"job absent>waiting QueueMax": 3})
		w.pods(w.ask(Question{Submit: w.objects(job(3)), Next: w.queues(inRoot("", "{name: a}"))}).Pods, map[string]int{"job absent>started": 3})

		const inA = "labels: {queue: root.a, applicationId: x}"
		report := w.ask(Question{Submit: w.objects("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: top}, value: 9}" +
			pod("a-0", inA, "") + pod("a-1", inA, "") + pod("top", inA, "priorityClassName: top") + pod("stray", "", ""))})
		w.pods(report.Pods, map[string]int{
			"a absent>started": 1, "a absent>waiting QueueMax": 1, "top absent>started": 1, "stray absent>waiting ApplicationRefused": 1,
		})
		w.same("notes", report.Notes, []string{"Submitted pods that name another scheduler, or none, are taken to name yunikorn."})
	})
}

func TestASubmittedJobsDeadlineLetsItBackfill(t *testing.T) {
	job := func(deadline int) string {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {activeDeadlineSeconds: %d, template: {
			metadata: {labels: {queue: root.b}},
			spec: {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}`, deadline)
	}
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 2}
	- pods: {name: running, queue: root.b, cpu: 1, spec: {activeDeadlineSeconds: 7200}}
	- sleep: 1s
	- pods: {name: large, queue: root.b, cpu: 2}`, func(w world) {
		w.pods(w.ask(Question{Submit: w.objects(job(600))}).Pods, map[string]int{"job absent>started": 1})
		w.pods(w.ask(Question{Submit: w.objects(job(9000))}).Pods, map[string]int{"job absent>waiting RoomReserved": 1})
	})
}

func TestSubmittedWorkIsToldWhenItShouldStart(t *testing.T) {
	within(t, inRoot("", capped), `
	- nodes: {name: node, cpu: 2}
	- pods: {name: running, queue: root.b, cpu: 2, spec: {activeDeadlineSeconds: 2400, terminationGracePeriodSeconds: 0}}
	- sleep: 1s
	- pods: {name: next, queue: root.b, cpu: 2, spec: {activeDeadlineSeconds: 1200, terminationGracePeriodSeconds: 0}}`, func(w world) {
		report := w.ask(Question{Submit: w.objects(pod("mine", "labels: {queue: root.b, applicationId: mine}", "schedulerName: yunikorn"))})
		if len(report.Starts) != 1 {
			w.t.Fatalf("the starts are %+v", report.Starts)
		}
		start := report.Starts[0]
		w.same("start", fmt.Sprint(start.ID, " ", start.Place, start.Likely.Sub(report.Taken).Round(5*time.Minute)), "mine 2 1h0m0s")
		var out strings.Builder
		must(0, report.WriteText(&out))(w.t)
		if !strings.Contains(out.String(), "in about 60 min") {
			w.t.Errorf("the text is\n%s", &out)
		}
	})
}

func TestBeforeAllotIsInstalled(t *testing.T) {
	within(t, inRoot("", capped), "\n- nodes: {name: node, cpu: 1}", func(w world) {
		const app = "labels: {queue: root.a, applicationId: x}, "
		must(0, w.Add(w.objects(pod("real", app, "schedulerName: old")+
			pod("tg", app+"annotations: {internal.yunikorn.apache.org/placeholder: 'true'}", "schedulerName: old, nodeName: node-0"))...))(w.t)
		report := w.ask(Question{SchedulerNames: []string{"old"}})
		w.pods(report.Regardless, map[string]int{"real started>started": 1})
		w.same("notes", report.Notes, []string{"YuniKorn's placeholder pods (1) are left out: allot holds a gang's room without them."})
		w.same("notes", w.ask(Question{SchedulerNames: []string{"allot"}}).Notes,
			[]string{"No pod names the scheduler allot; they name old, yunikorn. --scheduler-name says whose pods to preview."})
	})
}

func TestGroupsThatCannotBeLookedUp(t *testing.T) {
	within(t, inRoot("", capped), "\n- nodes: {name: node, cpu: 1}", func(w world) {
		report := w.ask(Question{
			Next: w.queues(inRoot("usergroupresolver: {type: ldap},", capped)), LDAPDir: w.t.TempDir(),
			Submit: w.objects(pod("p", "labels: {queue: root.a}", "schedulerName: yunikorn")),
		})
		w.pods(report.Pods, map[string]int{"p absent>waiting GroupLookup": 1})
		if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "could not be looked up on this machine") {
			w.t.Errorf("the notes are %q", report.Notes)
		}
	})
}

func TestBadQuestions(t *testing.T) {
	within(t, inRoot("", capped), "\n- nodes: {name: node, cpu: 1}", func(w world) {
		for want, q := range map[string]Question{
			`no node "x" to remove`:             {RemoveNodes: []string{"x"}},
			`no node "x" to copy`:               {AddNodes: []Nodes{{Count: 1, Like: "x"}}},
			"more nodes are added than":         {AddNodes: []Nodes{{Count: 1, Like: "node-0"}, {Count: MaxNodes, Like: "node-0"}}},
			`Pod "p" is submitted twice`:        {Submit: w.objects(pod("p", "", "") + pod("p", "", ""))},
			`"idle-0" already exists`:           {Submit: w.objects(pod("idle-0", "", ""))},
			`namespaces "x" not found`:          {Submit: w.objects(pod("p", "namespace: x", ""))},
			"no PriorityClass with name x":      {Submit: w.objects(pod("p", "", "priorityClassName: x"))},
			"spec.restartPolicy: Unsupported":   {Submit: w.objects(pod("p", "", "restartPolicy: x"))},
			`Deployment "d": a preview does no`: {Submit: w.objects("{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}}")},
			"it has no name":                    {Submit: w.objects("{apiVersion: batch/v1, kind: Job}")},
			"has no Pod":                        {Submit: w.objects("{apiVersion: v1, kind: Service, metadata: {name: s}}")},
			"more pods are submitted than":      {Submit: w.objects("{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 2000000000}}")},
		} {
			if _, err := w.try(q); err == nil || !strings.Contains(err.Error(), want) {
				w.t.Errorf("the error is %v, want %q", err, want)
			}
		}
		must(0, mockcluster.Update(w.Cluster, scenario.Namespace, scenario.ConfigMap, func(c *v1.ConfigMap) { c.Data["queues.yaml"] = "partitions: 7" }))(w.t)
		synctest.Wait()
		must(0, mockcluster.Delete[v1.ConfigMap](w.Cluster, scenario.Namespace, store.ConfigFormat.ConfigMap))(w.t)
		if _, err := w.try(Question{}); !errors.Is(err, ErrCurrent) {
			w.t.Errorf("with a bad ConfigMap and no store the error is %v", err)
		}
		w.pods(w.ask(Question{Current: w.queues(inRoot("", capped))}).Pods, map[string]int{})
	})
}

func TestWhileTheConfigMapIsRefusedTheLastGoodOneIsCurrent(t *testing.T) {
	within(t, inRoot("", "{name: a, resources: {max: {vcore: 1}}}"), `
	- nodes: {name: node, cpu: 4}
	- pods: {name: job, queue: root.a, count: 3, cpu: 1}
	- sleep: 1s
	- queues: "partitions: 7"`, func(w world) {
		report := w.ask(Question{Next: w.queues(inRoot("", "{name: a}"))})
		if len(report.Pods) != 2 || !strings.Contains(strings.Join(report.Notes, " "), "yunikorn-configs is refused") {
			w.t.Errorf("the pods are %+v, and the notes %q", report.Pods, report.Notes)
		}
	})
}

// The file is as the first release wrote it, and must never change.
func TestASnapshotOfVersion1StillOpens(t *testing.T) {
	w := world{t: t}
	s := must(snapshot.Read(strings.NewReader(string(must(os.ReadFile("../snapshot/testdata/version-1.json"))(t)))))(t)
	// A lifetime shows that the preview's clock is the snapshot's.
	next := w.queues(inRoot("", "{name: a, resources: {max: {vcore: 2}}, properties: {application.max.lifetime: 1h}}"))
	report := must(Ask(t.Context(), s, Question{Next: next, SchedulerNames: []string{"allot"}}))(t)
	w.pods(report.Pods, map[string]int{"waiting started>waiting QueueMax": 1})
	w.same("notes", report.Notes, []string{})
}
