package webhook

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestManage(t *testing.T) {
	kinds := map[string]metav1.GroupVersion{
		"Job": {Group: "batch", Version: "v1"}, "JobSet": {Group: "jobset.x-k8s.io", Version: "v1alpha2"},
		"RayJob": {Group: "ray.io", Version: "v1"}, "PyTorchJob": {Group: "kubeflow.org", Version: "v1"},
	}
	expand := strings.NewReplacer(
		"LABEL", `labels: {allot.dev/managed: "true"}`, "NOTE", `annotations: {allot.dev/suspension: '{"version":1,"generation":1}'}`,
		"PLAIN", "template: {spec: {}}", "OURS", "template: {spec: {schedulerName: allot}}", "OTHER", "template: {spec: {schedulerName: other}}",
	)
	const cron = "ownerReferences: [{kind: CronJob, controller: true}]"
	for _, c := range []struct {
		about, kind, object string
		all                 bool
		want                string // empty if it is left alone
		warns               bool
	}{
		{about: "a Job", kind: "Job", object: "{metadata: {LABEL}, spec: {PLAIN}}", want: "{metadata: {LABEL, NOTE}, spec: {suspend: true, OURS}}"},
		{
			about: "a JobSet", kind: "JobSet", object: "{metadata: {LABEL}, spec: {replicatedJobs: [{template: {spec: {OURS}}}, {template: {spec: {PLAIN}}}]}}",
			want: "{metadata: {LABEL, NOTE}, spec: {suspend: true, replicatedJobs: [{template: {spec: {OURS}}}, {template: {spec: {OURS}}}]}}",
		},
		{
			about: "a PyTorchJob with no runPolicy", kind: "PyTorchJob", object: "{metadata: {LABEL}, spec: {pytorchReplicaSpecs: {Worker: {PLAIN}}}}",
			want: "{metadata: {LABEL, NOTE}, spec: {runPolicy: {suspend: true}, pytorchReplicaSpecs: {Worker: {OURS}}}}",
		},
		{
			about: "a RayJob", kind: "RayJob", object: "{metadata: {LABEL}, spec: {shutdownAfterJobFinishes: true, rayClusterSpec: {headGroupSpec: {PLAIN}}}}",
			want: "{metadata: {LABEL, NOTE}, spec: {suspend: true, shutdownAfterJobFinishes: true, rayClusterSpec: {headGroupSpec: {OURS}}}}",
		},
		{about: "a RayJob that keeps its cluster", kind: "RayJob", object: "{metadata: {LABEL}, spec: {rayClusterSpec: {headGroupSpec: {OURS}}}}", warns: true},
		{about: "another scheduler's", kind: "Job", object: "{metadata: {LABEL}, spec: {OTHER}}", warns: true},
		{about: "Kueue's", kind: "Job", object: `{metadata: {labels: {allot.dev/managed: "true", kueue.x-k8s.io/queue-name: q}}, spec: {OURS}}`, warns: true},
		{about: "a part of a JobSet", kind: "Job", object: "{metadata: {LABEL, ownerReferences: [{kind: JobSet, controller: true}]}, spec: {OURS}}", warns: true},
		{about: "no label", kind: "Job", object: "{metadata: {}, spec: {OURS}}"},
		{about: "all", kind: "Job", all: true, object: "{metadata: {}, spec: {PLAIN}}", want: "{metadata: {LABEL, NOTE}, spec: {suspend: true, OURS}}"},
		{
			about: "all, and a CronJob's", kind: "Job", all: true, object: "{metadata: {" + cron + "}, spec: {OURS}}",
			want: "{metadata: {LABEL, NOTE, " + cron + "}, spec: {suspend: true, OURS}}",
		},
		{about: "all, but its owner has suspended it", kind: "Job", all: true, object: "{metadata: {}, spec: {suspend: true, OURS}}"},
		{about: "all, but it opts out", kind: "Job", all: true, object: `{metadata: {labels: {allot.dev/managed: "false"}}, spec: {OURS}}`},
		{about: "all, but another scheduler's", kind: "Job", all: true, object: "{metadata: {}, spec: {OTHER}}"},
		{about: "all, but an operator's", kind: "Job", all: true, object: "{metadata: {ownerReferences: [{kind: Backup, controller: true}]}, spec: {OURS}}"},
	} {
		t.Run(c.about, func(t *testing.T) {
			r := &request{Operation: admissionv1.Create, Namespace: "team", UserInfo: operator}
			r.Kind = metav1.GroupVersionKind{Group: kinds[c.kind].Group, Version: kinds[c.kind].Version, Kind: c.kind}
			r.Object.Raw = must(yaml.YAMLToJSON([]byte(expand.Replace(c.object))))
			answer := must(newAdmitter(nil).manage(t.Context(), r, c.all))
			if (len(answer.warnings) > 0) != c.warns || (len(answer.patch) > 0) != (c.want != "") {
				t.Fatalf("the answer is %+v", answer)
			}
			if c.want == "" {
				return
			}
			patched := must(must(jsonpatch.DecodePatch(must(json.Marshal(answer.patch)))).Apply(r.Object.Raw))
			var got, want any
			if json.Unmarshal(patched, &got) != nil || yaml.Unmarshal([]byte(expand.Replace(c.want)), &want) != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("it becomes %s", patched)
			}
		})
	}
}

func TestAManagedWorkloadOfAnOperatorIsStampedWithItsSubmitter(t *testing.T) {
	r := &request{Operation: admissionv1.Create, UserInfo: bob, Kind: metav1.GroupVersionKind{Group: "ray.io", Version: "v1", Kind: "RayJob"}}
	r.Object.Raw = must(json.Marshal(map[string]any{"metadata": metav1.ObjectMeta{
		Labels: map[string]string{"allot.dev/managed": "true"}, Annotations: map[string]string{userInfoKey: anns},
	}}))
	patch := must(newAdmitter(nil).manage(t.Context(), r, false)).patch
	if len(patch) != 1 || patch[0].Value != bobs {
		t.Errorf("the patch is %+v", patch)
	}
}
