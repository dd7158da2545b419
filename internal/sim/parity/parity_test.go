package parity

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

const queues = `
partitions:
  - name: default
    preemption: {enabled: false}
    queues:
      - name: root
        submitacl: '*'
        queues:
          - {name: a, resources: {guaranteed: 60%}}
          - {name: b, resources: {guaranteed: 30%, max: 75%}, properties: {application.sort.policy: fair}}
          - {name: c, resources: {guaranteed: 10%}, limits: [{limit: each, users: ['*'], maxresources: {vcore: 4}}]}
`

const nodes, cores = 3, 4

type job struct {
	id, queue, user string
	submit, run     time.Duration
	cores           int
}

// workload overloads the cluster. Each job's run has a fraction of a second of
// its own, since a real cluster reports what ends at one instant in no set order.
func workload() []job {
	random := rand.New(rand.NewPCG(1, 2))
	jobs := make([]job, 60)
	for i := range jobs {
		jobs[i] = job{
			id: fmt.Sprint("job", i), queue: string(rune('a' + random.IntN(3))), user: fmt.Sprint("user", random.IntN(2)),
			submit: time.Duration(3*i) * time.Second, cores: 1 + random.IntN(3),
			run: time.Duration(10+random.IntN(60))*time.Second + time.Duration(1+random.IntN(998))*time.Millisecond,
		}
	}
	return jobs
}

func simulate(t *testing.T, jobs []job) map[string]time.Duration {
	text := "id,queue,user,submit,duration,cpu\n"
	for _, j := range jobs {
		text += fmt.Sprintf("%s,%s,%s,%v,%v,%d\n", j.id, j.queue, j.user, j.submit, j.run, j.cores)
	}
	workload, err := trace.Read("jobs", strings.NewReader(text), trace.Options{})
	loaded, configErr := config.Load([]byte(queues))
	group, nodesErr := trace.ParseNodes(fmt.Sprintf("%dxcpu=%d,pods=110", nodes, cores))
	if err != nil || configErr != nil || nodesErr != nil {
		t.Fatal(err, configErr, nodesErr)
	}
	starts := map[string]time.Duration{}
	_, err = sim.Play(t.Context(), workload, sim.Options{Config: loaded.Config, Cluster: trace.Cluster{group}, Ended: func(o *measure.Outcome) error {
		starts[o.ID] = o.Start
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return starts
}

func (j job) pod() *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: j.id, Labels: map[string]string{"applicationId": j.id, "queue": "root." + j.queue, "yunikorn.apache.org/username": j.user},
			Annotations: map[string]string{"run": j.run.String()},
		},
		Spec: v1.PodSpec{SchedulerName: "allot", Containers: []v1.Container{{
			Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: quantity(j.cores)}},
		}}},
	}
}

func quantity(n int) apiresource.Quantity { return apiresource.MustParse(strconv.Itoa(n)) }

func schedule(t *testing.T, jobs []job) map[string]time.Duration {
	cluster := mockcluster.New(mockcluster.Options{})
	objects := []mockcluster.Object{&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "allot"}, Data: map[string]string{"queues.yaml": queues}}}
	for i := range nodes {
		objects = append(objects, &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)},
			Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: quantity(cores), v1.ResourcePods: quantity(110)}},
		})
	}
	addErr := cluster.Add(objects...)
	s, err := scheduler.New(scheduler.Options{
		Cluster: cluster.Config(), Namespace: metav1.NamespaceDefault, SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil || addErr != nil {
		t.Fatal(err, addErr)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	cluster.StartKubelet(ctx, mockcluster.Kubelet{RunTime: func(pod *v1.Pod) time.Duration {
		run, _ := time.ParseDuration(pod.Annotations["run"])
		return run
	}})
	time.Sleep(time.Minute)

	var mutex sync.Mutex
	began, starts := time.Now(), map[string]time.Duration{}
	defer cluster.Observe(func(change mockcluster.PodChange) {
		mutex.Lock()
		defer mutex.Unlock()
		if change.Milestone == mockcluster.Bound {
			starts[change.Name] = time.Since(began)
		}
	})()
	for _, j := range jobs {
		time.Sleep(j.submit - time.Since(began))
		if err := cluster.Add(j.pod()); err != nil {
			t.Fatal(err)
		}
	}
	time.Sleep(time.Hour)
	mutex.Lock()
	defer mutex.Unlock()
	return maps.Clone(starts)
}

func TestTheSameJobsStartAtTheSameTimes(t *testing.T) {
	jobs := workload()
	foretold := simulate(t, jobs)
	if slices.IsSortedFunc(jobs, func(a, b job) int { return int(foretold[a.id] - foretold[b.id]) }) {
		t.Fatal("the jobs start as they come, so their order shows nothing")
	}
	synctest.Test(t, func(t *testing.T) {
		if diff := cmp.Diff(foretold, schedule(t, jobs)); diff != "" {
			t.Errorf("the simulator (-) and the scheduler (+) differ:\n%s", diff)
		}
	})
}
