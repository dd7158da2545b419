package doctor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/store"
)

// own stands for allot's namespace.
const own = "."

// The features that have rights of their own, and that scheduling can do without.
const (
	demandPods = "demand pods, unless queues.yaml has demandpods: false"
	jobs       = "Jobs: without it a preemption counts against a Job's backoffLimit, and its age, deadline and completions are unknown"
	workloads  = "the age and the size of those workloads; without it one that has outlived its queue's lifetime starts again after a restart"
	suspending = "workloads with the label allot.dev/managed, which stay suspended without it"
	signIn     = "sign-in to its API, unless that is served on loopback or with --insecure"
	quotas     = "keeping the room that is held for gangs within ResourceQuotas, and schedules on without it"
	accounting = "keeping usage across a restart, and schedules on without it"
	ordering   = "operators' orders, and schedules on without them"
	learning   = "keeping learned run times across a restart, and schedules on without it"
	storing    = "keeping the last good configuration across a restart, and schedules on without it"
)

// grant is some verbs on some resources. Its lists are separated by spaces.
type grant struct {
	group, resources, verbs, names string
	// namespace is empty for all of them.
	namespace string
	// feature is what alone needs the grant, or empty if scheduling does.
	feature string
}

// grants are the scheduler's rights. A test checks that they equal the chart's.
var grants = []grant{
	{resources: "pods", verbs: "get list watch patch delete"},
	{resources: "pods", verbs: "create", feature: demandPods},
	{resources: "pods/binding pods/eviction", verbs: "create"},
	{resources: "pods/status", verbs: "patch"},
	{resources: "pods/finalizers", verbs: "update"},
	{resources: "nodes namespaces", verbs: "list watch"},
	{resources: "resourcequotas", verbs: "list watch", feature: quotas},
	{resources: "persistentvolumes persistentvolumeclaims", verbs: "list watch update"},
	{group: "events.k8s.io", resources: "events", verbs: "create"},
	{group: "policy", resources: "poddisruptionbudgets", verbs: "list watch"},
	{group: "scheduling.k8s.io", resources: "priorityclasses podgroups", verbs: "list watch"},
	{group: "scheduling.x-k8s.io", resources: "podgroups", verbs: "list watch"},
	{group: "batch", resources: "jobs", verbs: "list watch", feature: jobs},
	{group: "apps", resources: "deployments statefulsets", verbs: "list watch", feature: workloads},
	{group: "jobset.x-k8s.io", resources: "jobsets", verbs: "list watch", feature: workloads},
	{group: "leaderworkerset.x-k8s.io", resources: "leaderworkersets", verbs: "list watch", feature: workloads},
	{group: "ray.io", resources: "rayjobs", verbs: "list watch", feature: workloads},
	{group: "kubeflow.org", resources: "pytorchjobs", verbs: "list watch", feature: workloads},
	{group: "batch", resources: "jobs", verbs: "patch", feature: suspending},
	{group: "jobset.x-k8s.io", resources: "jobsets", verbs: "patch", feature: suspending},
	{group: "ray.io", resources: "rayjobs", verbs: "patch", feature: suspending},
	{group: "kubeflow.org", resources: "pytorchjobs", verbs: "patch", feature: suspending},
	{group: "storage.k8s.io", resources: "storageclasses csinodes csidrivers csistoragecapacities volumeattachments", verbs: "list watch"},
	{group: "resource.k8s.io", resources: "deviceclasses resourceslices devicetaintrules", verbs: "list watch"},
	{group: "resource.k8s.io", resources: "resourceclaims", verbs: "get list watch create update delete"},
	{group: "resource.k8s.io", resources: "resourceclaims/status resourceclaims/binding", verbs: "update patch"},
	{group: "authentication.k8s.io", resources: "tokenreviews", verbs: "create", feature: signIn},
	{group: "authorization.k8s.io", resources: "subjectaccessreviews", verbs: "create", feature: signIn},
	{resources: "configmaps", verbs: "get list watch", names: "extension-apiserver-authentication", namespace: "kube-system", feature: signIn},
	{resources: "configmaps", verbs: "list watch", names: "yunikorn-defaults yunikorn-configs allot", namespace: own},
	{resources: "configmaps", verbs: "get update", names: store.ConfigFormat.ConfigMap, namespace: own, feature: storing},
	{resources: "configmaps", verbs: "get update", names: strings.Join(store.UsageRecords(), " "), namespace: own, feature: accounting},
	{resources: "configmaps", verbs: "get update", names: control.Format.ConfigMap, namespace: own, feature: ordering},
	{resources: "configmaps", verbs: "get update", names: store.RunsFormat.ConfigMap, namespace: own, feature: learning},
	{group: "coordination.k8s.io", resources: "leases", verbs: "create", namespace: own},
	{group: "coordination.k8s.io", resources: "leases", verbs: "get update", names: "allot", namespace: own},
}

