package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Stored is what decisions read from the store, besides the configuration. It lacks what could not be read.
type Stored struct {
	Orders control.Orders `json:"orders,omitempty"`
	// Usage has that of the period of each kind that Today is in, as of the last checkpoint.
	Today calendar.Date                   `json:"today,omitempty"`
	Usage map[calendar.Period]usage.Sheet `json:"usage,omitempty"`
	Runs  store.Runs                      `json:"runs,omitempty"`
}

// Events returns what tells an engine of it, on some date.
func (s *Stored) Events(today calendar.Date) []core.Event {
	current := maps.Clone(s.Usage)
	maps.DeleteFunc(current, func(period calendar.Period, _ usage.Sheet) bool { return period.First(today) > s.Today })
	return []core.Event{
		core.Controlled{Controls: s.Orders.Controls()},
		core.SpendingRecalled{Spending: usage.Spending(current)},
		core.RunsRecalled{Histories: s.Runs.Histories()},
	}
}

func (s *Stored) check() error {
	for period, sheet := range s.Usage {
		if !slices.Contains(calendar.Periods, period) || sheet.Check() != nil {
			return fmt.Errorf("the usage of the period %.40q is damaged", period)
		}
	}
	return s.Runs.Check()
}

func (t *taker) stored(ctx context.Context, namespace string) (Stored, error) {
	var stored Stored
	configMaps := byListing{t.typed.CoreV1().ConfigMaps(namespace), t, namespace}
	orders, err := control.Format.In(configMaps).Load(ctx)
	if err != nil && !store.Lasting(err) {
		return stored, err
	}
	if orders != nil {
		stored.Orders = *orders
	}
	runs, err := store.RunsFormat.In(configMaps).Load(ctx)
	if err != nil && !store.Lasting(err) {
		return stored, err
	}
	if runs != nil {
		// A snapshot has no images.
		stored.Runs = slices.DeleteFunc(*runs, func(k store.KindRuns) bool { return k.Image != "" })
	}
	checkpoint, err := store.NewKeeper(configMaps, func(string, error) {}).Load(ctx, time.Now(), time.UTC)
	if err != nil {
		return stored, err
	}
	stored.Usage = checkpoint.Books.Sums(calendar.Periods)
	maps.DeleteFunc(stored.Usage, func(_ calendar.Period, sheet usage.Sheet) bool { return sheet == nil })
	if len(stored.Usage) > 0 {
		stored.Today = checkpoint.Books.Today
	}
	return stored, nil
}

// byListing gets a ConfigMap with the verb list.
type byListing struct {
	corev1.ConfigMapInterface
	taker     *taker
	namespace string
}

func (b byListing) Get(ctx context.Context, name string, _ metav1.GetOptions) (*v1.ConfigMap, error) {
	items, err := b.taker.configMapsNamed(ctx, b.namespace, name)
	switch {
	case err != nil:
		return nil, err
	case len(items) == 0:
		return nil, apierrors.NewNotFound(v1.Resource("configmaps"), name)
	}
	return &items[0], nil
}
