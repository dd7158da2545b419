package translate

import (
	"bytes"
	"maps"
	"reflect"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// Probe returns a pod whose creation, as a dry run, shows what admission would make of a member
// that does not exist yet. Equal probes in one namespace have equal names. Nobody may change the result.
//
// It is a demand pod, which is all that allot may create. Since it is never stored, it can have the
// member's labels and annotations, by which admission may select. Those of a managed workload are left
// out: they name the workload, and thousands that are otherwise alike are to share one probe.
func (t *Translator) Probe(declaring *v1.Pod, template *ledger.PodSpec) *v1.Pod {
	model := Object(template)
	if !workload.IsTemplate(model) || len(model.Spec.Containers) == 0 || len(declaring.Spec.Containers) == 0 {
		return newProbe(declaring, template)
	}
	key := probeKey{declaring.Namespace, &declaring.Spec.Containers[0], &model.Spec.Containers[0]}
	probe, _ := t.probes.get(key, func() (*v1.Pod, error) { return newProbe(declaring, template), nil })
	return probe
}

// probeKey names a managed workload's first template and another by their containers. Workloads share those only if they share the whole template.
type probeKey struct {
	namespace    string
	first, model *v1.Container
}

func newProbe(declaring *v1.Pod, template *ledger.PodSpec) *v1.Pod {
	pod := standFor(declaring, template, "probe")
	if model := Object(template); !workload.IsTemplate(model) {
		pod.Labels = labels.Merge(model.Labels, pod.Labels)
		maps.Copy(pod.Annotations, model.Annotations)
	}
	encoded, _ := pod.Marshal() // It cannot fail, and it writes maps in order.
	pod.Name = stemOf(encoded) + "-0"
	return pod
}

// Admitted returns a template with the node selector, tolerations and node affinity of its probe, as
// admission has left that. Its size stays as declared, since minResource may allow for a sidecar already.
func Admitted(template *ledger.PodSpec, probe *v1.Pod) *ledger.PodSpec {
	pod := new(*Object(template))
	pod.Spec.NodeSelector = probe.Spec.NodeSelector
	pod.Spec.Tolerations = probe.Spec.Tolerations
	if probe.Spec.Affinity != nil && probe.Spec.Affinity.NodeAffinity != nil {
		affinity := ptr.Deref(pod.Spec.Affinity, v1.Affinity{})
		affinity.NodeAffinity = probe.Spec.Affinity.NodeAffinity
		pod.Spec.Affinity = &affinity
	}
	admitted := *template
	admitted.Selector = selector(pod)
	admitted.Ref = pod
	return &admitted
}

// AdmittedAlike reports whether two answers to a probe make the same template. The first may be nil.
func AdmittedAlike(a, b *v1.Pod) bool {
	return a != nil && reflect.DeepEqual(a.Spec.Affinity, b.Spec.Affinity) && bytes.Equal(nodeConstraintsOf(a), nodeConstraintsOf(b))
}

// SelectsNodes reports whether a pod keeps to some nodes by their labels.
func SelectsNodes(pod *v1.Pod) bool {
	return len(pod.Spec.NodeSelector)+len(requiredTerms(pod)) > 0
}