func (g grant) rights(namespace string) (rights []authorizationv1.ResourceAttributes) {
	if g.namespace != own {
		namespace = g.namespace
	}
	for path := range strings.FieldsSeq(g.resources) {
		resource, subresource, _ := strings.Cut(path, "/")
		for verb := range strings.FieldsSeq(g.verbs) {
			for name := range strings.SplitSeq(g.names, " ") {
				rights = append(rights, authorizationv1.ResourceAttributes{
					Namespace: namespace, Group: g.group, Resource: resource, Subresource: subresource, Verb: verb, Name: name,
				})
			}
		}
	}
	return rights
}

// describe writes a right as in "patch pods/status" and "get leases.coordination.k8s.io allot".
func describe(r authorizationv1.ResourceAttributes) string {
	resource := strings.TrimSuffix(r.Resource+"."+r.Group, ".")
	return strings.TrimSpace(r.Verb + " " + strings.TrimSuffix(resource+"/"+r.Subresource, "/") + " " + r.Name)
}

// rights asks about the Deployment's account. If the cluster has no Deployment it asks about the
// caller, who may be about to start allot run, or may be a tenant: so what they lack is no error.
func (e *exam) rights(ctx context.Context) error {
	who := "The current user"
	var account types.NamespacedName
	switch {
	case e.deployment != nil:
		account = types.NamespacedName{Namespace: e.Namespace, Name: cmp.Or(e.deployment.Spec.Template.Spec.ServiceAccountName, "default")}
		who = "ServiceAccount " + account.String()
	case !e.absent:
		return errors.New("the scheduler's account is not known without its Deployment")
	}
	missing := map[string][]string{} // by feature
	for _, grant := range grants {
		if grant.feature == demandPods && e.noDemandPods || grant.feature == signIn && e.insecure {
			continue
		}
		for _, right := range grant.rights(e.Namespace) {
			if allowed, err := e.allowed(ctx, account, right); err != nil {
				return err
			} else if !allowed {
				missing[grant.feature] = append(missing[grant.feature], describe(right))
			}
		}
	}
	for _, feature := range slices.Sorted(maps.Keys(missing)) {
		severity := Error
		remedy := "Apply the ClusterRole and the Role named allot, and their bindings, from this version's chart."
		if feature != "" {
			severity = Warning
			remedy = "Grant it. The scheduler needs it for " + feature + "."
		}
		if e.absent && feature == "" {
			severity = Warning
			remedy = "This matters only if you start allot run as this user. The chart gives the scheduler an account of its own."
		}
		e.report(severity, remedy, "%s may not: %s.", who, strings.Join(missing[feature], ", "))
	}
	e.otherwiseOK("%s has every right that the scheduler needs.", who)
	return nil
}

// allowed asks about the caller if the account is zero.
func (e *exam) allowed(ctx context.Context, account types.NamespacedName, right authorizationv1.ResourceAttributes) (bool, error) {
	if account.Name == "" {
		review, err := e.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	}
	review, err := e.client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: &right, User: serviceaccount.MakeUsername(account.Namespace, account.Name),
			Groups: append(serviceaccount.MakeGroupNames(account.Namespace), user.AllAuthenticated),
		},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}
