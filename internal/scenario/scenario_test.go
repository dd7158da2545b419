package scenario

import (
	"strings"
	"testing"
)

func TestEveryScenarioLoads(t *testing.T) {
	Each(t, "../../scenarios", func(t *testing.T, s *Scenario) {
		if s.About == "" || !strings.HasSuffix(t.Name(), "/"+s.Name) {
			t.Errorf("name %q, about %q", s.Name, s.About)
		}
	})
	if _, err := LoadDir(t.TempDir()); err == nil {
		t.Error("an empty folder loads")
	}
}

func TestParseRefuses(t *testing.T) {
	for steps, want := range map[string]string{
		``:                                       "no steps",
		`{}`:                                     "step 1: has 0 actions",
		`{sleep: 1s, deleteNode: a}`:             "has 2 actions",
		`{expect: {bond: {job: 1}}}`:             `unknown field "bond"`,
		`{scheduler: pause}`:                     "want kill or start",
		`{pods: {count: 2}}`:                     "no name",
		`{end: {set: a, as: Lost}}`:              "want Succeeded, Failed or Evicted",
		`{finishSet: job}`:                       `pod set "job"`,
		`{delete: {kind: Node}}`:                 "either a set, or a kind and a name",
		`{patch: {kind: Node, name: a}}`:         "needs a body",
		`{patch: {set: a, type: odd, body: {}}}`: "the type merge",
		`{pods: {name: a}}, {delete: {set: a, name: a-0}}`: "either a set",
		`{pods: {name: a}}, {expect: {bound: {a+b: 0}}}`:   `step 2: no step makes the pod set "b"`,
	} {
		if _, err := Parse([]byte("steps: [" + steps + "]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", steps, err, want)
		}
	}
}
