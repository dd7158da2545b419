package doctor

import (
	"context"
	"errors"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/store"
)

// usage examines the records of usage.
func (e *exam) usage(ctx context.Context) error {
	const risk = "Scheduling goes on, but usage that belongs there is not stored, and after a restart no budget counts it."
	records := []checker{store.UsageFormat}
	for _, format := range store.ArchiveFormats {
		records = append(records, format)
	}
	var missing []string
	size := 0
	for i, name := range store.UsageRecords() {
		configMap, err := e.ownConfigMap(ctx, name)
		if err != nil {
			return err
		}
		if configMap == nil {
			missing = append(missing, name)
			continue
		}
		for _, content := range configMap.BinaryData {
			size += len(content)
		}
		e.reportUnreadable(name, records[i].Check(configMap), risk)
	}
	if len(missing) > 0 && e.deployment != nil {
		e.report(Warning, "Apply this version's chart or manifests, which make them.", "These ConfigMaps are missing: %s. %s", strings.Join(missing, ", "), risk)
	}
	e.otherwiseOK("The stored usage can be read, and takes %d kB.", (size+999)/1000)
	return nil
}

type checker interface{ Check(*v1.ConfigMap) error }

// reportUnreadable warns of a record that has what nothing else does, if its check has failed.
func (e *exam) reportUnreadable(name string, err error, risk string) {
	if err == nil {
		return
	}
	remedy := "Restore it from a backup"
	if errors.Is(err, store.ErrNewer) {
		remedy = "Use that release"
	}
	remedy += ", or give up what it has: kubectl -n " + e.Namespace + " patch configmap " + name + ` -p '{"data":null,"binaryData":null}'`
	e.report(Warning, remedy, "ConfigMap %s is left alone, since %v. %s", name, err, risk)
}
