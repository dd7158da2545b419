package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type person = authenticationv1.UserInfo

var (
	ann        = person{Username: "ann", Groups: []string{"r&d"}}
	bob        = person{Username: "bob"}
	operator   = person{Username: "operator"}
	controller = person{Username: "system:serviceaccount:kube-system:job-controller", Groups: []string{"system:serviceaccounts:kube-system"}}
)

const (
	anns = `{"user":"ann","groups":["r&d"]}`
	bobs = `{"user":"bob","groups":[]}`
)

func newAdmitter(settings map[string]string) *Admitter {
	a := NewAdmitter(Rules{
		SchedulerNames: []string{"allot", "yunikorn"}, DefaultSchedulerNames: []string{"default-scheduler", "gke"},
		TrustedUsers: []string{"operator"}, TrustedGroups: []string{"operators"}, YuniKorn: settings != nil,
	}, slog.New(slog.DiscardHandler))
	data := map[string]string{}
	for key, value := range settings {
		data[settingPrefix+key] = value
	}
	a.Observe(configMap("yunikorn-defaults", data), true)
	a.Observe(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}}, true)
	return a
}

func configMap(name string, data map[string]string) *v1.ConfigMap {
	return &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pod describes a pod or a template.
type pod struct {
	scheduler, identity, image string
	labels                     map[string]string
}

func (p *pod) in(kind string) []byte {
	if p == nil {
		return nil
	}
	template := v1.PodTemplateSpec{Spec: v1.PodSpec{SchedulerName: cmp.Or(p.scheduler, "default-scheduler"), Containers: []v1.Container{{Image: p.image}}}}
	template.Labels = p.labels
	if p.identity != "" {
		template.Annotations = map[string]string{userInfoKey: p.identity}
	}
	wrappers := map[string]string{"Pod": "%s", "CronJob": `{"spec":{"jobTemplate":{"spec":{"template":%s}}}}`}
	return fmt.Appendf(nil, cmp.Or(wrappers[kind], `{"spec":{"template":%s}}`), must(json.Marshal(template)))
}

func ask(a *Admitter, path string, r request) *admissionv1.AdmissionResponse {
	r.Operation, r.Namespace = admissionv1.Create, cmp.Or(r.Namespace, "team")
	if r.OldObject.Raw != nil {
		r.Operation = admissionv1.Update
	}
	recorder := httptest.NewRecorder()
	a.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, path, bytes.NewReader(must(json.Marshal(admissionv1.AdmissionReview{Request: &r})))))
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil {
		panic(recorder.Body.String())
	}
	return review.Response
}

// submission is a request, and what must be stored: nil if it is refused.
type submission struct {
	path, kind, namespace string
	by                    person
	old, sent, want       *pod
}

func (s submission) check(t *testing.T, a *Admitter) {
	t.Helper()
	kind := cmp.Or(s.kind, "Pod")
	r := request{Kind: metav1.GroupVersionKind{Kind: kind}, UserInfo: s.by, Namespace: s.namespace}
	r.Object.Raw, r.OldObject.Raw = s.sent.in(kind), s.old.in(kind)
	response, stored := ask(a, cmp.Or(s.path, "/route"), r), r.Object.Raw
	if response.Allowed != (s.want != nil) {
		t.Fatalf("allowed is %t: %v", response.Allowed, response.Result)
	}
	if response.Patch != nil {
		stored = must(must(jsonpatch.DecodePatch(response.Patch)).Apply(stored))
	}
	if response.Allowed && !jsonpatch.Equal(stored, s.want.in(kind)) {
		t.Errorf("stored %s\n  want %s", stored, s.want.in(kind))
	}
}

