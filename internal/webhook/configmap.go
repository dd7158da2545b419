package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
)

// checkConfigMap refuses what a change makes worse, and lets it pass where the
// fault was there before: else a bad ConfigMap could block the mending of another.
func (a *Admitter) checkConfigMap(ctx context.Context, r *request) (verdict, error) {
	if !slices.Contains(config.ConfigMapNames, r.Name) {
		return verdict{}, nil
	}
	select {
	case a.checking <- struct{}{}:
		defer func() { <-a.checking }()
	case <-ctx.Done():
		return verdict{}, ctx.Err()
	}
	a.mutex.Lock()
	before := maps.Clone(a.configMaps)
	after := maps.Clone(a.configMaps)
	a.mutex.Unlock()
	var oldErr, newErr error
	before[r.Name], oldErr = readConfigMap(r.OldObject.Raw)
	after[r.Name], newErr = readConfigMap(r.Object.Raw)
	if err := errors.Join(oldErr, newErr); err != nil {
		return verdict{}, fmt.Errorf("read the ConfigMap: %w", err)
	}
	own, err := config.FromConfigMaps(after[r.Name])
	if err != nil {
		return verdict{}, err
	}
	old, _ := config.FromNamespace(before)
	next, err := config.FromNamespace(after)
	if err != nil {
		return verdict{warnings: []string{err.Error()}}, nil
	}

	var v verdict
	if a.rules.YuniKorn {
		oldFaults, _ := CheckSettings(old.Settings)
		faults, unused := CheckSettings(next.Settings)
		faults = slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(oldFaults, fault) })
		if len(faults) > 0 {
			return verdict{}, errors.New(strings.Join(faults, "\n"))
		}
		unused = append(next.UnusedSettings(), unused...)
		if len(unused) > 0 {
			v.warnings = []string{"allot does not use " + strings.Join(unused, ", ")}
		}
	}
	// A text that a later ConfigMap hides is checked too, since it takes effect when that one goes.
	oldOwn, _ := config.FromConfigMaps(before[r.Name])
	if len(own.Text) > 0 && next.ConfigMap != r.Name && !bytes.Equal(own.Text, oldOwn.Text) {
		if _, err := load(own); err != nil {
			return verdict{}, err
		}
		v.warnings = append(v.warnings, fmt.Sprintf("%s of this ConfigMap is not the text in force, which is %s of %s", own.Key, next.Key, next.ConfigMap))
	}
	if bytes.Equal(old.Text, next.Text) {
		return v, nil
	}
	warnings, err := load(next)
	v.warnings = append(v.warnings, warnings...)
	return v, err
}

func readConfigMap(raw []byte) (configMap *v1.ConfigMap, err error) {
	if raw != nil {
		err = json.Unmarshal(raw, &configMap)
	}
	return configMap, err
}

// load words its errors and warnings as `allot config check` does.
func load(source config.Source) (warnings []string, err error) {
	loaded, err := source.Load()
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return config.Report(source.Key, "warning", refusal.Warnings), fmt.Errorf("%s in ConfigMap %s is refused:\n%s",
			source.Key, source.ConfigMap, strings.Join(config.Report(source.Key, "error", refusal.Problems), "\n"))
	} else if err != nil {
		return nil, err
	}
	return config.Report(source.Key, "warning", loaded.Doubts()), nil
}
