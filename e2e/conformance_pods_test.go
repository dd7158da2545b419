package e2e

import (
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

const running = `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`

// since reports whether the server is of this minor version or later. One that was built without a version is.
func (p *probe) since(minor uint) bool {
	info, err := p.client.Discovery().ServerVersion()
	p.ok(err)
	version := utilversion.MustParseGeneric(info.GitVersion)
	return version.Major() == 0 || version.Minor() >= minor
}

func (p *probe) podDefaults() {
	class := &schedulingv1.PriorityClass{ObjectMeta: named(p.namespace), Value: 7}
	p.ok(errorOf(p.client.SchedulingV1().PriorityClasses().Create(p.ctx, class, metav1.CreateOptions{})))
	pod := p.newPod("web", `priorityClassName: NAMESPACE, hostNetwork: true,
  containers: [{name: main, image: none, ports: [{containerPort: 80}], resources: {limits: {cpu: 2}}}],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, matchLabelKeys: [app]}]}}`)
	pod.Name = ""
	pod.GenerateName = "web-"
	pod.Status.Phase = v1.PodRunning
	var got *v1.Pod
	p.eventually("the priority class is known", func() bool {
		var err error
		got, err = p.pods.Create(p.ctx, pod, metav1.CreateOptions{})
		return err == nil
	})
	if !strings.HasPrefix(got.Name, "web-") || len(got.Name) != 9 || got.UID == "" || got.ResourceVersion == "" ||
		got.CreationTimestamp.IsZero() || got.CreationTimestamp.Nanosecond() != 0 {
		p.Errorf("metadata: %+v", got.ObjectMeta)
	}
	p.equal("status", got.Status, v1.PodStatus{Phase: v1.PodPending, QOSClass: v1.PodQOSBurstable})
	p.equal("spec", &got.Spec, parse[v1.PodSpec](p, `
priorityClassName: NAMESPACE
priority: 7
preemptionPolicy: PreemptLowerPriority
schedulerName: default-scheduler
hostNetwork: true
dnsPolicy: ClusterFirst
enableServiceLinks: true
restartPolicy: Always
securityContext: {}
terminationGracePeriodSeconds: 30
containers:
  - {name: main, image: none, imagePullPolicy: Always, ports: [{containerPort: 80, hostPort: 80, protocol: TCP}],
     resources: {limits: {cpu: 2}, requests: {cpu: 2}},
     terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: zone, matchLabelKeys: [app], labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}}]}}`))

	p.equal("no class", p.addPod("plain", "").Spec.Priority, ptr.To[int32](0))
	p.equal("gated", conditions(p.addPod("gated", "schedulingGates: [{name: wait}]")), map[string]string{"PodScheduled": "False SchedulingGated"})
	if p.since(34) {
		p.equal("pod-level request", p.addPod("whole", "resources: {limits: {cpu: 3}}").Spec.Resources.Requests.Cpu().String(), "3")
	}
}

func (p *probe) podRefusals() {
	create := func(name, spec string) error {
		return errorOf(p.pods.Create(p.ctx, p.newPod(name, spec), metav1.CreateOptions{}))
	}
	pod := p.addPod("job", "")
	p.refused(create("job", ""), 409, "already exists")
	p.refused(create("", ""), 422, "name or generateName is required")
	p.refused(create("Upper", ""), 422, "metadata.name")
	p.refused(create("empty", "containers: []"), 422, "spec.containers")
	p.refused(create("classless", "priorityClassName: missing"), 403, "no PriorityClass with name missing")
	p.refused(create("proud", "priority: 5"), 403, "must not be provided")
	p.refused(errorOf(p.client.CoreV1().Pods("missing").Create(p.ctx, p.newPod("job", ""), metav1.CreateOptions{})), 404, `namespaces "missing"`)
	pod.Spec.NodeName = "node"
	p.refused(errorOf(p.pods.Update(p.ctx, pod, metav1.UpdateOptions{})), 422, "pod updates may not change fields")
}

func bindingOf(pod, node string) *v1.Binding {
	return &v1.Binding{ObjectMeta: named(pod), Target: v1.ObjectReference{Kind: "Node", Name: node}}
}

func (p *probe) bind(binding *v1.Binding, dryRun ...string) error {
	return p.pods.Bind(p.ctx, binding, metav1.CreateOptions{DryRun: dryRun})
}

func (p *probe) binding() {
	node := parse[v1.Node](p, "metadata: {name: NAMESPACE, labels: {topology.kubernetes.io/zone: east, rack: r1}}")
	p.ok(errorOf(p.client.CoreV1().Nodes().Create(p.ctx, node, metav1.CreateOptions{})))
	if p.since(35) {
		p.eventually("the node's zone is known", func() bool {
			pod, err := p.pods.Create(p.ctx, p.newPod("trial", "nodeName: NAMESPACE"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err == nil && pod.Labels[v1.LabelTopologyZone] == "east"
		})
	}
	p.addPod("job", "")
	before := p.patchStatus("job", `{"nominatedNodeName": "other", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}`)
	w := p.watchPods(metav1.ListOptions{ResourceVersion: before.ResourceVersion})
	p.ok(p.bind(bindingOf("job", "elsewhere"), metav1.DryRunAll))
	binding := bindingOf("job", node.Name)
	binding.UID = before.UID
	binding.Annotations = map[string]string{"by": "test"}
	p.ok(p.bind(binding))

	pod := p.getPod("job")
	p.equal("node", pod.Spec.NodeName, node.Name)
	p.equal("containers", pod.Spec.Containers, before.Spec.Containers)
	p.equal("annotations", pod.Annotations, binding.Annotations)
	p.equal("conditions", conditions(pod), map[string]string{"PodScheduled": "True"})
	p.equal("generation", pod.Generation, before.Generation)
	if p.since(35) {
		p.equal("nomination", pod.Status.NominatedNodeName, "")
		p.equal("labels", pod.Labels, map[string]string{"app": "job", v1.LabelTopologyZone: "east"})
	}
	seen := p.next(w, watch.Modified, "job").(*v1.Pod)
	seen.TypeMeta = pod.TypeMeta
	p.equal("watched pod", seen, pod)
	p.equal("version after an idle patch", p.patchStatus("job", `{"phase": "Pending"}`).ResourceVersion, pod.ResourceVersion)
}

func (p *probe) bindingRefusals() {
	p.refused(p.bind(bindingOf("missing", "node")), 404, "not found")

	pod := p.addPod("job", "")
	p.refused(p.bind(bindingOf("job", "")), 500, "target.name")
	other := bindingOf("job", "node")
	other.Target.Kind = "Pod"
	p.refused(p.bind(other), 500, "target.kind")
	other = bindingOf("job", "node")
	other.UID = "other"
	p.refused(p.bind(other), 409, "UID in precondition")
	other.UID = pod.UID
	other.ResourceVersion = "1"
	p.refused(p.bind(other), 409, "ResourceVersion in precondition")
	p.ok(p.bind(bindingOf("job", "node")))
	p.refused(p.bind(bindingOf("job", "node")), 409, `Operation cannot be fulfilled on pods/binding "job": pod job is already assigned to node "node"`)

	p.addPod("gated", "schedulingGates: [{name: wait}]")
	p.refused(p.bind(bindingOf("gated", "node")), 409, "non-empty .spec.schedulingGates")
	p.ok(errorOf(p.pods.Patch(p.ctx, "gated", types.MergePatchType, []byte(`{"spec": {"schedulingGates": null}}`), metav1.PatchOptions{})))
	p.ok(p.bind(bindingOf("gated", "node")))

	leaving := p.newPod("leaving", "")
	leaving.Finalizers = []string{"example.com/keep"}
	p.ok(errorOf(p.pods.Create(p.ctx, leaving, metav1.CreateOptions{})))
	p.ok(p.pods.Delete(p.ctx, "leaving", metav1.DeleteOptions{}))
	p.refused(p.bind(bindingOf("leaving", "node")), 409, "is being deleted")
}

func (p *probe) bindingPolicy() {
	admission := p.client.AdmissionregistrationV1()
	p.ok(errorOf(admission.ValidatingAdmissionPolicies().Create(p.ctx, parse[admissionv1.ValidatingAdmissionPolicy](p, `
metadata: {name: NAMESPACE}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
  matchConditions: [{name: ordinary, expression: "object.metadata.name != 'exempt'"}]
  variables: [{name: node, expression: object.target.name}]
  validations:
    - {expression: "variables.node != 'bad'"}
    - {expression: "!variables.node.startsWith('closed')", message: the node is closed, reason: Forbidden}
    - {expression: "variables.node != 'odd' || object.metadata.labels.absent == 'x'"}`), metav1.CreateOptions{})))
	p.ok(errorOf(admission.ValidatingAdmissionPolicyBindings().Create(p.ctx, parse[admissionv1.ValidatingAdmissionPolicyBinding](p, `
metadata: {name: NAMESPACE}
spec:
  policyName: NAMESPACE
  validationActions: [Deny]
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAMESPACE}}}`), metav1.CreateOptions{})))
	p.addPod("job", "")
	p.addPod("exempt", "")
	p.eventually("the policy applies", func() bool { return p.bind(bindingOf("job", "bad"), metav1.DryRunAll) != nil })
	p.refused(p.bind(bindingOf("job", "bad")), 422, "denied request: failed expression: variables.node != 'bad'")
	p.refused(p.bind(bindingOf("job", "closed-1")), 403, "the node is closed")
	p.refused(p.bind(bindingOf("job", "odd")), 422, "resulted in error")
	p.refused(p.client.CoreV1().Pods("default").Bind(p.ctx, bindingOf("missing", "bad"), metav1.CreateOptions{}), 404, "not found")
	p.ok(p.bind(bindingOf("exempt", "bad")))
	p.ok(p.bind(bindingOf("job", "good")))
}

func (p *probe) gracefulDeletion() {
	w := p.watchPods(metav1.ListOptions{ResourceVersion: p.addPod("waiting", "").ResourceVersion})
	p.ok(p.pods.Delete(p.ctx, "waiting", metav1.DeleteOptions{}))
	p.gone("waiting")
	p.equal("grace of an unbound pod", p.next(w, watch.Modified, "waiting").GetDeletionGracePeriodSeconds(), ptr.To[int64](0))
	p.next(w, watch.Deleted, "waiting")

	p.addPod("done", "nodeName: node")
	p.patchStatus("done", `{"phase": "Succeeded"}`)
	p.ok(p.pods.Delete(p.ctx, "done", metav1.DeleteOptions{}))
	p.gone("done")

	pod := p.addPod("job", "nodeName: node")
	p.refused(p.pods.Delete(p.ctx, "job", *metav1.NewPreconditionDeleteOptions("other")), 409, "UID")
	p.refused(p.pods.Delete(p.ctx, "job", *metav1.NewRVDeletionPrecondition("1")), 409, "ResourceVersion")
	p.ok(p.pods.Delete(p.ctx, "job", *metav1.NewPreconditionDeleteOptions(string(pod.UID))))
	first := p.getPod("job")
	p.equal("grace", first.DeletionGracePeriodSeconds, ptr.To[int64](30))
	p.ok(p.pods.Delete(p.ctx, "job", *metav1.NewDeleteOptions(60)))
	p.equal("version after a longer grace", p.getPod("job").ResourceVersion, first.ResourceVersion)
	p.ok(p.pods.Delete(p.ctx, "job", *metav1.NewDeleteOptions(20)))
	p.equal("time cut by a shorter grace", first.DeletionTimestamp.Sub(p.getPod("job").DeletionTimestamp.Time), 10*time.Second)
	p.ok(p.pods.Delete(p.ctx, "job", *metav1.NewDeleteOptions(0)))
	p.gone("job")
	p.refused(p.pods.Delete(p.ctx, "job", metav1.DeleteOptions{}), 404, "not found")
}

// evict does not retry, as client-go would after a Retry-After.
func (p *probe) evict(name string, options *metav1.DeleteOptions) error {
	return p.client.CoreV1().RESTClient().Post().Namespace(p.namespace).Resource("pods").Name(name).SubResource("eviction").
		MaxRetries(0).Body(&policyv1.Eviction{ObjectMeta: named(name), DeleteOptions: options}).Do(p.ctx).Error()
}

func (p *probe) eviction() {
	p.refused(p.evict("missing", nil), 404, "not found")
	p.addPod("job", "nodeName: node")
	pod := p.patchStatus("job", running)
	p.refused(p.evict("job", metav1.NewPreconditionDeleteOptions("other")), 409, "UID")
	p.ok(p.evict("job", &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	p.equal("version after a dry run", p.getPod("job").ResourceVersion, pod.ResourceVersion)
	p.ok(p.pods.EvictV1(p.ctx, &policyv1.Eviction{ObjectMeta: named("job"), DeleteOptions: metav1.NewDeleteOptions(25)}))
	pod = p.getPod("job")
	p.equal("grace", pod.DeletionGracePeriodSeconds, ptr.To[int64](25))
	p.equal("conditions", conditions(pod), map[string]string{"Ready": "True", "DisruptionTarget": "True EvictionByEvictionAPI"})
	p.ok(p.evict("job", nil))
}

func (p *probe) evictionBudgets() {
	budgets := p.client.PolicyV1().PodDisruptionBudgets(p.namespace)
	for _, name := range []string{"a", "b", "c"} {
		p.addPod(name, "nodeName: node")
		p.patchStatus(name, running)
	}
	p.addPod("pending", "nodeName: node")
	p.addPod("unready", "nodeName: node")
	p.patchStatus("unready", `{"phase": "Running"}`)
	budget, err := budgets.Create(p.ctx, parse[policyv1.PodDisruptionBudget](p, "{metadata: {name: all}, spec: {minAvailable: 2, selector: {}}}"), metav1.CreateOptions{})
	p.ok(err)
	err = p.evict("a", nil)
	p.refused(err, 429, "disruption budget")
	seconds, _ := apierrors.SuggestsClientDelay(err)
	p.equal("delay for a budget with no status", seconds, 10)

	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: 1, CurrentHealthy: 3, DesiredHealthy: 2, ExpectedPods: 3}
	p.ok(errorOf(budgets.UpdateStatus(p.ctx, budget, metav1.UpdateOptions{})))
	p.ok(p.evict("a", &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	p.ok(p.evict("a", nil))
	budget, err = budgets.Get(p.ctx, "all", metav1.GetOptions{})
	p.ok(err)
	p.equal("allowed and disrupted", []int{int(budget.Status.DisruptionsAllowed), len(budget.Status.DisruptedPods)}, []int{0, 1})
	err = p.evict("b", nil)
	p.refused(err, 429, "disruption budget")
	_, delay := apierrors.SuggestsClientDelay(err)
	p.equal("cause and delay of a spent budget", []bool{apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause), delay}, []bool{true, false})
	p.ok(p.evict("pending", nil))
	p.ok(p.evict("unready", nil))

	second := parse[policyv1.PodDisruptionBudget](p, "{metadata: {name: second}, spec: {selector: {matchLabels: {app: c}}}}")
	p.ok(errorOf(budgets.Create(p.ctx, second, metav1.CreateOptions{})))
	p.refused(p.evict("c", nil), 500, "more than one PodDisruptionBudget")
}

func (p *probe) resize() {
	p.addPod("job", "containers: [{name: main, image: none, resources: {requests: {cpu: 1}}}]")
	patch := []byte(`{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "2"}}}]}}`)
	p.refused(errorOf(p.pods.Patch(p.ctx, "job", types.StrategicMergePatchType, patch, metav1.PatchOptions{})), 422, "pod updates may not change")
	pod, err := p.pods.Patch(p.ctx, "job", types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "resize")
	p.ok(err)
	p.equal("request", pod.Spec.Containers[0].Resources.Requests.Cpu().String(), "2")
	p.equal("generation", pod.Generation, int64(2))
}