func TestRoutingAndStamping(t *testing.T) {
	asBob := map[string]string{userNameKey: "bob"}
	for name, s := range map[string]submission{
		"routed and stamped":             {by: ann, sent: &pod{}, want: &pod{scheduler: "allot", identity: anns}},
		"a second default name":          {by: bob, sent: &pod{scheduler: "gke"}, want: &pod{scheduler: "allot", identity: bobs}},
		"allot's second name stays":      {by: ann, sent: &pod{scheduler: "yunikorn"}, want: &pod{scheduler: "yunikorn", identity: anns}},
		"a third scheduler":              {by: ann, sent: &pod{scheduler: "other", identity: bobs}, want: &pod{scheduler: "other", identity: bobs}},
		"not routed":                     {path: "/stamp", by: ann, sent: &pod{}, want: &pod{}},
		"not routed, but names allot":    {path: "/stamp", by: ann, sent: &pod{scheduler: "allot"}, want: &pod{scheduler: "allot", identity: anns}},
		"another user":                   {by: ann, sent: &pod{identity: bobs}},
		"not JSON":                       {by: ann, sent: &pod{identity: "ann"}},
		"other groups are corrected":     {by: ann, sent: &pod{identity: `{"user":"ann","groups":["admins"]}`}, want: &pod{scheduler: "allot", identity: anns}},
		"the stamp overrules the label":  {by: ann, sent: &pod{labels: asBob}, want: &pod{scheduler: "allot", identity: anns, labels: asBob}},
		"a controller passes it on":      {by: controller, sent: &pod{identity: anns}, want: &pod{scheduler: "allot", identity: anns}},
		"a controller is no submitter":   {by: controller, sent: &pod{}, want: &pod{scheduler: "allot"}},
		"an operator passes a label on":  {by: operator, sent: &pod{labels: asBob}, want: &pod{scheduler: "allot", labels: asBob}},
		"a trusted group":                {by: person{Username: "x", Groups: []string{"operators"}}, sent: &pod{identity: anns}, want: &pod{scheduler: "allot", identity: anns}},
		"an operator's own pod":          {by: operator, sent: &pod{}, want: &pod{scheduler: "allot", identity: `{"user":"operator","groups":[]}`}},
		"a Job":                          {kind: "Job", by: ann, sent: &pod{}, want: &pod{identity: anns}},
		"a CronJob":                      {kind: "CronJob", by: ann, sent: &pod{}, want: &pod{identity: anns}},
		"a Deployment's ReplicaSet":      {kind: "ReplicaSet", by: controller, sent: &pod{}, want: &pod{}},
		"forged ahead of routing":        {path: "/stamp", kind: "Job", by: ann, sent: &pod{identity: bobs}},
		"who changes it answers for it":  {kind: "Deployment", by: bob, old: &pod{identity: anns}, sent: &pod{identity: anns, image: "new"}, want: &pod{identity: bobs, image: "new"}},
		"undoing to another's revision":  {kind: "Deployment", by: bob, old: &pod{identity: bobs, image: "new"}, sent: &pod{identity: anns}, want: &pod{identity: bobs}},
		"a replace starts no rollout":    {kind: "Deployment", by: bob, old: &pod{identity: anns}, sent: &pod{}, want: &pod{identity: anns}},
		"nor does scaling an old one":    {kind: "Deployment", by: bob, old: &pod{}, sent: &pod{}, want: &pod{}},
		"changing only the user":         {kind: "Deployment", by: bob, old: &pod{identity: bobs}, sent: &pod{identity: anns}},
		"taking it over":                 {kind: "Deployment", by: bob, old: &pod{identity: anns}, sent: &pod{identity: bobs}, want: &pod{identity: bobs}},
		"an operator's change keeps it":  {kind: "Deployment", by: operator, old: &pod{identity: anns}, sent: &pod{identity: anns, image: "new"}, want: &pod{identity: anns, image: "new"}},
		"steering a Job keeps its owner": {kind: "Job", by: bob, old: &pod{identity: anns}, sent: &pod{identity: anns, labels: map[string]string{"a": "b"}}, want: &pod{identity: anns, labels: map[string]string{"a": "b"}}},
	} {
		t.Run(name, func(t *testing.T) { s.check(t, newAdmitter(nil)) })
	}
}

func TestYuniKornsSettings(t *testing.T) {
	type text = map[string]string
	id := func(id string) text { return text{appIDKey: id, "applicationId": id} }
	labelled := &pod{scheduler: "allot", identity: anns, labels: id("yunikorn-team-autogen")}
	routed, long := &pod{scheduler: "allot", identity: anns}, strings.Repeat("n", 53)
	for name, c := range map[string]struct {
		settings, annotations text
		submission
	}{
		"defaults":               {submission: submission{want: labelled}},
		"not processed":          {settings: text{"filtering.processNamespaces": "^a$, ^b$,"}, submission: submission{want: &pod{}}},
		"processed":              {settings: text{"filtering.processNamespaces": "^a$, ea"}, submission: submission{want: labelled}},
		"bypassed":               {settings: text{"filtering.bypassNamespaces": "^team$"}, submission: submission{want: &pod{}}},
		"a bad list":             {settings: text{"filtering.bypassNamespaces": "team,("}, submission: submission{want: labelled}},
		"enabled by annotation":  {text{"filtering.bypassNamespaces": "team"}, text{enableKey: "true"}, submission{want: labelled}},
		"disabled by annotation": {nil, text{enableKey: "no"}, submission{want: &pod{}}},
		"not labelled":           {settings: text{"filtering.noLabelNamespaces": "team"}, submission: submission{want: routed}},
		"others are labelled":    {settings: text{"filtering.labelNamespaces": "other"}, submission: submission{want: routed}},
		"no ID by annotation":    {nil, text{generateAppIDKey: "false"}, submission{want: routed}},
		"unique IDs":             {text{"filtering.generateUniqueAppId": " True\n"}, nil, submission{want: &pod{scheduler: "allot", identity: anns, labels: id("team-uniqueautogen")}}},
		"a cut ID is a label":    {submission: submission{namespace: long, want: &pod{scheduler: "allot", identity: anns, labels: id("yunikorn-" + long)}}},
		"old labels are filled": {submission: submission{
			sent: &pod{labels: text{appIDKey: "a", queueKey: "q"}},
			want: &pod{scheduler: "allot", identity: anns, labels: text{appIDKey: "a", "applicationId": "a", queueKey: "q", "queue": "q"}},
		}},
		"bypassAuth":          {text{"accessControl.bypassAuth": "true"}, nil, submission{want: &pod{scheduler: "allot", labels: labelled.labels}}},
		"an external user":    {text{"accessControl.externalUsers": "^bob$"}, nil, submission{by: bob, sent: &pod{identity: anns}, want: labelled}},
		"an external group":   {text{"accessControl.externalGroups": "&"}, nil, submission{path: "/vouch", sent: &pod{identity: bobs}, want: &pod{identity: bobs}}},
		"a trailing comma":    {text{"accessControl.externalUsers": "bob,"}, nil, submission{path: "/vouch", sent: &pod{identity: bobs}}},
		"controllers":         {submission: submission{by: controller, sent: &pod{identity: anns}, want: labelled}},
		"no trust in them":    {text{"accessControl.trustControllers": "false"}, nil, submission{by: controller, sent: &pod{identity: anns}}},
		"other system's user": {text{"accessControl.systemUsers": "^x$"}, nil, submission{by: controller, sent: &pod{identity: anns}}},
	} {
		t.Run(name, func(t *testing.T) {
			settings := text{}
			maps.Copy(settings, c.settings)
			a := newAdmitter(settings)
			a.Observe(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(c.namespace, "team"), Annotations: c.annotations}}, true)
			c.sent = cmp.Or(c.sent, &pod{})
			if c.by.Username == "" {
				c.by = ann
			}
			c.check(t, a)
		})
	}
}

