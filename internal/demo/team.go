package demo

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// jobKind is a sort of job, with the most pods and the longest run that it has.
type jobKind struct {
	name      string
	size      v1.ResourceList
	pods      int
	runTime   time.Duration
	gang      bool
	gpuMemory string // that each pod claims, if any
}

// team submits jobs for part of every cycle, so that there is room to borrow and to take back.
type team struct {
	name, queue string
	identity    identity
	kinds       []jobKind
	from, until int // seconds into the cycle
	every       int // seconds between jobs
	jobs        int
}

type identity struct {
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
}

const cycleSeconds = 60

// teamsFor gives each of three teams a leaf of the configuration, and a user whom its ACLs admit.
func teamsFor(config *queue.Config) []*team {
	teams := []*team{
		{name: "analytics", from: 0, until: 30, every: 1, kinds: []jobKind{
			{"etl", size(4, 16, 0), 24, 40 * time.Second, false, ""}, {"query", size(2, 8, 0), 8, 6 * time.Second, false, ""},
		}},
		{name: "research", from: 0, until: 50, every: 3, kinds: []jobKind{
			{"tune", size(2, 8, 1), 4, 4 * time.Second, false, ""}, {"train", size(4, 32, 1), 10, 24 * time.Second, true, ""},
			{"probe", size(1, 4, 1), 4, 3 * time.Second, false, ""}, {"sweep", size(2, 4, 0), 30, 10 * time.Second, false, ""},
			{"notebook", size(0, 0, 0), 5, 30 * time.Second, false, "20Gi"},
		}},
		{name: "reports", from: 22, until: 48, every: 1, kinds: []jobKind{{"render", size(1, 4, 0), 30, 9 * time.Second, false, ""}}},
	}
	var leaves []team
	var walk func(spec *queue.Spec, path string, who identity)
	walk = func(spec *queue.Spec, path string, who identity) {
		if users := slices.Concat(spec.Submit.Users, spec.Admin.Users); len(users) > 0 {
			who.User = users[0]
		}
		who.Groups = slices.Concat(spec.Submit.Groups, spec.Admin.Groups, who.Groups)
		if !spec.Parent {
			leaves = append(leaves, team{queue: path, identity: who})
		}
		for _, child := range spec.Children {
			walk(child, path+"."+child.Name, who)
		}
	}
	walk(config.Root, config.Root.Name, identity{})
	for i, t := range teams {
		t.queue = "root." + t.name
		if len(leaves) > 0 {
			leaf := leaves[i*len(leaves)/len(teams)]
			t.queue = leaf.queue
			t.identity = leaf.identity
		}
		if t.identity.User == "" {
			t.identity.User = t.name
		}
	}
	return teams
}

func (t *team) submits(second int) bool {
	second %= cycleSeconds
	return t.from <= second && second < t.until && second%t.every == 0
}

func (t *team) job(random *rand.Rand) []mockcluster.Object {
	t.jobs++
	kind := t.kinds[t.jobs%len(t.kinds)]
	id := fmt.Sprint(kind.name, "-", t.jobs)
	count := kind.pods/2 + random.IntN(kind.pods/2+1)
	if kind.gang {
		count = kind.pods
	}
	var claims, pods []mockcluster.Object
	for i := range count {
		runTime := kind.runTime/2 + time.Duration(random.Int64N(int64(kind.runTime/2)))
		pod := t.pod(kind, id, fmt.Sprint(i), runTime)
		if kind.gpuMemory != "" {
			claims = append(claims, claimFor(pod, kind.gpuMemory))
		}
		pods = append(pods, pod)
	}
	return append(claims, pods...)
}

// pod returns a pod of the Job with an ID.
func (t *team) pod(kind jobKind, id, suffix string, runTime time.Duration) *v1.Pod {
	who, _ := json.Marshal(t.identity) // Strings always marshal.
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.name, Name: id + "-" + suffix, Annotations: map[string]string{
			appIDKey: id, "yunikorn.apache.org/queue": t.queue,
			"yunikorn.apache.org/user.info": string(who), runTimeKey: runTime.String(),
			"allot.dev/max-runtime": (kind.runTime + time.Second).String(),
		}},
		Spec: v1.PodSpec{SchedulerName: SchedulerName, Containers: []v1.Container{{
			Name: kind.name, Image: "none", Resources: v1.ResourceRequirements{Requests: kind.size},
		}}, TerminationGracePeriodSeconds: new(int64(1))},
	}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: id, UID: types.UID(id), Controller: new(true)}}
	if kind.gang {
		pod.Annotations["allot.dev/gang-size"] = fmt.Sprint(kind.pods)
	}
	return pod
}
