package translate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	taskGroupsKey = yunikorn + "task-groups"
	roleKey       = yunikorn + "task-group-name"
	parametersKey = yunikorn + "schedulingPolicyParameters"
)

const (
	maxRoles          = 100
	taskGroupsTimeout = 15 * time.Minute
)

// taskGroup is one element of YuniKorn's annotation.
type taskGroup struct {
	Name                      string
	MinMember                 json.Number
	MinResource               quantities
	Labels, Annotations       map[string]string
	NodeSelector              map[string]string
	Tolerations               []v1.Toleration
	Affinity                  *v1.Affinity
	TopologySpreadConstraints []v1.TopologySpreadConstraint

	min      int
	requests v1.ResourceList
	size     resource.List
}

func roleOf(pod *v1.Pod) string { return strings.TrimSpace(pod.Annotations[roleKey]) }

// declareTaskGroups returns nil for an empty list.
func (t *Translator) declareTaskGroups(pod *v1.Pod, application, role string) (*ledger.Declaration, error) {
	key := declarationKey{
		settings: settingsOf(pod.Annotations), taskGroups: pod.Annotations[taskGroupsKey], parameters: pod.Annotations[parametersKey],
		namespace: pod.Namespace, application: application, role: role, constraints: constraintsOf(pod), owner: ownerOf(pod),
	}
	return t.declarations.get(key, func() (*ledger.Declaration, error) {
		groups, err := t.taskGroups.get(key.taskGroups, func() ([]taskGroup, error) { return readTaskGroups(key.taskGroups) })
		if err != nil || len(groups) == 0 {
			return nil, err
		}
		d := ledger.Declaration{Source: "annotation " + taskGroupsKey, Timeout: taskGroupsTimeout}
		if err := readParameters(key.parameters, &d); err != nil {
			return nil, fmt.Errorf("annotation %s: %w", parametersKey, err)
		}
		for i := range groups {
			d.Roles = append(d.Roles, ledger.Role{Name: groups[i].Name, Min: groups[i].min, Template: groups[i].template(pod)})
		}
		return key.adjust(d)
	})
}

// constraintsOf encodes all that a template may copy from a pod's spec.
func constraintsOf(pod *v1.Pod) string {
	own := &pod.Spec
	copied := v1.PodSpec{
		NodeSelector: own.NodeSelector, Tolerations: own.Tolerations, Affinity: own.Affinity,
		TopologySpreadConstraints: own.TopologySpreadConstraints, Containers: []v1.Container{{Ports: hostPorts(pod)}},
	}
	encoded, _ := copied.Marshal() // It cannot fail, and it writes maps in order.
	return string(encoded)
}

func readTaskGroups(text string) ([]taskGroup, error) {
	var groups []taskGroup
	if err := json.Unmarshal([]byte(text), &groups); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return nil, fmt.Errorf("annotation %s: field %.100s cannot be a JSON %.40s", taskGroupsKey, wrong.Field, wrong.Value)
		}
		return nil, fmt.Errorf(`annotation %s is not JSON like [{"name":"w","minMember":2,"minResource":{"cpu":"1"}}]: %.200w`, taskGroupsKey, err)
	}
	if len(groups) > maxRoles {
		return nil, fmt.Errorf("annotation %s has %d groups, and the most is %d", taskGroupsKey, len(groups), maxRoles)
	}
	members := 0
	for i := range groups {
		g := &groups[i]
		err := g.read()
		if err == nil && slices.ContainsFunc(groups[:i], func(other taskGroup) bool { return other.Name == g.Name }) {
			err = errors.New("an earlier group has the same name")
		}
		if err != nil {
			return nil, fmt.Errorf("annotation %s, group %d (%.63q): %w", taskGroupsKey, i+1, g.Name, err)
		}
		members += g.min
	}
	if members > ledger.MaxMembers {
		return nil, fmt.Errorf("annotation %s: minMember adds up to %d, and the most is %d", taskGroupsKey, members, ledger.MaxMembers)
	}
	return groups, nil
}

