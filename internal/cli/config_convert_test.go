package cli

import (
	"strings"
	"testing"
)

func runConfigVerb(in string, args ...string) (out, report string, err error) {
	var stdout, stderr strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"config"}, args...))
	root.SetIn(strings.NewReader(in))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	err = root.Execute()
	return stdout.String(), stderr.String(), err
}

func TestConfigConvertPrintsWhatCheckAccepts(t *testing.T) {
	out, report, err := runConfigVerb("", "convert", "../../examples/capacity-scheduler.xml")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"capacity-scheduler.xml:9: warning: node-locality-delay: dropped", "is converted: 6 queues"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
	if checked, _, err := runConfigVerb(out, "check", "--strict", "-"); err != nil {
		t.Errorf("%v\n%s", err, checked)
	}
}

func TestConfigConvertPrintsNothingOfARefusedFile(t *testing.T) {
	const in = "yarn.scheduler.capacity.root.queues=a\nyarn.scheduler.capacity.root.a.capacity=half\n"
	out, report, err := runConfigVerb(in, "convert", "-")
	if err == nil || out != "" || !strings.HasPrefix(report, `<stdin>:2: error: root.a.capacity: "half" is not a percentage`) {
		t.Errorf("error %v, output %q, report %q", err, out, report)
	}
}
