package constraints

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/events"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 300) }

// TestShortcutsAgreeWithThePlugins runs the engine with every shortcut (classes,
// sieves, the fast path, remembered refusals, wake-ups) beside kube-scheduler's
// default profile on its own snapshot, built afresh for every question. Each pod
// must go to a node that the profile accepts and that no other beats, and no pod
// may wait that the profile would place. Before and after each round, the trial of
// every waiting pod must say of every node what the profile says, and score it alike.
func TestShortcutsAgreeWithThePlugins(t *testing.T) {
	newWorld := worlds(t)
	var fast, slow, waited int
	refusals := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(pick(t, "sample", defaultSample, 2))
		w.refusals = refusals
		for range 4 {
			w.setNode(t)
		}
		t.Repeat(map[string]func(*rapid.T){
			"set a node": w.setNode, "remove a node": w.removeNode, "add pods": w.addPods, "add more pods": w.addPods,
			"end a pod": w.endPod, "change a pod": w.changePod,
			"label a namespace":       func(t *rapid.T) { w.setTeam(pick(t, "namespace", "x", "y"), pick(t, "team", "x", "y")) },
			"have the census dropped": func(*rapid.T) { w.c.census.cost += 1 << 20 },
			"": func(t *rapid.T) {
				w.refresh()
				w.checkFilters(t)
				f, s := w.schedule(t)
				w.checkFilters(t)
				fast = fast + f
				slow = slow + s
				waited = waited + w.checkWaiting(t)
			},
		})
	})
	if testing.Short() || t.Failed() {
		return // A run that is cut short cannot meet every case.
	}
	if min(fast, slow, waited) < 100 {
		t.Errorf("%d pods took the fast path, %d met the plugins and %d waited; too few to tell", fast, slow, waited)
	}
	for _, r := range []*refusal{lacksLabel, tooSkewed, notNear, notFar, repelled, awayFromVolume, {cause: outsideRegion}, {cause: scoredLower}} {
		if refusals[r.cause] < 20 {
			t.Errorf("%d nodes %s; too few to tell", refusals[r.cause], r.cause)
		}
	}
}

// worlds returns a function that makes an empty world, and ends the last.
func worlds(t *testing.T) func(sample int) *world {
	t.Helper()
	ctx := t.Context()
	client, watcher := newClient(t)
	c, err := New(ctx, client, watcher, watch.Served{}, &events.FakeRecorder{})
	if err != nil {
		t.Fatal(err)
	}
	judge := newJudge(t, client, watcher.Factory)
	if err := errors.Join(watcher.Start(ctx), watcher.AwaitAll(ctx)); err != nil {
		t.Fatal(err)
	}
	return func(sample int) *world {
		reset(c)
		c.sample = sample
		w := &world{c: c, judge: judge, engine: newEngine(c), names: slices.Clone(nodeNames), nodes: map[string]*v1.Node{}, pods: map[string]*v1.Pod{}}
		for _, name := range []string{"x", "y"} {
			w.setTeam(name, name)
		}
		return w
	}
}

// reset has the constraints forget all nodes and pods.
func reset(c *Constraints) {
	c.snapshot = newSnapshot()
	c.terms = newTerms()
	c.unbound = newUnbound()
	c.waiters = newWaiters()
	c.rater = rater{}
	c.census = newCensus(&c.snapshot)
	c.moves = nil
	clear(c.mirrored)
}

func newEngine(c place.Constraints) *core.Engine {
	root := &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}}
	return core.New(&queue.Config{Root: root, Rules: []queue.Rule{{Kind: queue.User, Create: true}}, Reservation: queue.Reservation{Disabled: true}}, c)
}

var volumeTerms = map[string][]v1.NodeSelectorTerm{
	"east": {inZone("east")}, "either": {inZone("west"), inZone("north")}, "n1": {onHost("n1")}, "mixed": {onHost("n2"), inZone("south")},
}