func (g *taskGroup) read() (err error) {
	g.Name = strings.TrimSpace(g.Name)
	if g.Name == "" || len(g.Name) > maxNameLength {
		return fmt.Errorf("name must have 1 to %d characters", maxNameLength)
	}
	g.min, err = strconv.Atoi(g.MinMember.String())
	if err != nil || g.min < 0 || g.min > ledger.MaxMembers {
		return fmt.Errorf("minMember is %.40q, and must be a whole number from 0 to %d", g.MinMember, ledger.MaxMembers)
	}
	if g.MinResource == nil && g.min > 0 {
		return errors.New("minResource is missing")
	}
	g.requests, err = g.MinResource.read()
	if err == nil {
		g.size, err = sizeOf(g.requests, 1)
	}
	if err != nil {
		return fmt.Errorf("minResource: %w", err)
	}
	return nil
}

// template describes a member that does not exist yet. If the group sets no selector,
// toleration or affinity, and the declaring pod is one of its members, the template
// copies that pod's. What it copies must be in constraintsOf.
func (g *taskGroup) template(declaring *v1.Pod) *ledger.PodSpec {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: declaring.Namespace, Name: g.Name, UID: declaring.UID + types.UID("/"+g.Name), Labels: g.Labels, Annotations: g.Annotations},
		Spec: v1.PodSpec{
			NodeSelector: g.NodeSelector, Tolerations: g.Tolerations, Affinity: g.Affinity, TopologySpreadConstraints: g.TopologySpreadConstraints,
			Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: g.requests}}},
		},
	}
	// Members must agree on the selector, so it is the group's alone.
	spec := &ledger.PodSpec{Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID), Request: g.size, Selector: selector(pod), Ref: pod}
	silent := len(g.NodeSelector)+len(g.Tolerations) == 0 && (g.Affinity == nil || *g.Affinity == v1.Affinity{})
	if own := &declaring.Spec; silent && roleOf(declaring) == g.Name && Pinned(declaring) == "" {
		pod.Spec.NodeSelector = own.NodeSelector
		pod.Spec.Tolerations = own.Tolerations
		pod.Spec.Affinity = own.Affinity
		if len(g.TopologySpreadConstraints) == 0 {
			pod.Spec.TopologySpreadConstraints = own.TopologySpreadConstraints
		}
		pod.Labels = map[string]string{}
		maps.Copy(pod.Labels, declaring.Labels)
		maps.Copy(pod.Labels, g.Labels)
		pod.Spec.Containers[0].Ports = hostPorts(declaring)
	}
	return spec
}

// hostPorts returns a pod's host ports without their names, so that one container can have them all.
func hostPorts(pod *v1.Pod) []v1.ContainerPort {
	var ports []v1.ContainerPort
	for i := range pod.Spec.Containers {
		for _, port := range pod.Spec.Containers[i].Ports {
			port.Name = ""
			if port.HostPort > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

var spacedEquals = regexp.MustCompile(`\s*=\s*`)

// readParameters passes over keys that it does not know, as YuniKorn does.
func readParameters(text string, d *ledger.Declaration) error {
	separates := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	for pair := range strings.FieldsFuncSeq(spacedEquals.ReplaceAllString(text, "="), separates) {
		key, value, ok := strings.Cut(pair, "=")
		switch {
		case !ok:
			return fmt.Errorf("%.40q is not key=value", pair)
		case strings.EqualFold(key, "placeholderTimeoutInSeconds"):
			n, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				return fmt.Errorf("placeholderTimeoutInSeconds is %.40q, and must be a whole number", value)
			}
			d.Timeout = cmp.Or(seconds(n), taskGroupsTimeout)
		case strings.EqualFold(key, "gangSchedulingStyle"):
			d.Hard = folded(value) == "hard"
			if !d.Hard && folded(value) != "soft" {
				return fmt.Errorf("gangSchedulingStyle is %.40q, and must be Soft or Hard", value)
			}
		}
	}
	return nil
}

// ownerOf tells the pods of different controllers apart.
func ownerOf(pod *v1.Pod) string {
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		return string(controller.UID)
	}
	return pod.Labels[rayClusterKey]
}
