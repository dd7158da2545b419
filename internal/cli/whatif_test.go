package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/snapshot"
)

const (
	savedCluster  = "../snapshot/testdata/version-1.json"
	loweredQueues = "partitions: [{queues: [{name: a, submitacl: '*', resources: {max: {vcore: 2}}}]}]"
)

func runWhatif(in string, args ...string) (string, error) {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"whatif", "--snapshot", savedCluster}, args...))
	root.SetIn(strings.NewReader(in))
	root.SetOut(&out)
	root.SetErr(&strings.Builder{})
	err := root.Execute()
	return out.String(), err
}

func TestWhatifAsText(t *testing.T) {
	const want = `
Pods that would wait (1)
  POD           QUEUE   OTHERWISE  WHY
  team/waiting  root.a  started    Needs 2 vcore. Queue root.a is at 1 of its max of 2.

Effective capacities (2)
  QUEUE   RESOURCE  GUARANTEED  MAX     USED
  root    vcore     4           4       3 -> 1
  root.a  vcore     0           4 -> 2  3 -> 1
`
	out, err := runWhatif(loweredQueues, "-")
	_, rest, _ := strings.Cut(out, "looking 1m30s ahead.\n")
	if diff := cmp.Diff(want, rest); diff != "" || err != nil {
		t.Errorf("error %v\n%s", err, diff)
	}
}

func TestWhatifAsJSONFromAGzippedSnapshot(t *testing.T) {
	file, err := os.Open(savedCluster)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	s, err := snapshot.Read(file)
	path := filepath.Join(t.TempDir(), "cluster.json.gz")
	if err != nil || saveSnapshot(s, path) != nil {
		t.Fatal("the snapshot was not saved again", err)
	}
	out, err := runWhatif(loweredQueues, "-", "-o", "json", "--snapshot", path, "--horizon", "5s")
	var got, want map[string]any
	if err != nil || json.Unmarshal([]byte(out), &got) != nil {
		t.Fatalf("error %v, output %s", err, out)
	}
	delete(got, "taken")
	if err := json.Unmarshal([]byte(`{"horizonSeconds": 5, "queues": [], "applications": [], "regardless": [], "starts": [], "notes": [],
		"capacities": [
			{"queue": "root", "pool": "default", "resource": "vcore",
				"before": {"guarantee": 4000, "max": 4000, "used": 3000}, "after": {"guarantee": 4000, "max": 4000, "used": 1000}},
			{"queue": "root.a", "pool": "default", "resource": "vcore",
				"before": {"guarantee": 0, "max": 4000, "used": 3000}, "after": {"guarantee": 0, "max": 2000, "used": 1000}}],
		"pods": [{"namespace": "team", "name": "waiting", "application": "podgroup-pair", "queue": "root.a",
			"before": {"state": "started", "node": "node"},
			"after": {"state": "waiting", "reason": "QueueMax", "message": "Needs 2 vcore. Queue root.a is at 1 of its max of 2."}}]}`), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatifRefusesBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"-o yaml":               "use text or json",
		"--horizon 9000h":       "use up to 168h",
		"--group-pods-by user":  "use controller",
		"--scheduler-name=":     "is empty",
		"- --submit -":          "only one file",
		"-":                     "<stdin> is refused",
		"--submit -":            "--submit <stdin>: document 1",
		"--snapshot -":          "<stdin>: it is not a whole file from allot snapshot",
		"--add-nodes none.yaml": "--add-nodes none.yaml: it is neither a file",
		"--remove-node other":   `no node "other"`,
	} {
		if out, err := runWhatif("partitions: 7", strings.Fields(args)...); out != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: output %q, error %v, want %q", args, out, err, want)
		}
	}
}
