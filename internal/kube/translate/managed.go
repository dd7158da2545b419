package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// managedTimeout is how long room is held for the pods of a workload that has been resumed.
const managedTimeout = 5 * time.Minute

// strangeScheduler returns a template of a managed workload whose pods would not come to allot, or nil.
func (t *Translator) strangeScheduler(m *workload.Managed) *v1.PodTemplateSpec {
	for _, role := range m.Roles {
		if !slices.Contains(t.names, role.Template.Spec.SchedulerName) {
			return role.Template
		}
	}
	return nil
}

// managedSubmission is that of a workload's first template.
func (t *Translator) managedSubmission(object *workload.Object) ledger.Submission {
	first := object.TemplateMeta(object.Managed().Roles[0])
	submission, _ := t.identity(&first) // Gang reports the error.
	submission.ID = cmp.Or(submission.ID, object.ID())
	return submission
}

// joinManaged puts a pod in the application and the gang of its managed workload, whatever the pod declares, and reports whether it has one.
func (t *Translator) joinManaged(spec *ledger.PodSpec, pod *v1.Pod, w *workload.Workload) bool {
	object := w.Managed
	if object == nil || t.strangeScheduler(object.Managed()) != nil {
		return false
	}
	spec.Submission = t.managedSubmission(object)
	spec.Member = &ledger.Membership{Gang: object.ID(), Role: object.RoleOf(pod), Formed: folded(pod.Annotations[FormedKey]) == "true"}
	if !w.Composite {
		spec.Member.Owed = w.Job.Owed
		spec.Member.InWaves = w.Job.InWaves()
	}
	return true
}

// Gang returns the gang that a managed workload's templates make, without any Class. It returns nil
// if the workload will make no pod, or runs and has its pods scheduled by somebody else.
func (t *Translator) Gang(object *workload.Object) *ledger.GangSpec {
	m := object.Managed()
	stranger := t.strangeScheduler(m)
	if stranger != nil && !m.Suspended {
		return nil
	}
	gang := &ledger.GangSpec{
		UID: string(object.UID), Name: object.Name, Namespace: object.Namespace, Created: object.CreationTimestamp.UnixMicro(),
		Submission: t.managedSubmission(object), Key: object.ID(),
		Resumed: !m.Suspended, MayComeShort: m.MayComeShort, Backoff: ledger.Backoff{Lapses: m.Note.Lapses, Until: m.Note.Until},
	}
	declared := ledger.Declaration{Source: "the " + object.GetKind(), Timeout: managedTimeout, Indivisible: !m.Divisible}
	for i, role := range m.Roles {
		template := t.templateOf(object.TemplatePod(role))
		declared.Roles = append(declared.Roles, ledger.Role{Name: role.Name, Min: role.Count, Template: template})
		if i == 0 || template.Priority > gang.Priority {
			gang.Priority = template.Priority
		}
		gang.NeverPreempts = gang.NeverPreempts || template.NeverPreempts
		if template.Problem != "" {
			gang.Problem = "a template for pods: " + template.Problem
		}
	}
	if declared.Minimum() == 0 {
		return nil
	}
	gang.TimedLike = longestRunning(declared.Roles)
	gang.Ref = declared.Roles[0].Template.Ref
	var err error
	gang.Declaration, err = declareManaged(declared, m)
	if err != nil {
		gang.Problem = err.Error()
		gang.Declaration = &declared
	}
	if stranger != nil {
		gang.Problem = fmt.Sprintf("the label %s is set, but a template for pods has the schedulerName %.64q, and must have %q",
			workload.ManagedKey, stranger.Spec.SchedulerName, t.names[0])
	}
	return gang
}

// longestRunning returns the template with the longest max runtime. It returns nil if any declares
// none, since only a pod tells whether it gets its Job's deadline or its queue's default.
func longestRunning(roles []ledger.Role) *ledger.PodSpec {
	var longest *ledger.PodSpec
	for _, role := range roles {
		switch template := role.Template; {
		case role.Min == 0:
		case template.MaxRuntime == 0:
			return nil
		case longest == nil || template.MaxRuntime > longest.MaxRuntime:
			longest = template
		}
	}
	return longest
}

// declareManaged applies the gang's annotations. Those of the workload count before those of its first template.
func declareManaged(declared ledger.Declaration, m *workload.Managed) (*ledger.Declaration, error) {
	first := m.Roles[0].Template.Annotations
	size := cmp.Or(m.Annotations[gangSizeKey], first[gangSizeKey])
	if size != "" && len(declared.Roles) == 1 {
		least, err := strconv.Atoi(strings.TrimSpace(size))
		if err != nil || least < 1 {
			return nil, fmt.Errorf("annotation %s is %.40q, and must be a whole number from 1 to %d", gangSizeKey, size, ledger.MaxMembers)
		}
		declared.Roles[0].Min = min(declared.Roles[0].Min, least)
	}
	if len(declared.Roles) > maxRoles || declared.Minimum() > ledger.MaxMembers {
		return nil, fmt.Errorf("it makes %d pods from %d templates, and the most is %d from %d", declared.Minimum(), len(declared.Roles), ledger.MaxMembers, maxRoles)
	}
	return settingsOf(m.Annotations).or(settingsOf(first)).adjust(declared)
}

// templateOf describes the pods that will be made from a template, with the priority that admission will give them.
func (t *Translator) templateOf(template *v1.Pod) *ledger.PodSpec {
	pod := template
	if !slices.Contains(t.names, pod.Spec.SchedulerName) {
		pod = new(*template)
		pod.Spec.SchedulerName = t.names[0]
	}
	spec := t.Pod(pod)
	spec.Ref = template
	spec.Member = nil
	if class := t.priorityClassOf(template); class != nil {
		spec.Priority = class.Value
		spec.NeverPreempts = class.PreemptionPolicy != nil && *class.PreemptionPolicy == v1.PreemptNever
	}
	return spec
}
