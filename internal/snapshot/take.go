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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/version"
)

// pageTimeout limits one request.
const pageTimeout = time.Minute

type taker struct {
	typed   kubernetes.Interface
	dynamic dynamic.Interface
	served  map[schema.GroupVersion][]metav1.APIResource
}

func newTaker(cluster *rest.Config) (*taker, error) {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1 // No rate limit is needed, since one request is under way at a time.
	cluster.Timeout = pageTimeout
	cluster.UserAgent = "allot-snapshot"
	cluster.WarningHandler = rest.NoWarnings{}
	t := &taker{served: map[schema.GroupVersion][]metav1.APIResource{}}
	var err error
	t.typed, err = kubernetes.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	t.dynamic, err = dynamic.NewForConfig(cluster)
	return t, err
}

// Homes returns the namespaces whose ConfigMaps have queues, in order. It finds
// none without the right to list ConfigMaps in all namespaces.
func Homes(ctx context.Context, cluster *rest.Config) ([]string, error) {
	t, err := newTaker(cluster)
	if err != nil {
		return nil, err
	}
	overlays, err := t.overlays(ctx, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	maps.DeleteFunc(overlays, func(_ string, overlay map[string]*v1.ConfigMap) bool {
		source, _ := config.FromNamespace(overlay) // With an error it still names the ConfigMap.
		return source.ConfigMap == ""
	})
	return slices.Sorted(maps.Keys(overlays)), err
}

// Take reads a cluster, with discovery and the verb list alone. The namespace
// is that of the ConfigMaps.
func Take(ctx context.Context, cluster *rest.Config, namespace string) (*Snapshot, error) {
	t, err := newTaker(cluster)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Format: format, Version: Version, TakenBy: version.Get().Version}
	s.Queues, err = t.queues(ctx, namespace)
	if err == nil {
		s.Stored, err = t.stored(ctx, namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("list the ConfigMaps in namespace %s: %w", namespace, err)
	}
	for i := range kinds {
		k := &kinds[i]
		served, err := t.version(ctx, k)
		if err != nil {
			return nil, err
		}
		if served == "" {
			continue
		}
		r, err := t.list(ctx, k, served)
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", k.in(served).GroupResource(), err)
		}
		s.Resources = append(s.Resources, r)
	}
	s.Taken = time.Now().UTC()
	return s, s.check()
}

// version returns the version in which a kind is served, if it is. A list
// cannot tell: without the right to it, what is not served is forbidden too.
func (t *taker) version(ctx context.Context, k *kind) (string, error) {
	if k.group == v1.GroupName {
		return k.versions[0], nil
	}
	for _, candidate := range k.versions {
		gv := k.in(candidate).GroupVersion()
		if _, asked := t.served[gv]; !asked {
			var list metav1.APIResourceList
			err := t.typed.Discovery().RESTClient().Get().AbsPath("/apis", gv.String()).Do(ctx).Into(&list)
			if err != nil && !apierrors.IsNotFound(err) {
				return "", fmt.Errorf("ask for %s: %w", gv, err)
			}
			t.served[gv] = list.APIResources
		}
		if slices.ContainsFunc(t.served[gv], func(r metav1.APIResource) bool { return r.Name == k.resource }) {
			return candidate, nil
		}
	}
	return "", nil
}

func (t *taker) list(ctx context.Context, k *kind, version string) (Resource, error) {
	r := Resource{APIVersion: k.in(version).GroupVersion().String(), Kind: k.name, Items: items{}}
	var options metav1.ListOptions
	if k.name == "Pod" {
		options.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed"
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return t.dynamic.Resource(k.in(version)).List(ctx, options)
	})
	pages.PageBufferSize = 1
	err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
		kept, err := k.trim(item.(*unstructured.Unstructured))
		r.Items = append(r.Items, kept)
		if len(r.Items) > MaxObjects {
			return errTooMany
		}
		return err
	})
	if apierrors.IsForbidden(err) && !k.essential {
		r.Items = items{}
		r.Forbidden = true
		err = nil
	}
	return r, err
}
