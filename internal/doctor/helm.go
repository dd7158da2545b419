package doctor

import (
	"bytes"
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Helm 4 applies on the server. A field that someone else has changed is then theirs,
// and each later upgrade and rollback fails with a conflict. So no remedy may change
// a field of Helm's in any other way than through Helm.

const helmManager = "helm"

// releaseOf returns the Helm release that an object belongs to, or "".
func releaseOf(object metav1.Object) string {
	return object.GetAnnotations()["meta.helm.sh/release-name"]
}

// upgrade is the command that changes one value of allot's release.
func (e *exam) upgrade(release, flags string) string {
	return fmt.Sprintf("helm upgrade %s ./deploy -n %s --reset-then-reuse-values %s", release, e.Namespace, flags)
}

// howToEdit says how to change the queues in a ConfigMap.
func (e *exam) howToEdit(configMap *v1.ConfigMap) string {
	release := releaseOf(configMap)
	switch {
	case release == "":
		return fmt.Sprintf("kubectl -n %s edit configmap %s", e.Namespace, configMap.Name)
	case configMap.Name == name:
		return "Mend the file, and then: " + e.upgrade(release, "--set-file queues=queues.yaml")
	}
	return fmt.Sprintf("Mend the values of the Helm release %s, or put the mended text in the ConfigMap yunikorn-configs if Helm does not own that.", release)
}

// reportEditsBesideHelm warns if the queues that Helm applied have been changed by another tool.
func (e *exam) reportEditsBesideHelm(configMap *v1.ConfigMap) {
	if configMap == nil || releaseOf(configMap) == "" {
		return
	}
	applied := false
	editor := ""
	for _, entry := range configMap.ManagedFields {
		if entry.Manager == helmManager {
			applied = applied || entry.Operation == metav1.ManagedFieldsOperationApply
		} else if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:queues.yaml"`)) {
			editor = entry.Manager
		}
	}
	if applied && editor != "" {
		e.report(Warning, "Put the text that you want in the file, and then: "+e.upgrade(releaseOf(configMap), "--set-file queues=queues.yaml --force-conflicts"),
			"Helm owns ConfigMap %s, and %.100q has changed it. An upgrade or a rollback will fail with a conflict.", configMap.Name, editor)
	}
}
