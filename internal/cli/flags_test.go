package cli

import (
	"io"
	"strings"
	"testing"
)

func TestBadFlagsAreRefusedBeforeAClusterIsSought(t *testing.T) {
	for args, want := range map[string]string{
		"run --scheduler-name=":             "--scheduler-name is empty",
		"run --scheduler-name=a,":           "--scheduler-name is empty",
		"webhook --scheduler-name=":         "--scheduler-name is empty",
		"run --group-pods-by=job":           "use controller, namespace or pod",
		"run --daemonset-namespace=a,*":     `no namespace can be named "*"`,
		"whatif --daemonset-namespace=":     `no namespace can be named ""`,
		"run --log-level=loud":              "use info, debug, warn or error",
		"webhook --log-format=xml":          "use json or text",
		"webhook --certificate-lifetime=1s": "use from 10s",
		"doctor -o yaml":                    "use text or json",
	} {
		root := newRoot()
		root.SetArgs(append(strings.Fields(args), "--kubeconfig="+t.TempDir()+"/missing"))
		root.SetErr(io.Discard)
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