// newClient gives a cluster with two namespaces, and in each some bound claims: those of volumeTerms, and one for a single pod.
func newClient(t *testing.T) (kubernetes.Interface, *watch.Watcher) {
	t.Helper()
	cluster := mockcluster.New(mockcluster.Options{})
	for _, namespace := range []string{"x", "y"} {
		objects := []mockcluster.Object{&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"team": namespace}}}}
		for _, name := range []string{"east", "either", "n1", "mixed", "single"} {
			mode := v1.ReadWriteOncePod
			volume := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: namespace + name}}
			if terms := volumeTerms[name]; terms != nil {
				mode = v1.ReadWriteMany
				volume.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: "disks", VolumeHandle: volume.Name}
				volume.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: terms}}
			}
			objects = append(objects, volume, &v1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
				Spec:       v1.PersistentVolumeClaimSpec{VolumeName: volume.Name, AccessModes: []v1.PersistentVolumeAccessMode{mode}},
			})
		}
		if err := cluster.Add(objects...); err != nil {
			t.Fatal(err)
		}
	}
	client, err := kube.NewClient(cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	return client, watch.New(client, "x", nil, func(watch.Change) {})
}

// judge is kube-scheduler's default profile, without the plugins that weigh free room.
type judge struct {
	ctx context.Context
	framework.Framework
	snapshot *currentSnapshot
}

type currentSnapshot struct{ *cache.Snapshot }

func newJudge(t *testing.T, client kubernetes.Interface, factory informers.SharedInformerFactory) *judge {
	t.Helper()
	defaults, err := latest.Default()
	if err != nil {
		t.Fatal(err)
	}
	profile := &defaults.Profiles[0]
	j := &judge{ctx: t.Context(), snapshot: &currentSnapshot{}}
	for _, plugin := range profile.PluginConfig {
		if args, ok := plugin.Args.(*config.PodTopologySpreadArgs); ok {
			args.DefaultingType = config.ListDefaulting // allot has no default spread.
		}
	}
	profile.Plugins.MultiPoint.Enabled = slices.DeleteFunc(profile.Plugins.MultiPoint.Enabled, func(p config.Plugin) bool {
		return slices.Contains([]string{names.DefaultPreemption, names.DynamicResources, names.NodeResourcesBalancedAllocation, names.ImageLocality}, p.Name)
	})
	profile.Plugins.Score.Disabled = []config.Plugin{{Name: names.NodeResourcesFit}}
	j.Framework, err = runtime.NewFramework(j.ctx, plugins.NewInTreeRegistry(), profile,
		runtime.WithClientSet(client), runtime.WithInformerFactory(factory), runtime.WithSnapshotSharedLister(j.snapshot), runtime.WithParallelism(1),
		runtime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(factory.Storage().V1().CSINodes().Lister())))
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// passing returns the nodes that pass all filters.
func (j *judge) passing(pod *v1.Pod) (*framework.CycleState, []fwk.NodeInfo) {
	state := framework.NewCycleState()
	if _, status, _ := j.RunPreFilterPlugins(j.ctx, state, pod); !status.IsSuccess() {
		return state, nil
	}
	all, _ := j.snapshot.List()
	nodes := slices.DeleteFunc(slices.Clone(all), func(n fwk.NodeInfo) bool { return !j.RunFilterPlugins(j.ctx, state, pod, n).IsSuccess() })
	slices.SortFunc(nodes, func(a, b fwk.NodeInfo) int { return strings.Compare(a.Node().Name, b.Node().Name) })
	return state, nodes
}

// scores returns each plugin's score, for each node.
func (j *judge) scores(t *rapid.T, state *framework.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) []fwk.NodePluginScores {
	if status := j.RunPreScorePlugins(j.ctx, state, pod, nodes); !status.IsSuccess() {
		t.Fatal(status)
	}
	results, status := j.RunScorePlugins(j.ctx, state, pod, nodes)
	if !status.IsSuccess() {
		t.Fatal(status)
	}
	return results
}

// sum adds up some plugins' scores for each node.
func sum(results []fwk.NodePluginScores, plugins ...string) []int64 {
	sums := make([]int64, len(results))
	for i, result := range results {
		for _, score := range result.Scores {
			if slices.Contains(plugins, score.Name) {
				sums[i] += score.Score
			}
		}
	}
	return sums
}

