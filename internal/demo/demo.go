// Package demo is a small cluster in memory with teams that keep submitting
// jobs, and a display of the queues that a scheduler fills from them.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

//go:embed queues.yaml
var queues string

// Queues returns the demo's own configuration, whose window opens in an hour or two.
func Queues() []byte {
	start := time.Now().UTC().Add(2 * time.Hour).Truncate(time.Hour)
	return []byte(strings.Replace(queues, "2100-01-01 00:00", start.Format("2006-01-02 15:04"), 1))
}

// Where the demo's scheduler finds its pods and its configuration.
const (
	SchedulerName = "allot"
	Namespace     = metav1.NamespaceDefault
)

const (
	plainNodes, gpuNodes = 10, 3 // The last publishes its GPUs for claims, and the others have a device plugin.
	gpuName              = "nvidia.com/gpu"
	appIDKey             = "yunikorn.apache.org/app-id"
	runTimeKey           = "demo.allot.dev/run-time"
)

// Demo is the cluster and its teams.
type Demo struct {
	cluster *mockcluster.Cluster
	teams   []*team
	random  *rand.Rand
}

// New builds the cluster for a configuration, given as text and as loaded.
func New(text []byte, config *queue.Config) (*Demo, error) {
	d := &Demo{
		cluster: mockcluster.New(mockcluster.Options{}), teams: teamsFor(config),
		random: rand.New(rand.NewPCG(1, 1)), //nolint:gosec // The seed is fixed, so that every demo is alike.
	}
	objects := []mockcluster.Object{&v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "allot"}, Data: map[string]string{"queues.yaml": string(text)},
	}}
	for i := range plainNodes + gpuNodes {
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("node-%02d", i), Labels: map[string]string{}}}
		node.Labels[v1.LabelHostname] = node.Name
		node.Status.Allocatable = size(32, 128, 0)
		if gpuNode := i - plainNodes; gpuNode >= 0 {
			node.Status.Allocatable = size(32, 256, 8)
			if gpuNode == gpuNodes-1 {
				node.Status.Allocatable = size(8, 32, 0)
				objects = append(objects, sharedGPUs(node.Name)...)
			}
			if gpuNode < len(config.Pools) {
				maps.Copy(node.Labels, config.Pools[gpuNode].Selector)
			} else if len(config.Pools) > 0 {
				maps.Copy(node.Labels, config.Pools[0].Selector)
			}
		}
		node.Status.Allocatable[v1.ResourcePods] = apiresource.MustParse("110")
		objects = append(objects, node)
	}
	for _, team := range d.teams {
		objects = append(objects, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.name}})
	}
	return d, d.cluster.Add(objects...)
}

// Cluster is the way to the demo's API server.
func (d *Demo) Cluster() *rest.Config { return d.cluster.Config() }

// Submit has the teams submit jobs, and the kubelets run them, until the context ends.
func (d *Demo) Submit(ctx context.Context) error {
	d.cluster.StartKubelet(ctx, mockcluster.Kubelet{StopDelay: time.Second, RunTime: func(pod *v1.Pod) time.Duration {
		runTime, _ := time.ParseDuration(pod.Annotations[runTimeKey]) // The demo wrote it.
		return runTime
	}})
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for second := 0; ; second++ {
		if err := d.submitDue(second); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (d *Demo) submitDue(second int) error {
	const longestBacklog = 150
	errs := []error{d.tendGang(d.teams[1], second)}
	for _, team := range d.teams {
		backlog := 0
		for _, pod := range mockcluster.List[v1.Pod](d.cluster, team.name) {
			if pod.Status.Phase == v1.PodSucceeded {
				// One that was being evicted may have gone since the list.
				if err := mockcluster.Delete[v1.Pod](d.cluster, pod.Namespace, pod.Name); !apierrors.IsNotFound(err) {
					errs = append(errs, err)
				}
			} else if pod.Spec.NodeName == "" {
				backlog++
			}
		}
		if team.submits(second) && backlog < longestBacklog {
			errs = append(errs, d.cluster.Add(team.job(d.random)...))
		}
	}
	return errors.Join(append(errs, d.releaseClaims())...)
}

func size(cores, gibibytes, gpus int64) v1.ResourceList {
	list := v1.ResourceList{
		v1.ResourceCPU:    *apiresource.NewQuantity(cores, apiresource.DecimalSI),
		v1.ResourceMemory: *apiresource.NewQuantity(gibibytes<<30, apiresource.BinarySI),
	}
	if gpus > 0 {
		list[gpuName] = *apiresource.NewQuantity(gpus, apiresource.DecimalSI)
	}
	return list
}
