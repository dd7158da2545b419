package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func runSim(in string, args ...string) (string, error) {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(append([]string{"sim"}, args...))
	root.SetIn(strings.NewReader(in))
	root.SetOut(&out)
	root.SetErr(&strings.Builder{})
	err := root.Execute()
	return out.String(), err
}

func TestSimComparesTheExamplesConfigurations(t *testing.T) {
	t.Chdir("../../examples/traces")
	args := []string{"day.csv", "--nodes", "nodes.csv", "--config", "split.yaml", "--config", "shared.yaml"}
	out, err := runSim("", append(args, "-o", "json")...)
	var runs []struct {
		Config          string
		Jobs, Completed int
		Span            float64 `json:"spanSeconds"`
		Queues          []struct{ Queue string }
	}
	if err != nil || json.Unmarshal([]byte(out), &runs) != nil || len(runs) != 2 {
		t.Fatal(err, out)
	}
	for _, run := range runs {
		if run.Jobs != 35 || run.Completed != 35 || len(run.Queues) != 3 {
			t.Errorf("%+v", run)
		}
	}
	if runs[1].Config != "shared.yaml" || runs[1].Span >= runs[0].Span {
		t.Errorf("sharing does not end the day sooner: %+v", runs)
	}
	out, err = runSim("", args...)
	if err != nil || !strings.Contains(out, "split.yaml  shared.yaml\n") || strings.Count(out, "root.adhoc") != 2 {
		t.Error(err, out)
	}
}

func TestSimKeepsNamesAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	const jobs = "id,submit,duration,queue,user,cpu\n=1+1,0,1.5,</script><img src=x>,@ann,1\n<i>\x1b[2J,0,1,q,bo,9\n"
	out, err := runSim(jobs, "-", "--nodes", "1xcpu=2", "--jobs", "jobs.csv", "--report", "page.html")
	if err != nil || strings.Contains(out, "\x1b") || !strings.Contains(out, "can never run. A pod needs vcore=9") {
		t.Errorf("%v\n%q", err, out)
	}
	rows, _ := os.ReadFile("jobs.csv")
	if !strings.HasPrefix(string(rows), "id,queue,user,pods,submit_s,start_s,end_s,") ||
		!strings.HasSuffix(string(rows), "\n'=1+1,root.</script><img src=x>,'@ann,1,0,0,1.5,0,completed,0,0,,\n") {
		t.Errorf("%s", rows)
	}
	content, _ := os.ReadFile("page.html")
	if page := string(content); strings.Contains(page, "<img") || strings.Contains(page, "<i>") || strings.Count(page, "</script>") != 2 || !strings.Contains(page, "&lt;img src=x&gt;") {
		t.Error("a name is markup in the page, or is not in it")
	}
	out, err = runSim("", "jobs.csv", "-o", "json")
	if err != nil || !strings.Contains(out, `"completed": 1,`) || !strings.Contains(out, `"skipped": 1,`) {
		t.Error("the CSV of jobs does not play again:", err, out)
	}
}

func TestSimFindsOpenBNodesBesideThePods(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"pods.csv":                     "name,cpu_milli,memory_mib,creation_time,deletion_time\np,1000,1024,0,9\n",
		"openb_node_list_all_node.csv": "sn,cpu_milli,memory_mib\na,4000,4096\nb,4000,4096\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if out, err := runSim("", filepath.Join(dir, "pods.csv")); err != nil || !strings.Contains(out, "2 nodes: memory=8Gi, vcore=8") {
		t.Error(err, out)
	}
}

func TestSimRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("t.csv", []byte("submit,duration\n0,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"t.csv --jobs ./t.csv":                "would be overwritten",
		"t.csv --jobs out --report out":       "would be overwritten",
		"t.csv --report none/page.html":       "none/page.html",
		"t.csv --format xml":                  "--format",
		"t.csv --format swf":                  "t.csv:1: the row has 1 fields",
		"t.csv -o yaml":                       "text or json",
		"t.csv --nodes none.json":             "a file, or a count and a size",
		"t.csv --nodes 3xmemory=64":           "64 has no unit",
		"t.csv --nodes 150000 --nodes 150000": "300000 nodes are over the limit",
		"t.csv --nodes t.csv":                 "no header with the columns cpu or memory",
		"t.csv nodes.csv":                     "nodes go with --nodes",
		"t.csv --jobs -":                      "take a file",
		"- --config -":                        "standard input",
	} {
		if out, err := runSim("", strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s gives %v and %q, want %q", args, err, out, want)
		}
	}
}