var peerScorers = []string{names.PodTopologySpread, names.InterPodAffinity, names.VolumeBinding}

// best returns the nodes that pass all filters and that none beats: first in taints, then in node affinity, then in
// the other scores together. How those are weighed against each other depends on which nodes are compared, in kube-scheduler too.
// So for a search that takes a sample they count only where no weighing is needed: with one spread at most, and a node that both plugins like best.
func (j *judge) best(t *rapid.T, pod *v1.Pod, sampled bool) []string {
	state, nodes := j.passing(pod)
	if len(nodes) == 0 {
		return nil
	}
	results := j.scores(t, state, pod, nodes)
	top := func(plugins ...string) []fwk.NodeInfo {
		scores := sum(results, plugins...)
		var top []fwk.NodeInfo
		for i, n := range nodes {
			if scores[i] == slices.Max(scores) {
				top = append(top, n)
			}
		}
		return top
	}
	for _, plugin := range []string{names.TaintToleration, names.NodeAffinity} {
		if kept := top(plugin); len(kept) < len(nodes) {
			nodes = kept
			results = j.scores(t, state, pod, nodes)
		}
	}
	soft := slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), func(s v1.TopologySpreadConstraint) bool { return s.WhenUnsatisfiable != v1.ScheduleAnyway })
	spread := top(names.PodTopologySpread)
	agreed := slices.ContainsFunc(top(names.InterPodAffinity), func(n fwk.NodeInfo) bool { return slices.Contains(spread, n) })
	if !sampled || agreed && len(soft) <= 1 {
		nodes = top(peerScorers...)
	}
	var best []string
	for _, n := range nodes {
		best = append(best, n.Node().Name)
	}
	return best
}

type world struct {
	c      *Constraints
	judge  *judge
	engine *core.Engine
	names  []string // that nodes may have
	nodes  map[string]*v1.Node
	pods   map[string]*v1.Pod
	made   int
	// refusals counts the causes that were compared.
	refusals map[string]int
}

var now = time.Unix(1e9, 0)

func (w *world) takeSnapshot() {
	bound := slices.DeleteFunc(slices.Collect(maps.Values(w.pods)), func(pod *v1.Pod) bool { return w.nodes[pod.Spec.NodeName] == nil })
	w.judge.snapshot.Snapshot = cache.NewSnapshot(bound, slices.Collect(maps.Values(w.nodes)))
}

func (w *world) setPod(pod *v1.Pod) {
	w.pods[pod.Name] = pod
	spec := translate.New([]string{""}, translate.ByPod).Pod(pod)
	w.c.SetPod(spec)
	w.engine.Apply(now, core.PodSet{Pod: spec})
}

// setTeam labels a namespace. The judge's informer has it at once, as the constraints do.
func (w *world) setTeam(name, team string) {
	namespace := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": team}}}
	_ = w.judge.SharedInformerFactory().Core().V1().Namespaces().Informer().GetStore().Update(namespace) // It has a name.
	w.c.Observe(watch.Change{New: namespace})
}

func (w *world) refresh() {
	outdated := w.c.TakeOutdated(math.MaxInt).Pods
	for _, uid := range slices.Sorted(maps.Keys(outdated)) {
		w.setPod(outdated[uid])
	}
}

