package e2e

import (
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/restmapper"
	"k8s.io/utils/ptr"
)

func (p *probe) conflicts() {
	leases := p.client.CoordinationV1().Leases(p.namespace)
	update := func(lease *coordinationv1.Lease, holder string) (*coordinationv1.Lease, error) {
		lease = lease.DeepCopy()
		lease.Spec.HolderIdentity = &holder
		return leases.Update(p.ctx, lease, metav1.UpdateOptions{})
	}
	first, err := leases.Create(p.ctx, &coordinationv1.Lease{ObjectMeta: named("lock")}, metav1.CreateOptions{})
	p.ok(err)
	second, err := update(first, "a")
	p.ok(err)
	p.refused(errorOf(update(first, "b")), 409, "the object has been modified")
	same, err := update(second, "a")
	p.ok(err)
	p.equal("version after an idle update", same.ResourceVersion, second.ResourceVersion)
	second.ResourceVersion = ""
	p.refused(errorOf(update(second, "b")), 422, "must be specified for an update")
	same.UID = "other"
	p.refused(errorOf(update(same, "b")), 409, "UID in precondition")

	stale := p.addPod("job", "")
	p.patchStatus("job", `{"message": "changed"}`)
	patch := func(metadata string) error {
		body := `{"metadata": ` + metadata + `, "status": {"message": "late"}}`
		return errorOf(p.pods.Patch(p.ctx, "job", types.StrategicMergePatchType, []byte(body), metav1.PatchOptions{}, "status"))
	}
	p.refused(patch(`{"resourceVersion": "`+stale.ResourceVersion+`"}`), 409, "the object has been modified")
	p.refused(patch(`{"uid": "other"}`), 422, "metadata.uid")
	p.ok(patch(`{"uid": "` + string(stale.UID) + `"}`))
}

func (p *probe) status() {
	pod := p.addPod("job", "")
	pod.Status.Message = "first"
	pod.Spec.ActiveDeadlineSeconds = ptr.To[int64](100)
	pod, err := p.pods.Update(p.ctx, pod, metav1.UpdateOptions{})
	p.ok(err)
	p.equal("after an update", []any{pod.Status.Message, *pod.Spec.ActiveDeadlineSeconds}, []any{"", int64(100)})
	pod.Status.Message = "second"
	pod.Spec.ActiveDeadlineSeconds = ptr.To[int64](50)
	pod, err = p.pods.UpdateStatus(p.ctx, pod, metav1.UpdateOptions{})
	p.ok(err)
	p.equal("after an update of the status", []any{pod.Status.Message, *pod.Spec.ActiveDeadlineSeconds}, []any{"second", int64(100)})

	node, err := p.client.CoreV1().Nodes().Create(p.ctx, parse[v1.Node](p, "{metadata: {name: NAMESPACE}, status: {capacity: {cpu: 4}}}"), metav1.CreateOptions{})
	p.ok(err)
	p.equal("a new node's allocatable", node.Status.Allocatable.Cpu().String(), "4")
	claim, err := p.client.CoreV1().PersistentVolumeClaims(p.namespace).Create(p.ctx, parse[v1.PersistentVolumeClaim](p,
		"{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, status: {phase: Bound}}"), metav1.CreateOptions{})
	p.ok(err)
	p.equal("a new claim", []any{claim.Status.Phase, claim.Finalizers}, []any{v1.ClaimPending, []string{"kubernetes.io/pvc-protection"}})
}

