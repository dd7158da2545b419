package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/webhook"
)

func (e *exam) configuration(ctx context.Context) error {
	configMaps := map[string]*v1.ConfigMap{}
	for _, name := range config.ConfigMapNames {
		configMap, err := e.ownConfigMap(ctx, name)
		if err != nil {
			return err
		}
		configMaps[name] = configMap
	}
	source, err := config.FromNamespace(configMaps)
	var loaded *config.Loaded
	if err == nil {
		loaded, err = source.Load()
	}
	e.accepted = loaded
	e.noDemandPods = err == nil && loaded.Config.NoDemandPods
	where := fmt.Sprintf("%s in ConfigMap %s", source.Key, source.ConfigMap)
	edit := ""
	if holder := configMaps[source.ConfigMap]; holder != nil {
		edit = e.howToEdit(holder)
	}
	switch {
	case err != nil:
		e.report(Error, edit, "%s is refused:\n%v\n%s", where, err, e.fallBack(ctx, configMaps))
	case loaded.Builtin:
		e.report(Warning, "If that is not meant, give the chart a configuration: --set-file queues=queues.yaml",
			"No ConfigMap holds a text for %s, so everyone may submit and each namespace gets a queue.", source.Key)
	case len(loaded.Warnings) > 0:
		e.report(Warning, edit, "%s has warnings:\n%v", where, &config.Error{Problems: loaded.Warnings})
	default:
		e.report(OK, "", "%s is valid, with %d queues.", where, loaded.Queues)
	}
	e.reportEditsBesideHelm(configMaps[name])
	if _, warnings := source.Reporting(); len(warnings) > 0 {
		e.report(Warning, "Mend or remove these keys.", "Settings have warnings:\n%v", &config.Error{Problems: warnings})
	}
	faults, unused := webhook.CheckSettings(source.Settings)
	unused = append(source.UnusedSettings(), unused...)
	if len(unused) > 0 {
		e.report(Warning, "Make sure that you can do without them, and remove them once you no longer mean to go back to YuniKorn.",
			"allot does not use %s.", strings.Join(unused, ", "))
	}
	if len(faults) > 0 {
		e.report(Error, "Mend or remove these keys.", "Settings of admission cannot be read:\n%s", strings.Join(faults, "\n"))
	}
	return nil
}

// fallBack says what a scheduler that restarts does while its ConfigMaps are refused.
func (e *exam) fallBack(ctx context.Context, configMaps map[string]*v1.ConfigMap) string {
	configMap, err := e.ownConfigMap(ctx, store.ConfigFormat.ConfigMap)
	if err != nil {
		return fmt.Sprintf("Whether an earlier one is stored was not checked: %v", err)
	}
	stored, err := store.ConfigFormat.Read(configMap)
	if err != nil {
		return "A scheduler that restarts cannot start, since the stored configuration cannot be read."
	}
	loaded, err := stored.StandIn(configMaps)
	if err != nil {
		return fmt.Sprintf("A scheduler that restarts cannot start, since no earlier configuration can stand in: %v", err)
	}
	e.noDemandPods = loaded.Config.NoDemandPods
	return fmt.Sprintf("The last good one, loaded at %s, is stored and stands in for it.", stored.Loaded.Local().Format(time.RFC3339))
}
