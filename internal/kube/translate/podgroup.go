package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// The API groups that have a kind PodGroup.
const (
	NativeGroups = "scheduling.k8s.io"
	PluginGroups = "scheduling.x-k8s.io" // of scheduler-plugins, which Kubeflow writes
)

const podGroupKey = PluginGroups + "/pod-group"

// GroupKey names a PodGroup.
type GroupKey struct{ API, Namespace, Name string }

func (k GroupKey) String() string { return fmt.Sprintf("PodGroup %s (%s)", k.Name, k.API) }

// GroupOf returns the PodGroup that a pod names.
func GroupOf(pod *v1.Pod) (GroupKey, bool) {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil {
		return GroupKey{NativeGroups, pod.Namespace, *group.PodGroupName}, true
	}
	name := pod.Labels[podGroupKey]
	return GroupKey{PluginGroups, pod.Namespace, name}, name != ""
}

// podGroup is what is read of a PodGroup. It has no role if it is no gang.
type podGroup struct {
	declares ledger.Declaration
	settings settings
	problem  string
}

// SetPodGroup takes in a PodGroup or its end, and reports whether its pods must be translated again.
func (t *Translator) SetPodGroup(object *unstructured.Unstructured, gone bool) (GroupKey, bool) {
	key := GroupKey{object.GroupVersionKind().Group, object.GetNamespace(), object.GetName()}
	if gone {
		delete(t.podGroups, key)
		return key, true
	}
	group := &podGroup{settings: settingsOf(object.GetAnnotations())}
	var err error
	group.declares, err = readPodGroup(object.Object["spec"])
	if err == nil {
		_, err = group.settings.adjust(group.declares)
	}
	group.declares.Source = key.String()
	if err != nil {
		group.problem = err.Error()
	}
	if reflect.DeepEqual(group, t.podGroups[key]) {
		return key, false
	}
	t.podGroups[key] = group
	return key, true
}

// readPodGroup reads the spec of either kind, whose fields have different names.
func readPodGroup(object any) (ledger.Declaration, error) {
	var spec struct {
		MinMember, ScheduleTimeoutSeconds int64
		MinResources                      quantities

		SchedulingPolicy      struct{ Gang *struct{ MinCount int64 } }
		SchedulingConstraints struct{ Topology []struct{ Key string } }
	}
	var d ledger.Declaration
	text, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(text, &spec)
	}
	if err != nil {
		return d, fmt.Errorf("spec cannot be read: %.200w", err)
	}
	size := spec.MinMember
	field := "minMember"
	if gang := spec.SchedulingPolicy.Gang; gang != nil {
		size = gang.MinCount
		field = "schedulingPolicy.gang.minCount"
	}
	if size < 0 || size > ledger.MaxMembers {
		return d, fmt.Errorf("spec.%s is %d, and must be from 0 to %d", field, size, ledger.MaxMembers)
	}
	if size == 0 {
		return d, nil
	}
	d = ledger.Declaration{Roles: []ledger.Role{{Min: int(size)}}, Timeout: cmp.Or(seconds(spec.ScheduleTimeoutSeconds), sizedTimeout), Indivisible: true}
	d.BrokenTimeout = seconds(spec.ScheduleTimeoutSeconds)
	if topology := spec.SchedulingConstraints.Topology; len(topology) > 1 {
		return d, fmt.Errorf("spec.schedulingConstraints.topology has %d keys, and the most is 1", len(topology))
	} else if len(topology) == 1 {
		d.Require = topology[0].Key
	}
	total, err := spec.MinResources.read()
	if err == nil && len(amounts(total, 0)) > 0 {
		d.Total, err = sizeOf(total, int(size))
	}
	if err != nil {
		return d, fmt.Errorf("spec.minResources: %w", err)
	}
	return d, nil
}

// declarePodGroup returns nil if the group is no gang. What the group sets comes before what the pod does.
func (t *Translator) declarePodGroup(pod *v1.Pod, name GroupKey) (*ledger.Declaration, error) {
	group := t.podGroups[name]
	switch {
	case group == nil:
		return nil, fmt.Errorf("%s does not exist", name)
	case group.problem != "":
		return nil, fmt.Errorf("%s: %s", name, group.problem)
	case group.declares.Roles == nil:
		return nil, nil
	}
	key := declarationKey{settings: group.settings.or(settingsOf(pod.Annotations)), group: group}
	if group.declares.Require != "" {
		key.require = ""
	}
	return t.declarations.get(key, func() (*ledger.Declaration, error) { return key.adjust(group.declares) })
}
