package constraints

import (
	"fmt"
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

func TestANewTermLooksOnlyAtThePodsThatItMaySelect(t *testing.T) {
	withConstraints(t, func(t *testing.T, c *Constraints, add func(string, string, v1.PodSpec) *ledger.PodSpec) {
		const waiting, terms = 2000, 100
		for i := range waiting {
			add("x", fmt.Sprint("pod", i), v1.PodSpec{})
		}
		for i := range terms {
			other := fmt.Sprint("pod", i)
			spec := v1.PodSpec{Affinity: &v1.Affinity{}}
			shyBy("zone")(&spec, &metav1.LabelSelector{MatchLabels: map[string]string{"index": other}})
			add("x", fmt.Sprint("shy", i), spec)
			if outdated := c.TakeOutdated(math.MaxInt).Pods; len(outdated) != 1 || outdated[types.UID(other)] == nil {
				t.Fatalf("a term about %s has outdated %d pods", other, len(outdated))
			}
		}
		if c.unbound.looked > waiting+2*terms {
			t.Errorf("%d terms have looked at %d pods, of %d that wait", terms, c.unbound.looked, waiting)
		}
	})
}
