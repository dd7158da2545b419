package api

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const changingQueues = `partitions:
  - nodepools: [{name: big, selector: {kind: big}}]
    queues:
      - name: root
        submitacl: "*"
        properties: {preemption.delay: 1s}
        limits: [{users: ["*"], maxresources: {vcore: 22}}]
        queues:
          - name: org
            queues:
              - {name: a, resources: {guaranteed: {vcore: 8}}, pools: {big: {guaranteed: 75%}}}
              - {name: b, resources: {guaranteed: {vcore: 4}, lendable: 0%}, pools: {big: {guaranteed: 25%}}, properties: {user.limit.factor: 2}}
          - {name: c, resources: {max: 75%}, maxapplications: 4}
`

// withExecutors makes a pod the driver of a gang whose executors do not exist yet.
func withExecutors(count int) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Annotations["yunikorn.apache.org/task-group-name"] = "driver"
		p.Annotations["yunikorn.apache.org/task-groups"] = fmt.Sprintf(`[{"name": "driver", "minMember": 1, "minResource": {"cpu": "1"}},
			{"name": "executor", "minMember": %d, "minResource": {"cpu": "1"}}]`, count)
	}
}

func inGangOf(size int) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Annotations["allot.dev/gang-size"] = fmt.Sprint(size) }
}

func gated(p *corev1.Pod) {
	p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/wait"}}
}

func invalid(p *corev1.Pod) { p.Annotations["allot.dev/max-runtime"] = "soon" }

func lingering(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = new(int64(30)) }

func (r *rig) addLabelledNode(name string, cpu int, kind string) {
	node := &corev1.Node{Status: corev1.NodeStatus{Allocatable: cores(cpu)}}
	node.Name = name
	node.Labels = map[string]string{"kind": kind}
	node.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("100")
	r.must(r.cluster.Add(node))
}

// change does one random thing to the cluster.
func (r *rig) change(random *rand.Rand, step int) {
	pods := mockcluster.List[corev1.Pod](r.cluster, "")
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	if len(pods) > 0 && random.IntN(5) < 2 {
		for range 1 + random.IntN(4) {
			pod := pods[random.IntN(len(pods))]
			// It may have gone since the list.
			_ = r.cluster.SetPhase(pod.Namespace, pod.Name, []corev1.PodPhase{corev1.PodSucceeded, corev1.PodFailed}[random.IntN(2)])
		}
		return
	}
	count, cpu := 1+random.IntN(5), 1+random.IntN(2)
	edits := []func(*corev1.Pod){lingering}
	switch random.IntN(10) {
	case 0, 1:
		count, cpu = 1, 1
		edits = append(edits, withExecutors(1+random.IntN(3)))
	case 2, 3, 4:
		edits = append(edits, inGangOf(max(count-random.IntN(2), 1)))
	case 5:
		edits = append(edits, []func(*corev1.Pod){gated, invalid, unevictable}[random.IntN(3)])
	case 6:
		edits = append(edits, func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"kind": "big"} })
	case 7:
		if step%3 == 0 {
			count = 1
			edits = append(edits, func(p *corev1.Pod) { p.Spec.SchedulerName, p.Spec.NodeName = "other", "n1" })
		}
	}
	job := fmt.Sprint([]string{"red", "blue"}[random.IntN(2)], "-job", step)
	r.createPods(job, []string{"root.org.a", "root.org.b", "root.c"}[random.IntN(3)], count, cpu, edits...)
}

// reading is the answers of one page or command. Time passes between them, and the cluster goes on.
type reading struct {
	*rig
	token, moment string
	met           map[string]int // what the readings have had to add up
}

func readAt[T any](r *reading, path string) T {
	r.t.Helper()
	time.Sleep(10 * time.Millisecond)
	return get[T](r.rig, r.token, path, v1.MomentHeader, r.moment)
}

// tally is a usage as it is added up here.
type tally map[string]int64

func (t tally) addAmounts(prefix string, amounts v1.Resources, times int64) {
	for name, value := range amounts {
		t[prefix+" "+name] += value * times
	}
}

func (t tally) add(u v1.Usage) tally {
	for prefix, amounts := range map[string]v1.Resources{"used": u.Used, "held": u.Held, "promised": u.Promised, "leaving": u.Leaving, "pending": u.Pending} {
		t.addAmounts(prefix, amounts, 1)
	}
	return t.addCounts(u.PodCounts)
}

func (t tally) addCounts(counts v1.PodCounts) tally {
	t["waiting"] += int64(counts.WaitingPods)
	t["held"] += int64(counts.HeldPods)
	t["placed"] += int64(counts.PlacedPods)
	return t
}

