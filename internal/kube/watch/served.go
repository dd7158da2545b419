package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Served says which optional APIs a cluster has. An informer on one that it
// lacks would never finish loading.
type Served struct {
	Devices          bool // resource.k8s.io/v1, from Kubernetes 1.34
	DeviceTaintRules bool // from 1.37
}

// patience limits a question about what is served.
const patience = 20 * time.Second

// Discover asks the API server what it serves. It is also the first sign of
// whether there is one.
func Discover(ctx context.Context, client kubernetes.Interface) (Served, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	devices, err := resources(ctx, client, "resource.k8s.io/v1")
	return Served{
		Devices:          slices.Contains(devices, "resourceclaims"),
		DeviceTaintRules: slices.Contains(devices, "devicetaintrules"),
	}, err
}

func resources(ctx context.Context, client kubernetes.Interface, groupVersion string) ([]string, error) {
	var list metav1.APIResourceList
	err := client.Discovery().RESTClient().Get().AbsPath("/apis", groupVersion).Do(ctx).Into(&list)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("ask for %s: %w", groupVersion, err)
	}
	names := make([]string, len(list.APIResources))
	for i, resource := range list.APIResources {
		names[i] = resource.Name
	}
	return names, nil
}
