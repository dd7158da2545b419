package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

const (
	defaultWithin = 25 * time.Second
	defaultHold   = 4 * time.Second
	pollInterval  = 100 * time.Millisecond
	// settleTime limits the waits for the API server itself.
	settleTime = 30 * time.Second
	// maxDescribed is how many pods a failure lists.
	maxDescribed = 40
	demandLabel  = "allot.dev/demand"
)

func (p *player) expect(ctx context.Context, e *Expectation) error {
	if err := p.catchUp(ctx); err != nil {
		return err
	}
	var last snapshot
	check := func() error {
		last = p.snapshot()
		wrong := slices.Concat(e.comparePods(last), e.compareEvents(p.events.List()))
		if len(wrong) == 0 {
			return nil
		}
		slices.Sort(wrong)
		return errors.New(strings.Join(wrong, "; "))
	}
	if err := poll(ctx, cmp.Or(e.Within.Duration, defaultWithin), check); err != nil {
		return fmt.Errorf("never reached: %w%s", err, last.describe())
	}
	for end := time.Now().Add(cmp.Or(e.Hold.Duration, defaultHold)); time.Now().Before(end); {
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
		if err := check(); err != nil {
			return fmt.Errorf("did not hold: %w%s", err, last.describe())
		}
	}
	nodes, err := p.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if err := last.checkRoom(nodes.Items); err != nil {
		return fmt.Errorf("%w%s", err, last.describe())
	}
	if p.AfterExpect != nil && p.kill != nil {
		return p.AfterExpect()
	}
	return nil
}

// poll returns nil as soon as check does, or else its last error.
func poll(ctx context.Context, limit time.Duration, check func() error) error {
	for end := time.Now().Add(limit); ; {
		if err := check(); err == nil || !time.Now().Before(end) {
			return err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (e *Expectation) sets() []string {
	var sets []string
	for _, counts := range []map[string]int{e.Bound, e.Exist, e.Evicted, e.Unschedulable, e.Failed} {
		sets = slices.AppendSeq(sets, maps.Keys(counts))
	}
	sets = slices.AppendSeq(sets, maps.Keys(e.Placed))
	sets = slices.AppendSeq(sets, maps.Keys(e.Reason))
	return slices.AppendSeq(sets, maps.Keys(e.Message))
}

// comparePods returns a sentence for each thing that is not as expected.
func (e *Expectation) comparePods(s snapshot) (wrong []string) {
	compare := func(sum, what string, got, want int) {
		if got != want {
			wrong = append(wrong, fmt.Sprintf("%s %s: %d, want %d", sum, what, got, want))
		}
	}
	count := func(wanted map[string]int, what string, test func(*v1.Pod) bool) {
		for sum, want := range wanted {
			compare(sum, what, len(s.podsOf(sum, test)), want)
		}
	}
	count(e.Bound, "bound", isBound)
	count(e.Exist, "exist", func(pod *v1.Pod) bool { return !isFinished(pod) })
	count(e.Unschedulable, "unschedulable", waitsWith(v1.PodReasonUnschedulable))
	count(e.Failed, "failed", func(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodFailed })
	if e.Demand != nil {
		other := func(pod *v1.Pod) bool {
			return pod.Labels[demandLabel] == "" || !waitsWith(v1.PodReasonUnschedulable)(pod)
		}
		compare("demand", "pods", len(slices.DeleteFunc(slices.Clone(s.pods), other)), *e.Demand)
	}
	for sum, want := range e.Evicted {
		got := 0
		for set := range strings.SplitSeq(sum, "+") {
			got += s.evicted[set]
		}
		compare(sum, "evicted", got, want)
	}
	for sum, byNodes := range e.Placed {
		for nodes, want := range byNodes {
			compare(sum, "on "+nodes, len(s.podsOf(sum, isOn(nodes))), want)
		}
	}
	for sum, reasons := range e.Reason {
		for reason, want := range reasons {
			compare(sum, "with reason "+reason, len(s.podsOf(sum, waitsWith(reason))), want)
		}
	}
	for sum, part := range e.Message {
		if len(s.podsOf(sum, func(pod *v1.Pod) bool { return strings.Contains(refusal(pod).Message, part) })) == 0 {
			wrong = append(wrong, fmt.Sprintf("no pod of %s says %q", sum, part))
		}
	}
	return wrong
}

func (e *Expectation) compareEvents(events []any) (wrong []string) {
	for name, part := range e.Event {
		var notes []string
		for _, object := range events {
			if event := object.(*eventsv1.Event); event.Regarding.Name == name {
				notes = append(notes, event.Note)
			}
		}
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, part) }) {
			slices.Sort(notes)
			wrong = append(wrong, fmt.Sprintf("no event on %s says %q, only %q", name, part, notes))
		}
	}
	return wrong
}

// refusal returns the pod's PodScheduled condition if that is False, and else the zero value.
func refusal(pod *v1.Pod) v1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionFalse {
			return condition
		}
	}
	return v1.PodCondition{}
}

func waitsWith(reason string) func(*v1.Pod) bool {
	return func(pod *v1.Pod) bool { return refusal(pod).Reason == reason }
}

// isOn takes the name of a node or of a node set.
func isOn(nodes string) func(*v1.Pod) bool {
	return func(pod *v1.Pod) bool { return isBound(pod) && strings.HasPrefix(pod.Spec.NodeName+"-", nodes+"-") }
}

// checkRoom fails if the bound pods of a node ask for more than it has.
func (s snapshot) checkRoom(nodes []v1.Node) error {
	for _, node := range nodes {
		used := v1.ResourceList{}
		for _, pod := range s.pods {
			if pod.Spec.NodeName != node.Name || !isBound(pod) {
				continue
			}
			requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
			if byDevices := pod.Status.ExtendedResourceClaimStatus; byDevices != nil {
				for _, mapping := range byDevices.RequestMappings {
					delete(requests, v1.ResourceName(mapping.ResourceName))
				}
			}
			requests[v1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
			for name, amount := range requests {
				amount = amount.DeepCopy()
				amount.Add(used[name])
				used[name] = amount
			}
		}
		for _, name := range slices.Sorted(maps.Keys(used)) {
			if asked, has := used[name], node.Status.Allocatable[name]; asked.Cmp(has) > 0 {
				return fmt.Errorf("node %s is overcommitted: its pods ask for %s %s of %s", node.Name, &asked, name, &has)
			}
		}
	}
	return nil
}

// describe lists the pods, each on a new line.
func (s snapshot) describe() string {
	var text []byte
	for i, pod := range s.pods {
		if i == maxDescribed {
			text = fmt.Appendf(text, "\n  and %d more", len(s.pods)-i)
			break
		}
		text = fmt.Appendf(text, "\n  %s/%s %s", pod.Namespace, pod.Name, pod.Status.Phase)
		if pod.Spec.NodeName != "" {
			text = fmt.Appendf(text, " on %s", pod.Spec.NodeName)
		}
		if pod.DeletionTimestamp != nil {
			text = append(text, ", terminating"...)
		}
		if why := refusal(pod); why.Reason != "" {
			text = fmt.Appendf(text, ", %s: %s", why.Reason, why.Message)
		}
	}
	return string(text)
}
