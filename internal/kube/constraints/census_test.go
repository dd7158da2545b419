package constraints

import (
	"fmt"
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

func addHost(c *Constraints, name string) *node.Spec {
	object := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"host": name}}}
	c.SetNode(object)
	return translate.Node(object)
}

func placeOn(c *Constraints, spec *ledger.PodSpec, n *node.Spec) *ledger.PodSpec {
	c.Moved(spec, n.Name)
	return spec
}

func filter(t *testing.T, c *Constraints, spec *ledger.PodSpec, n *node.Spec) string {
	t.Helper()
	trial, why := c.Begin(spec)
	if why != nil {
		t.Fatal(why)
	}
	cause, err := trial.Filter(n)
	if err != nil {
		t.Fatal(err)
	}
	return cause
}

// No API server has checked the labels of a task group.
func TestAHoldWithAnEmptyLabelCountsOnce(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		driver := translate.New([]string{""}, translate.ByNamespace).Pod(&v1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "x", UID: "driver",
			Annotations: map[string]string{"yunikorn.apache.org/task-groups": `[{"name": "w", "minMember": 1, "minResource": {}, "labels": {"": ""}}]`},
		}})
		c.SetPod(driver)
		standIn := *driver.Member.Declares.Roles[0].Template
		standIn.StandIn = true
		n := addHost(c, "node")
		shy := add("x", "shy", alone())
		hold := placeOn(c, &standIn, n)
		during := filter(t, c, shy, n)
		put(c, hold, false)
		if after := filter(t, c, shy, n); during != notFar.cause || after != "" {
			t.Errorf("the node is refused for %q during the hold, and for %q after it", during, after)
		}
	})
}

func TestTheLargestSkewRefusesNothing(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		n := addHost(c, "node")
		spec := v1.PodSpec{TopologySpreadConstraints: []v1.TopologySpreadConstraint{{
			MaxSkew: math.MaxInt32, TopologyKey: "host", WhenUnsatisfiable: v1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "index", Operator: metav1.LabelSelectorOpExists}}},
		}}}
		for i := range 3 {
			pod := add("x", fmt.Sprint("pod", i), spec)
			if cause := filter(t, c, pod, n); cause != "" {
				t.Fatalf("with %d pods the node %s", i, cause)
			}
			placeOn(c, pod, n)
		}
	})
}

// Each job keeps away from all others, so each has a tally of its own that counts the whole cluster.
func TestTheCountsOfJobsThatHaveEndedDoNotPileUp(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		const nodes, jobs = 500, 500
		for i := range nodes {
			name := fmt.Sprint("other", i)
			placeOn(c, add("x", name, v1.PodSpec{}), addHost(c, name))
		}
		free := addHost(c, "free")
		most := 0
		for i := range jobs {
			name := fmt.Sprint("job", i)
			spec := alone()
			spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: "index", Operator: metav1.LabelSelectorOpNotIn, Values: []string{name}},
			}
			job := add("x", name, spec)
			if cause := filter(t, c, job, free); cause != "" {
				t.Fatalf("for %s the free node %s", name, cause)
			}
			put(c, placeOn(c, job, free), false)
			c.RemovePod(translate.Object(job).UID)
			c.TakeWoken()
			most = max(most, len(c.census.subsets))
		}
		if most > jobs/3 {
			t.Errorf("%d counts of %d nodes each were kept, for one job at a time", most, nodes)
		}
	})
}

func TestASpreadCountsOnlyNodesThatHaveTheLabelsOfAllItsPodsSpreads(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		over := func(keys ...string) *ledger.PodSpec {
			var spec v1.PodSpec
			for _, key := range keys {
				spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, v1.TopologySpreadConstraint{
					MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: v1.DoNotSchedule,
					LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "index", Operator: metav1.LabelSelectorOpExists}}},
				})
			}
			return add("x", fmt.Sprint("over", len(keys)), spec)
		}
		addHost(c, "bare")
		zoned := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "zoned", Labels: map[string]string{"host": "zoned", "zone": "east"}}}
		c.SetNode(zoned)
		n := translate.Node(zoned)
		placeOn(c, over(), n)
		if one, both := filter(t, c, over("host"), n), filter(t, c, over("host", "zone"), n); one != tooSkewed.cause || both != "" {
			t.Errorf("the node is refused for %q over hosts, and for %q over hosts and zones", one, both)
		}
	})
}

func TestAChangeOfANodeOrANamespaceHasNoPodReadAgain(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		const pods = 1000
		n := addHost(c, "node")
		for i := range pods {
			placeOn(c, add("x", fmt.Sprint("pod", i), v1.PodSpec{}), n)
		}
		shy := add("x", "shy", alone())
		filter(t, c, shy, n)
		first := c.TakeWork()
		addHost(c, "new")
		c.Observe(watch.Change{New: &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: map[string]string{"team": "z"}}}})
		cause := filter(t, c, shy, n)
		if again := c.TakeWork(); first < pods || again > 10 || cause != notFar.cause {
			t.Errorf("%d nodes and pods were read at first, and %d to refuse the node for %q after the change", first, again, cause)
		}
	})
}
