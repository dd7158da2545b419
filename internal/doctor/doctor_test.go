package doctor

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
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
		if e.judgeVersion(text); e.findings[0].Severity != want {
			t.Errorf("%q: %+v, want %s", text, e.findings, want)
		}
	}
}

func TestArgumentInEveryForm(t *testing.T) {
	var deployment appsv1.Deployment
	deployment.Spec.Template.Spec.Containers = []v1.Container{{
		Command: []string{"allot", "run", "--name=a"}, Args: []string{"--name", "b,c", "--names=no", "--name"},
	}}
	if got := argument(&deployment, "--name"); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}
