// Package translate turns Kubernetes objects into the core's plain values.
package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The labels and annotations that allot reads from pods.
const (
	yunikorn = "yunikorn.apache.org/"

	appIDKey    = yunikorn + "app-id"
	queueKey    = yunikorn + "queue"
	userInfoKey = yunikorn + "user.info"
	userNameKey = yunikorn + "username"
	driverKey   = "allot.dev/driver"
)

// Limits on a pod's application ID, queue, user and groups.
const (
	maxNameLength = 1024
	maxGroups     = 4096
)

// Nobody is the user of a pod that names none.
const Nobody = "nobody"

// Grouping says which pods form one application when they name none.
type Grouping string

// The groupings.
const (
	ByController Grouping = "controller" // the top one, which is the workload; a bare pod is its own
	ByNamespace  Grouping = "namespace"
	ByPod        Grouping = "pod"
)

// Translator translates pods, which must not be changed afterwards. It
// remembers what like pods have in common, and is not safe for concurrent use.
type Translator struct {
	names      []string
	grouping   Grouping
	system     System
	sizes      memo[containers, resource.List]
	users      memo[string, userInfo]
	runtimes   memo[string, time.Duration]
	likenesses memo[ledger.Likeness, *ledger.Likeness]

	taskGroups      memo[string, []taskGroup]
	declarations    memo[declarationKey, *ledger.Declaration]
	probes          memo[probeKey, *v1.Pod]
	workloads       *workload.Index
	podGroups       map[GroupKey]*podGroup
	priorityClasses map[string]*schedulingv1.PriorityClass
}

// New returns a translator for a scheduler that answers to some names.
func New(schedulerNames []string, grouping Grouping) *Translator {
	return &Translator{
		names: schedulerNames, grouping: grouping,
		workloads: workload.NewIndex(), podGroups: map[GroupKey]*podGroup{},
		priorityClasses: map[string]*schedulingv1.PriorityClass{},
	}
}

// Pod returns what the core needs of a pod, without any Class. It returns nil
// for a pod that neither takes room nor is allot's to place.
func (t *Translator) Pod(pod *v1.Pod) *ledger.PodSpec {
	ours := slices.Contains(t.names, pod.Spec.SchedulerName)
	bound := pod.Spec.NodeName != ""
	if pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed ||
		!bound && (!ours || len(pod.Spec.SchedulingGates) > 0 || pod.DeletionTimestamp != nil || IsDemand(pod)) {
		return nil
	}
	spec := &ledger.PodSpec{
		UID: string(pod.UID), Namespace: pod.Namespace, Name: pod.Name, Created: pod.CreationTimestamp.UnixMicro(),
		Node: pod.Spec.NodeName, Foreign: !ours, Endless: isEndless(pod), Ref: pod,
	}
	var sizeErr, identityErr, driverErr, evictableErr error
	spec.Request, sizeErr = t.request(pod)
	timesErr := t.setTimes(spec, pod)
	if ours {
		if pod.Spec.Priority != nil {
			spec.Priority = *pod.Spec.Priority
		}
		spec.Selector = selector(pod)
		spec.Near = near(pod)
		spec.Revision = revisionOf(pod)
		spec.Daemon = IsDaemon(pod)
		spec.TenantDaemon = spec.Daemon && !t.system.TrustsDaemonSets(pod.Namespace)
		spec.Critical = t.system.isCritical(pod)
		spec.Unevictable, evictableErr = isUnevictable(pod)
		spec.Grant = grantOf(pod)
		spec.NeverPreempts = pod.Spec.PreemptionPolicy != nil && *pod.Spec.PreemptionPolicy == v1.PreemptNever
		spec.OptedOut = t.optsOutOfPreemption(pod)
		spec.Submission, identityErr = t.identity(&pod.ObjectMeta)
		spec.Driver, driverErr = isDriver(pod)
		t.enrol(spec, pod)
	} else {
		spec.Daemon = ownedBy(pod, "DaemonSet") || ownedBy(pod, "Node")
		timesErr = nil
	}
	if err := cmp.Or(sizeErr, identityErr, driverErr, evictableErr, timesErr); err != nil {
		spec.Problem = err.Error()
	}
	return spec
}

