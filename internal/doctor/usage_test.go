package doctor

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func TestUnreadableRecordsAreReported(t *testing.T) {
	for _, name := range []string{"allot-store-usage", "allot-store-usage-22", "allot-store-orders", "allot-store-runs"} {
		for version, cause := range map[string]string{"1": "it is damaged", "2": "a later release"} {
			cluster := mockcluster.New(mockcluster.Options{})
			if err := cluster.Add(&v1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
				Data:       map[string]string{"version": version}, BinaryData: map[string][]byte{"today.gz": []byte("junk")},
			}); err != nil {
				t.Fatal(err)
			}
			e := &exam{Options: Options{Namespace: "default"}, client: kubernetes.NewForConfigOrDie(cluster.Config())}
			err := errors.Join(e.usage(t.Context()), e.orders(t.Context()), e.runs(t.Context()))
			if got := fmt.Sprint(e.findings); err != nil || !strings.Contains(got, "warning ConfigMap "+name+" is left alone, since "+cause) {
				t.Errorf("%s of version %s: %s (%v)", name, version, got, err)
			}
		}
	}
}
