package translate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const maxRuntimeKey = "allot.dev/max-runtime"

// longest stands for any longer time, so that sums of times cannot overflow.
const longest = 50 * 365 * 24 * time.Hour

func seconds(n int64) time.Duration {
	return time.Duration(min(max(n, 0), int64(longest/time.Second))) * time.Second
}

// setTimes fills in when a pod began, and when it ends at the latest.
func (t *Translator) setTimes(spec *ledger.PodSpec, pod *v1.Pod) error {
	spec.Grace = seconds(v1.DefaultTerminationGracePeriodSeconds)
	if grace := pod.Spec.TerminationGracePeriodSeconds; grace != nil {
		spec.Grace = seconds(*grace)
	}
	if spec.Node != "" {
		spec.Began = began(pod).UnixMicro()
		if pod.DeletionTimestamp != nil {
			spec.Deleted = pod.DeletionTimestamp.UnixMicro()
		}
	}
	if deadline := pod.Spec.ActiveDeadlineSeconds; deadline != nil {
		spec.MaxRuntime = seconds(*deadline) + spec.Grace
		spec.Enforced = true
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && spec.Deleted != 0 {
		spec.Grace = max(spec.Grace, seconds(*grace)) // Whoever deletes a pod may give it longer.
	}
	text := pod.Annotations[maxRuntimeKey]
	if text == "" {
		return nil
	}
	runtime, err := t.runtimes.get(text, func() (time.Duration, error) {
		if runtime, ok := readDuration(text); ok && runtime > 0 {
			return runtime, nil
		}
		return 0, fmt.Errorf("annotation %s is %.40q, and must be a time above 0, such as 1h30m or 5400", maxRuntimeKey, text)
	})
	if err == nil && (spec.MaxRuntime == 0 || runtime < spec.MaxRuntime) {
		spec.MaxRuntime = runtime
		spec.Enforced = false
	}
	return err
}

func began(pod *v1.Pod) time.Time {
	if pod.Status.StartTime != nil {
		return pod.Status.StartTime.Time
	}
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == v1.PodScheduled && c.Status == v1.ConditionTrue && !c.LastTransitionTime.IsZero() {
			return c.LastTransitionTime.Time
		}
	}
	return pod.CreationTimestamp.Time
}

var splitNumber = regexp.MustCompile(`[0-9.]\s+[0-9.]`)

// readDuration reads plain seconds, or a duration as Go writes it. It may not be negative.
func readDuration(text string) (time.Duration, bool) {
	if splitNumber.MatchString(text) {
		return 0, false
	}
	text = strings.Join(strings.Fields(folded(text)), "")
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return seconds(n), n >= 0
	}
	d, err := time.ParseDuration(text)
	return min(d, longest), err == nil && d >= 0
}
