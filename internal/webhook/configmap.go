package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
)

// checkConfigMap refuses what a change makes worse, and lets it pass where the
// fault was there before: else a bad ConfigMap could block the mending of another.
func (a *Admitter) checkConfigMap(ctx context.Context, r *request) (verdict, error) {
	place := slices.Index(config.ConfigMapNames, r.Name)
	if place < 0 {
		return verdict{}, nil
	}
	select {
	case a.checking <- struct{}{}:
		defer func() { <-a.checking }()
	case <-ctx.Done():
		return verdict{}, ctx.Err()
	}
	a.mutex.Lock()
	before, after := a.overlay(), a.overlay()
	a.mutex.Unlock()
	var oldErr, newErr error
	before[place], oldErr = readConfigMap(r.OldObject.Raw)
	after[place], newErr = readConfigMap(r.Object.Raw)
	if err := errors.Join(oldErr, newErr); err != nil {
		return verdict{}, fmt.Errorf("read the ConfigMap: %w", err)
	}
	if _, err := config.FromConfigMaps(after[place]); err != nil {
		return verdict{}, err
	}
	old, _ := config.FromConfigMaps(before...)
	next, err := config.FromConfigMaps(after...)
	if err != nil {
		return verdict{warnings: []string{err.Error()}}, nil
	}

	var v verdict
	if a.rules.YuniKorn {
		oldFaults, _ := CheckSettings(old.Settings)
		faults, unused := CheckSettings(next.Settings)
		if faults = slices.DeleteFunc(faults, func(fault string) bool { return slices.Contains(oldFaults, fault) }); len(faults) > 0 {
			return verdict{}, errors.New(strings.Join(faults, "\n"))
		}
		v.warnings = unused
	}
	// A text that a later ConfigMap hides is checked too, since it takes effect when that one goes.
	own, _ := config.FromConfigMaps(after[place])
	oldOwn, _ := config.FromConfigMaps(before[place])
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
	lines := func(severity string, problems []config.Problem) (lines []string) {
		for _, problem := range problems {
			position := source.Key
			if problem.Line > 0 {
				position = fmt.Sprintf("%s:%d", source.Key, problem.Line)
			}
			problem.Line = 0
			lines = append(lines, fmt.Sprintf("%s: %s: %s", position, severity, problem))
		}
		return lines
	}
	loaded, err := source.Load()
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return lines("warning", refusal.Warnings), fmt.Errorf("%s in ConfigMap %s is refused:\n%s",
			source.Key, source.ConfigMap, strings.Join(lines("error", refusal.Problems), "\n"))
	} else if err != nil {
		return nil, err
	}
	if loaded.Builtin {
		return []string{"the text of " + source.Key + " is empty, so everyone may submit and each namespace gets a queue"}, nil
	}
	return lines("warning", loaded.Warnings), nil
}