func (p *probe) patches() {
	p.addPod("job", "")
	patch := func(patchType types.PatchType, body string) error {
		return errorOf(p.pods.Patch(p.ctx, "job", patchType, []byte(body), metav1.PatchOptions{}, "status"))
	}
	p.patchStatus("job", `{"conditions": [{"type": "A", "status": "True"}]}`)
	p.equal("strategic", conditions(p.patchStatus("job", `{"conditions": [{"type": "B", "status": "True"}]}`)), map[string]string{"A": "True", "B": "True"})
	p.ok(patch(types.MergePatchType, `{"status": {"conditions": [{"type": "C", "status": "True"}]}}`))
	p.ok(patch(types.JSONPatchType, `[{"op": "replace", "path": "/status/conditions/0/status", "value": "False"}]`))
	p.equal("merge and JSON", conditions(p.getPod("job")), map[string]string{"C": "False"})
	p.refused(patch(types.JSONPatchType, `[{"op": "test", "path": "/status/phase", "value": "Failed"}]`), 422, "")
	p.refused(patch(types.MergePatchType, `{`), 400, "")
	p.refused(patch(types.MergePatchType, `{"status": {"phase": 3}}`), 422, "")
	p.refused(errorOf(p.pods.Patch(p.ctx, "missing", types.MergePatchType, []byte("{}"), metav1.PatchOptions{})), 404, "not found")
}

func (p *probe) applying() {
	nodes := p.client.CoreV1().Nodes()
	apply := func(manager, fields string, subresource ...string) (*v1.Node, error) {
		body := "{apiVersion: v1, kind: Node, " + strings.ReplaceAll(fields, "NAMESPACE", p.namespace) + "}"
		return nodes.Patch(p.ctx, p.namespace, types.ApplyYAMLPatchType, []byte(body), metav1.PatchOptions{FieldManager: manager, Force: ptr.To(true)}, subresource...)
	}
	p.refused(errorOf(apply("a", "metadata: {name: NAMESPACE}", "status")), 404, "not found")
	p.ok(errorOf(apply("a", "metadata: {name: NAMESPACE, labels: {a: one}}, spec: {unschedulable: true}")))
	p.ok(errorOf(apply("b", "metadata: {name: NAMESPACE, labels: {b: two}}")))
	p.ok(errorOf(apply("a", "metadata: {name: NAMESPACE}, status: {allocatable: {cpu: '2'}}", "status")))
	node, err := apply("a", "metadata: {name: NAMESPACE}")
	p.ok(err)
	p.equal("what is left", []any{node.Labels, node.Spec.Unschedulable, node.Status.Allocatable.Cpu().String()}, []any{map[string]string{"b": "two"}, false, "2"})
	if _, err := apply("a", "metadata: {name: NAMESPACE}, spec: {misspelt: true}"); err == nil {
		p.Error("an unknown field was applied")
	}
}

