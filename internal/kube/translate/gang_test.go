package translate

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const twoWorkers = `[{"name": "w", "minMember": 2, "minResource": {"cpu": "1"}}]`

// annotated is a pod of the application "app" with pairs of keys and values.
func annotated(pairs ...string) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "0123456789", Labels: map[string]string{"applicationId": "app"}, Annotations: map[string]string{}},
		Spec:       v1.PodSpec{SchedulerName: "allot", Containers: []v1.Container{{Name: "main"}}},
	}
	for i := 0; i < len(pairs); i += 2 {
		pod.Annotations[pairs[i]] = pairs[i+1]
	}
	return pod
}

func newTranslator() *Translator { return New([]string{"allot"}, ByController) }

func describe(m *ledger.Membership) string {
	switch {
	case m == nil:
		return "no gang"
	case m.Problem != "":
		return m.Problem
	case m.Declares == nil:
		return "only the role " + m.Role
	}
	var text strings.Builder
	d := m.Declares
	for _, role := range d.Roles {
		fmt.Fprintf(&text, "%s:%d ", role.Name, role.Min)
		if role.Template != nil {
			fmt.Fprintf(&text, "%s ", role.Template.Request)
		}
	}
	fmt.Fprint(&text, d.Timeout)
	for _, part := range []struct {
		holds bool
		text  string
	}{
		{d.Hard, "hard"}, {d.Indivisible, "whole"}, {d.Require != "", "in " + d.Require}, {d.Prefer != nil, fmt.Sprint(d.Prefer)},
		{d.Total != nil, d.Total.String()}, {m.Formed, "formed"},
	} {
		if part.holds {
			text.WriteString(" " + part.text)
		}
	}
	return text.String()
}

func TestDeclarations(t *testing.T) {
	const workers = "w:2 pods=1,vcore=1 "
	for _, c := range [][]string{
		{"no gang", driverKey, "true"},
		{"no gang", taskGroupsKey, " []\n"},
		{"only the role w", roleKey, " w\n"},
		{workers + "15m0s", taskGroupsKey, twoWorkers},
		{workers + "15m0s", taskGroupsKey, "\r\n[{\"Name\": \" w\", \"MINMEMBER\": \"2\",\r\n\t\"minresource\": {\"CPU\": 1}, \"new\": 1}]\n"},
		{workers + "15m0s", taskGroupsKey, `[{"name": "w", "minMember": 2, "minResource": {"vcore": " 1000m", "pods": "7", "memory": "0"}}]`},
		{workers + "15m0s", taskGroupsKey, twoWorkers, gangSizeKey, "9", parametersKey, "placeholderTimeoutInSeconds=0 other=x"},
		{"w:0 pods=1 15m0s", taskGroupsKey, `[{"name": "w", "minMember": 0}]`},
		{workers + "30s hard", taskGroupsKey, twoWorkers, parametersKey, " placeholderTimeoutInSeconds = 30,\ngangSchedulingStyle=HARD"},
		{workers + "0s whole", taskGroupsKey, twoWorkers, timeoutKey, "0", evictionKey, " Whole"},
		{":3 1m0s whole formed", gangSizeKey, " 3\n", FormedKey, "true"},
		{":50000 1h30m0s in a.io/rack [rack zone]", gangSizeKey, "50000", timeoutKey, "1H 30m", evictionKey, "members", requireKey, "a.io/rack ", preferKey, "rack, zone,rack,"},
	} {
		if got := describe(newTranslator().Pod(annotated(c[1:]...)).Member); got != c[0] {
			t.Errorf("%q gives %q, want %q", c[1:], got, c[0])
		}
	}
}

