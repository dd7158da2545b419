package constraints

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

func withConstraints(t *testing.T, test func(t *testing.T, c *Constraints, add func(namespace, name string, spec v1.PodSpec) *ledger.PodSpec)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		client, watcher := newClient(t)
		c, err := New(t.Context(), client, watcher, watch.Served{Devices: true}, &events.FakeRecorder{})
		if err := errors.Join(err, watcher.Start(t.Context()), watcher.AwaitAll(t.Context())); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(c.Close)
		test(t, c, func(namespace, name string, spec v1.PodSpec) *ledger.PodSpec {
			pod := translate.New([]string{""}, translate.ByPod).Pod(&v1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Labels: map[string]string{"index": name}}, Spec: spec,
			})
			c.SetPod(pod)
			return pod
		})
	})
}

func TestPodsThatDifferInNothingThatMattersShareAFastClass(t *testing.T) {
	withConstraints(t, func(t *testing.T, _ *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		token := func(name string) v1.PodSpec {
			return v1.PodSpec{Volumes: []v1.Volume{{Name: name, VolumeSource: v1.VolumeSource{Projected: &v1.ProjectedVolumeSource{}}}}}
		}
		if a, b := add("x", "a", token("a")).Class, add("y", "b", token("b")).Class; a != b || !a.Fast() {
			t.Errorf("the classes are %v and %v", a, b)
		}
	})
}

func TestAPreferenceCostsOthersAChoiceOnlyOnceItsPodIsPlaced(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		everyone := v1.PodAffinityTerm{TopologyKey: "zone", LabelSelector: &metav1.LabelSelector{}, NamespaceSelector: &metav1.LabelSelector{}}
		shy := add("x", "shy", v1.PodSpec{Affinity: &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: everyone}},
		}}})
		plain := add("y", "plain", v1.PodSpec{})
		choices := func() int {
			trial, _ := c.Begin(plain)
			return trial.Choices()
		}
		before := choices()
		c.Moved(shy, "node")
		if after := choices(); before != 1 || after != defaultSample {
			t.Errorf("it chooses among %d nodes before, and %d after", before, after)
		}
	})
}

func TestAPortThatTwoPodsHaveIsTakenUntilBothHaveGone(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		web := v1.PodSpec{Containers: []v1.Container{{Ports: []v1.ContainerPort{{HostPort: 80}}}}}
		n := addHost(c, "node")
		victim := placeOn(c, add("x", "victim", web), n)
		claimant := placeOn(c, add("x", "claimant", web), n)
		third := add("x", "third", web)
		filter(t, c, third, n)
		c.Moved(claimant, "")
		withOne := filter(t, c, third, n)
		c.Moved(victim, "")
		if withNone := filter(t, c, third, n); withOne == "" || withNone != "" {
			t.Errorf("the node is refused for %q with one of them, and for %q with none", withOne, withNone)
		}
	})
}

func TestNoPluginReadsTheSizeOfPlacedPods(t *testing.T) {
	if features().EnableDRANodeAllocatableResources {
		t.Error("the plugin for devices now reads it, so pods may not be sizeless")
	}
}

func TestANamespaceRestsAfterALongSearchForDevices(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		expect := func(namespace string, want reason.Kind) {
			t.Helper()
			claims := v1.PodSpec{ResourceClaims: []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: new("missing")}}}
			if _, why := c.Begin(add(namespace, "pod", claims)); why.Kind != want {
				t.Errorf("in %s the pod waits for %s, want %s", namespace, why.Kind, want)
			}
		}
		c.rests.begin("x", deviceSearch)
		expect("x", reason.ConstraintError)
		expect("y", reason.ClaimNotReady)
		time.Sleep(restFactor * deviceSearch)
		expect("x", reason.ClaimNotReady)
	})
}
