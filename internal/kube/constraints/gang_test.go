package constraints

import (
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

func put(c *Constraints, pod *ledger.PodSpec, placed bool) {
	if placed {
		c.Moved(pod, "node")
	} else {
		c.Moved(pod, "")
	}
}

func alone() v1.PodSpec {
	return v1.PodSpec{Affinity: &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: "host", LabelSelector: &metav1.LabelSelector{}}},
	}}}
}

func TestAVictimThatIsPutBackWakesNobody(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		victim := add("x", "victim", alone())
		put(c, victim, true)
		c.TakeWoken()
		put(c, victim, false)
		c.await(add("x", "preemptor", alone()), []trigger{podMoved})
		put(c, victim, true)
		if woken := c.TakeWoken(); len(woken) != 0 {
			t.Errorf("the trial has woken %d classes", len(woken))
		}
		put(c, victim, false)
		if woken := c.TakeWoken(); len(woken) != 1 {
			t.Errorf("the eviction has woken %d classes", len(woken))
		}
	})
}

func TestAStandInKeepsItsTermsAndNotItsClaims(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		spec := alone()
		spec.Volumes = []v1.Volume{{VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "missing"}}}}
		standIn := *add("x", "model", spec)
		standIn.StandIn = true
		standIn.UID = "hold"
		standIn.Name = "hold"
		if _, why := c.Begin(&standIn); why != nil {
			t.Fatalf("the stand-in is refused: %s", why)
		}
		hold := &standIn
		put(c, hold, true)
		c.RemovePod("model")
		c.TakeWoken()
		if add("x", "during", v1.PodSpec{}).Class.Fast() {
			t.Error("a pod that the hold selects takes the fast path")
		}
		for pod := range c.Placed() {
			t.Errorf("%s counts as a real pod", pod.Name)
		}
		put(c, hold, false)
		c.TakeWoken()
		if len(c.terms.byKey) != 0 {
			t.Error("the hold's terms outlive it")
		}
	})
}

func TestATemplatesClassFollowsTheTermsThatSelectIt(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		translator := translate.New([]string{""}, translate.ByNamespace)
		driver := &v1.Pod{Spec: v1.PodSpec{NodeName: "node"}, ObjectMeta: metav1.ObjectMeta{
			Namespace: "x", UID: "driver", Annotations: map[string]string{"yunikorn.apache.org/task-groups": `[{"name": "w", "minMember": 0}]`},
		}}
		template := func() *ledger.PodSpec {
			spec := translator.Pod(driver)
			c.SetPod(spec)
			return spec.Member.Declares.Roles[0].Template
		}
		before := template()
		add("x", "shy", alone())
		if declaring := c.TakeOutdated(math.MaxInt).Pods; declaring["driver"] == nil || template().Class.Fast() || !before.Class.Fast() {
			t.Errorf("%d pods are outdated, and the class has gone from %v to %v", len(declaring), before.Class, template().Class)
		}
		c.RemovePod("driver")
		if len(c.declarations.byValue)+len(c.declarations.byPod) != 0 || len(c.unbound.all) != 1 {
			t.Error("the declaration outlives its pod")
		}
	})
}