func TestABadDeclarationNamesItsField(t *testing.T) {
	group := func(fields string) string { return `[{"name": "w", ` + fields + `}]` }
	size := func(amounts string) string { return group(`"minMember": 1, "minResource": {` + amounts + `}`) }
	for _, c := range [][]string{
		{"task-groups is not JSON", taskGroupsKey, `[{'name': 'w'}]`},
		{"task-groups is not JSON", taskGroupsKey, `{"name": "w"}`},
		{"task-groups is not JSON", taskGroupsKey, strings.Repeat("[", 20000)},
		{"name must have", taskGroupsKey, `[null]`},
		{"minMember is", taskGroupsKey, group(`"minResource": {}`)},
		{"minMember is", taskGroupsKey, group(`"minMember": -1`)},
		{"minMember is", taskGroupsKey, group(`"minMember": 1.5`)},
		{"minMember is", taskGroupsKey, group(`"minMember": 99999999999999999999`)},
		{"minMember", taskGroupsKey, group(`"minMember": "two"`)},
		{"minResource is missing", taskGroupsKey, group(`"minMember": 1`)},
		{"nodeSelector", taskGroupsKey, group(`"nodeSelector": []`)},
		{`minResource: cpu is "-1"`, taskGroupsKey, size(`"cpu": "-1"`)},
		{"minResource: cpu is out of range", taskGroupsKey, size(`"cpu": 1e-999999999`)},
		{"more memory than any machine", taskGroupsKey, size(`"memory": "1Ei"`)},
		{"cpu twice", taskGroupsKey, size(`"cpu": "1", "vcore": "1"`)},
		{"same name", taskGroupsKey, `[{"name": "w", "minMember": 0}, {"name": "w", "minMember": 0}]`},
		{"101 groups", taskGroupsKey, "[" + strings.Repeat("{},", maxRoles) + "{}]"},
		{"adds up to 60000", taskGroupsKey, `[{"name": "a", "minMember": 30000, "minResource": {}}, {"name": "b", "minMember": 30000, "minResource": {}}]`},
		{"gangSchedulingStyle is", taskGroupsKey, twoWorkers, parametersKey, "gangSchedulingStyle=firm"},
		{"placeholderTimeoutInSeconds is", taskGroupsKey, twoWorkers, parametersKey, "placeholderTimeoutInSeconds=5m"},
		{"not key=value", taskGroupsKey, twoWorkers, parametersKey, "Hard"},
		{gangSizeKey, gangSizeKey, "0"},
		{gangSizeKey, gangSizeKey, "50001"},
		{requireKey, gangSizeKey, "2", requireKey, "rack,zone"},
		{preferKey, gangSizeKey, "2", preferKey, "rack=a"},
		{preferKey, gangSizeKey, "2", preferKey, "a,b,c,d,e,f,g,h,i"},
		{timeoutKey, gangSizeKey, "2", timeoutKey, "-1"},
		{timeoutKey, gangSizeKey, "2", timeoutKey, "1 5m"},
		{evictionKey, gangSizeKey, "2", evictionKey, "all"},
	} {
		if m := newTranslator().Pod(annotated(c[1:]...)).Member; m.Declares != nil || !strings.Contains(strings.ToLower(m.Problem), strings.ToLower(c[0])) {
			t.Errorf("%.200q has the problem %q, want %q", c[1:], m.Problem, c[0])
		}
	}
}

func TestAGangIsOneApplication(t *testing.T) {
	const (
		owned = "ownerReferences: [{kind: Job, name: pi, uid: aaaabbbbcccc, controller: true}], "
		ray   = `YK/task-groups: '[{"name": "w", "minMember": 2, "minResource": {}}, {"name": "submittergroup", "minMember": 1, "minResource": {}}]'`
	)
	for _, c := range []struct {
		grouping       Grouping
		metadata, want string
	}{
		{ByPod, owned + "annotations: {allot.dev/gang-size: '2'}", "job-pi-bbbbcccc"},
		{ByNamespace, owned + "annotations: {allot.dev/gang-size: '2'}", "job-pi-bbbbcccc"},
		{ByPod, owned + "annotations: {YK/task-group-name: w}", "job-pi-bbbbcccc"},
		{ByNamespace, "annotations: {" + ray + "}", "yunikorn-ns-autogen"},
		{ByController, owned + "labels: {scheduling.x-k8s.io/pod-group: g}", "podgroup-g"},
		{ByController, owned + "labels: {scheduling.x-k8s.io/pod-group: g, applicationId: own}", "own"},
		{ByController, owned + "labels: {ray.io/cluster: my-tune-x7k2p}, annotations: {YK/task-group-name: w, " + ray + "}", "rayjob-my-tune"},
		{ByController, owned + "labels: {job-name: my-tune}, annotations: {YK/task-group-name: submittergroup, " + ray + "}", "rayjob-my-tune"},
		{ByController, owned + "labels: {ray.io/cluster: my-tune}, annotations: {YK/task-groups: '" + twoWorkers + "'}", "job-pi-bbbbcccc"},
	} {
		if got := translated(t, c.grouping, "metadata: {"+c.metadata+"}").Submission.ID; got != c.want {
			t.Errorf("%s by %s is in %s, want %s", c.metadata, c.grouping, got, c.want)
		}
	}
	if got := describe(translated(t, ByController, "metadata: {annotations: {allot.dev/gang-size: '2'}}").Member); !strings.Contains(got, appIDKey) {
		t.Errorf("a bare pod with no ID gives %q", got)
	}
}

