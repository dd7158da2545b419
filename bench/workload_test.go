package bench

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

var (
	epoch      = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	translator = translate.New([]string{"allot"}, translate.ByController)
	quiet      = slog.New(slog.DiscardHandler)
)

// The tree has 5 departments of 4 teams of 5 leaves.
const departments, teams, leavesPerTeam, leaves = 5, 4, 5, 100

// tree describes queues.yaml by what is added to the partition and to the queues of each level.
type tree struct{ partition, root, department, team, leaf string }

var plainTree = tree{
	department: "resources: {guaranteed: {vcore: 40000}}",
	team:       "resources: {guaranteed: {vcore: 10000}, max: {vcore: 50000}}",
	leaf:       "resources: {guaranteed: {vcore: 2000}, max: {vcore: 20000, memory: 80Ti}}",
}

func (t tree) text() string {
	level := func(prefix string, count int, terms, children string) string {
		queues := make([]string, count)
		for i := range queues {
			queues[i] = fmt.Sprintf("{name: %s%d, queues: [%s], %s}", prefix, i, children, terms)
		}
		return strings.Join(queues, ", ")
	}
	queues := level("d", departments, t.department, level("t", teams, t.team, level("q", leavesPerTeam, t.leaf, "")))
	return fmt.Sprintf(`partitions: [{name: default, queues: [{name: root, submitacl: "*", queues: [%s], %s}], %s}]`, queues, t.root, t.partition)
}

func loadQueues(b testing.TB, text string) *queue.Config {
	b.Helper()
	loaded, err := config.Load([]byte(text))
	if err != nil {
		b.Fatal(err)
	}
	return loaded.Config
}

func leafPath(i int) string {
	i %= leaves
	return fmt.Sprintf("root.d%d.t%d.q%d", i/(teams*leavesPerTeam), i/leavesPerTeam%teams, i%leavesPerTeam)
}

func quantities(cpu, memory string) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: apiresource.MustParse(cpu), v1.ResourceMemory: apiresource.MustParse(memory)}
}

// podSizes come to 1.9 cores on average, so 100,000 pods fill 70% of 5,000 nodes.
var podSizes = []v1.ResourceList{
	quantities("100m", "256Mi"), quantities("250m", "512Mi"), quantities("500m", "1Gi"), quantities("500m", "4Gi"),
	quantities("1", "2Gi"), quantities("1", "8Gi"), quantities("1500m", "6Gi"), quantities("2", "4Gi"),
	quantities("2", "16Gi"), quantities("3", "12Gi"), quantities("4", "8Gi"), quantities("7", "28Gi"),
}

var nodeSizes = []v1.ResourceList{quantities("32", "128Gi"), quantities("64", "256Gi"), quantities("63500m", "500Gi")}

func newNode(i int) *v1.Node {
	name := fmt.Sprintf("node-%05d", i)
	allocatable := nodeSizes[i%len(nodeSizes)].DeepCopy()
	allocatable[v1.ResourcePods] = apiresource.MustParse("110")
	allocatable[v1.ResourceEphemeralStorage] = apiresource.MustParse("500Gi")
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			v1.LabelHostname: name, v1.LabelTopologyZone: fmt.Sprint("zone-", i%4), "rack": fmt.Sprint("rack-", i/40),
		}},
		Status: v1.NodeStatus{Capacity: allocatable, Allocatable: allocatable},
	}
}

// workload makes pods as a Job's controller would: each with an index label and
// a token volume of its own name. Every application has its own user, a first
// pod of one size and the others of a second, all created within two seconds.
type workload struct {
	applications int
	mixed        bool // draw each pod's size on its own
	random       *rand.Rand
}

func newWorkload(applications int) workload {
	return workload{applications: applications, random: rand.New(rand.NewPCG(1, 2))}
}

func (w workload) pod(i int) *v1.Pod {
	app, index := i%w.applications, i/w.applications
	token := fmt.Sprintf("kube-api-access-%05x", w.random.IntN(1<<20))
	size := podSizes[(app+app/leaves+min(index, 1)*5)%len(podSizes)]
	if w.mixed {
		size = podSizes[w.random.IntN(len(podSizes))]
	}
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: fmt.Sprintf("job-%d-%d-%05x", app, index, w.random.IntN(1<<20)),
			UID:               types.UID(fmt.Sprintf("%016x-%019d", w.random.Uint64(), i)),
			CreationTimestamp: metav1.NewTime(epoch.Add(time.Duration(app+index%2) * time.Second)),
			Labels: map[string]string{
				"applicationId": fmt.Sprint("job-", app), "queue": leafPath(app),
				"batch.kubernetes.io/job-completion-index": fmt.Sprint(index),
			},
			Annotations: map[string]string{"yunikorn.apache.org/user.info": fmt.Sprintf(`{"user":"user%d","groups":["group%d"]}`, app, app%2)},
		},
		Spec: v1.PodSpec{
			SchedulerName: "allot",
			Containers: []v1.Container{{
				Name: "main", Image: "example.com/job:1", Command: []string{"run", "--index", fmt.Sprint(index)},
				Resources:    v1.ResourceRequirements{Requests: size, Limits: size},
				VolumeMounts: []v1.VolumeMount{{Name: token, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount", ReadOnly: true}},
			}},
			Volumes: []v1.Volume{{Name: token, VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{
				Sources: []v1.VolumeProjection{{ServiceAccountToken: &v1.ServiceAccountTokenProjection{Path: "token"}}},
			}}}},
		},
	}
}
