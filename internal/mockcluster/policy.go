package mockcluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"
)

var (
	celEnvironment = sync.OnceValues(func() (*cel.Env, error) {
		var variables []cel.EnvOption
		for _, name := range []string{"object", "oldObject", "namespaceObject", "request", "variables"} {
			variables = append(variables, cel.Variable(name, cel.DynType))
		}
		return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().Extend(variables...)
	})

	denialCodes = map[metav1.StatusReason]int32{
		metav1.StatusReasonForbidden:             http.StatusForbidden,
		metav1.StatusReasonUnauthorized:          http.StatusUnauthorized,
		metav1.StatusReasonRequestEntityTooLarge: http.StatusRequestEntityTooLarge,
	}
)

// program is a compiled expression, or the reason why there is none.
type program struct {
	cel.Program
	err error
}

// review is a write as admission policies see it. Either object may be nil.
type review struct {
	write
	operation   admissionv1.OperationType
	object, old Object
}

// enforcePolicies asks the ValidatingAdmissionPolicies that are bound with Deny. They take effect at once, where
// the real server needs a second or so. Parameters, the authorizer and message expressions are not supported.
func (w write) enforcePolicies(operation admissionv1.OperationType, object, old Object) error {
	if len(w.policyBindings.table.records) == 0 || w.kind.gvk.Group == admissionv1.GroupName {
		return nil
	}
	r := review{w, operation, object, old}
	for _, stored := range w.policyBindings.table.list(selector{}) {
		binding := w.policyBindings.decode(stored).(*admissionv1.ValidatingAdmissionPolicyBinding)
		found := w.policies.table.records[key{name: binding.Spec.PolicyName}]
		if found == nil || !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) {
			continue
		}
		policy := w.policies.decode(found).(*admissionv1.ValidatingAdmissionPolicy)
		if policy.Spec.MatchConstraints == nil || !r.matches(policy.Spec.MatchConstraints) || !r.matches(binding.Spec.MatchResources) {
			continue
		}
		failed, err := r.judge(&policy.Spec)
		if err != nil && ptr.Deref(policy.Spec.FailurePolicy, admissionv1.Fail) == admissionv1.Fail {
			failed = &admissionv1.Validation{Message: err.Error()}
		}
		if failed != nil {
			denial := apierrors.NewForbidden(w.kind.gr(), w.key.name, fmt.Errorf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s",
				policy.Name, binding.Name, cmp.Or(failed.Message, "failed expression: "+strings.TrimSpace(failed.Expression))))
			denial.ErrStatus.Reason = ptr.Deref(failed.Reason, metav1.StatusReasonInvalid)
			denial.ErrStatus.Code = cmp.Or(denialCodes[denial.ErrStatus.Reason], http.StatusUnprocessableEntity)
			return denial
		}
	}
	return nil
}

func (r review) matches(m *admissionv1.MatchResources) bool {
	if m == nil {
		return true
	}
	if slices.ContainsFunc(m.ExcludeResourceRules, r.fallsUnder) || len(m.ResourceRules) > 0 && !slices.ContainsFunc(m.ResourceRules, r.fallsUnder) {
		return false
	}
	if namespace := r.namespace(); namespace != nil && m.NamespaceSelector != nil && !selects(m.NamespaceSelector, namespace.GetLabels()) {
		return false
	}
	return m.ObjectSelector == nil || slices.ContainsFunc([]Object{r.object, r.old}, func(object Object) bool {
		return object != nil && selects(m.ObjectSelector, object.GetLabels())
	})
}

func (r review) fallsUnder(rule admissionv1.NamedRuleWithOperations) bool {
	return listed(rule.Operations, r.operation) && listed(rule.APIGroups, r.kind.gvk.Group) && listed(rule.APIVersions, r.kind.gvk.Version) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.key.name)) &&
		slices.ContainsFunc(rule.Resources, func(pattern string) bool {
			resource, subresource, _ := strings.Cut(pattern, "/")
			return (resource == "*" || resource == r.kind.resource) && (subresource == "*" || subresource == r.subresource)
		})
}

func listed[T ~string](list []T, value T) bool {
	return slices.Contains(list, "*") || slices.Contains(list, value)
}

// namespace returns nil for a write outside of any namespace.
func (r review) namespace() Object {
	if found := r.namespaces.table.records[key{name: r.key.namespace}]; found != nil {
		return r.namespaces.decode(found)
	}
	return nil
}

// judge returns the first validation that fails, if any.
func (r review) judge(policy *admissionv1.ValidatingAdmissionPolicySpec) (*admissionv1.Validation, error) {
	if policy.ParamKind != nil {
		return nil, errors.New("the mock cluster does not support policy parameters")
	}
	variables := map[string]any{}
	input := map[string]any{"variables": variables, "request": map[string]any{
		"name": r.key.name, "namespace": r.key.namespace, "operation": string(r.operation), "subResource": r.subresource, "dryRun": r.dryRun,
	}}
	for name, object := range map[string]Object{"object": r.object, "oldObject": r.old, "namespaceObject": r.namespace()} {
		input[name] = nil
		if object != nil {
			tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
			if err != nil {
				return nil, err
			}
			input[name] = tree
		}
	}
	for _, condition := range policy.MatchConditions {
		if value, err := r.evaluate(condition.Expression, input); err != nil || value != true {
			return nil, err
		}
	}
	for _, variable := range policy.Variables {
		// A variable that fails stays unset, so that it fails only the expressions that read it.
		if value, err := r.evaluate(variable.Expression, input); err == nil {
			variables[variable.Name] = value
		}
	}
	for i, validation := range policy.Validations {
		if value, err := r.evaluate(validation.Expression, input); err != nil {
			return nil, err
		} else if value != true {
			return &policy.Validations[i], nil
		}
	}
	return nil, nil
}

func (c *Cluster) evaluate(expression string, input map[string]any) (any, error) {
	p, ok := c.programs[expression]
	if !ok {
		p.Program, p.err = compile(expression)
		c.programs[expression] = p
	}
	if p.err != nil {
		return nil, fmt.Errorf("compilation error: %w", p.err)
	}
	value, _, err := p.Eval(input)
	if err != nil {
		return nil, fmt.Errorf("expression '%s' resulted in error: %w", expression, err)
	}
	return value.Value(), nil
}

func compile(expression string) (cel.Program, error) {
	env, err := celEnvironment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(expression)
	if err := issues.Err(); err != nil {
		return nil, err
	}
	return env.Program(tree)
}