func TestPodGroups(t *testing.T) {
	const plugin, native = "apiVersion: scheduling.x-k8s.io/v1alpha1\n", "apiVersion: scheduling.k8s.io/v1alpha2\n"
	for text, want := range map[string]string{
		plugin + "spec: {minMember: 3}": ":3 1m0s whole in own",
		plugin + "spec: {minMember: 3, scheduleTimeoutSeconds: 5, minResources: {cpu: 6, memory: 1Gi}}": ":3 5s whole in own memory=1Gi,pods=3,vcore=6",
		plugin + "spec: {minMember: 3}\nmetadata: {annotations: {allot.dev/require-topology: rack}}":    ":3 1m0s whole in rack",
		plugin + "spec: {}":                                          "no gang",
		plugin + "spec: {minMember: 50001}":                          "PodGroup g (scheduling.x-k8s.io): spec.minMember is 50001, and must be from 0 to 50000",
		plugin + "spec: {minMember: 1, minResources: {cpu: x}}":      `PodGroup g (scheduling.x-k8s.io): spec.minResources: cpu is "x", which is not a quantity of 0 or more`,
		plugin + "metadata: {annotations: {" + evictionKey + ": x}}": `PodGroup g (scheduling.x-k8s.io): annotation allot.dev/gang-eviction is "x", and must be whole or members`,
		native + "spec: {schedulingPolicy: {basic: {}}}":             "no gang",
		native + "spec: {schedulingPolicy: {gang: {minCount: 2}}, schedulingConstraints: {topology: [{key: zone}]}}": ":2 1m0s whole in zone",
	} {
		object := &unstructured.Unstructured{}
		translator := newTranslator()
		pod := annotated(requireKey, "own")
		if err := yaml.Unmarshal([]byte("kind: PodGroup\n"+text), object); err != nil {
			t.Fatal(err)
		}
		object.SetNamespace("ns")
		object.SetName("g")
		pod.Labels[podGroupKey] = "g"
		if strings.HasPrefix(text, native) {
			pod.Spec.SchedulingGroup = &v1.PodSchedulingGroup{PodGroupName: new("g")}
		}
		_, first := translator.SetPodGroup(object, false)
		_, second := translator.SetPodGroup(object, false)
		if got := describe(translator.Pod(pod).Member); got != want || !first || second {
			t.Errorf("%s gives %q, want %q; it counts as changed at first: %t, and then: %t", text, got, want, first, second)
		}
		translator.SetPodGroup(object, true)
		if got := describe(translator.Pod(pod).Member); !strings.HasSuffix(got, "does not exist") {
			t.Errorf("once it is deleted, %s gives %q", text, got)
		}
	}
}

func TestATemplateTakesAfterItsPodOnlyWhereItsGroupIsSilent(t *testing.T) {
	const groups = `[{"name": "silent", "minMember": 0}, {"name": "said", "minMember": 0, "nodeSelector": {"from": "group"}}]`
	translator := newTranslator()
	for role, want := range map[string]string{"silent": "pod group", "said": " group", "": " group"} {
		pod := annotated(taskGroupsKey, groups, roleKey, role)
		pod.Spec.NodeSelector = map[string]string{"from": "pod"}
		d := translator.Pod(pod).Member.Declares
		if got := Object(d.Roles[0].Template).Spec.NodeSelector["from"] + " " + Object(d.Roles[1].Template).Spec.NodeSelector["from"]; got != want {
			t.Errorf("declared by a pod of %q, the selectors are from %q, want %q", role, got, want)
		}
		if like := *pod; translator.Pod(&like).Member.Declares != d {
			t.Error("like pods do not share their declaration")
		}
	}
}

func TestADemandPodIsNoMemberAndCannotBeMadeToRun(t *testing.T) {
	first := newTranslator().Pod(annotated(taskGroupsKey, `[{"name": "w", "minMember": 2, "minResource": {"cpu": "500m", "nvidia.com/gpu": 1},
		"labels": {"ray.io/group": "w"}, "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
		[{"topologyKey": "host", "labelSelector": {"matchLabels": {"ray.io/group": "w"}}}]}}}]`))
	template := first.Member.Declares.Roles[0].Template
	pod := DemandPod(&explain.Demand{Gang: first.Gang(), Template: template, Role: "w"})
	if size, _ := sumRequests(pod, false); size.String() != template.Request.String() {
		t.Errorf("it asks for %s, want %s", size, template.Request)
	}
	apart := func(pod *v1.Pod) []v1.PodAffinityTerm {
		return pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if terms := apart(pod); len(pod.Labels) != 1 || len(terms) != 2 || terms[1].LabelSelector.MatchLabels[demandKey] != pod.Labels[demandKey] {
		t.Errorf("it has the labels %v, and keeps away from %v", pod.Labels, terms)
	}
	if len(apart(Object(template))) != 1 {
		t.Error("the template was changed")
	}
	pod.Labels = nil
	if newTranslator().Pod(pod) != nil {
		t.Error("without its label it would be scheduled")
	}
}
