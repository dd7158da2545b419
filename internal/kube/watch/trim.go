package watch

import (
	"bytes"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// trim drops what scheduling never reads, before an object is cached. Objects
// that plugins write back whole keep everything but their managed fields, which
// the API server then leaves alone. Pods are trimmed earlier, by the plans below.
func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	if node, ok := object.(*v1.Node); ok {
		node.Status.Images = nil
		node.Status.VolumesInUse = nil
		node.Status.Conditions = nil
		node.Status.Capacity = nil
		node.Status.Addresses = nil
	}
	return object, nil
}

// The plans say what becomes of each field of a pod on the wire. They drop named
// things rather than keeping named things, so that a field which a newer plugin
// reads is still there.
var (
	metaPlan = planOf[metav1.ObjectMeta](map[string]rule{
		"Name UID ResourceVersion CreationTimestamp DeletionTimestamp": own,
		"Labels":                                {label: true},
		"GenerateName ManagedFields Finalizers": dropped,
		"Annotations":                           {keep: isReadAnnotation, isGrant: isGrant},
	})
	specPlan = planOf[v1.PodSpec](map[string]rule{
		"NodeName": own,
		"Volumes":  {own: true, keep: func(volume []byte) bool { return !worksOnAnyNode(field(volume, volumeSource)) }},
		"Containers InitContainers": {within: planOf[v1.Container](map[string]rule{
			"Command Args WorkingDir Env EnvFrom LivenessProbe ReadinessProbe StartupProbe Lifecycle": dropped,
			"VolumeMounts": {keep: hasAny[v1.VolumeMount]("BindMountOptions")},
		})},
		"Hostname Subdomain EphemeralContainers ImagePullSecrets HostAliases DNSConfig": dropped,
	})
	statusPlan = planOf[v1.PodStatus](map[string]rule{
		"StartTime":  own,
		"Conditions": {own: true, keep: isReadCondition},
		"ContainerStatuses InitContainerStatuses": {within: planOf[v1.ContainerStatus](map[string]rule{
			"State LastTerminationState Ready RestartCount Image ImageID ContainerID Started VolumeMounts User": dropped,
		})},
		"Message HostIP HostIPs PodIP PodIPs EphemeralContainerStatuses": dropped,
	})

	volumeSource = number[v1.Volume]("VolumeSource")
	// The kubelet makes these volumes on any node, so they do not matter to scheduling.
	worksOnAnyNode = hasAny[v1.VolumeSource]("Projected ConfigMap Secret DownwardAPI")

	conditionType   = number[v1.PodCondition]("Type")
	conditionStatus = number[v1.PodCondition]("Status")
)

func isReadAnnotation(entry []byte) bool {
	key := field(entry, 1)
	return bytes.HasPrefix(key, []byte("allot.dev/")) || bytes.Contains(key, []byte("yunikorn.apache.org/")) ||
		workload.IsOptOut(key, field(entry, 2)) ||
		string(key) == metav1.InitialEventsAnnotationKey // on the bookmark that ends a streamed list
}

func isGrant(entry []byte) bool { return string(field(entry, 1)) == translate.GrantKey }

func isReadCondition(condition []byte) bool {
	kind := field(condition, conditionType)
	return string(kind) == string(v1.PodScheduled) || string(kind) == string(v1.PodResizePending) ||
		string(kind) == string(v1.PodReady) && string(field(condition, conditionStatus)) == string(v1.ConditionTrue)
}

// plan has a rule for each field number of a message. The zero rule keeps the
// field, as a part that like pods may share.
type plan []rule

type rule struct {
	own     bool              // it differs from pod to pod
	label   bool              // it is one of the pod's labels
	keep    func([]byte) bool // nil keeps it always
	isGrant func([]byte) bool // picks out the one annotation that differs from pod to pod
	within  plan              // for a shared message that is trimmed in turn
}

var (
	shared  = rule{}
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
