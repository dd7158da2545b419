package doctor

import (
	"context"

	"github.com/allot-scheduler/allot/internal/store"
)

// runs examines the record of learned run times.
func (e *exam) runs(ctx context.Context) error {
	const risk = "Run times are learnt anew after each restart."
	name := store.RunsFormat.ConfigMap
	configMap, err := e.ownConfigMap(ctx, name)
	if err != nil {
		return err
	}
	if configMap == nil && e.deployment != nil {
		e.report(Warning, "Apply this version's chart or manifests, which make it.", "ConfigMap %s is missing. %s", name, risk)
	}
	runs, err := store.RunsFormat.Read(configMap)
	e.reportUnreadable(name, err, risk)
	if runs == nil {
		runs = &store.Runs{}
	}
	e.otherwiseOK("Kinds of job whose run times are stored: %d.", len(*runs))
	return nil
}
