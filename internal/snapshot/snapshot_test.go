package snapshot

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourceapi "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func everything(mockcluster.Object) bool { return true }

func sample(t *testing.T, options mockcluster.Options) *mockcluster.Cluster {
	t.Helper()
	var texts []json.RawMessage
	must(0, yaml.Unmarshal(must(os.ReadFile("testdata/cluster.yaml"))(t), &texts))(t)
	cluster := mockcluster.New(options)
	for _, text := range texts {
		var head metav1.TypeMeta
		must(0, json.Unmarshal(text, &head))(t)
		must(0, cluster.Add(must(Decode(head.GroupVersionKind(), text))(t)))(t)
	}
	return cluster
}

func textOf(t *testing.T, s *Snapshot) string {
	t.Helper()
	var text strings.Builder
	must(0, s.Write(&text))(t)
	return text.String()
}

func TestTakeOnlyListsAndHoldsNothingSecret(t *testing.T) {
	cluster := sample(t, mockcluster.Options{})
	text := textOf(t, must(Take(t.Context(), cluster.Config(), "allot"))(t))
	if at := strings.Index(text, "hidden"); at >= 0 {
		t.Errorf("the snapshot holds %s", text[max(0, at-100):at+6])
	}
	for _, want := range []string{
		"namespace.quota", "submitacl", `\"minMember\":1`, `"claimName":"data"`, `"volumeHandle":"h"`, `"name":"pair"`,
		"app=job,queue=root.a", "NotBestEffort", `"hard":{"cpu":"8"},"used":{"cpu":"1"}`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the snapshot lacks %s", want)
		}
	}
	for request := range cluster.Requests() {
		if !strings.HasPrefix(request, "list ") || request == "list secrets" {
			t.Errorf("it sent %s", request)
		}
	}
}

func TestHomesAreTheNamespacesThatHaveQueues(t *testing.T) {
	cluster := sample(t, mockcluster.Options{})
	must(0, cluster.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "allot"}, Data: map[string]string{"other": ""}}))(t)
	if diff := cmp.Diff([]string{"allot"}, must(Homes(t.Context(), cluster.Config()))(t)); diff != "" {
		t.Error(diff)
	}
	cluster.Intercept(func(mockcluster.Request) mockcluster.Fault {
		return mockcluster.Fault{Err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}
	})
	if homes := must(Homes(t.Context(), cluster.Config()))(t); len(homes) > 0 {
		t.Errorf("without the right to list, it finds %v", homes)
	}
}

func TestAServedSnapshotGivesTheSameAgain(t *testing.T) {
	first := must(Take(t.Context(), sample(t, mockcluster.Options{Without: []string{"resource.k8s.io/v1/devicetaintrules"}}).Config(), "allot"))(t)
	served := must(must(Read(strings.NewReader(textOf(t, first))))(t).Serve(everything))(t)
	second := must(Take(t.Context(), served.Config(), "allot"))(t)
	if diff := cmp.Diff(first.Resources, second.Resources, cmp.Transformer("text", func(m json.RawMessage) string { return string(m) })); diff != "" {
		t.Error(diff)
	}
}

func TestTakeWithoutARight(t *testing.T) {
	take := func(resource string) (*Snapshot, error) {
		cluster := sample(t, mockcluster.Options{})
		cluster.Intercept(func(r mockcluster.Request) (fault mockcluster.Fault) {
			if r.Resource == resource {
				fault.Err = apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no right"))
			}
			return fault
		})
		return Take(t.Context(), cluster.Config(), "allot")
	}
	for _, resource := range []string{"pods", "nodes", "namespaces", "configmaps"} {
		if _, err := take(resource); !apierrors.IsForbidden(err) {
			t.Errorf("without %s the error is %v", resource, err)
		}
	}
	want := []string{"There was no right to list storageclasses.storage.k8s.io, so they count as none."}
	if diff := cmp.Diff(want, must(take("storageclasses"))(t).Gaps()); diff != "" {
		t.Error(diff)
	}
}

const head = `{"format":"allot-snapshot","version":1,"taken":"2026-01-01T00:00:00Z",`

func zipped(t testing.TB, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))(t)
	must(0, w.Close())(t)
	return out.String()
}

func TestReadTakesAFileAsItIsSaved(t *testing.T) {
	text := string(must(os.ReadFile("testdata/version-1.json"))(t))
	want := textOf(t, must(Read(strings.NewReader(text)))(t))
	for name, saved := range map[string]string{
		"gzip": zipped(t, text), "mark": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))(t),
	} {
		if textOf(t, must(Read(strings.NewReader(saved)))(t)) != want {
			t.Errorf("%s reads otherwise", name)
		}
	}
}

