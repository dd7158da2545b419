package watch

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// trim drops what scheduling never reads, before an object is cached. Objects
// that plugins write back whole keep everything but their managed fields, which
// the API server then leaves alone. Pods are trimmed earlier, by podPlan.
func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	if node, ok := object.(*v1.Node); ok {
		node.Status.Images, node.Status.VolumesInUse, node.Status.Conditions = nil, nil, nil
		node.Status.Capacity, node.Status.Addresses = nil, nil
	}
	return object, nil
}

// podPlan says what becomes of each field of a pod on the wire. It drops named
// things rather than keeping named things, so that a field which a newer plugin
// reads is still there.
var podPlan = func() plan {
	container := rule{within: planOf[v1.Container](map[string]rule{
		"Image Command Args WorkingDir Env EnvFrom LivenessProbe ReadinessProbe StartupProbe Lifecycle": dropped,
		"VolumeMounts": {keep: hasAny[v1.VolumeMount]("BindMountOptions")},
	})}
	containerStatus := rule{within: planOf[v1.ContainerStatus](map[string]rule{
		"State LastTerminationState Ready RestartCount Image ImageID ContainerID Started VolumeMounts User": dropped,
	})}
	source, followsThePod := number[v1.Volume]("VolumeSource"), hasAny[v1.VolumeSource]("Projected ConfigMap Secret DownwardAPI")
	kind, status := number[v1.PodCondition]("Type"), number[v1.PodCondition]("Status")
	return planOf[v1.Pod](map[string]rule{
		"ObjectMeta": {within: planOf[metav1.ObjectMeta](map[string]rule{
			"Name UID ResourceVersion CreationTimestamp DeletionTimestamp": own,
			"Labels":                                {label: true},
			"GenerateName ManagedFields Finalizers": dropped,
			"Annotations": {keep: func(entry []byte) bool {
				key := field(entry, 1)
				return bytes.HasPrefix(key, []byte("allot.dev/")) || bytes.Contains(key, []byte("yunikorn.apache.org/")) ||
					string(key) == metav1.InitialEventsAnnotationKey // on the bookmark that ends a streamed list
			}},
		})},
		"Spec": {within: planOf[v1.PodSpec](map[string]rule{
			"NodeName":                  own,
			"Containers InitContainers": container,
			"Volumes":                   {keep: func(volume []byte) bool { return !followsThePod(field(volume, source)) }},
			"Hostname Subdomain EphemeralContainers ImagePullSecrets HostAliases DNSConfig": dropped,
		})},
		"Status": {within: planOf[v1.PodStatus](map[string]rule{
			"StartTime": own,
			"ContainerStatuses InitContainerStatuses":                        containerStatus,
			"Message HostIP HostIPs PodIP PodIPs EphemeralContainerStatuses": dropped,
			"Conditions": {own: true, keep: func(condition []byte) bool {
				kind := field(condition, kind)
				return string(kind) == string(v1.PodScheduled) || string(kind) == string(v1.PodResizePending) ||
					string(kind) == string(v1.PodReady) && string(field(condition, status)) == string(v1.ConditionTrue)
			}},
		})},
	})
}()

// plan has a rule for each field number of a message. The zero rule keeps the
// field, as a part that like pods may share.
type plan []rule

type rule struct {
	own    bool              // it differs from pod to pod
	label  bool              // it is one of the pod's labels
	keep   func([]byte) bool // nil keeps it always
	within plan              // for a message that is trimmed in turn
}

var (
	own     = rule{own: true}
	dropped = rule{keep: func([]byte) bool { return false }}
)

// planOf takes rules by the Go names of fields, several to a key.
func planOf[T any](rules map[string]rule) plan {
	var p plan
	for names, r := range rules {
		for name := range strings.FieldsSeq(names) {
			n := int(number[T](name))
			p = append(p, make(plan, max(0, n+1-len(p)))...)
			p[n] = r
		}
	}
	return p
}

// number reads a field's number from its tag, such as "bytes,3,opt,name=status".
func number[T any](name string) protowire.Number {
	f, ok := reflect.TypeFor[T]().FieldByName(name)
	if !ok {
		panic("no field " + name + " in " + reflect.TypeFor[T]().Name())
	}
	n, err := strconv.ParseInt(strings.Split(f.Tag.Get("protobuf"), ",")[1], 10, 32)
	if err != nil {
		panic(err)
	}
	return protowire.Number(n)
}

func hasAny[T any](names string) func([]byte) bool {
	var numbers []protowire.Number
	for name := range strings.FieldsSeq(names) {
		numbers = append(numbers, number[T](name))
	}
	return func(message []byte) bool {
		for _, n := range numbers {
			if field(message, n) != nil {
				return true
			}
		}
		return false
	}
}