// checkFilters compares the trials' answers with the profile's, on the nodes that the sieves let through.
func (w *world) checkFilters(t *rapid.T) {
	w.takeSnapshot()
	for _, spec := range w.engine.Inspect().Unbound() {
		if spec.Class.Fast() {
			continue
		}
		pod := translate.Object(spec)
		state := framework.NewCycleState()
		trial, stop := w.c.Begin(spec)
		if _, status, _ := w.judge.RunPreFilterPlugins(w.judge.ctx, state, pod); (stop == nil) != status.IsSuccess() {
			t.Fatalf("%s is stopped for %v, and the plugins say %v", pod.Name, stop, status)
		}
		for name, object := range w.nodes {
			n := translate.Node(object)
			if stop != nil || w.c.Rate(spec, n).Refusal != "" {
				continue
			}
			info, _ := w.judge.snapshot.Get(name)
			want := w.judge.RunFilterPlugins(w.judge.ctx, state, pod, info)
			got, err := trial.Filter(n)
			// Where several plugins refuse a node, the first to be asked gives the cause.
			samePlugin := want != nil && slices.Equal(trial.(*Trial).refusers, []string{want.Plugin()})
			noRoom := want != nil && want.Plugin() == names.NodeResourcesFit
			if err != nil || !noRoom && (got == "") != want.IsSuccess() || samePlugin && got != cause(want) {
				t.Fatalf("%s on %s: the trial says %q and %v, and the plugins %v", pod.Name, name, got, err, want)
			}
			if region := trial.Region(); want.IsSuccess() && !within(region, object) {
				t.Fatalf("%s may use %s, which is not in its region %v", pod.Name, name, region)
			} else if !within(region, object) {
				w.refusals[outsideRegion]++
			}
			w.refusals[got]++
			trial.(*Trial).refusers = nil
		}
		if stop == nil {
			w.checkScores(t, trial.(*Trial), pod)
		}
	}
}

// checkScores compares a trial's scores with the profile's, for all nodes that pass and for fewer and fewer of them.
func (w *world) checkScores(t *rapid.T, trial *Trial, pod *v1.Pod) {
	state, nodes := w.judge.passing(pod)
	for ; len(nodes) > 1; nodes = nodes[2:] {
		var specs []*node.Spec
		for _, n := range nodes {
			specs = append(specs, translate.Node(n.Node()))
		}
		got, err := trial.scores(specs)
		want := sum(w.judge.scores(t, state, pod, nodes), peerScorers...)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s scores its nodes %v with the error %v, and the plugins %v", pod.Name, got, err, want)
		}
		if slices.Min(want) < slices.Max(want) {
			w.refusals[scoredLower]++
		}
	}
}

const (
	outsideRegion = "were outside a region"
	scoredLower   = "scored lower than another"
)

func within(r place.Region, n *v1.Node) bool {
	return (r.Node == "" || r.Node == n.Name) && (r.Label == "" || slices.Contains(r.Values, n.Labels[r.Label]))
}

func (w *world) schedule(t *rapid.T) (fast, slow int) {
	for {
		decisions, wake := w.engine.Step(now, 1)
		if len(decisions) == 0 && !wake.Equal(now) {
			return fast, slow
		}
		for _, d := range decisions {
			member := d.(*decision.Start).Members[0]
			pod := translate.Object(member.Pod).DeepCopy()
			w.takeSnapshot()
			if best := w.judge.best(t, pod, w.c.sample < len(w.nodes)); !slices.Contains(best, member.Node) {
				t.Fatalf("%s went to %s, and the plugins choose among %v", pod.Name, member.Node, best)
			}
			if member.Trial == nil {
				fast++
			} else {
				slow++
			}
			pod.Spec.NodeName = member.Node
			w.setPod(pod)
		}
	}
}

func (w *world) checkWaiting(t *rapid.T) (waiting int) {
	w.takeSnapshot()
	for _, spec := range w.engine.Inspect().Unbound() {
		if best := w.judge.best(t, translate.Object(spec), false); len(best) > 0 {
			t.Fatalf("%s waits, and the plugins would put it on %v", spec.Name, best)
		}
		waiting++
	}
	return waiting
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func cores(n int64) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: *apiresource.NewQuantity(n, apiresource.DecimalSI)}
}

var nodeNames = []string{"n0", "n1", "n2", "n3", "n4", "n5"}

func (w *world) setNode(t *rapid.T) { w.setNamedNode(t, pick(t, "node", w.names...)) }