func TestBadSnapshots(t *testing.T) {
	const most = 4 << 20
	pods := func(items string) string {
		return head + `"resources":[{"apiVersion":"v1","kind":"Pod","items":[` + items + `]}]}`
	}
	for want, text := range map[string]string{
		"line 1, column 0: unexpected end":                 "",
		"line 2, column 1: invalid character":              "{\npartitions: []",
		"the whole cannot be a JSON array":                 "[]",
		`it lacks "format"`:                                `{"kind":"List"}`,
		"it has version 2 of the format":                   `{"format":"allot-snapshot","version":2,"resources":7}`,
		"names no version":                                 `{"format":"allot-snapshot"}`,
		"when it was taken":                                `{"format":"allot-snapshot","version":1}`,
		"resources cannot be a JSON number":                head + `"resources":7}`,
		"items is not a list":                              head + `"resources":[{"items":{}}]}`,
		"unexpected EOF":                                   zipped(t, pods(""))[:40],
		"larger than the limit of 4 MiB":                   zipped(t, strings.Repeat(" ", most+1)),
		"more objects than the limit":                      pods(strings.Repeat("0,", MaxObjects) + "0"),
		`"Pod" number 1 is larger than the limit of 3 MiB`: pods(`"` + strings.Repeat("x", MaxObjectSize) + `"`),
		"Pod number 1 of the snapshot: it has no name":     pods("null"),
		"Pod number 2 of the snapshot: pods \"a\" already": pods(`{"metadata":{"name":"a"}},{"metadata":{"name":"a"}}`),
		"Pod number 1 of the snapshot: json: cannot":       pods(`{"spec":[]}`),
	} {
		s, err := read(strings.NewReader(text), most)
		if err == nil {
			_, err = s.Serve(everything)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestServeCopesWithWhatOtherClustersHave(t *testing.T) {
	s := must(Read(strings.NewReader(head + `"later":true,"resources":[
		{"apiVersion":"v1","kind":"Pod","items":[{"metadata":{"name":"a","namespace":"gone"}},{"metadata":{"name":"b","namespace":"going"}}]},
		{"apiVersion":"v1","kind":"Namespace","items":[{"metadata":{"name":"going","deletionTimestamp":"2026-01-01T00:00:00Z"}}]},
		{"apiVersion":"scheduling.k8s.io/v1alpha2","kind":"PodGroup","items":[{"metadata":{"name":"g"},"spec":{"schedulingPolicy":{"gang":{"minCount":3}}}}]},
		{"apiVersion":"example.com/v1","kind":"Later","items":[{}]}]}`)))(t)
	cluster := must(s.Serve(everything))(t)
	if pods := mockcluster.List[v1.Pod](cluster, ""); len(pods) != 2 {
		t.Errorf("there are %d pods, want 2", len(pods))
	}
	if group := must(mockcluster.Get[schedulingv1beta1.PodGroup](cluster, "", "g"))(t); group.Spec.SchedulingPolicy.Gang.MinCount != 3 {
		t.Errorf("the group is %v", group)
	}
	if gaps := s.Gaps(); len(gaps) != 1 || !strings.Contains(gaps[0], "example.com/v1 Later") {
		t.Errorf("the gaps are %q", gaps)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/version-1.json"))(f))
	f.Add([]byte(head + `"resources":[{"apiVersion":"scheduling.x-k8s.io/v1alpha1","kind":"PodGroup","items":[null,{"metadata":7}]}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, err := read(bytes.NewReader(text), 1<<20); err == nil {
			must(Read(strings.NewReader(textOf(t, s))))(t)
			_, _ = s.Serve(everything)
		}
	})
}

func TestASnapshotKeepsWhatSaysThatABudgetLagsOrAClaimIsReleased(t *testing.T) {
	cluster := mockcluster.New(mockcluster.Options{})
	must(0, cluster.Add(
		&policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "budget", Generation: 3}},
		&resourceapi.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: "claim", Finalizers: []string{resourceapi.Finalizer}}},
	))(t)
	served := must(must(Take(t.Context(), cluster.Config(), "allot"))(t).Serve(everything))(t)
	if got := mockcluster.List[policyv1.PodDisruptionBudget](served, "")[0].Generation; got != 3 {
		t.Errorf("the budget's generation is %d", got)
	}
	if got := mockcluster.List[resourceapi.ResourceClaim](served, "")[0].Finalizers; len(got) != 1 {
		t.Errorf("the claim's finalizers are %v", got)
	}
}
