package mockcluster

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// write is one change to one object. Its methods run under the cluster's lock, and own the objects they are given.
type write struct {
	*Cluster
	kind        *kind
	key         key
	subresource string
	dryRun      bool
	// direct marks a call from Go, which skips validation and may set the status and the time of creation.
	direct  bool
	applied map[string]map[string]any
}

// now has the precision of the API's timestamps.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func (w write) create(object Object) (Object, error) {
	if err := w.checkKey(object); err != nil {
		return nil, err
	}
	w.serial++
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(fmt.Sprintf("%.58s%05x", object.GetGenerateName(), w.serial&0xfffff))
	}
	w.key.name = object.GetName()
	if err := w.checkNamespace(); err != nil {
		return nil, err
	}
	if w.key.name == "" {
		return nil, w.invalid(field.Required(field.NewPath("metadata", "name"), "name or generateName is required"))
	}
	w.initialize(object)
	if pod, ok := object.(*v1.Pod); ok {
		if err := w.admitPod(pod); err != nil {
			return nil, err
		}
	}
	if err := w.validate(admissionv1.Create, object, nil); err != nil {
		return nil, err
	}
	if w.kind.table.records[w.key] != nil {
		return nil, apierrors.NewAlreadyExists(w.kind.gr(), w.key.name)
	}
	w.expireEvents(object)
	return w.save(nil, object)
}

