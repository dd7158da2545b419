package core

import (
	"fmt"
	"maps"
	"slices"
	"time"
	"unique"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// world is a random cluster that feeds the same events to several engines.
type world struct {
	engines []*Engine
	now     time.Time
	pods    map[string]*ledger.PodSpec
	binds   []decision.Member // every bind that was asked for, so that outcomes may come late or twice
	lookups []decision.Lookup
	made    int
	// unreserved turns reservations off.
	unreserved bool
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func (w *world) apply(event Event) {
	for _, e := range w.engines {
		e.Apply(w.now, event)
		switch event.(type) {
		case NodeSet, NodeGone:
			e.constraints.(interface{ WakeAll() }).WakeAll()
		}
	}
}

func (w *world) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"add pods": w.addPods, "add more pods": w.addPods, "change a pod": w.changePod, "end a pod": w.endPod, "end another": w.endPod,
		"answer a bind": w.answerBind, "set a node": w.setNode, "answer a look-up": w.answerLookup,
		"remove a node":        func(t *rapid.T) { w.apply(NodeGone{pick(t, "node", nodeNames...)}) },
		"reload":               func(t *rapid.T) { w.apply(Configured{w.drawConfig(t)}) },
		"wait":                 func(t *rapid.T) { w.now = w.now.Add(pick(t, "time", time.Second, 40*time.Second)) },
		"set a resource quota": w.setResourceQuota,
		"annotate": func(t *rapid.T) {
			w.apply(NamespaceSet{&queue.Namespace{Name: "x", Max: drawCapacity(t, false, true), MaxApplications: pick[int64](t, "apps", 0, 1)}})
		},
	}
}

var nodeNames = []string{"n0", "n1", "n2", "n3", "n4"}

func drawList(t *rapid.T, scale int64) resource.List {
	amounts := map[string]int64{
		"pods": scale * scale, "vcore": pick[int64](t, "vcore", 1, 2, 3) * 1000 * scale,
		"memory": pick[int64](t, "memory", 1, 1, 4) << 30 * scale, "gpu": pick[int64](t, "gpu", 0, 0, 0, 1) * scale,
	}
	maps.DeleteFunc(amounts, func(_ string, value int64) bool { return value == 0 })
	return resource.ListOf(amounts)
}

func (w *world) setResourceQuota(t *rapid.T) {
	w.apply(ResourceQuotaSet{"x", pick(t, "left", nil, resource.List{{Name: "vcore", Value: 3000}})})
}

func (w *world) setNode(t *rapid.T) {
	w.apply(NodeSet{&node.Spec{
		Name: pick(t, "node", nodeNames...), Capacity: drawList(t, 3),
		Labels: map[string]string{"zone": pick(t, "zone", "east", "west"), "pool": pick(t, "pool", "", "", "fast")},
	}})
}