func (t tally) addPod(p v1.Pod) {
	count := int64(max(p.StandsFor, 1))
	t[map[string]string{"Waiting": "waiting", "Promised": "waiting", "Held": "held", "Binding": "placed", "Running": "placed", "Leaving": "placed"}[p.State]] += count
	switch p.State {
	case "Waiting":
		t.addAmounts("pending", p.Request, count)
		return
	case "Held", "Promised", "Leaving":
		t.addAmounts(strings.ToLower(p.State), p.Request, 1)
	}
	t.addAmounts("used", p.Request, 1)
}

func tallyOf(pods []v1.Pod, wanted func(v1.Pod) bool) tally {
	t := tally{}
	for _, p := range keep(pods, wanted) {
		t.addPod(p)
	}
	return t
}

func anyPod(v1.Pod) bool { return true }

func (r *reading) same(what string, shown, sum tally) {
	r.t.Helper()
	for _, t := range []tally{shown, sum} {
		maps.DeleteFunc(t, func(_ string, value int64) bool { return value == 0 })
	}
	if !maps.Equal(shown, sum) {
		r.t.Fatalf("for %s, %s shows\n%v, and its parts add up to\n%v", r.token, what, shown, sum)
	}
}

func (r *reading) checkNodes() (all tally) {
	all = tally{}
	for _, n := range readAt[v1.NodeList](r, "/api/v1/nodes").Items {
		list := readAt[v1.PodList](r, "/api/v1/nodes/"+n.Name+"/pods?standIns=true")
		sum := tallyOf(list.Items, anyPod)
		if hidden := list.Hidden; hidden != nil {
			r.met["hidden pods"]++
			r.same(n.Name, tally{"vcore": n.Used["vcore"], "pods": int64(n.Pods)},
				tally{"vcore": sum["used vcore"] + hidden.Used["vcore"], "pods": int64(list.Total + hidden.Pods)})
		} else {
			r.same(n.Name, tally{}.add(n.Usage), sum)
		}
		all.add(n.Usage)
	}
	return all
}

func (r *reading) checkApplication(app v1.Application) {
	path := "/api/v1/namespaces/" + app.Namespace + "/applications/" + app.ID
	pods := readAt[v1.PodList](r, path+"/pods?standIns=true").Items
	r.same(app.ID, tally{}.add(app.Usage), tallyOf(pods, anyPod))
	for _, p := range pods {
		r.met[p.State]++
	}
	counts := func(t tally) tally { return tally{"waiting": t["waiting"], "held": t["held"], "placed": t["placed"]} }
	for _, g := range app.Gangs {
		r.met["a gang that is "+g.State]++
		inGang := func(p v1.Pod) bool { return p.Gang != nil && *p.Gang == g.Name }
		r.same("the gang of "+app.ID, tally{}.addCounts(v1.PodCounts{WaitingPods: g.Waiting, HeldPods: g.Held, PlacedPods: g.Placed}), counts(tallyOf(pods, inGang)))
		for _, role := range g.Roles {
			r.same("a role of "+app.ID, tally{}.addCounts(v1.PodCounts{WaitingPods: role.Waiting, HeldPods: role.Held, PlacedPods: role.Placed}),
				counts(tallyOf(pods, func(p v1.Pod) bool { return inGang(p) && p.Role == role.Name })))
		}
	}
	if app.WaitingPods > 0 {
		r.checkWhy(path+"/why", app.WaitingPods)
	}
}

func (r *reading) checkWhy(path string, waiting int) {
	why := readAt[v1.Why](r, path)
	explained := why.UntoldPods + why.OtherPods + why.HiddenPods
	for _, b := range why.Blocks {
		explained += b.Pods
		r.met[b.Reason.Kind]++
		sum := b.Reason.Arithmetic
		if sum == nil || b.Resource == "" || b.Reason.Kind == "Unschedulable" {
			continue
		}
		held := b.HeldByOthers + b.Apart
		for _, h := range b.Holders {
			held += h.Amount
		}
		if held != sum.Used || b.Apart < 0 || sum.Used+sum.Ahead+sum.Need <= sum.Limit {
			r.t.Fatalf("for %s, %s has %+v beside holders of %v: %+v", r.token, path, *sum, held, b)
		}
		if sum.Ahead > 0 {
			r.met["earlier pods"]++
		}
	}
	r.same(path, tally{"waiting": int64(waiting)}, tally{"waiting": int64(explained)})
}