func TestPodOfANamespaceThatIsStillOnItsWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAdmitter(map[string]string{})
		time.AfterFunc(100*time.Millisecond, func() {
			a.Observe(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "new", Annotations: map[string]string{enableKey: "false"}}}, true)
		})
		submission{namespace: "new", by: ann, sent: &pod{}, want: &pod{}}.check(t, a)
	})
}

func TestCheckOfConfigMaps(t *testing.T) {
	type data = map[string]string
	const (
		good = "partitions: [{name: default, queues: [{name: root, submitacl: ann}]}]"
		bad  = "partitions:\n- name: default\n  queues: [{name: root, submitacl: ann, queues: [{name: a.b}]}]"
	)
	for name, c := range map[string]struct {
		other            *v1.ConfigMap
		old, sent        data
		refusal, warning string
	}{
		"good":                      {sent: data{"queues.yaml": good}},
		"bad":                       {old: data{"queues.yaml": good}, sent: data{"queues.yaml": bad}, refusal: "queues.yaml:3: error: "},
		"emptied":                   {old: data{"queues.yaml": good}, sent: data{}, warning: "everyone may submit"},
		"bad and hidden":            {other: configMap("allot", data{"queues.yaml": good}), sent: data{"queues.yaml": bad}, refusal: "in ConfigMap yunikorn-configs"},
		"good and hidden":           {other: configMap("allot", data{"queues.yaml": good}), sent: data{"queues.yaml": good}, warning: "not the text in force"},
		"uncovering a bad one":      {other: configMap("yunikorn-defaults", data{"queues.yaml": bad}), old: data{"queues.yaml": good}, sent: data{}, refusal: "in ConfigMap yunikorn-defaults"},
		"choosing a bad one":        {other: configMap("allot", data{"night.yaml": bad}), sent: data{"service.policyGroup": "night"}, refusal: "night.yaml:3"},
		"beside an old fault":       {old: data{"queues.yaml": bad}, sent: data{"queues.yaml": bad, "note": "x"}},
		"a bad setting":             {sent: data{settingPrefix + "filtering.processNamespaces": "("}, refusal: "processNamespaces: error parsing regexp"},
		"a bad switch":              {sent: data{settingPrefix + "accessControl.bypassAuth": "yes"}, refusal: "must be true or false"},
		"a setting that is no more": {sent: data{settingPrefix + "webHook.amServiceName": "x", "log.level": "INFO"}, warning: "not use log.level, admissionController.webHook.amServiceName"},
	} {
		t.Run(name, func(t *testing.T) {
			a, r := newAdmitter(data{}), request{Name: "yunikorn-configs"}
			if c.other != nil {
				a.Observe(c.other, true)
			}
			r.Object.Raw = must(json.Marshal(configMap(r.Name, c.sent)))
			if c.old != nil {
				r.OldObject.Raw = must(json.Marshal(configMap(r.Name, c.old)))
			}
			response := ask(a, "/check", r)
			if response.Allowed != (c.refusal == "") || !response.Allowed && !strings.Contains(response.Result.Message, c.refusal) {
				t.Errorf("the result is %v, want %q", response.Result, c.refusal)
			}
			if warnings := strings.Join(response.Warnings, "\n"); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("the warnings are %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestBodiesThatAreNoReview(t *testing.T) {
	for _, body := range []string{"", "{}", "[", `{"request":{"name":"` + strings.Repeat("x", maxReview) + `"}}`} {
		recorder := httptest.NewRecorder()
		newAdmitter(nil).Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/route", strings.NewReader(body)))
		if recorder.Code != http.StatusBadRequest {
			t.Errorf("%.20q got %d", body, recorder.Code)
		}
	}
}
