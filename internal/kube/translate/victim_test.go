package translate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestBounds(t *testing.T) {
	const deadline = "spec: {activeDeadlineSeconds: 600, terminationGracePeriodSeconds: 10}\n"
	runtime := func(text string) string {
		return fmt.Sprintf("metadata: {annotations: {%s: %q}}\n", maxRuntimeKey, text)
	}
	for pod, want := range map[string]string{
		"{}":                                 "0s false",
		"spec: {activeDeadlineSeconds: 600}": "10m30s true",
		runtime(" 90\n"):                     "1m30s false",
		runtime("1h 30M"):                    "1h30m0s false",
		runtime("9223372036854775807"):       "438000h0m0s false",
		deadline + runtime("5m"):             "5m0s false",
		deadline + runtime("1h"):             "10m10s true",
		runtime("1h") + "spec: {schedulerName: other, nodeName: node}":   "1h0m0s false",
		runtime("soon") + "spec: {schedulerName: other, nodeName: node}": "0s false",
	} {
		if spec := translated(t, ByController, pod); fmt.Sprint(spec.MaxRuntime, spec.Enforced) != want || spec.Problem != "" {
			t.Errorf("%s has the max runtime %s %t (%s), want %s", pod, spec.MaxRuntime, spec.Enforced, spec.Problem, want)
		}
	}
	for _, text := range []string{"soon", "0", "-5m", "2d", "1 30"} {
		if got := translated(t, ByController, runtime(text)).Problem; !strings.Contains(got, maxRuntimeKey) {
			t.Errorf("%q has the problem %q", text, got)
		}
	}
}

func TestWhenAPodBegan(t *testing.T) {
	const bound = "metadata: {creationTimestamp: 1970-01-01T00:00:01Z, deletionTimestamp: 1970-01-01T00:00:09Z}\nspec: {schedulerName: other, nodeName: node}\n"
	const scheduled = "conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: 1970-01-01T00:00:02Z}]"
	for i, status := range []string{"", scheduled, scheduled + ", startTime: 1970-01-01T00:00:03Z"} {
		second := time.Second.Microseconds()
		if spec := translated(t, ByController, bound+"status: {"+status+"}"); spec.Began != int64(i+1)*second || spec.Deleted != 9*second {
			t.Errorf("with %q it began at %d and is deleted at %d", status, spec.Began, spec.Deleted)
		}
	}
}

func TestAPodsOptOutComesBeforeItsClasses(t *testing.T) {
	translator := newTranslator()
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "kept", Annotations: map[string]string{allowPreemptionKey: "False"}}}
	reluctant := func(own string) bool {
		pod := annotated(allowPreemptionKey, own)
		pod.Spec.PriorityClassName = class.Name
		return translator.Pod(pod).OptedOut
	}
	got := fmt.Sprint(reluctant(""), reluctant(" false"), translator.SetPriorityClass(class, false), translator.SetPriorityClass(class, false),
		reluctant(""), reluctant("true"), translator.SetPriorityClass(class, true), reluctant(""))
	if want := "false true true false true false true false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBudgetsFollowTheEvictionAPI(t *testing.T) {
	const (
		all     = "spec: {selector: {}}\n"
		ready   = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
		unready = "status: {phase: Running}"
	)
	for _, c := range []struct{ budget, pod, want string }{
		{all + "status: {disruptionsAllowed: 2}", ready, "2 true"},
		{"status: {disruptionsAllowed: -1}", ready, "0 false"},
		{"spec: {selector: {matchLabels: {a: b}}}", ready, "0 false"},
		{"spec: {selector: {matchExpressions: [{key: a, operator: Near}]}}", ready, "0 false"},
		{all + "metadata: {generation: 2}\nstatus: {observedGeneration: 1, disruptionsAllowed: 2}", ready, "0 true"},
		{all + "status: {disruptedPods: {p: 2026-01-01T00:00:00Z}}", ready, "0 false"},
		{all, "status: {phase: Pending}", "0 false"},
		{all + "status: {desiredHealthy: 2, currentHealthy: 1}", unready, "0 true"},
		{all + "status: {desiredHealthy: 2, currentHealthy: 2}", unready, "0 false"},
		{"spec: {selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow}", unready, "0 false"},
		{"spec: {selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow}", ready, "0 true"},
	} {
		var object policyv1.PodDisruptionBudget
		if err := yaml.UnmarshalStrict([]byte(c.budget), &object); err != nil {
			t.Fatal(err)
		}
		budget := Budget(&object)
		if got := fmt.Sprint(budget.Allowed, budget.Covers(translated(t, ByController, c.pod))); got != c.want {
			t.Errorf("%s with the pod %s gives %s, want %s", c.budget, c.pod, got, c.want)
		}
	}
}

func TestADeletionMayLengthenTheGracePeriod(t *testing.T) {
	const deleted = "metadata: {deletionTimestamp: '2030-01-02T00:00:00Z', deletionGracePeriodSeconds: 86400}\nspec: {nodeName: node}"
	if got := translated(t, ByController, deleted).Grace; got != 24*time.Hour {
		t.Errorf("it is %v", got)
	}
}
