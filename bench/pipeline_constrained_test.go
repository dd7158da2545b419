package bench

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

const (
	constrainedPods = 20_000
	diskDriver      = "disks.example.com"
)

// constrained is a kind of pod that is hard on the constraints.
type constrained struct {
	name         string
	applications int
	node         func(i int, n *v1.Node) []mockcluster.Object
	pod          func(i int, pod *v1.Pod) []mockcluster.Object
	// holds is given the pods of one application, and their nodes.
	holds func(pods []*v1.Pod, nodes []*v1.Node) bool
}

// BenchmarkConstrained is BenchmarkPipeline with 20,000 pods that all have one constraint.
func BenchmarkConstrained(b *testing.B) {
	for _, c := range []constrained{
		{"none", 1000, nil, func(int, *v1.Pod) []mockcluster.Object { return nil }, nil},
		{"selector", 1000, inGroups, selectGroup, selected},
		{"spread", 1000, nil, spreadOverZones, spreadEvenly},
		{"spread-uneven", 1000, inUnevenZones, spreadOverZones, spreadEvenly},
		{"anti-affinity", 1000, nil, keepApart, apart},
		{"anti-affinity-large", 5, nil, keepApart, apart},
		{"zonal-volume", 1000, withDisks, mountVolumeBy(v1.LabelTopologyZone), besideVolumes(v1.LabelTopologyZone)},
		{"local-volume", 1000, withDisks, mountVolumeBy(v1.LabelHostname), besideVolumes(v1.LabelHostname)},
	} {
		b.Run(c.name, func(b *testing.B) {
			timePipeline(b, flood{pods: constrainedPods, node: c.node, check: c.check}, func(p *pipeline) { c.flood(p, constrainedPods) })
		})
	}
}

// flood has the scheduler know the volumes before the pods come.
func (c *constrained) flood(p *pipeline, count int) {
	w, pods := newWorkload(c.applications), make([]mockcluster.Object, count)
	for i := range pods {
		pod := w.pod(i)
		p.must(p.cluster.Add(c.pod(i, pod)...))
		pods[i] = pod
	}
	p.startAndFlood(func() {
		p.must(p.cluster.Add(pods...))
		clear(pods)
		runtime.GC()
	})
}

func (c *constrained) check(p *pipeline) {
	if c.holds == nil {
		return
	}
	byName, pods, nodes := map[string]*v1.Node{}, map[string][]*v1.Pod{}, map[string][]*v1.Node{}
	for _, n := range mockcluster.List[v1.Node](p.cluster, "") {
		byName[n.Name] = n
	}
	for _, pod := range mockcluster.List[v1.Pod](p.cluster, "") {
		id := pod.Labels["applicationId"]
		pods[id], nodes[id] = append(pods[id], pod), append(nodes[id], byName[pod.Spec.NodeName])
	}
	for id := range pods {
		if !c.holds(pods[id], nodes[id]) {
			p.b.Fatalf("the pods of %s break their constraint", id)
		}
	}
}

func countBy(label string, nodes []*v1.Node) []int {
	counts := map[string]int{}
	for _, n := range nodes {
		counts[n.Labels[label]]++
	}
	return slices.Collect(maps.Values(counts))
}

func ownApplication(pod *v1.Pod) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"applicationId": pod.Labels["applicationId"]}}
}

func inGroups(i int, n *v1.Node) []mockcluster.Object {
	n.Labels["group"] = fmt.Sprint(i % 100)
	return nil
}

func selectGroup(i int, pod *v1.Pod) []mockcluster.Object {
	pod.Spec.NodeSelector = map[string]string{"group": fmt.Sprint(i % 100)}
	return nil
}

func selected(pods []*v1.Pod, nodes []*v1.Node) bool {
	return slices.EqualFunc(pods, nodes, func(pod *v1.Pod, n *v1.Node) bool { return pod.Spec.NodeSelector["group"] == n.Labels["group"] })
}

// inUnevenZones gives one zone 70% of the nodes. They stay the emptiest, and are mostly refused.
func inUnevenZones(i int, n *v1.Node) []mockcluster.Object {
	n.Labels[v1.LabelTopologyZone] = fmt.Sprint("zone-", max(0, i*10/drainNodes-6))
	return nil
}

func spreadOverZones(_ int, pod *v1.Pod) []mockcluster.Object {
	pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: v1.DoNotSchedule, LabelSelector: ownApplication(pod)},
	}
	return nil
}

func spreadEvenly(_ []*v1.Pod, nodes []*v1.Node) bool {
	counts := countBy(v1.LabelTopologyZone, nodes)
	return len(counts) == 4 && slices.Max(counts)-slices.Min(counts) <= 1
}

func keepApart(_ int, pod *v1.Pod) []mockcluster.Object {
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: v1.LabelHostname, LabelSelector: ownApplication(pod)}},
	}}
	return nil
}

func apart(_ []*v1.Pod, nodes []*v1.Node) bool {
	return slices.Max(countBy(v1.LabelHostname, nodes)) == 1
}

func withDisks(_ int, n *v1.Node) []mockcluster.Object {
	driver := storagev1.CSINodeDriver{Name: diskDriver, NodeID: n.Name, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(32))}}
	return []mockcluster.Object{&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{driver}}}}
}

// mountVolumeBy gives each pod a bound volume of its own, in one domain of a label. The pod's label "volume" names it.
func mountVolumeBy(label string) func(int, *v1.Pod) []mockcluster.Object {
	return func(i int, pod *v1.Pod) []mockcluster.Object {
		where := newNode((i + i/drainNodes) * 7 % drainNodes).Labels[label]
		modes := []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
		pod.Labels["volume"], pod.Spec.Volumes = where, append(pod.Spec.Volumes, v1.Volume{
			Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name}},
		})
		return []mockcluster.Object{
			&v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: v1.PersistentVolumeSpec{
				AccessModes: modes, ClaimRef: &v1.ObjectReference{Namespace: pod.Namespace, Name: pod.Name},
				PersistentVolumeSource: v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: diskDriver, VolumeHandle: pod.Name}},
				NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
					MatchExpressions: []v1.NodeSelectorRequirement{{Key: label, Operator: v1.NodeSelectorOpIn, Values: []string{where}}},
				}}}},
			}},
			&v1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
				Spec:       v1.PersistentVolumeClaimSpec{AccessModes: modes, VolumeName: pod.Name},
			},
		}
	}
}

func besideVolumes(label string) func([]*v1.Pod, []*v1.Node) bool {
	return func(pods []*v1.Pod, nodes []*v1.Node) bool {
		return slices.EqualFunc(pods, nodes, func(pod *v1.Pod, n *v1.Node) bool { return pod.Labels["volume"] == n.Labels[label] })
	}
}
