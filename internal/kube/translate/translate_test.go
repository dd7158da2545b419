package translate

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

func translated(t *testing.T, grouping Grouping, text string) *ledger.PodSpec {
	t.Helper()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "0123456789"}, Spec: v1.PodSpec{SchedulerName: "allot"}}
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "YK/", yunikorn)), pod); err != nil {
		t.Fatal(err)
	}
	return New([]string{"yunikorn", "allot"}, grouping).Pod(pod)
}

func TestSizes(t *testing.T) {
	container := func(cpu string) string { return "{name: c, resources: {requests: {cpu: " + cpu + "}}}" }
	sidecar := "{restartPolicy: Always, resources: {requests: {cpu: 1}}}"
	resized := "spec: {containers: [" + container("4") + "]}\nstatus:\n  containerStatuses: [{name: c, allocatedResources: {cpu: %s}, resources: {requests: {cpu: %[1]s}}}]\n"
	for name, c := range map[string][2]string{
		"best effort":                   {"spec: {containers: [{resources: {limits: {cpu: 9}}}]}", "pods=1"},
		"containers add up":             {"spec: {containers: [" + container("500m") + ", " + container("1") + "]}", "pods=1,vcore=1.5"},
		"a sidecar adds":                {"spec: {containers: [" + container("1") + "], initContainers: [" + sidecar + "]}", "pods=1,vcore=2"},
		"an init container after it":    {"spec: {containers: [" + container("1") + "], initContainers: [" + sidecar + ", " + container("3") + "]}", "pods=1,vcore=4"},
		"overhead":                      {"spec: {containers: [" + container("1") + "], overhead: {cpu: 100m, memory: 1Gi}}", "memory=1Gi,pods=1,vcore=1.1"},
		"pod-level requests replace":    {"spec: {containers: [" + container("1") + "], resources: {requests: {cpu: 3}}}", "pods=1,vcore=3"},
		"growing counts the new size":   {fmt.Sprintf(resized, "2"), "pods=1,vcore=4"},
		"shrinking counts the old size": {fmt.Sprintf(resized, "6"), "pods=1,vcore=6"},
		"an infeasible resize does not": {fmt.Sprintf(resized, "2") + "  conditions: [{type: PodResizePending, reason: Infeasible}]", "pods=1,vcore=2"},
	} {
		if spec := translated(t, ByController, c[0]); spec.Request.String() != c[1] || spec.Problem != "" {
			t.Errorf("%s: the size is %s (%s), want %s", name, spec.Request, spec.Problem, c[1])
		}
	}
}

