package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
)

var oldest, newest = version.MajorMinor(1, 33), version.MajorMinor(1, 37)

// found turns "not found" into nil.
func found[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

func (e *exam) version(ctx context.Context) error {
	info, err := discovery.ToDiscoveryInterfaceWithContext(e.client.Discovery()).ServerVersionWithContext(ctx)
	if err != nil {
		return fmt.Errorf("ask the API server for its version: %w", err)
	}
	e.judgeVersion(info.Major + "." + strings.TrimSuffix(info.Minor, "+")) // Cloud providers write the minor version as in "34+".
	return nil
}

func (e *exam) judgeVersion(text string) {
	switch v, err := version.ParseMajorMinor(text); {
	case err != nil:
		e.report(Warning, fmt.Sprintf("Make sure that it is from %s to %s.", oldest, newest), "Kubernetes gives its version as %q.", text)
	case v.LessThan(oldest):
		e.report(Error, "Upgrade Kubernetes.", "Kubernetes %s is older than %s.", text, oldest)
	case v.GreaterThan(newest):
		e.report(Warning, "Upgrade allot.", "Kubernetes %s is newer than %s, and may have constraints that this allot ignores.", text, newest)
	default:
		e.report(OK, "", "Kubernetes %s is supported.", text)
	}
}

// api is a resource that allot uses in one of some versions.
type api struct {
	purpose, group, resource string
	versions                 []string
	needed                   bool
}

var apis = []api{
	{"the Lease", "coordination.k8s.io", "leases", []string{"v1"}, true},
	{"events", "events.k8s.io", "events", []string{"v1"}, true},
	{"disruption budgets", "policy", "poddisruptionbudgets", []string{"v1"}, true},
	{"volumes", "storage.k8s.io", "csistoragecapacities", []string{"v1"}, true},
	{"admission policies", "admissionregistration.k8s.io", "validatingadmissionpolicies", []string{"v1"}, true},
	{"flow schemas", "flowcontrol.apiserver.k8s.io", "flowschemas", []string{"v1"}, false},
	{"resource claims", "resource.k8s.io", "resourceclaims", []string{"v1"}, false},
	{"native PodGroups", "scheduling.k8s.io", "podgroups", []string{"v1", "v1beta1", "v1alpha3", "v1alpha2"}, false},
	{"scheduling.x-k8s.io PodGroups", "scheduling.x-k8s.io", "podgroups", []string{"v1alpha1"}, false},
}

func (e *exam) apis(ctx context.Context) error {
	var absent []string
	for _, api := range apis {
		served, err := e.serves(ctx, api)
		switch {
		case err != nil:
			return err
		case served:
		case api.needed:
			e.report(Error, fmt.Sprintf("Turn on %s/%s in the API server's --runtime-config.", api.group, api.versions[0]),
				"The cluster does not serve %s.%s, for %s.", api.resource, api.group, api.purpose)
		default:
			absent = append(absent, api.purpose)
		}
	}
	if len(absent) > 0 {
		e.otherwiseOK("All that is needed is served. Optional, and not served: %s.", strings.Join(absent, ", "))
	}
	e.otherwiseOK("All that allot can use is served.")
	return nil
}

func (e *exam) serves(ctx context.Context, api api) (bool, error) {
	for _, version := range api.versions {
		var list metav1.APIResourceList
		err := e.client.Discovery().RESTClient().Get().AbsPath("/apis", api.group, version).Do(ctx).Into(&list)
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		if slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == api.resource }) {
			return true, nil
		}
	}
	return false, nil
}
