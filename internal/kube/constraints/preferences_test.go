package constraints

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// preference gives a pod a preference about the pods that a selector selects.
type preference func(spec *v1.PodSpec, others *metav1.LabelSelector)

func spreadOver(when v1.UnsatisfiableConstraintAction, key string) preference {
	return func(spec *v1.PodSpec, others *metav1.LabelSelector) {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints,
			v1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: when, LabelSelector: others})
	}
}

func weighted(key string, others *metav1.LabelSelector) []v1.WeightedPodAffinityTerm {
	return []v1.WeightedPodAffinityTerm{{Weight: 10, PodAffinityTerm: v1.PodAffinityTerm{TopologyKey: key, LabelSelector: others}}}
}

func drawnBy(key string) preference {
	return func(spec *v1.PodSpec, others *metav1.LabelSelector) {
		spec.Affinity.PodAffinity = &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: weighted(key, others)}
	}
}

func shyBy(key string) preference {
	return func(spec *v1.PodSpec, others *metav1.LabelSelector) {
		spec.Affinity.PodAntiAffinity = &v1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: weighted(key, others)}
	}
}

var preferenceKinds = map[string][]preference{
	"spread over zones":                  {spreadOver(v1.ScheduleAnyway, "zone")},
	"spread over hosts":                  {spreadOver(v1.ScheduleAnyway, v1.LabelHostname)},
	"spread over zones and hosts":        {spreadOver(v1.ScheduleAnyway, "zone"), spreadOver(v1.ScheduleAnyway, v1.LabelHostname)},
	"spread over hosts, in even zones":   {spreadOver(v1.DoNotSchedule, "zone"), spreadOver(v1.ScheduleAnyway, v1.LabelHostname)},
	"drawn to a zone":                    {drawnBy("zone")},
	"drawn to a host":                    {drawnBy(v1.LabelHostname)},
	"shy of a zone":                      {shyBy("zone")},
	"shy of a host":                      {shyBy(v1.LabelHostname)},
	"drawn to a zone, and shy of a host": {drawnBy("zone"), shyBy(v1.LabelHostname)},
	"spread over zones, drawn to a host": {spreadOver(v1.ScheduleAnyway, "zone"), drawnBy(v1.LabelHostname)},
}

func preferringPod(name, app, otherApp string, kind []preference) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "x", Name: name, UID: types.UID(name), Labels: map[string]string{"app": app}},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: cores(1)}}}, Affinity: &v1.Affinity{}},
	}
	for _, prefer := range kind {
		prefer(&pod.Spec, &metav1.LabelSelector{MatchLabels: map[string]string{"app": otherApp}})
	}
	return pod
}

// TestTheBestNodeIsFoundOutsideTheSample has clusters that are larger than the sample or the first glance, and classes with
// enough pods to get lineups of their own. Pods with no preference feel those of the others.
func TestTheBestNodeIsFoundOutsideTheSample(t *testing.T) {
	newWorld := worlds(t)
	kinds := slices.Sorted(maps.Keys(preferenceKinds))
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(pick(t, "sample", 2, 2, defaultSample))
		for i := len(w.names); i < 14; i++ {
			w.names = append(w.names, fmt.Sprint("n", i))
		}
		for _, name := range w.names {
			w.setNamedNode(t, name)
		}
		kind := preferenceKinds[pick(t, "kind", kinds...)]
		otherApp := pick(t, "other app", "a", "a", "b")
		for range 8 {
			for range rapid.IntRange(1, 8).Draw(t, "pods") {
				w.made++
				name := fmt.Sprint("pod", w.made)
				if pick(t, "plain", false, false, false, true) {
					w.setPod(preferringPod(name, otherApp, "", nil))
				} else {
					w.setPod(preferringPod(name, "a", otherApp, kind))
				}
			}
			w.refresh()
			w.schedule(t)
			for range 2 {
				pick(t, "change", w.endPod, w.endPod, w.endPod, w.changePod, w.changePod, w.changePod, w.setNode)(t)
				if len(w.pods) == 0 {
					break
				}
			}
		}
	})
}

// metered counts each look of the search, and of the census, at a node or a pod.
type metered struct {
	*Constraints
	looks int
}

func (m *metered) TakeWork() int {
	work := m.Constraints.TakeWork()
	m.looks += work
	return work
}

func (m *metered) Begin(spec *ledger.PodSpec) (place.Trial, *reason.Reason) {
	trial, why := m.Constraints.Begin(spec)
	return meteredTrial{trial, m}, why
}

type meteredTrial struct {
	place.Trial
	meter *metered
}

func (t meteredTrial) Filter(n *node.Spec) (string, error) {
	t.meter.looks++
	return t.Trial.Filter(n)
}

func (t meteredTrial) Preferences() place.Preferences {
	if t.Trial.Preferences() == nil {
		return nil
	}
	return meteredPreferences{t.Trial.Preferences(), t.meter}
}

type meteredPreferences struct {
	place.Preferences
	meter *metered
}

func (p meteredPreferences) Liking(n *node.Spec) int64 {
	p.meter.looks++
	return p.Preferences.Liking(n)
}

func (p meteredPreferences) DrawnTo() iter.Seq[string] {
	names := slices.Collect(p.Preferences.DrawnTo())
	p.meter.looks += len(names)
	return slices.Values(names)
}

// The nodes are unlike, so the emptiest is seldom the one that a pod prefers. Each tenth has a taint, so its count stays 0.
func looksToPlace(t *testing.T, c *Constraints, nodes, applications int, kind []preference) int {
	t.Helper()
	const podsPerNode = 4
	reset(c)
	m := &metered{Constraints: c}
	engine := newEngine(m)
	for i := range nodes {
		name := fmt.Sprint("node", i)
		object := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, "zone": fmt.Sprint(i % 4)}}}
		object.Status.Allocatable = cores(4 << (i % 3))
		object.Status.Allocatable[v1.ResourcePods] = apiresource.MustParse("110")
		if i%10 == 0 {
			object.Spec.Taints = []v1.Taint{{Key: "special", Effect: v1.TaintEffectNoSchedule}}
		}
		engine.Apply(now, core.NodeSet{Node: c.SetNode(object)})
	}
	translator := translate.New([]string{""}, translate.ByNamespace)
	for i := range podsPerNode * nodes {
		app := fmt.Sprint("app", i%applications)
		spec := translator.Pod(preferringPod(fmt.Sprint("pod", i), app, app, kind))
		c.SetPod(spec)
		engine.Apply(now, core.PodSet{Pod: spec})
	}
	for wake := now; wake.Equal(now); {
		_, wake = engine.Step(now, podsPerNode*nodes)
	}
	if counts := engine.Inspect().Counts(); counts.Waiting > 0 {
		t.Fatalf("%d pods wait", counts.Waiting)
	}
	return m.looks
}

func TestTenTimesTheNodesAndPodsCostPreferencesAtMostTwentyTimes(t *testing.T) {
	const nodes = 100
	c := worlds(t)(defaultSample).c
	for name, kind := range preferenceKinds {
		for size, applications := range map[string]func(nodes int) int{
			"one application":    func(int) int { return 1 },
			"small applications": func(nodes int) int { return nodes / 5 },
		} {
			small := looksToPlace(t, c, nodes, applications(nodes), kind)
			large := looksToPlace(t, c, 10*nodes, applications(10*nodes), kind)
			t.Logf("%s, %s: %d looks, and %d at ten times the size", name, size, small, large)
			if large > 20*small {
				t.Errorf("%s, %s: that is over twenty times", name, size)
			}
		}
	}
}