func (w *world) setNamedNode(t *rapid.T, name string) {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}}}
	if zone := pick(t, "zone", "east", "west", "north", "south", ""); zone != "" {
		node.Labels["zone"] = zone
	}
	node.Status.Allocatable = cores(pick[int64](t, "cores", 8, 3))
	node.Status.Allocatable[v1.ResourcePods] = apiresource.MustParse("9")
	switch rapid.IntRange(0, 8).Draw(t, "oddity") {
	case 1, 2:
		node.Spec.Taints = []v1.Taint{{Key: "special", Effect: pick(t, "effect", v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule)}}
	case 3:
		node.Spec.Unschedulable = true
	case 4:
		node.Status.DeclaredFeatures = []string{"RestartAllContainersOnContainerExits"}
	case 5:
		node.Labels[v1.LabelHostname] = "n0"
	}
	w.nodes[name] = node
	w.c.SetNode(node)
	w.engine.Apply(now, core.NodeSet{Node: translate.Node(node)})
}

// removeNode may leave the node's pods, which count again if it comes back. Those with
// claims go: kube-scheduler would give a single pod's claim to another, and allot waits for the first to end.
func (w *world) removeNode(t *rapid.T) {
	name := pick(t, "node", nodeNames...)
	delete(w.nodes, name)
	w.engine.Apply(now, core.NodeGone{Name: name})
	w.c.RemoveNode(name)
	leave := rapid.Bool().Draw(t, "leave its pods")
	for _, podName := range slices.Sorted(maps.Keys(w.pods)) {
		if pod := w.pods[podName]; pod.Spec.NodeName == name && (!leave || len(claimsOf(pod)) > 0) {
			w.removePod(pod)
		}
	}
}

func (w *world) somePod(t *rapid.T) *v1.Pod {
	if len(w.pods) == 0 {
		t.Skip("no pod")
	}
	return w.pods[pick(t, "pod", slices.Sorted(maps.Keys(w.pods))...)]
}

func (w *world) endPod(t *rapid.T) { w.removePod(w.somePod(t)) }

func (w *world) removePod(pod *v1.Pod) {
	delete(w.pods, pod.Name)
	w.engine.Apply(now, core.PodGone{UID: string(pod.UID)})
	w.c.RemovePod(pod.UID)
}

func (w *world) changePod(t *rapid.T) {
	pod := w.somePod(t).DeepCopy()
	if pod.Spec.NodeName != "" && rapid.Bool().Draw(t, "terminate") {
		pod.DeletionTimestamp = &metav1.Time{Time: now}
	} else {
		pod.Labels["app"] = pick(t, "app", "a", "b", "c")
	}
	w.setPod(pod)
}

// addPods adds like pods that differ in their labels, so that a class which is too coarse shows.
func (w *world) addPods(t *rapid.T) {
	spec := v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: cores(pick[int64](t, "cores", 1, 2))}}}, Affinity: &v1.Affinity{}}
	for range pick(t, "constraints", 1, 0, 0, 2, 3) {
		constrain(t, &spec)
	}
	for range rapid.IntRange(1, 4).Draw(t, "count") {
		w.made++
		name := fmt.Sprint("pod", w.made)
		w.setPod(&v1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), Namespace: pick(t, "namespace", "x", "x", "y"),
			Labels: map[string]string{"app": pick(t, "app", "a", "b", "c"), "tier": pick(t, "tier", "1", "2"), "index": name},
		}})
	}
}

func inZone(zone string) v1.NodeSelectorTerm {
	return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: "zone", Operator: v1.NodeSelectorOpIn, Values: []string{zone}}}}
}

func onHost(name string) v1.NodeSelectorTerm {
	return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn, Values: []string{name}}}}
}

func drawSelector(t *rapid.T) *metav1.LabelSelector {
	return pick(t, "selector",
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": "a"}},
		&metav1.LabelSelector{MatchLabels: map[string]string{"app": "b", "tier": "1"}},
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{"a", "c"}}}},
		&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"c"}}}},
		&metav1.LabelSelector{}, nil)
}

func drawTerm(t *rapid.T) v1.PodAffinityTerm {
	return v1.PodAffinityTerm{
		LabelSelector: drawSelector(t), TopologyKey: pick(t, "topology", v1.LabelHostname, "zone"),
		Namespaces:        pick(t, "namespaces", nil, nil, []string{"y"}),
		NamespaceSelector: pick(t, "namespace selector", nil, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: map[string]string{"team": "x"}}),
	}
}