// Gated returns what can be shown of a pod that would be allot's to place but for its scheduling gates, or nil for any other.
func (t *Translator) Gated(pod *v1.Pod) *ledger.PodSpec {
	gated := len(pod.Spec.SchedulingGates) > 0 && pod.DeletionTimestamp == nil && pod.Status.Phase != v1.PodFailed
	if !gated || !slices.Contains(t.names, pod.Spec.SchedulerName) {
		return nil
	}
	spec := &ledger.PodSpec{UID: string(pod.UID), Namespace: pod.Namespace, Name: pod.Name, Created: pod.CreationTimestamp.UnixMicro(), Ref: pod}
	// Its faults are told once its gates have gone.
	spec.Request, _ = t.request(pod)
	spec.Submission, _ = t.identity(&pod.ObjectMeta)
	spec.Selector = selector(pod)
	if spec.Submission.ID == "" {
		spec.Submission.ID = t.generatedID(pod, new(t.workloads.Of(pod)))
	}
	return spec
}

// Object returns the pod behind a spec.
func Object(spec *ledger.PodSpec) *v1.Pod { return spec.Ref.(*v1.Pod) }

// GangObject returns the pod that declares a gang, or the first template of the workload that does.
func GangObject(gang *ledger.GangSpec) *v1.Pod { return gang.Ref.(*v1.Pod) }

func ownedBy(pod *v1.Pod, kind string) bool {
	return slices.ContainsFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == kind })
}

// identity reads a pod's application ID, queue and user. The result is usable even
// with an error, for a pod that already runs. Its ID is empty if the pod names none.
func (t *Translator) identity(pod *metav1.ObjectMeta) (ledger.Submission, error) {
	labels := pod.Labels
	annotations := pod.Annotations
	identity := ledger.Submission{
		ID:    cmp.Or(labels[appIDKey], annotations[appIDKey], labels["applicationId"], labels["spark-app-selector"]),
		Queue: cmp.Or(labels[queueKey], annotations[queueKey], labels["queue"]),
		User:  cmp.Or(labels[userNameKey], Nobody),
	}
	var err error
	if len(identity.ID) > maxNameLength || len(identity.Queue) > 4*maxNameLength {
		identity.ID = ""
		identity.Queue = ""
		err = fmt.Errorf("annotation %s is longer than %d characters, or %s than %d", appIDKey, maxNameLength, queueKey, 4*maxNameLength)
	}
	if stem, ok := strings.CutSuffix(identity.ID, "-uniqueautogen"); ok {
		identity.ID = stem + "-" + string(pod.UID)
	}
	if text := annotations[userInfoKey]; text != "" {
		info, infoErr := t.users.get(text, func() (userInfo, error) { return readUser(text) })
		identity.User = cmp.Or(info.User, Nobody)
		identity.Groups = info.Groups
		err = cmp.Or(err, infoErr)
	}
	return identity, err
}

type userInfo struct {
	User   string   `json:"user"`
	Groups []string `json:"groups"`
}

func readUser(text string) (userInfo, error) {
	var info userInfo
	if err := json.Unmarshal([]byte(text), &info); err != nil {
		return userInfo{}, fmt.Errorf(`annotation %s is not JSON like {"user":"u","groups":["g"]}: %w`, userInfoKey, err)
	}
	if len(info.User) > maxNameLength || len(info.Groups) > maxGroups {
		return userInfo{}, fmt.Errorf("annotation %s has a user of more than %d characters, or more than %d groups", userInfoKey, maxNameLength, maxGroups)
	}
	return info, nil
}

func (t *Translator) generatedID(pod *v1.Pod, w *workload.Workload) string {
	switch {
	case t.grouping == ByNamespace:
		return "yunikorn-" + pod.Namespace + "-autogen"
	case t.grouping != ByPod && w.ID != "":
		return w.ID
	}
	return workload.ID("Pod", pod.Name, pod.UID)
}

// isDriver reports whether a pod steers others: Spark's driver, Ray's head,
// Flink's job manager, MPI's launcher, or whatever says so itself.
func isDriver(pod *v1.Pod) (bool, error) {
	if text, ok := pod.Annotations[driverKey]; ok {
		return readBool(driverKey, text)
	}
	labels := pod.Labels
	return labels["spark-role"] == "driver" || labels["ray.io/node-type"] == "head" ||
		labels["component"] == "jobmanager" || labels["training.kubeflow.org/job-role"] == "launcher", nil
}

func readBool(key, text string) (bool, error) {
	value, err := strconv.ParseBool(folded(text))
	if err != nil {
		return false, fmt.Errorf("annotation %s is %.40q, and must be true or false", key, text)
	}
	return value, nil
}

// folded is a word as it is compared, whatever its case and the white space around it.
func folded(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
