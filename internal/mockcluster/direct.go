package mockcluster

import (
	"cmp"
	"fmt"
	"reflect"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// Pointer is a pointer to a built-in type that the cluster serves, such as *v1.Pod.
type Pointer[T any] interface {
	*T
	Object
}

// Add creates copies of the objects, with the server's defaults, and stops at the first error. Unlike the API it
// keeps a given status, UID, generation, time of creation and priority. An unstructured object must be a
// CustomResourceDefinition or a custom resource.
//
// Here and in the other direct calls on one object, an empty namespace means "default" for a kind that needs one.
func (c *Cluster) Add(objects ...Object) error {
	for _, object := range objects {
		k := c.kindOf(object)
		if k == nil {
			return fmt.Errorf("add %s: %T %s is not served", object.GetName(), object, object.GetObjectKind().GroupVersionKind().Kind)
		}
		object = object.DeepCopyObject().(Object)
		c.mu.Lock()
		_, err := c.directly(k, object.GetNamespace(), "").create(object)
		c.unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) kindOf(object Object) *kind {
	if k := c.builtin[reflect.TypeOf(object).Elem()]; k != nil {
		return k
	}
	for _, k := range *c.served.Load() {
		if k.goType == nil && k.gvk == object.GetObjectKind().GroupVersionKind() && reflect.TypeOf(object) == reflect.TypeOf(k.newObject()) {
			return k
		}
	}
	return nil
}

func (c *Cluster) directly(k *kind, namespace, name string) write {
	w := write{Cluster: c, kind: k, key: key{name: name}, direct: true}
	if k.is(namespaced) {
		w.key.namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	}
	return w
}

// mustKindFor panics for a type that is not served, which is a mistake in the calling code.
func mustKindFor[T any](c *Cluster) *kind {
	k := kindFor[T](c)
	if k == nil {
		panic(fmt.Sprintf("mockcluster: %s is not served", reflect.TypeFor[T]()))
	}
	return k
}

// withRecord calls do under the lock, unless the object is missing.
func (w write) withRecord(do func(*record) error) error {
	w.mu.Lock()
	defer w.unlock()
	found, err := w.kind.find(w.key)
	if err != nil {
		return err
	}
	return do(found)
}

// Get returns a copy of an object, as in Get[v1.Pod](c, "default", "job-0").
func Get[T any, P Pointer[T]](c *Cluster, namespace, name string) (object P, err error) {
	w := c.directly(mustKindFor[T](c), namespace, name)
	err = w.withRecord(func(found *record) error {
		object = w.kind.decode(found).(P)
		return nil
	})
	return object, err
}

// List returns copies of the objects in a namespace, or in all for "", by namespace and name.
func List[T any, P Pointer[T]](c *Cluster, namespace string) []P {
	k := mustKindFor[T](c)
	c.mu.Lock()
	records := k.table.list(selector{namespace: namespace})
	c.mu.Unlock()
	objects := make([]P, len(records))
	for i, r := range records {
		objects[i] = k.decode(r).(P)
	}
	return objects
}

// Update changes an object's metadata, spec and status in one atomic step. The edit must not call the cluster.
func Update[T any, P Pointer[T]](c *Cluster, namespace, name string, edit func(P)) error {
	w := c.directly(mustKindFor[T](c), namespace, name)
	return w.withRecord(func(before *record) error {
		object := w.kind.decode(before).(P)
		edit(object)
		_, err := w.update(before, object)
		return err
	})
}

// Delete removes an object at once, whatever its grace period and finalizers.
func Delete[T any, P Pointer[T]](c *Cluster, namespace, name string) error {
	w := c.directly(mustKindFor[T](c), namespace, name)
	return w.withRecord(func(before *record) error {
		w.remove(before)
		return nil
	})
}

// SetPhase moves a pod to a phase as a kubelet would: it gets a start time, and is ready while it runs.
func (c *Cluster) SetPhase(namespace, name string, phase v1.PodPhase) error {
	return c.directly(c.pods, namespace, name).withRecord(func(pod *record) error {
		c.setPhase(pod, phase)
		return nil
	})
}

func (c *Cluster) setPhase(pod *record, phase v1.PodPhase) {
	if pod.phase == phase {
		return
	}
	c.commit(c.pods.table, pod, c.withStatus(pod, nil, func(status *v1.PodStatus) {
		status.Phase = phase
		if status.StartTime == nil {
			status.StartTime = ptr.To(now())
		}
		ready := v1.PodCondition{Type: v1.PodReady, Status: v1.ConditionFalse}
		if phase == v1.PodRunning {
			ready.Status = v1.ConditionTrue
		}
		podutil.UpdatePodCondition(status, &ready)
	}))
}
