package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// FormedKey is the annotation that marks a member of a gang that has formed.
const FormedKey = "allot.dev/gang-formed"

const (
	gangSizeKey = "allot.dev/gang-size"
	requireKey  = "allot.dev/require-topology"
	preferKey   = "allot.dev/prefer-topology"
	timeoutKey  = "allot.dev/gang-timeout"
	evictionKey = "allot.dev/gang-eviction"
)

const (
	// sizedTimeout is the time-out of a gang that is declared by size or by a PodGroup.
	sizedTimeout = time.Minute
	maxPreferred = 8
)

// declarationKey is all that a declaration is made from.
type declarationKey struct {
	settings
	size  string
	group *podGroup

	taskGroups, parameters, namespace, application string
	// The template of the pod's own role may copy its constraints and labels. Pods
	// of one role and one owner are taken to have the same labels.
	role, constraints, owner string
}

// join fills in a pod's membership, and the application of a member that names
// none. Of several declarations, task groups count first, then a size, then a PodGroup.
func (t *Translator) join(spec *ledger.PodSpec, pod *v1.Pod) {
	group, grouped := GroupOf(pod)
	if !grouped && len(pod.Annotations) == 0 {
		return
	}
	taskGroups := strings.TrimSpace(pod.Annotations[taskGroupsKey])
	size := pod.Annotations[gangSizeKey]
	var member ledger.Membership
	var err error
	switch {
	case taskGroups != "":
		member.Role = roleOf(pod)
		if t.grouping != ByNamespace {
			spec.Submission.ID = cmp.Or(spec.Submission.ID, rayJobID(pod, taskGroups), controllerID(pod))
		} else if spec.Submission.ID == "" {
			spec.Submission.ID = t.generatedID(pod)
		}
		member.Declares, err = t.declareTaskGroups(pod, spec.Submission.ID, member.Role)
	case size != "":
		spec.Submission.ID = cmp.Or(spec.Submission.ID, controllerID(pod))
		key := declarationKey{settings: settingsOf(pod.Annotations), size: size}
		member.Declares, err = t.declarations.get(key, key.declareSize)
	case grouped:
		member.Gang = group.Name
		spec.Submission.ID = cmp.Or(spec.Submission.ID, "podgroup-"+group.Name)
		member.Declares, err = t.declarePodGroup(pod, group)
	default:
		member.Role = roleOf(pod)
		if member.Role != "" && t.grouping != ByNamespace {
			spec.Submission.ID = cmp.Or(spec.Submission.ID, controllerID(pod))
		}
	}
	if err == nil && spec.Submission.ID == "" && member.Declares != nil && member.Declares.Minimum() > 1 {
		member.Declares = nil
		err = fmt.Errorf("the pod has no controller, so it needs the label %s to tell which pods are its gang", appIDKey)
	}
	if err != nil {
		member.Problem = err.Error()
	} else if member.Declares == nil && member.Role == "" {
		return
	}
	member.Formed = folded(pod.Annotations[FormedKey]) == "true"
	spec.Member = new(member)
}

func controllerID(pod *v1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		return idAfter(strings.ToLower(owner.Kind), owner.Name, owner.UID)
	}
	if cluster := pod.Labels[rayClusterKey]; cluster != "" {
		return "raycluster-" + cluster
	}
	return ""
}

const rayClusterKey = "ray.io/cluster"

// rayJobID is the application of a RayJob's pods, which have two controllers.
// KubeRay names the submitter's Job after the RayJob, and adds a dash and five
// characters for its cluster.
func rayJobID(pod *v1.Pod, taskGroups string) string {
	const submitter = "submittergroup"
	var job string
	if roleOf(pod) == submitter {
		job = cmp.Or(pod.Labels["ray.io/originated-from-cr-name"], pod.Labels["batch.kubernetes.io/job-name"], pod.Labels["job-name"])
	} else if strings.Contains(taskGroups, `"`+submitter+`"`) {
		cluster := pod.Labels[rayClusterKey]
		job = cluster[:max(0, strings.LastIndexByte(cluster, '-'))]
	}
	if job == "" {
		return ""
	}
	return "rayjob-" + job
}

func (k declarationKey) declareSize() (*ledger.Declaration, error) {
	size, err := strconv.Atoi(strings.TrimSpace(k.size))
	if err != nil || size < 1 || size > ledger.MaxMembers {
		return nil, fmt.Errorf("annotation %s is %.40q, and must be a whole number from 1 to %d", gangSizeKey, k.size, ledger.MaxMembers)
	}
	return k.adjust(ledger.Declaration{Source: "annotation " + gangSizeKey, Roles: []ledger.Role{{Min: size}}, Timeout: sizedTimeout, Indivisible: true})
}

// settings are the annotations that go with any form of declaration.
type settings struct{ require, prefer, timeout, eviction string }

func settingsOf(annotations map[string]string) settings {
	value := func(key string) string { return strings.TrimSpace(annotations[key]) }
	return settings{value(requireKey), value(preferKey), value(timeoutKey), value(evictionKey)}
}

// or fills in what is not set.
func (s settings) or(other settings) settings {
	return settings{cmp.Or(s.require, other.require), cmp.Or(s.prefer, other.prefer), cmp.Or(s.timeout, other.timeout), cmp.Or(s.eviction, other.eviction)}
}

// adjust returns a declaration whose defaults the settings override.
func (s settings) adjust(d ledger.Declaration) (*ledger.Declaration, error) {
	isNoLabel := func(key string) bool { return len(validation.IsQualifiedName(key)) > 0 }
	if s.require != "" {
		d.Require = s.require
		if isNoLabel(s.require) {
			return nil, fmt.Errorf("annotation %s is %.80q, and must be the key of one node label", requireKey, s.require)
		}
	}
	for key := range strings.FieldsFuncSeq(s.prefer, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if isNoLabel(key) || len(d.Prefer) == maxPreferred {
			return nil, fmt.Errorf("annotation %s is %.80q, and must list the keys of up to %d node labels, with commas", preferKey, s.prefer, maxPreferred)
		}
		if !slices.Contains(d.Prefer, key) {
			d.Prefer = append(d.Prefer, key)
		}
	}
	if s.timeout != "" {
		var ok bool
		d.Timeout, ok = readDuration(s.timeout)
		if !ok {
			return nil, fmt.Errorf("annotation %s is %.40q, and must be a time such as 10m or 600, or 0 for none", timeoutKey, s.timeout)
		}
	}
	switch folded(s.eviction) {
	case "":
	case "whole":
		d.Indivisible = true
	case "members":
		d.Indivisible = false
	default:
		return nil, fmt.Errorf("annotation %s is %.40q, and must be whole or members", evictionKey, s.eviction)
	}
	return &d, nil
}