func drawTerms(t *rapid.T) []v1.PodAffinityTerm {
	return rapid.SliceOfN(rapid.Custom(drawTerm), 1, pick(t, "terms", 1, 1, 2)).Draw(t, "terms")
}

// drawWeighted may give one term twice.
func drawWeighted(t *rapid.T) []v1.WeightedPodAffinityTerm {
	var all []v1.WeightedPodAffinityTerm
	for _, term := range drawTerms(t) {
		for range pick(t, "times", 1, 1, 2) {
			all = append(all, v1.WeightedPodAffinityTerm{Weight: pick[int32](t, "weight", 1, 5, 9), PodAffinityTerm: term})
		}
	}
	return all
}

func drawSpread(t *rapid.T) v1.TopologySpreadConstraint {
	policy := func(label string) *v1.NodeInclusionPolicy {
		return pick(t, label, nil, new(v1.NodeInclusionPolicyHonor), new(v1.NodeInclusionPolicyIgnore))
	}
	return v1.TopologySpreadConstraint{
		MaxSkew: pick[int32](t, "skew", 1, 1, 2), TopologyKey: pick(t, "topology", "zone", v1.LabelHostname), LabelSelector: drawSelector(t),
		WhenUnsatisfiable: pick(t, "when", v1.DoNotSchedule, v1.ScheduleAnyway), MatchLabelKeys: pick(t, "keys", nil, []string{"tier"}),
		MinDomains: pick(t, "domains", nil, nil, new(int32(4))), NodeAffinityPolicy: policy("affinity"), NodeTaintsPolicy: policy("taints"),
	}
}

func constrain(t *rapid.T, spec *v1.PodSpec) {
	switch rapid.IntRange(0, 13).Draw(t, "constraint") {
	case 0:
		spec.Affinity.PodAntiAffinity = &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: drawTerms(t)}
	case 1:
		spec.Affinity.PodAffinity = &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: drawTerms(t)}
	case 2:
		spec.Affinity.PodAntiAffinity = &v1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: drawWeighted(t)}
	case 3:
		spec.Affinity.PodAffinity = &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: drawWeighted(t)}
	case 4, 5:
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, drawSpread(t))
	case 6:
		spec.NodeSelector = map[string]string{"zone": pick(t, "zone", "east", "west")}
	case 7:
		spec.Tolerations = []v1.Toleration{{Key: pick(t, "key", "special", ""), Operator: v1.TolerationOpExists}}
	case 8:
		spec.Affinity.NodeAffinity = &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{
			{Weight: 10, Preference: inZone("west")}, {Weight: pick[int32](t, "weight", 5, 20), Preference: inZone("north")},
		}}
	case 9:
		term := v1.NodeSelectorTerm{MatchFields: []v1.NodeSelectorRequirement{{Key: "metadata.name", Operator: v1.NodeSelectorOpIn, Values: []string{pick(t, "node", nodeNames...)}}}}
		terms := []v1.NodeSelectorTerm{term, inZone("south")}[:pick(t, "terms", 1, 2)]
		spec.Affinity.NodeAffinity = &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: terms}}
	case 10:
		spec.Containers[0].Ports = []v1.ContainerPort{{HostPort: pick[int32](t, "port", 80, 81)}}
	case 11:
		claim := &v1.PersistentVolumeClaimVolumeSource{ClaimName: pick(t, "claim", "east", "either", "n1", "mixed", "single", "single", "missing")}
		spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: claim}}}
	case 12:
		spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: pick(t, "volume",
			v1.VolumeSource{ISCSI: &v1.ISCSIVolumeSource{IQN: "disk"}}, v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}, v1.VolumeSource{CSI: &v1.CSIVolumeSource{Driver: "inline"}})}}
	case 13:
		spec.Containers[0].RestartPolicyRules = []v1.ContainerRestartRule{{Action: v1.ContainerRestartRuleActionRestartAllContainers}}
	}
}
