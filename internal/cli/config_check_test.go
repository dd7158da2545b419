package cli

import (
	"os"
	"strings"
	"testing"
)

func TestConfigCheck(t *testing.T) {
	const (
		good     = "partitions:\n- queues:\n  - name: a\n    submitacl: '*'\n"
		doubtful = good + "    resources: {max: {vcores: 1}}\n"
		bad      = doubtful + "    maxaplications: 3\n"
		head     = "kind: ConfigMap\nmetadata: {name: allot}\ndata:\n  queues.yaml: "
		warning  = "warning: root.a: max lists \"vcores\", which no pod uses; did you mean vcore?\n"
		misspelt = "error: root.a: unknown key \"maxaplications\"; did you mean maxapplications?\n"
	)
	for _, c := range []struct{ name, args, in, out, err string }{
		{"valid", "-", good, "<stdin> is valid: 2 queues, 0 warnings\n", ""},
		{"valid and strict", "--strict -", good, "<stdin> is valid: 2 queues, 0 warnings\n", ""},
		{"warning", "-", doubtful, "<stdin>:5: " + warning + "<stdin> is valid: 2 queues, 1 warning\n", ""},
		{"warning and strict", "--strict -", doubtful, "<stdin>:5: " + warning, "refused by --strict: 1 warning"},
		{"file", "q.yaml", bad, "q.yaml:6: " + misspelt + "q.yaml:5: " + warning, "q.yaml is refused: 1 error, 1 warning"},
		{
			"manifest with a block", "q.yaml", head + strings.ReplaceAll("|\n"+bad, "\n", "\n    "),
			"q.yaml:10: " + misspelt + "q.yaml:9: " + warning, "refused",
		},
		{
			"manifest with a string", "q.yaml", head + `"` + strings.ReplaceAll(bad, "\n", `\n`) + `"`,
			"q.yaml[queues.yaml]:6: " + misspelt + "q.yaml[queues.yaml]:5: " + warning, "refused",
		},
		{
			"bad setting", "--strict -", head + strings.ReplaceAll("|\n"+good, "\n", "\n    ") + "\n  health.checkInterval: soon",
			"<stdin>: warning: health.checkInterval: \"soon\" is not a duration such as 30s, or 0, so the default holds\n", "--strict",
		},
		{"other manifest", "-", "kind: Pod", "<stdin>: error: the manifest holds no ConfigMap with the key queues.yaml\n", "refused"},
		{"empty and strict", "--strict -", "", "<stdin>: warning: the text is empty, so everyone may submit and each namespace gets a queue\n", "--strict"},
		{"missing file", "none.yaml", "", "", "none.yaml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("q.yaml", []byte(c.in), 0o600); err != nil {
				t.Fatal(err)
			}
			out, err := runConfigCommand("check "+c.args, c.in)
			if out != c.out {
				t.Errorf("output:\n%swant:\n%s", out, c.out)
			}
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q", err, c.err)
			}
		})
	}
}

func TestConfigRefusesAMisspeltVerb(t *testing.T) {
	if _, err := runConfigCommand("chek q.yaml", ""); err == nil {
		t.Error("no error")
	}
}

func runConfigCommand(args, in string) (string, error) {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(strings.Fields("config " + args))
	root.SetIn(strings.NewReader(in))
	root.SetOut(&out)
	root.SetErr(&strings.Builder{})
	err := root.Execute()
	return out.String(), err
}
