package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/webhook"
)

// registration is a webhook configuration of either kind, and how its first webhook is called.
type registration struct {
	kind, name string
	client     registrationv1.WebhookClientConfig
}

func (r registration) String() string { return r.kind + " " + r.name }

func (e *exam) registrations(ctx context.Context) (all []registration, err error) {
	api := e.client.AdmissionregistrationV1()
	mutating, err := api.MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, c := range mutating.Items {
		if len(c.Webhooks) > 0 {
			all = append(all, registration{"mutatingwebhookconfiguration", c.Name, c.Webhooks[0].ClientConfig})
		}
	}
	validating, err := api.ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, c := range validating.Items {
		if len(c.Webhooks) > 0 {
			all = append(all, registration{"validatingwebhookconfiguration", c.Name, c.Webhooks[0].ClientConfig})
		}
	}
	return all, nil
}

func (e *exam) admission(ctx context.Context) error {
	all, err := e.registrations(ctx)
	if err != nil {
		return err
	}
	var registered, yuniKornRoutes bool
	var service *registrationv1.ServiceReference
	for _, r := range all {
		switch {
		case r.name == webhook.Registration:
			registered = true
			service = r.client.Service
			if err := e.ownWebhook(ctx, r); err != nil {
				return err
			}
		case strings.HasPrefix(r.name, "yunikorn-admission-controller-"):
			e.report(Warning, "Stop YuniKorn's admission controller, which would make it again, and then: kubectl delete "+r.String(),
				"YuniKorn's %s is registered. While its server runs it gives pods the scheduler name yunikorn, and otherwise it delays requests.", r)
			yuniKornRoutes = true
		}
	}
	if yuniKornRoutes {
		if err := e.exemptFromYuniKorn(ctx); err != nil {
			return err
		}
	}
	const apply = "Apply this version's chart or manifests."
	const enable = "Install or upgrade the chart with admission.enabled=true."
	for _, p := range []struct{ name, risk, remedy string }{
		{"allot-identity", "a pod can name any user", enable},
		{"allot-managed-identity", "a managed workload can name any user", enable},
		{"allot-grant", "a tenant can move a running pod out of its queue", apply},
		{"allot-scheduler", "the scheduler's account can create and change any pod", apply},
		{"allot-suspension", "the scheduler's account can change any Job", apply},
	} {
		if err := e.policy(ctx, p.name, p.risk, p.remedy); err != nil {
			return err
		}
	}
	if !registered {
		e.report(Warning, enable, "allot's webhook is not registered, so no pod is routed or stamped.")
	}
	if service != nil && !e.foundError() {
		if err := e.tryWebhook(ctx, service); err != nil {
			return err
		}
	}
	e.otherwiseOK("The webhook answers, and the policies guard identities and grants.")
	return nil
}

// exemptFromYuniKorn warns if YuniKorn's webhook would give allot's own pods to YuniKorn.
func (e *exam) exemptFromYuniKorn(ctx context.Context) error {
	const key = "yunikorn.apache.org/namespace.enableYuniKorn"
	namespace, err := found(e.client.CoreV1().Namespaces().Get(ctx, e.Namespace, metav1.GetOptions{}))
	if namespace != nil && err == nil && namespace.Annotations[key] != "false" {
		e.report(Warning, fmt.Sprintf("kubectl annotate namespace %s %s=false --overwrite", e.Namespace, key),
			"YuniKorn's webhook may route allot's own pods, which kube-scheduler should place.")
	}
	return err
}

// policy warns of a ValidatingAdmissionPolicy that is missing, or not bound.
func (e *exam) policy(ctx context.Context, name, risk, remedy string) error {
	api := e.client.AdmissionregistrationV1()
	policy, err := found(api.ValidatingAdmissionPolicies().Get(ctx, name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	binding, err := found(api.ValidatingAdmissionPolicyBindings().Get(ctx, name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	if policy == nil || binding == nil {
		e.report(Warning, remedy, "The policy %s is not in force, so %s.", name, risk)
	}
	return nil
}

// tryWebhook finds out whether the API server gets through to the webhook, which nothing
// that can be read tells: it offers a bad configuration as a dry run, and expects a refusal.
func (e *exam) tryWebhook(ctx context.Context, service *registrationv1.ServiceReference) error {
	bad := &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		BinaryData: map[string][]byte{"doctor.gz": []byte("not gzip")},
	}
	_, err := e.client.CoreV1().ConfigMaps(service.Namespace).Create(ctx, bad, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil || apierrors.IsAlreadyExists(err):
		e.report(Error, fmt.Sprintf("Let the control plane reach the pods of %s/%s on port %d, in firewalls and NetworkPolicies, or see admission.hostNetwork. "+
			"The API server's log has the cause.", service.Namespace, service.Name, ptr.Deref(service.Port, 0)),
			"The webhook is ready, but the API server gets no answer from it.")
	case !strings.Contains(err.Error(), "corrupt gzip"):
		return fmt.Errorf("call the webhook, by a dry run: %w", err)
	}
	return nil
}

func (e *exam) ownWebhook(ctx context.Context, r registration) error {
	target := r.client.Service
	if target == nil {
		return nil // It runs outside the cluster.
	}
	service, err := found(e.client.CoreV1().Services(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	if service == nil {
		e.report(Error, "Install the chart again, or: kubectl delete "+r.String(),
			"%s is left over: its Service %s/%s is gone, and it may refuse pods.", r, target.Namespace, target.Name)
		return nil
	}
	endpoints, err := e.client.DiscoveryV1().EndpointSlices(target.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + target.Name})
	if err != nil {
		return err
	}
	logs := fmt.Sprintf("kubectl -n %s logs deployment/%s", target.Namespace, webhook.Name)
	if !slices.ContainsFunc(endpoints.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	}) {
		e.report(Error, logs, "No replica is ready to answer for %s.", r)
	} else if len(r.client.CABundle) == 0 {
		e.report(Error, logs+", or cert-manager's log if it issues the certificate.", "%s has no caBundle, so the API server cannot call it.", r)
	}
	return nil
}
