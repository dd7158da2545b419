package snapshot

import (
	"context"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/store"
)

func (t *taker) configMapsNamed(ctx context.Context, namespace, name string) ([]v1.ConfigMap, error) {
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	list, err := t.typed.CoreV1().ConfigMaps(namespace).List(ctx, named)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// overlays returns the administrator's ConfigMaps, by namespace and name.
func (t *taker) overlays(ctx context.Context, namespace string) (map[string]map[string]*v1.ConfigMap, error) {
	overlays := map[string]map[string]*v1.ConfigMap{}
	for _, name := range config.ConfigMapNames {
		items, err := t.configMapsNamed(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if overlays[item.Namespace] == nil {
				overlays[item.Namespace] = map[string]*v1.ConfigMap{}
			}
			overlays[item.Namespace][name] = &item
		}
	}
	return overlays, nil
}

// queues keeps the text alone: other keys of the ConfigMaps may contain anything.
func (t *taker) queues(ctx context.Context, namespace string) (Queues, error) {
	overlays, err := t.overlays(ctx, namespace)
	if err != nil {
		return Queues{}, err
	}
	stored, err := t.storedConfig(ctx, namespace)
	if err != nil {
		return Queues{}, err
	}
	source, problem := config.FromNamespace(overlays[namespace])
	if stored != nil && (problem != nil || isRefused(source, stored)) {
		if _, err := stored.StandIn(overlays[namespace]); err == nil {
			return Queues{Namespace: namespace, ConfigMap: stored.ConfigMap, Text: string(stored.Text), Refused: source.ConfigMap}, nil
		}
	}
	queues := Queues{Namespace: namespace, ConfigMap: source.ConfigMap, Text: string(source.Text)}
	if problem != nil {
		queues.Problem = problem.Error()
	}
	return queues, nil
}

// isRefused takes the scheduler's word first, since it may be of an earlier release that knows fewer keys.
func isRefused(source config.Source, stored *store.Config) bool {
	if stored.Refused.IsOf(source) {
		return true
	}
	_, err := source.Load()
	return err != nil
}

// storedConfig returns nil if the store has no configuration that the caller can read.
func (t *taker) storedConfig(ctx context.Context, namespace string) (*store.Config, error) {
	items, err := t.configMapsNamed(ctx, namespace, store.ConfigFormat.ConfigMap)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if len(items) == 0 {
		return nil, nil
	}
	stored, _ := store.ConfigFormat.Read(&items[0]) // Damage is for allot doctor to report.
	return stored, nil
}