func (r *reading) checkQueues(apps []v1.Application) {
	queues := readAt[v1.QueueList](r, "/api/v1/queues").Items
	inPool := map[string][]v1.Application{}
	for pool := range queues[0].Pools {
		inPool[pool] = readAt[v1.ApplicationList](r, "/api/v1/applications?state=active&pool="+pool).Items
	}
	for _, q := range queues {
		below := func(apps []v1.Application) tally {
			sum := tally{}
			for _, app := range apps {
				if strings.HasPrefix(app.Queue+".", q.Path+".") {
					sum.add(app.Usage)
				}
			}
			return sum
		}
		pools := tally{}
		for pool, in := range q.Pools {
			pools.add(in.Usage)
			if r.token == "admin" {
				r.same(q.Path+" in "+pool, tally{}.add(in.Usage), below(inPool[pool]))
			}
			r.checkWhy("/api/v1/queues/"+q.Path+"/why?pool="+pool, in.WaitingPods)
		}
		r.same(q.Path+" over its pools", tally{}.add(q.Usage), pools)
		if r.token == "admin" {
			r.same(q.Path, tally{}.add(q.Usage), below(apps))
		}
		// YuniKorn's route has the engine's own books.
		booked := readAt[yunikorn.Queue](r, "/ws/v1/partition/default/queue/"+q.Path)
		r.same(q.Path+" beside the books", tally{"used": q.Used["vcore"], "leaving": q.Leaving["vcore"]}, tally{"used": booked.Allocated["vcore"], "leaving": booked.Preempting["vcore"]})
	}
	r.checkTimeline(queues)
}

func (r *reading) checkTimeline(queues []v1.Queue) {
	for _, lane := range readAt[v1.Timeline](r, "/api/v1/timeline").Items {
		q := queues[slices.IndexFunc(queues, func(q v1.Queue) bool { return q.Path == lane.Queue })]
		sum := tally{}
		for kind, spans := range map[string][]v1.Span{"running": lane.Running, "waiting": lane.Waiting} {
			for _, span := range spans {
				sum[kind] += int64(span.Pods)
				sum["vcore"] += span.Request["vcore"]
			}
		}
		r.same("the lane of "+q.Path, tally{"running": int64(q.PlacedPods + q.HeldPods), "waiting": int64(q.WaitingPods), "vcore": q.Used["vcore"] + q.Pending["vcore"]}, sum)
	}
}

func (r *reading) check() {
	r.moment = r.send(r.token, "/api/v1/cluster", "").Header().Get(v1.MomentHeader)
	cluster := readAt[v1.Cluster](r, "/api/v1/cluster")
	pools := tally{}
	for _, pool := range cluster.Pools {
		pools.addCounts(pool.PodCounts)
	}
	r.same("the cluster over its pools", tally{}.addCounts(cluster.PodCounts), pools)
	nodes := r.checkNodes()
	r.same("the cluster over its nodes", tally{"placed": int64(cluster.PlacedPods), "held": int64(cluster.HeldPods)}, tally{"placed": nodes["placed"], "held": nodes["held"]})
	apps := readAt[v1.ApplicationList](r, "/api/v1/applications?state=active").Items
	byUser := map[string]tally{"red-user": {}, "blue-user": {}}
	for _, app := range apps {
		r.checkApplication(app)
		if app.Queue != "" {
			byUser[app.User].add(app.Usage)
		}
	}
	for _, user := range readAt[v1.UserList](r, "/api/v1/users").Items {
		r.same(user.Name, tally{}.add(user.Usage), byUser[user.Name])
	}
	r.checkQueues(apps)
}

// The cluster changes while it is read, and between a change and the next round of reasons.
func TestEverySumHoldsOnAChangingCluster(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(4) {
		onMock(t, changingQueues, func(r *rig) {
			r.cluster.StartKubelet(r.t.Context(), mockcluster.Kubelet{StopDelay: 4 * time.Second})
			r.addLabelledNode("n1", 8, "plain")
			r.addLabelledNode("n2", 8, "plain")
			r.addLabelledNode("n3", 12, "big")
			random := rand.New(rand.NewPCG(seed, 1))
			for step := range 40 {
				r.change(random, step)
				time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
				(&reading{rig: r, token: []string{"admin", "red"}[step%2], met: met}).check()
			}
		})
	}
	for _, thing := range []string{
		"Held", "Promised", "Leaving", "hidden pods", "earlier pods", "a gang that is Claiming", "a gang that is Started", "a gang that is Formed",
		"UserLimit", "MaxApplications", "NotLent", "Unschedulable", "Preempting", "SchedulingGated",
	} {
		if met[thing] == 0 {
			t.Errorf("no reading had %s, in %v", thing, met)
		}
	}
}