func TestClaims(t *testing.T) {
	const owned = "metadata: {ownerReferences: [{kind: Job, name: pi, uid: aaaabbbbcccc, controller: true}]}"
	for _, c := range []struct {
		grouping  Grouping
		pod, want string
	}{
		{ByController, "{}", "{pod-p-23456789  nobody []}"},
		{ByController, owned, "{job-pi-bbbbcccc  nobody []}"},
		{ByPod, owned, "{pod-p-23456789  nobody []}"},
		{ByNamespace, owned, "{yunikorn-ns-autogen  nobody []}"},
		{ByController, "metadata: {labels: {spark-app-selector: s, queue: q, YK/username: ann}}", "{s q ann []}"},
		{ByController, "metadata: {labels: {applicationId: ns-uniqueautogen, spark-app-selector: s}}", "{ns-0123456789  nobody []}"},
		{ByController, "metadata: {labels: {applicationId: a, queue: q}, annotations: {YK/app-id: b, YK/queue: r}}", "{b r nobody []}"},
		{ByController, "metadata: {labels: {YK/app-id: a, YK/queue: q}, annotations: {YK/app-id: b, YK/queue: r}}", "{a q nobody []}"},
		{ByController, `metadata: {labels: {applicationId: a, YK/username: ann}, annotations: {YK/user.info: '{"user": "bob", "groups": ["g"]}'}}`, "{a  bob [g]}"},
	} {
		if got := fmt.Sprint(translated(t, c.grouping, c.pod).Submission); got != c.want {
			t.Errorf("%s by %s claims %s, want %s", c.pod, c.grouping, got, c.want)
		}
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	for pod, want := range map[string]string{
		"metadata: {annotations: {YK/user.info: ann}}":                            "user.info is not JSON",
		"metadata: {annotations: {allot.dev/driver: perhaps}}":                    `allot.dev/driver is "perhaps"`,
		"metadata: {annotations: {YK/app-id: " + strings.Repeat("x", 2000) + "}}": "longer than 1024",
		"spec: {containers: [{resources: {requests: {cpu: 1e30}}}]}":              "more vcore than any machine",
		"spec: {containers: [{resources: {requests: {memory: 1Ei}}}]}":            "more memory than any machine",
	} {
		if got := translated(t, ByController, pod).Problem; !strings.Contains(got, want) {
			t.Errorf("%.80s has the problem %q, want %q", pod, got, want)
		}
	}
}

func TestWhichPodsCount(t *testing.T) {
	for pod, want := range map[string]string{
		"spec: {schedulerName: yunikorn}":                                               "ours",
		"spec: {schedulerName: other}":                                                  "none",
		"spec: {schedulerName: other, nodeName: node}":                                  "foreign",
		"spec: {schedulingGates: [{name: wait}]}":                                       "none",
		"{spec: {nodeName: node}, status: {phase: Failed}}":                             "none",
		"metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}":                           "none",
		"{metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}, spec: {nodeName: node}}": "ours",
	} {
		got := "none"
		if spec := translated(t, ByController, pod); spec != nil {
			got = map[bool]string{true: "foreign", false: "ours"}[spec.Foreign]
		}
		if got != want {
			t.Errorf("%s is %s, want %s", pod, got, want)
		}
	}
}

func TestANamespacesZerosAreAMaxAndNoGuarantee(t *testing.T) {
	const zeros = `{"nvidia.com/gpu": "0"}`
	ns, err := Namespace(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{quotaKey: zeros, guaranteedKey: zeros}}})
	if most, listed := ns.Max.ByName["nvidia.com/gpu"]; err != nil || !listed || most.Amount != 0 || ns.Guaranteed.ByName != nil {
		t.Errorf("got %+v and %v", ns, err)
	}
}

func TestNamespaceAnnotations(t *testing.T) {
	vcore := func(c queue.Capacity) int64 { return c.ByName["vcore"].Amount }
	for _, c := range []struct {
		annotations            map[string]string
		most, guaranteed, apps int64
		problem                string
	}{
		{annotations: map[string]string{quotaKey: `{"cpu": "1.5"}`, guaranteedKey: `{"cpu": "500m"}`, maxAppsKey: " 3"}, most: 1500, guaranteed: 500, apps: 3},
		{annotations: map[string]string{oldMaxPrefix + "cpu": "2"}, most: 2000},
		{annotations: map[string]string{oldMaxPrefix + "cpu": "2", quotaKey: `{"cpu": "0"}`}, problem: "0 vcore stops the namespace's queue"},
		{annotations: map[string]string{quotaKey: `{"vcore": "4"}`, guaranteedKey: `{"CPU": "1"}`}, most: 4000, guaranteed: 1000},
		{annotations: map[string]string{quotaKey: `{"CPU": "1", "cpu": "2", "vcore": "3"}`}, most: 2000},
		{annotations: map[string]string{quotaKey: `{"cpu": 4}`, maxAppsKey: "2"}, apps: 2, problem: "not a JSON map of strings"},
		{annotations: map[string]string{quotaKey: `{"cpu": "4", "memory": "lots"}`}, problem: `memory is "lots"`},
		{annotations: map[string]string{quotaKey: `{"cpu": "1e-999999999"}`}, problem: "out of range"},
		{annotations: map[string]string{maxAppsKey: "many"}, problem: "maxApps has no effect"},
	} {
		ns, err := Namespace(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: c.annotations}})
		if vcore(ns.Max) != c.most || vcore(ns.Guaranteed) != c.guaranteed || ns.MaxApplications != c.apps ||
			(err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%v gives %+v and %v", c.annotations, ns, err)
		}
	}
}
