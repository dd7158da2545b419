package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/store"
)

// store examines the record of the last good configuration.
func (e *exam) store(ctx context.Context) error {
	const risk = "Scheduling goes on, but not after a restart while the configuration is refused."
	record := store.ConfigFormat.ConfigMap
	configMap, err := e.ownConfigMap(ctx, record)
	if err != nil {
		return err
	}
	stored, err := store.ConfigFormat.Read(configMap)
	empty := fmt.Sprintf(`kubectl -n %s patch configmap %s -p '{"data":null,"binaryData":null}'`, e.Namespace, record)
	logs := fmt.Sprintf("The leader's log says why. If the configuration has just changed, run allot doctor --namespace %s again.", e.Namespace)
	switch {
	case errors.Is(err, store.ErrNewer):
		e.report(Warning, "Use that release, or have the leader write it anew: "+empty, "ConfigMap %s is left alone, since %v. %s", record, err, risk)
	case err != nil:
		e.report(Warning, "Have the leader write it anew: "+empty, "ConfigMap %s is left alone, since %v. %s", record, err, risk)
	case configMap == nil && (e.deployment != nil || e.leading):
		e.report(Warning, "Apply this version's chart or manifests, which make it.",
			"ConfigMap %s is missing, so the last good configuration is not stored. %s", record, risk)
	case stored == nil && e.leading:
		e.report(Warning, logs, "ConfigMap %s is empty, so the last good configuration is not stored. %s", record, risk)
	case stored == nil:
		e.report(OK, "", "No configuration is stored yet.")
	case e.leading && e.accepted != nil && !bytes.Equal(stored.Text, e.accepted.Text):
		e.report(Warning, logs, "ConfigMap %s has an earlier configuration than the one in force. "+
			"A restart while the configuration is refused would bring that back.", record)
	default:
		e.report(OK, "", "ConfigMap %s has the last good configuration.", record)
	}
	return nil
}

// ownConfigMap reads a ConfigMap of allot's namespace. It returns nil if there is none.
func (e *exam) ownConfigMap(ctx context.Context, name string) (*v1.ConfigMap, error) {
	return found(e.client.CoreV1().ConfigMaps(e.Namespace).Get(ctx, name, metav1.GetOptions{}))
}
