package mockcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admissionv1beta1 "k8s.io/api/admissionregistration/v1beta1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/client-go/kubernetes/scheme"
	corehelper "k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/utils/ptr"
)

// generateSelector gives a new Job the selector and the labels by which its controller finds its pods.
func generateSelector(job *batchv1.Job) {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return
	}
	uid := string(job.UID)
	own := labels.Set{batchv1.JobNameLabel: job.Name, "job-name": job.Name, batchv1.ControllerUidLabel: uid, "controller-uid": uid}
	job.Spec.Template.Labels = labels.Merge(job.Spec.Template.Labels, own)
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels.Set{batchv1.ControllerUidLabel: uid}}
}

// tolerateExtendedResources is the admission plugin ExtendedResourceToleration.
func tolerateExtendedResources(pod *v1.Pod) {
	requests := v1.ResourceList{}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		maps.Copy(requests, container.Resources.Requests)
	}
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		toleration := v1.Toleration{Key: string(name), Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoSchedule}
		if corehelper.IsExtendedResourceName(name) && !slices.Contains(pod.Spec.Tolerations, toleration) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
}

// mutate applies the MutatingAdmissionPolicies that are bound to a new pod, each once and at once.
// Only a policy's matchConstraints and its JSON patches are supported.
func (w write) mutate(pod *v1.Pod) error {
	bindings := kindFor[admissionv1beta1.MutatingAdmissionPolicyBinding](w.Cluster)
	if w.direct || len(bindings.table.records) == 0 {
		return nil
	}
	policies := kindFor[admissionv1beta1.MutatingAdmissionPolicy](w.Cluster)
	for _, stored := range bindings.table.list(selector{}) {
		binding := bindings.decode(stored).(*admissionv1beta1.MutatingAdmissionPolicyBinding)
		found := policies.table.records[key{name: binding.Spec.PolicyName}]
		if found == nil {
			continue
		}
		policy := policies.decode(found).(*admissionv1beta1.MutatingAdmissionPolicy)
		if err := w.applyPolicy(&policy.Spec, pod); err != nil {
			return apierrors.NewForbidden(w.kind.gr(), pod.Name, fmt.Errorf("MutatingAdmissionPolicy '%s': %w", policy.Name, err))
		}
	}
	return nil
}

var errUnsupportedMutation = errors.New("the mock cluster supports only matchConstraints and JSON patches")

func (w write) applyPolicy(policy *admissionv1beta1.MutatingAdmissionPolicySpec, pod *v1.Pod) error {
	if policy.MatchConstraints == nil || policy.ParamKind != nil || len(policy.MatchConditions)+len(policy.Variables) > 0 {
		return errUnsupportedMutation
	}
	// The two versions have the same fields.
	var match admissionv1.MatchResources
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(policy.MatchConstraints)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(tree, &match)
	}
	creation := review{write: w, operation: admissionv1.Create, object: pod}
	if err != nil || !creation.matches(&match) {
		return err
	}
	for _, mutation := range policy.Mutations {
		if mutation.JSONPatch == nil {
			return errUnsupportedMutation
		}
		if err := w.applyJSONPatch(mutation.JSONPatch.Expression, pod); err != nil {
			return err
		}
	}
	return nil
}

var mutationCompiler = sync.OnceValues(func() (*plugincel.CompositedCompiler, error) {
	return plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

func (w write) applyJSONPatch(expression string, pod *v1.Pod) error {
	compiler, err := mutationCompiler()
	if err != nil {
		return err
	}
	evaluator := compiler.CompileMutatingEvaluator(&patch.JSONPatchCondition{Expression: expression},
		plugincel.OptionalVariableDeclarations{HasPatchTypes: true}, environment.StoredExpressions)
	attributes := admission.NewAttributesRecord(pod, nil, w.kind.gvk, pod.Namespace, pod.Name, w.kind.gvr(), "",
		admission.Create, &metav1.CreateOptions{}, w.dryRun, &user.DefaultInfo{})
	patched, err := patch.NewJSONPatcher(evaluator).Patch(context.Background(), patch.Request{
		MatchedResource:     w.kind.gvr(),
		VersionedAttributes: &admission.VersionedAttributes{Attributes: attributes, VersionedKind: w.kind.gvk, VersionedObject: admission.NewLazyObject(pod)},
		ObjectInterfaces:    admission.NewObjectInterfacesFromScheme(scheme.Scheme),
	}, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return err
	}
	*pod = *patched.(*v1.Pod)
	defaults().Default(pod)
	return nil
}
