package translate

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// endlessKinds are the controllers that keep their pods running. A static pod's is its node.
var endlessKinds = []string{"ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Node"}

// isEndless reports whether a pod never ends by itself.
func isEndless(pod *v1.Pod) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	return controller != nil && slices.Contains(endlessKinds, controller.Kind)
}

// revisionOf returns the template of a Deployment's or a StatefulSet's pod. A ReplicaSet has its Deployment's name, followed by the hash.
func revisionOf(pod *v1.Pod) ledger.Revision {
	hash := cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.StatefulSetRevisionLabel])
	if hash == "" || !isEndless(pod) {
		return ledger.Revision{}
	}
	name := metav1.GetControllerOfNoCopy(pod).Name
	return ledger.Revision{Of: strings.TrimSuffix(name, "-"+hash), Hash: hash}
}

// likeness returns what a pod has in common with the earlier runs of its workload, whose name is empty for a bare pod.
func (t *Translator) likeness(pod *v1.Pod, workload string) *ledger.Likeness {
	like := ledger.Likeness{Name: stem(cmp.Or(pod.Labels["spark-app-name"], workload, pod.Name))}
	if len(pod.Spec.Containers) > 0 {
		like.Image = repository(pod.Spec.Containers[0].Image)
	}
	shared, _ := t.likenesses.get(like, func() (*ledger.Likeness, error) {
		first := like
		return &first, nil
	})
	return shared
}

// stem returns a name up to the first part that looks like a date, a number, a hash or a
// generated suffix. The first part always stays: "gpt2-train-28391040-x7k2p" gives "gpt2-train".
func stem(name string) string {
	// Kubernetes generates suffixes of five characters, with no vowel.
	const suffixLength = 5
	end := 0
	for part := range strings.SplitSeq(name, "-") {
		generated := len(part) == suffixLength && !strings.ContainsAny(part, "aeiouy")
		if end > 0 && (part == "" || generated || strings.ContainsAny(part, "0123456789")) {
			break
		}
		end += len(part) + len("-")
	}
	return name[:end-1]
}

// repository returns an image without its tag and its digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		image = image[:colon]
	}
	return strings.ToValidUTF8(image[:min(len(image), maxNameLength)], "")
}
