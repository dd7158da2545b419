package translate

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const grantedUID = "0123456789"

func granted(record string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: grantedUID, Annotations: map[string]string{GrantKey: record}},
		Spec:       v1.PodSpec{SchedulerName: "allot", NodeName: "node"},
	}
}

func grantIn(pod *v1.Pod) *ledger.Grant { return New([]string{"allot"}, ByController).Pod(pod).Grant }

func TestASavedGrantOpens(t *testing.T) {
	checkSavedGrant(t, "testdata/grant-version-1.txt", 0)
	checkSavedGrant(t, "testdata/grant-version-1-with-minimum.txt", 8)
}

func checkSavedGrant(t *testing.T, file string, minimum int) {
	t.Helper()
	saved, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	record := strings.TrimSpace(string(saved))
	want := ledger.Grant{
		Application: "etl, nightly", Queue: "root.a.b", User: "system:serviceaccount:ci:bot", Group: "R&D", Began: 1767225600000001,
		MaxRuntime: 90 * time.Minute, Lender: "ns/gang", Unevictable: true, Driver: true, InGang: true, GangMinimum: minimum,
	}
	later := strings.Replace(record, "v=1,", "v=2,budget=%zz,urgent,", 1)
	for _, record := range []string{record, later} {
		if diff := cmp.Diff(&want, grantIn(granted(record))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", record, diff)
		}
	}
	if written := writeGrant(grantedUID, want); written != record {
		t.Errorf("it is now written as %s", written)
	}
}

func TestGrantsThatAreIgnored(t *testing.T) {
	const good = "v=1,uid=" + grantedUID + ",app=a,queue=root.q,user=u"
	if grantIn(granted(good)) == nil {
		t.Fatal("the good record is ignored")
	}
	for _, record := range []string{
		"", "{}", strings.Replace(good, grantedUID, "another", 1), strings.TrimPrefix(good, "v=1,"), good + ",v=0", good + ",queue=",
		good + ",app=%", good + ",began=soon", good + ",began=-1", good + ",began=9223372036854775807", good + ",maxruntime=-1s",
		good + ",maxruntime=2000000h",
	} {
		if grant := grantIn(granted(record)); grant != nil {
			t.Errorf("%.100q gives %+v", record, grant)
		}
	}
	unbound := granted(good)
	unbound.Spec.NodeName = ""
	foreign := granted(good)
	foreign.Spec.SchedulerName = "other"
	if grantIn(unbound) != nil || grantIn(foreign) != nil {
		t.Error("the record of an unbound pod or of another scheduler's is believed")
	}
}

// No text of a tenant's can add a field, or change one.
func FuzzAGrantComesBackAsItWas(f *testing.F) {
	for _, text := range []string{"plain", "a,queue=root.other", ",unevictable", "100%", "%2C", "é\n\x00\xff +"} {
		f.Add(text, uint32(1), uint32(1))
	}
	f.Fuzz(func(t *testing.T, text string, began, runtime uint32) {
		if text == "" || len(text) > maxNameLength {
			t.Skip()
		}
		want := ledger.Grant{Application: text, Queue: text, User: text, Group: text, Lender: text, Began: int64(began), MaxRuntime: time.Duration(runtime)}
		if diff := cmp.Diff(&want, grantIn(granted(writeGrant(grantedUID, want)))); diff != "" {
			t.Error(diff)
		}
	})
}
