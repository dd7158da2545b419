package write

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

func TestKubernetesReadsOurBinding(t *testing.T) {
	for _, name := range []string{"short", strings.Repeat("n", 253)} {
		want := &v1.Binding{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
			ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: "uid"},
			Target:     v1.ObjectReference{Kind: "Node", Name: name},
		}
		got, kind, err := scheme.Codecs.UniversalDeserializer().Decode(encodeBinding(&ledger.PodSpec{Namespace: "team", Name: name, UID: "uid"}, name), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		got.GetObjectKind().SetGroupVersionKind(*kind)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