// initialize sets what the server decides about a new object.
func (w write) initialize(object Object) {
	if !w.direct || object.GetUID() == "" {
		object.SetUID(types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012x", w.serial)))
	}
	if !w.direct || object.GetCreationTimestamp().Time.IsZero() {
		object.SetCreationTimestamp(now())
	}
	if !w.direct {
		object.SetDeletionTimestamp(nil)
		object.SetDeletionGracePeriodSeconds(nil)
		if w.kind.is(hasStatus) && w.kind != w.nodes {
			copyStatus(object, w.kind.newObject())
		}
	}
	if w.kind.is(generations) && (!w.direct || object.GetGeneration() == 0) {
		object.SetGeneration(1)
	}
	defaults().Default(object)
	switch object := object.(type) {
	case *batchv1.Job:
		generateSelector(object)
	case *v1.PersistentVolume:
		addFinalizer(object, "kubernetes.io/pv-protection")
	case *v1.PersistentVolumeClaim:
		addFinalizer(object, "kubernetes.io/pvc-protection")
	case *unstructured.Unstructured:
		if w.kind.gvk == definitionKind {
			establish(object)
		}
	}
}

func addFinalizer(object Object, name string) {
	if !slices.Contains(object.GetFinalizers(), name) {
		object.SetFinalizers(append(object.GetFinalizers(), name))
	}
}

// checkKey checks an object against the request's path, and gives it the path's namespace.
func (w write) checkKey(object Object) error {
	if w.key.name != "" && object.GetName() != w.key.name {
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", object.GetName(), w.key.name))
	}
	if namespace := object.GetNamespace(); w.kind.is(namespaced) && namespace != "" && namespace != w.key.namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	object.SetNamespace(w.key.namespace)
	return nil
}

func (w write) checkNamespace() error {
	if !w.kind.is(namespaced) {
		return nil
	}
	namespace, err := w.namespaces.find(key{name: w.key.namespace})
	if err == nil && namespace.terminating {
		return apierrors.NewForbidden(w.kind.gr(), w.key.name,
			fmt.Errorf("unable to create new content in namespace %s because it is being terminated", w.key.namespace))
	}
	return err
}

// replace serves a PUT.
func (w write) replace(object Object) (Object, error) {
	before, err := w.kind.find(w.key)
	if err != nil {
		return nil, err
	}
	if err := w.checkPreconditions(before, object.GetUID(), ""); err != nil {
		return nil, err
	}
	if w.kind.is(conditional) && object.GetResourceVersion() == "" {
		return nil, w.invalid(field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	return w.update(before, object)
}

// update stores the part of the object that the subresource may change. If that is nothing new, no watch hears of it.
func (w write) update(before *record, object Object) (Object, error) {
	if err := w.checkKey(object); err != nil {
		return nil, err
	}
	if version := object.GetResourceVersion(); version != "" && version != formatRevision(before.revision) {
		return nil, apierrors.NewConflict(w.kind.gr(), w.key.name, errModified)
	}
	if uid := object.GetUID(); uid != "" && uid != before.uid {
		return nil, w.invalid(field.Invalid(field.NewPath("metadata", "uid"), uid, validation.FieldImmutableErrorMsg))
	}
	old := w.kind.decode(before)
	defaults().Default(object)
	object = w.confine(object, old)
	object.SetUID(old.GetUID())
	object.SetResourceVersion(old.GetResourceVersion())
	object.SetCreationTimestamp(old.GetCreationTimestamp())
	object.SetDeletionTimestamp(old.GetDeletionTimestamp())
	object.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	object.SetGeneration(old.GetGeneration())
	if w.kind.is(generations) && !equality.Semantic.DeepEqual(specOf(object), specOf(old)) {
		object.SetGeneration(old.GetGeneration() + 1)
	}
	if err := w.validate(admissionv1.Update, object, old); err != nil {
		return nil, err
	}
	if before.terminating && w.mayGo(object) {
		w.remove(before)
		return object, nil
	}
	return w.save(before, object)
}

// confine returns the old object with those parts of the new one that the subresource governs.
func (w write) confine(object, old Object) Object {
	switch {
	case w.direct || !w.kind.is(hasStatus):
		return object
	case w.subresource == "":
		copyStatus(object, old)
		return object
	case w.kind == w.pods:
		return confinePod(w.subresource, object.(*v1.Pod), old.(*v1.Pod))
	}
	result := old.DeepCopyObject().(Object)
	copyStatus(result, object)
	return result
}

// save commits the object unless it equals the record before, and returns it with its resource version.
func (w write) save(before *record, object Object) (Object, error) {
	after, err := w.kind.encode(object)
	if err != nil {
		return nil, err
	}
	after.applied = w.applied
	if before != nil {
		after.revision = before.revision
		if w.applied == nil {
			after.applied = before.applied
		}
	}
	switch {
	case w.dryRun:
	case before != nil && w.sameContent(before, after):
		w.kind.table.records[w.key] = after
	default:
		w.commit(w.kind.table, before, after)
	}
	object.SetResourceVersion(formatRevision(after.revision))
	return object, nil
}

// sameContent reports whether the record has the content of another. Its own bytes may be in another order, after a bind.
func (w write) sameContent(r, other *record) bool {
	canonical, err := w.kind.encode(w.kind.decode(r))
	return err == nil && bytes.Equal(canonical.data, other.data) && bytes.Equal(canonical.tail, other.tail)
}

func (w write) remove(before *record) {
	if !w.dryRun {
		w.commit(w.kind.table, before, nil)
	}
}

// mayGo reports whether nothing keeps a deleted object. A namespace waits for a controller, and none runs.
func (w write) mayGo(object Object) bool {
	return len(object.GetFinalizers()) == 0 && ptr.Deref(object.GetDeletionGracePeriodSeconds(), 0) == 0 && w.kind != w.namespaces
}

func (w write) checkPreconditions(r *record, uid types.UID, version string) error {
	if uid != "" && uid != r.uid {
		return apierrors.NewConflict(w.kind.gr(), r.name,
			fmt.Errorf("precondition failed: UID in precondition: %s, UID in object meta: %s", uid, r.uid))
	}
	if version != "" && version != formatRevision(r.revision) {
		return apierrors.NewConflict(w.kind.gr(), r.name,
			fmt.Errorf("precondition failed: ResourceVersion in precondition: %s, ResourceVersion in object meta: %d", version, r.revision))
	}
	return nil
}

// validate checks an object, and then asks the admission policies. In a creation old is nil.
func (w write) validate(operation admissionv1.OperationType, object, old Object) error {
	if w.direct {
		return nil
	}
	var problems field.ErrorList
	switch object := object.(type) {
	case *v1.Pod:
		problems = validatePod(w.subresource, object, old)
	case *v1.Event, *eventsv1.Event:
		problems = validateEvent(w.kind, object, old)
	default:
		anyName := func(name string, _ bool) []string { return content.IsPathSegmentName(name) }
		problems = validation.ValidateObjectMetaAccessor(object, w.kind.is(namespaced), anyName, field.NewPath("metadata"))
		if w.kind.gvk == definitionKind {
			_, wrong := w.parseDefinition(object)
			problems = append(problems, wrong...)
		}
	}
	if len(problems) > 0 {
		return w.invalid(problems...)
	}
	return w.enforcePolicies(operation, object, old)
}

func (w write) invalid(problems ...*field.Error) error {
	return apierrors.NewInvalid(w.kind.gvk.GroupKind(), w.key.name, problems)
}

func specOf(object Object) any {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return u.Object["spec"]
	}
	if spec := reflect.ValueOf(object).Elem().FieldByName("Spec"); spec.IsValid() {
		return spec.Interface()
	}
	return nil
}

func copyStatus(to, from Object) {
	u, ok := to.(*unstructured.Unstructured)
	if !ok {
		reflect.ValueOf(to).Elem().FieldByName("Status").Set(reflect.ValueOf(from).Elem().FieldByName("Status"))
	} else if status, ok := from.(*unstructured.Unstructured).Object["status"]; ok {
		u.Object["status"] = status
	} else {
		delete(u.Object, "status")
	}
}
