package translate

import (
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parsed[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestOnlyTheAdministratorsPodsAreSpecial(t *testing.T) {
	translator := New([]string{"allot"}, ByController)
	translator.SetSystem(System{Own: "allot", DaemonSets: []string{"monitoring"}})
	type standing struct{ Trusted, TenantDaemon, Critical bool }
	for _, c := range []struct {
		namespace, scheduler, class string
		pinned                      bool
		want                        standing
	}{
		{"kube-system", "allot", "system-node-critical", true, standing{Trusted: true, Critical: true}},
		{"kube-system", "allot", "high", false, standing{}},
		{"allot", "allot", "system-cluster-critical", true, standing{TenantDaemon: true, Critical: true}},
		{"monitoring", "allot", "system-node-critical", true, standing{Trusted: true}},
		{"team", "allot", "system-node-critical", true, standing{TenantDaemon: true}},
		{"team", "allot", "", false, standing{}},
		{"team", "other", "", false, standing{Trusted: true}},
	} {
		pod := parsed[v1.Pod](t, `{metadata: {ownerReferences: [{kind: DaemonSet}]}, spec: {nodeName: node, affinity: {nodeAffinity: {
			requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [node]}]}]}}}}}`)
		pod.Namespace = c.namespace
		pod.Spec.SchedulerName = c.scheduler
		pod.Spec.PriorityClassName = c.class
		if !c.pinned {
			pod.Spec.Affinity = nil
		}
		spec := translator.Pod(pod)
		if got := (standing{spec.TrustedDaemon(), spec.TenantDaemon, spec.Critical}); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestEvictable(t *testing.T) {
	for value, want := range map[string]bool{"false": true, " False ": true, "true": false} {
		spec := translated(t, ByController, "metadata: {annotations: {allot.dev/evictable: '"+value+"'}}")
		if spec.Unevictable != want || spec.Problem != "" {
			t.Errorf("%q: unevictable is %t, with the problem %q", value, spec.Unevictable, spec.Problem)
		}
	}
	for _, value := range []string{"never", ""} {
		spec := translated(t, ByController, "metadata: {annotations: {allot.dev/evictable: '"+value+"'}}")
		if spec.Unevictable || !strings.Contains(spec.Problem, "allot.dev/evictable") {
			t.Errorf("%q: unevictable is %t, with the problem %q", value, spec.Unevictable, spec.Problem)
		}
	}
}

func TestNominees(t *testing.T) {
	translator := New([]string{"allot"}, ByController)
	nominated := func() *v1.Pod {
		return parsed[v1.Pod](t, "{spec: {priority: 7, containers: [{resources: {requests: {cpu: 3}}}]}, status: {nominatedNodeName: node}}")
	}
	if spec := translator.Nominee(nominated()); spec == nil || spec.Priority != 7 || spec.Request.String() != "pods=1,vcore=3" {
		t.Errorf("the nominee is %+v", spec)
	}
	for name, change := range map[string]func(*v1.Pod){
		"not nominated": func(pod *v1.Pod) { pod.Status.NominatedNodeName = "" },
		"bound":         func(pod *v1.Pod) { pod.Spec.NodeName = "node" },
		"allot's own":   func(pod *v1.Pod) { pod.Spec.SchedulerName = "allot" },
		"being deleted": func(pod *v1.Pod) { pod.DeletionTimestamp = &pod.CreationTimestamp },
		"failed":        func(pod *v1.Pod) { pod.Status.Phase = v1.PodFailed },
	} {
		pod := nominated()
		change(pod)
		if translator.Nominee(pod) != nil {
			t.Errorf("a pod that is %s is a nominee", name)
		}
	}
}