func (w *world) addPods(t *rapid.T) {
	spec := ledger.PodSpec{
		Namespace: pick(t, "namespace", "x", "y"), Request: drawList(t, 1), Priority: pick[int32](t, "priority", 0, 0, 5),
		Submission: ledger.Submission{
			ID: pick(t, "app", "j", "k", "l", "m"), User: pick(t, "user", "ann", "bob"),
			Queue:  pick(t, "queue", "root.a", "root.b", "root.a.a", "root.a.b", "root.b.a", "root.c.d", ""),
			Groups: pick(t, "groups", nil, []string{"staff"}),
		},
		Created: w.now.UnixMicro() - pick[int64](t, "age", 0, 0, 5e6),
	}
	switch rapid.IntRange(0, 16).Draw(t, "oddity") {
	case 1:
		spec.Node, spec.Foreign = pick(t, "node", nodeNames...), true
	case 2:
		spec.Node = pick(t, "node", nodeNames...)
	case 3:
		spec.Class.Pinned, spec.Daemon = pick(t, "node", nodeNames...), true
	case 4:
		spec.Problem = "it is odd"
	case 5:
		spec.Driver = true
	case 6, 7:
		spec.Class.Nodes = unique.Make(pick(t, "zone", "zone:east", "zone:west", "zone:east?"))
	case 8:
		spec.Class.Peers = unique.Make("apart")
	case 9, 10:
		declared := &ledger.Declaration{Roles: []ledger.Role{{Min: pick(t, "size", 2, 3)}}, Indivisible: true, Timeout: time.Minute}
		declared.Total = pick(t, "total", nil, nil, resource.List{{Name: "vcore", Value: 7000}})
		spec.Member = &ledger.Membership{Gang: fmt.Sprint(w.made), Declares: declared}
	case 12:
		spec.Unevictable = true
	case 13:
		spec.Class.Pinned = pick(t, "node", nodeNames...)
		spec.Daemon = true
		spec.TenantDaemon = true
	case 11:
		roles := []ledger.Role{{Name: "first", Min: 1, Template: new(spec)}, {Name: "rest", Min: 2, Template: &ledger.PodSpec{Request: drawList(t, 1)}}}
		spec.Member = &ledger.Membership{Gang: fmt.Sprint(w.made), Role: "first", Declares: &ledger.Declaration{Roles: roles, Timeout: time.Minute}}
	}
	spec.MaxRuntime = pick(t, "max runtime", 0, 0, time.Minute, 10*time.Minute)
	for range rapid.IntRange(1, 5).Draw(t, "count") {
		w.made++
		pod := spec
		pod.UID, pod.Name = fmt.Sprint("uid", w.made), fmt.Sprint("pod", w.made)
		w.set(&pod)
	}
}

func (w *world) set(pod *ledger.PodSpec) {
	w.pods[pod.UID] = pod
	w.apply(PodSet{pod})
}

func (w *world) somePod(t *rapid.T) ledger.PodSpec {
	if len(w.pods) == 0 {
		t.Skip("no pod")
	}
	return *w.pods[pick(t, "pod", slices.Sorted(maps.Keys(w.pods))...)]
}

func (w *world) changePod(t *rapid.T) {
	pod := w.somePod(t)
	switch pick(t, "change", "size", "priority", "queue", "application", "problem", "bound") {
	case "size":
		pod.Request = drawList(t, 1)
	case "priority":
		pod.Priority++
	case "queue":
		pod.Submission.Queue = "root.b"
	case "application":
		pod.Submission.ID = "k"
	case "problem":
		pod.Problem = pick(t, "problem", "", "it is odd")
	case "bound":
		if pod.Node == "" {
			pod.Node = pick(t, "node", nodeNames...)
		}
	}
	w.set(&pod)
}

func (w *world) endPod(t *rapid.T) {
	uid := w.somePod(t).UID
	delete(w.pods, uid)
	w.apply(PodGone{UID: uid, Succeeded: rapid.Bool().Draw(t, "succeeded")})
}

func (w *world) answerBind(t *rapid.T) {
	if len(w.binds) == 0 {
		t.Skip("no bind")
	}
	m := w.binds[len(w.binds)-1-rapid.IntRange(0, len(w.binds)-1).Draw(t, "bind")]
	w.apply(Outcome{m.Pod.UID, m.Attempt, pick(t, "failure", "", "refused")})
}

func (w *world) answerLookup(t *rapid.T) {
	if len(w.lookups) == 0 {
		t.Skip("no look-up")
	}
	w.apply(GroupsFound{w.lookups[0], []string{"staff"}, pick(t, "failure", "", "", "down")})
	w.lookups = w.lookups[1:]
}

func drawCapacity(t *rapid.T, weights, absolute bool) queue.Capacity {
	switch kind := rapid.IntRange(0, 5).Draw(t, "capacity"); {
	case kind == 1 || kind == 2:
		return queue.Capacity{ByName: map[string]queue.Share{"vcore": {Amount: pick[int64](t, "vcore", 2000, 5000, 9000)}}}
	case kind == 3 && !absolute:
		return queue.Capacity{Every: &queue.Share{Form: queue.Percent, Ratio: pick(t, "percent", 30.0, 50)}}
	case kind == 4 && weights:
		return queue.Capacity{Every: &queue.Share{Form: queue.Weight, Ratio: pick(t, "weight", 1.0, 3)}}
	}
	return queue.Capacity{}
}

