package translate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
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
func (t *Translator) join(spec *ledger.PodSpec, pod *v1.Pod, w *workload.Workload) {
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
			spec.Submission.ID = cmp.Or(spec.Submission.ID, gangID(pod, w))
		} else if spec.Submission.ID == "" {
			spec.Submission.ID = t.generatedID(pod, w)
		}
		member.Declares, err = t.declareTaskGroups(pod, spec.Submission.ID, member.Role)
	case size != "":
		spec.Submission.ID = cmp.Or(spec.Submission.ID, gangID(pod, w))
		key := declarationKey{settings: settingsOf(pod.Annotations), size: size}
		member.Declares, err = t.declarations.get(key, key.declareSize)
	case grouped:
		member.Gang = group.Name
		spec.Submission.ID = cmp.Or(spec.Submission.ID, podGroupID(group, w))
		member.Declares, err = t.declarePodGroup(pod, group)
	default:
		member.Role = roleOf(pod)
		if member.Role != "" && t.grouping != ByNamespace {
			spec.Submission.ID = cmp.Or(spec.Submission.ID, gangID(pod, w))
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

const rayClusterKey = "ray.io/cluster"

// gangID is the application of a member that names none. It is empty if nothing ties the pod to others.
func gangID(pod *v1.Pod, w *workload.Workload) string {
	if cluster := pod.Labels[rayClusterKey]; w.ID == "" && cluster != "" {
		return workload.ID("RayCluster", cluster, "")
	}
	return w.ID
}

// podGroupID is the same for a PodGroup. That may join several plain workloads, and a composite one may have several.
func podGroupID(group GroupKey, w *workload.Workload) string {
	if w.Composite {
		return w.ID
	}
	return workload.ID("PodGroup", group.Name, "")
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
		d.BrokenTimeout = cmp.Or(d.Timeout, math.MaxInt64) // The queue caps it.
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