func (p *probe) finalizers() {
	configMaps := p.client.CoreV1().ConfigMaps(p.namespace)
	p.ok(errorOf(configMaps.Create(p.ctx, parse[v1.ConfigMap](p, "metadata: {name: kept, finalizers: [example.com/keep]}"), metav1.CreateOptions{})))
	p.ok(errorOf(configMaps.Create(p.ctx, &v1.ConfigMap{ObjectMeta: named("plain")}, metav1.CreateOptions{})))
	p.ok(configMaps.DeleteCollection(p.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	left, err := configMaps.List(p.ctx, metav1.ListOptions{})
	p.ok(err)
	if len(left.Items) != 1 || left.Items[0].DeletionTimestamp == nil {
		p.Fatalf("left: %v", left.Items)
	}
	p.ok(errorOf(configMaps.Patch(p.ctx, "kept", types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})))
	p.refused(errorOf(configMaps.Get(p.ctx, "kept", metav1.GetOptions{})), 404, "not found")

	p.ok(p.client.CoreV1().Namespaces().Delete(p.ctx, p.namespace, metav1.DeleteOptions{}))
	p.eventually("a terminating namespace refuses new objects", func() bool {
		return apierrors.IsForbidden(errorOf(configMaps.Create(p.ctx, &v1.ConfigMap{ObjectMeta: named("late")}, metav1.CreateOptions{})))
	})
}

func (p *probe) selectors() {
	p.addPod("c", "schedulerName: other")
	p.addPod("b", "nodeName: node")
	p.addPod("a", "nodeName: node")
	p.patchStatus("a", `{"phase": "Succeeded"}`)
	for options, want := range map[[2]string]string{
		{"", ""}:                                             "a b c",
		{"app in (a, c)", ""}:                                "a c",
		{"app!=a", "spec.nodeName=node"}:                     "b",
		{"", "spec.nodeName="}:                               "c",
		{"", "spec.schedulerName=other"}:                     "c",
		{"", "metadata.name=b"}:                              "b",
		{"", "metadata.namespace!=" + p.namespace}:           "",
		{"", "status.phase!=Succeeded,status.phase!=Failed"}: "b c",
	} {
		list, err := p.pods.List(p.ctx, metav1.ListOptions{LabelSelector: options[0], FieldSelector: options[1]})
		p.ok(err)
		var names []string
		for _, pod := range list.Items {
			names = append(names, pod.Name)
		}
		p.equal(options[0]+" "+options[1], strings.Join(names, " "), want)
	}
	p.refused(errorOf(p.pods.List(p.ctx, metav1.ListOptions{FieldSelector: "spec.priority=1"})), 400, "field label not supported")
	p.refused(errorOf(p.pods.List(p.ctx, metav1.ListOptions{LabelSelector: "a b"})), 400, "")
}

func (p *probe) selectingWatch() {
	p.addPod("job", "")
	list, err := p.pods.List(p.ctx, metav1.ListOptions{})
	p.ok(err)
	p.ok(p.bind(bindingOf("job", "node")))
	live := p.watchPods(metav1.ListOptions{ResourceVersion: list.ResourceVersion, FieldSelector: "status.phase!=Succeeded"})
	placed := p.watchPods(metav1.ListOptions{ResourceVersion: list.ResourceVersion, FieldSelector: "spec.nodeName=node"})
	done := p.patchStatus("job", `{"phase": "Succeeded"}`)

	p.next(placed, watch.Added, "job")
	p.next(placed, watch.Modified, "job")
	p.next(live, watch.Modified, "job")
	last := p.next(live, watch.Deleted, "job").(*v1.Pod)
	p.equal("a pod that stops matching", []any{last.Status.Phase, last.ResourceVersion}, []any{v1.PodPending, done.ResourceVersion})
	p.ok(p.pods.Delete(p.ctx, "job", metav1.DeleteOptions{}))
	p.addPod("next", "")
	p.next(live, watch.Added, "next")
}

func (p *probe) initialEvents() {
	p.addPod("old", "")
	p.next(p.watchPods(metav1.ListOptions{}), watch.Added, "old")
	if !p.since(34) {
		return
	}
	options := metav1.ListOptions{
		SendInitialEvents: ptr.To(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	}
	if status, ok := (<-p.watchPods(options).ResultChan()).Object.(*metav1.Status); ok && strings.Contains(status.Message, "RequestWatchProgress") {
		p.Skip("this etcd is too old for streamed initial events")
	}
	w := p.watchPods(options)
	p.next(w, watch.Added, "old")
	p.equal("bookmark", p.next(w, watch.Bookmark, "").GetAnnotations()[metav1.InitialEventsAnnotationKey], "true")
	p.addPod("new", "")
	p.next(w, watch.Added, "new")
}

func (p *probe) events() {
	events := p.client.EventsV1().Events(p.namespace)
	event := parse[eventsv1.Event](p, `{metadata: {name: new}, regarding: {kind: Pod, namespace: NAMESPACE, name: job}, type: Normal,
  eventTime: "2026-01-01T00:00:00.000000Z", reportingController: test, reportingInstance: one, action: Wait, reason: Full, note: no room}`)
	p.ok(errorOf(events.Create(p.ctx, event, metav1.CreateOptions{})))
	event.Name = "long"
	event.Note = strings.Repeat("x", 1025)
	p.refused(errorOf(events.Create(p.ctx, event, metav1.CreateOptions{})), 422, "at most 1024")

	legacy := p.client.CoreV1().Events(p.namespace)
	p.ok(errorOf(legacy.Create(p.ctx, parse[v1.Event](p,
		"{metadata: {name: old}, involvedObject: {kind: Pod, namespace: NAMESPACE, name: other}, message: hello}"), metav1.CreateOptions{})))
	event, err := events.Get(p.ctx, "old", metav1.GetOptions{})
	p.ok(err)
	p.equal("a core event's note", event.Note, "hello")
	list, err := legacy.List(p.ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=job"})
	p.ok(err)
	if len(list.Items) != 1 || list.Items[0].Message != "no room" {
		p.Errorf("core events on the pod: %v", list.Items)
	}
}

func (p *probe) customResources() {
	definitions := p.dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	groups := p.dynamic.Resource(schema.GroupVersionResource{Group: p.namespace + ".x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}).Namespace(p.namespace)
	p.refused(errorOf(groups.List(p.ctx, metav1.ListOptions{})), 404, "")
	definition := parse[unstructured.Unstructured](p, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: misnamed}
spec:
  group: NAMESPACE.x-k8s.io
  scope: Namespaced
  names: {kind: PodGroup, plural: podgroups}
  versions:
    - {name: v1alpha1, served: true, storage: true, subresources: {status: {}},
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`)
	p.refused(errorOf(definitions.Create(p.ctx, definition, metav1.CreateOptions{})), 422, "plural")
	definition.SetName("podgroups." + p.namespace + ".x-k8s.io")
	p.ok(errorOf(definitions.Create(p.ctx, definition, metav1.CreateOptions{})))
	p.eventually("the kind is served", func() bool { return errorOf(groups.List(p.ctx, metav1.ListOptions{})) == nil })

	group, err := groups.Apply(p.ctx, "gang", parse[unstructured.Unstructured](p,
		"{apiVersion: NAMESPACE.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: gang}, spec: {minMember: 2}, status: {phase: Done}}"),
		metav1.ApplyOptions{FieldManager: "test"})
	p.ok(err)
	p.equal("a new object's status", group.Object["status"], nil)
	w, err := groups.Watch(p.ctx, metav1.ListOptions{ResourceVersion: group.GetResourceVersion()})
	p.ok(err)
	defer w.Stop()
	patch := []byte(`{"spec": {"minMember": 3}}`)
	p.refused(errorOf(groups.Patch(p.ctx, "gang", types.StrategicMergePatchType, patch, metav1.PatchOptions{})), 415, "")
	p.ok(errorOf(groups.Patch(p.ctx, "gang", types.MergePatchType, patch, metav1.PatchOptions{})))
	group = p.next(w, watch.Modified, "gang").(*unstructured.Unstructured)
	p.equal("patched", []any{group.Object["spec"], group.GetGeneration()}, []any{map[string]any{"minMember": int64(3)}, int64(2)})
	p.ok(definitions.Delete(p.ctx, definition.GetName(), metav1.DeleteOptions{}))
	p.next(w, watch.Deleted, "gang")
	p.eventually("the kind is gone", func() bool { return apierrors.IsNotFound(errorOf(groups.List(p.ctx, metav1.ListOptions{}))) })
}

func (p *probe) discovery() {
	groups, err := restmapper.GetAPIGroupResources(p.client.Discovery())
	p.ok(err)
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for kind, want := range map[string]string{
		"Node":                              "v1 nodes root",
		"Lease.coordination.k8s.io":         "v1 leases namespace",
		"PodDisruptionBudget.policy":        "v1 poddisruptionbudgets namespace",
		"CSIStorageCapacity.storage.k8s.io": "v1 csistoragecapacities namespace",
	} {
		m, err := mapper.RESTMapping(schema.ParseGroupKind(kind))
		p.ok(err)
		p.equal(kind, m.Resource.Version+" "+m.Resource.Resource+" "+string(m.Scope.Name()), want)
	}
	core, err := p.client.Discovery().ServerResourcesForGroupVersion("v1")
	p.ok(err)
	if !slices.ContainsFunc(core.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/eviction" && r.Group == "policy" }) {
		p.Error("pods/eviction is not listed")
	}
	p.refused(errorOf(p.client.Discovery().ServerResourcesForGroupVersion("example.com/v1")), 404, "")
}