// drawConfig draws trees that the loader would refuse too: the engine must keep its books under any.
func (w *world) drawConfig(t *rapid.T) *queue.Config {
	config := &queue.Config{
		Root: drawQueue(t, "root", 0), NodePolicy: policyOf(rapid.Bool().Draw(t, "binpacking"), nil),
		Rules:       []queue.Rule{{Kind: queue.Provided, Create: rapid.Bool().Draw(t, "create")}, {Kind: queue.Tag, Value: queue.NamespaceTag, Create: true}}[:pick(t, "rules", 2, 1)],
		Reservation: queue.Reservation{Disabled: w.unreserved},
		Preemption:  queue.Preemption{Quota: rapid.Bool().Draw(t, "quota preemption")},
		Resolver:    pick(t, "resolver", queue.OwnName, queue.OwnName, queue.OwnName, queue.LDAP),
	}
	if rapid.Bool().Draw(t, "pools") {
		config.Pools = []queue.PoolSpec{{Name: "fast", Selector: map[string]string{"pool": "fast"}, Lending: rapid.Bool().Draw(t, "lending")}}
	}
	return config
}

func drawQueue(t *rapid.T, name string, depth int) *queue.Spec {
	spec := &queue.Spec{Name: name, Submit: queue.ACL{Everyone: true}, Parent: depth == 0 || depth == 1 && rapid.Bool().Draw(t, "parent")}
	if depth > 0 {
		spec.Guaranteed, spec.Max = drawCapacity(t, true, false), drawCapacity(t, false, false)
	}
	settings := &spec.Settings
	settings.ApplicationOrder = pick(t, "order", "", "fair", "fair-by-size")
	settings.QueueOrder = pick(t, "queue order", "", "utilization", "priority-utilization")
	settings.PreemptionDelay, settings.QuotaDelay = 5*time.Second, 10*time.Second
	settings.Intraqueue = pick(t, "intraqueue", queue.NoIntraqueue, queue.ByPriority)
	switch rapid.IntRange(0, 18).Draw(t, "oddity") {
	case 1, 2:
		spec.MaxApplications = 1
	case 3, 4:
		spec.Limits = []queue.Limit{{Users: []string{"*"}, MaxResources: resource.List{{Name: "vcore", Value: 4000}}, MaxApplications: 2}}
	case 5:
		spec.Limits = []queue.Limit{{Groups: []string{"staff", "*"}, MaxResources: resource.List{{Name: "vcore", Value: 5000}}}}
	case 6, 7:
		if depth > 0 {
			spec.Pools = map[string]queue.PoolTerms{"fast": {Guaranteed: drawCapacity(t, true, false), Max: drawCapacity(t, false, false)}}
		}
	case 8:
		settings.MinUserPercent, settings.UserLimitFactor = 25, pick(t, "factor", 0.0, 1)
	case 9:
		settings.MaxDriverPercent = 10
	case 10:
		settings.PriorityOffset, settings.PriorityFence = 3, rapid.Bool().Draw(t, "fence")
	case 11:
		settings.IgnorePriority = true
	case 12:
		settings.Stopped = depth > 0
	case 13:
		settings.MaxLifetime = time.Minute
	case 14:
		spec.MaxPod = resource.List{{Name: "vcore", Value: 2000}}
	case 17:
		settings.LargestMaxRuntime = 5 * time.Minute
	case 15, 16:
		spec.Lendable = queue.Capacity{Every: &queue.Share{Form: queue.Percent, Ratio: pick(t, "lendable", 0.0, 50)}}
	}
	if spec.Parent {
		for _, child := range []string{"a", "b"}[:pick(t, "children", 2, 1)] {
			spec.Children = append(spec.Children, drawQueue(t, child, depth+1))
		}
	}
	return spec
}

func policyOf(binpacking bool, weights map[string]float64) node.Policy {
	if binpacking {
		return node.Policy{Order: node.Binpacking, Weights: weights}
	}
	return node.Policy{Weights: weights}
}
