package doctor

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"sigs.k8s.io/yaml"
)

func TestGrantsAreTheCharts(t *testing.T) {
	manifest, err := os.ReadFile("../../deploy/manifests/allot.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var charts []grant
	for document := range strings.SplitSeq(string(manifest), "\n---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
		if role.Name != name && role.Name != "allot-sign-in" {
			continue
		}
		for _, rule := range role.Rules {
			charts = append(charts, grant{
				group: strings.Join(rule.APIGroups, " "), resources: strings.Join(rule.Resources, " "), verbs: strings.Join(rule.Verbs, " "),
				names: strings.Join(rule.ResourceNames, " "), namespace: role.Namespace,
			})
		}
	}
	expand := func(grants []grant) (rights []string) {
		for _, grant := range grants {
			for _, right := range grant.rights("allot") {
				rights = append(rights, describe(right)+" "+right.Namespace)
			}
		}
		slices.Sort(rights)
		return rights
	}
	if diff := cmp.Diff(expand(charts), expand(grants)); diff != "" {
		t.Errorf("-chart +doctor:\n%s", diff)
	}
}

func TestSupportedVersions(t *testing.T) {
	for text, want := range map[string]Severity{
		"1.9": Error, "1.32": Error, "1.33": OK, "1.37": OK, "1.38": Warning, ".": Warning,
	} {
		var e exam
		e.judgeVersion(text)
		if e.findings[0].Severity != want {
			t.Errorf("%q: %+v, want %s", text, e.findings, want)
		}
	}
}

func TestArgumentInEveryForm(t *testing.T) {
	var deployment appsv1.Deployment
	deployment.Spec.Template.Spec.Containers = []v1.Container{{
		Command: []string{"allot", "run", "--scheduler-name=a"}, Args: []string{"-n", "x", "--scheduler-name", "b,c", "--profiling", "--insecure"},
	}}
	e := exam{deployment: &deployment}
	e.readArguments()
	if !slices.Equal(e.SchedulerNames, []string{"a", "b", "c"}) || !e.insecure {
		t.Errorf("got %q and %t", e.SchedulerNames, e.insecure)
	}
}

// denials is a cluster that allows all but some rights.
type denials struct {
	kubernetes.Interface
	authorization.AuthorizationV1Interface
	rights []string
}

func (d denials) AuthorizationV1() authorization.AuthorizationV1Interface { return d }

func (d denials) SelfSubjectAccessReviews() authorization.SelfSubjectAccessReviewInterface { return d }

func (d denials) Create(_ context.Context, review *authorizationv1.SelfSubjectAccessReview, _ metav1.CreateOptions) (*authorizationv1.SelfSubjectAccessReview, error) {
	review.Status.Allowed = !slices.Contains(d.rights, describe(*review.Spec.ResourceAttributes))
	return review, nil
}

func TestRightsOfAFeatureThatIsOffAreNotMissed(t *testing.T) {
	client := denials{rights: []string{"create pods", "create tokenreviews.authentication.k8s.io"}}
	for want, e := range map[string]*exam{
		"may not: create pods.":        {absent: true, client: client, insecure: true},
		"may not: create tokenreviews": {absent: true, client: client, noDemandPods: true},
		"has every right":              {absent: true, client: client, insecure: true, noDemandPods: true},
	} {
		if err := e.rights(t.Context()); err != nil || len(e.findings) != 1 || !strings.Contains(e.findings[0].Message, want) {
			t.Errorf("got %v and %+v, want %q", err, e.findings, want)
		}
	}
}
