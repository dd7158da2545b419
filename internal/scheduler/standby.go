package scheduler

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// gate is the informers' sink. Until it is opened it keeps only the latest of
// each object, which the informers keep anyway. So a standby has the whole
// cluster at hand, and its engine begins as after any start.
type gate struct {
	inbox      *inbox
	configured chan struct{} // rings when a ConfigMap that is kept has changed

	mu         sync.Mutex
	kept       map[objectKey]keptObject // nil once it is open
	configMaps map[string]*v1.ConfigMap
	serial     int
	closed     bool
}

type objectKey struct {
	kind                   reflect.Type
	group, namespace, name string
}

// anyKind is an object whose Go type does not tell its kind.
type anyKind interface {
	GetAPIVersion() string
	GetKind() string
}

type keptObject struct {
	object any
	serial int
}

func newGate(inbox *inbox) *gate {
	return &gate{inbox: inbox, configured: make(chan struct{}, 1), configMaps: map[string]*v1.ConfigMap{}, kept: map[objectKey]keptObject{}}
}

func (g *gate) put(change watch.Change) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	if g.kept == nil {
		g.inbox.put(change)
		return
	}
	object := change.Latest().(metav1.Object)
	key := objectKey{kind: reflect.TypeOf(object), namespace: object.GetNamespace(), name: object.GetName()}
	if untyped, ok := object.(anyKind); ok {
		key.group = untyped.GetAPIVersion() + " " + untyped.GetKind()
	}
	if _, ok := object.(*v1.ConfigMap); ok {
		g.configMaps[key.name], _ = change.New.(*v1.ConfigMap)
		select {
		case g.configured <- struct{}{}:
		default:
		}
	}
	g.serial++
	if change.New == nil {
		delete(g.kept, key)
	} else {
		g.kept[key] = keptObject{change.New, g.serial}
	}
}

// config returns what the ConfigMaps that are kept give, or nil if that does not load.
func (g *gate) config() *goodConfig {
	g.mu.Lock()
	configMaps := maps.Clone(g.configMaps)
	g.mu.Unlock()
	source, err := config.FromNamespace(configMaps)
	if err != nil {
		return nil
	}
	loaded, err := source.Load()
	if err != nil {
		return nil
	}
	return &goodConfig{source, loaded, time.Now()}
}

// open passes on what has been kept, and from then on every change.
func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, kept := range slices.SortedFunc(maps.Values(g.kept), func(a, b keptObject) int { return cmp.Compare(a.serial, b.serial) }) {
		g.inbox.put(watch.Change{New: kept.object})
	}
	g.kept = nil
}

// close drops all that informers still send while they stop.
func (g *gate) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
}

// standBy keeps the caches warm until this replica leads, and has seen all that the last leader did.
func (l *loop) standBy(ctx context.Context, watcher *watch.Watcher, gate *gate, elected <-chan struct{}) error {
	select {
	case <-elected:
		return nil // It has only begun to list.
	default:
	}
	if err := watcher.AwaitAll(ctx); err != nil {
		return err
	}
	l.ready.Store(true)
	for leads := false; !leads; {
		l.lastGood = cmp.Or(gate.config(), l.lastGood)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-gate.configured:
		case <-elected:
			leads = true
		}
	}
	l.leads.Store(true)
	return watcher.CatchUp(ctx)
}
