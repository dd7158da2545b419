package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// requestTimeout limits one read or write.
const requestTimeout = 5 * time.Second

var errNotLoaded = errors.New("it has not been loaded")

// Record is one ConfigMap of the store. It is not safe for concurrent use.
type Record[T any] struct {
	format     Format[T]
	configMaps corev1.ConfigMapInterface
	// seen is the ConfigMap as it was last loaded or saved, and has no resource
	// version if there was none. It is nil while the record may not be written.
	seen  *v1.ConfigMap
	files Files // of seen
}

// In returns the record among the ConfigMaps of a namespace. It sends nothing.
func (f Format[T]) In(configMaps corev1.ConfigMapInterface) *Record[T] {
	return &Record[T]{format: f, configMaps: configMaps}
}

// Load returns the stored value, or nil if there is none.
func (r *Record[T]) Load(ctx context.Context) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	r.seen = nil
	name := r.format.ConfigMap
	configMap, err := r.configMaps.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		configMap = &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "allot"}}}
	} else if err != nil {
		return nil, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	files, value, err := r.format.read(configMap)
	if err != nil {
		return nil, fmt.Errorf("read ConfigMap %s: %w", name, err)
	}
	r.seen = configMap
	r.files = files
	return value, nil
}

// Lasting reports whether an error of Load will stay until someone acts.
func Lasting(err error) bool {
	return errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer) || apierrors.IsForbidden(err)
}

// Save stores a value, or with nil empties the record. It writes only what is
// new, and fails if another has written since Load. After a write that has failed,
// the record must be loaded again.
func (r *Record[T]) Save(ctx context.Context, value *T) error {
	if err := r.save(ctx, value); err != nil {
		return fmt.Errorf("write ConfigMap %s: %w", r.format.ConfigMap, err)
	}
	return nil
}

func (r *Record[T]) save(ctx context.Context, value *T) error {
	if r.seen == nil {
		return errNotLoaded
	}
	var files Files
	var err error
	if value != nil {
		files, err = r.format.Encode(value)
	}
	if err != nil || maps.EqualFunc(files, r.files, bytes.Equal) {
		return err
	}
	next := &v1.ConfigMap{ObjectMeta: r.seen.ObjectMeta}
	if value != nil {
		next.Data = map[string]string{versionKey: strconv.Itoa(r.format.Version)}
		next.BinaryData, err = pack(files)
	}
	if err != nil {
		return err
	}
	r.seen = nil
	written, err := r.write(ctx, next)
	if err != nil {
		return err
	}
	r.seen = written
	r.files = files
	return nil
}

// write creates the ConfigMap if there is none, as when allot runs without its chart.
func (r *Record[T]) write(ctx context.Context, configMap *v1.ConfigMap) (*v1.ConfigMap, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if configMap.ResourceVersion == "" {
		return r.configMaps.Create(ctx, configMap, metav1.CreateOptions{})
	}
	return r.configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
}
