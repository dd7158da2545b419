package trace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func read(t *testing.T, text string) (*Trace, []*Job) {
	t.Helper()
	trace, err := Read("f", strings.NewReader(text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = trace.Close() })
	var jobs []*Job
	for job, err := range trace.All() {
		if err != nil {
			t.Fatal(err)
		}
		jobs = append(jobs, job)
	}
	return trace, jobs
}

func describeCluster(c Cluster) (lines []string) {
	for _, group := range c {
		lines = append(lines, fmt.Sprintf("%d %q %s %v", group.Count, group.Name, group.Capacity, group.Labels))
	}
	return lines
}

// describe writes all that was read, a line for each job, task and group of nodes.
func describe(t *testing.T, text string) []string {
	t.Helper()
	trace, jobs := read(t, text)
	lines := append([]string{fmt.Sprint(trace.Format, " ", trace.Skipped, " ", trace.Notes)}, describeCluster(trace.Cluster)...)
	for _, j := range jobs {
		line := fmt.Sprintf("%s at %v in %q by %q%v", j.ID, j.Submit, j.Queue, j.User, j.Groups)
		if j.Gang || j.MaxRuntime > 0 || j.Priority != 0 {
			line += fmt.Sprintf(" gang=%v bound=%v priority=%d", j.Gang, j.MaxRuntime, j.Priority)
		}
		if j.Driver {
			line += fmt.Sprint(" driver ", j.Shapes[0])
		}
		lines = append(lines, line)
		for _, task := range j.Tasks {
			lines = append(lines, fmt.Sprintf("  stage %d+%v: %d %v for %v", task.Stage, task.Delay, task.Count, j.Shapes[task.Shape], task.Run))
		}
	}
	return lines
}

var readings = map[string]string{
	"sls.json": `sls map[] []
2 "" memory=10Gi,vcore=10 map[allot.dev/rack:rack0]
1 "" memory=10Gi,vcore=10 map[allot.dev/rack:rack1]
1 "n9" memory=10Gi,vcore=10 map[allot.dev/rack:r9]
1 at 500ms in "" by "default"[] driver {memory=1Gi,vcore=1 [allot.dev/pool=gpu]}
  stage 0+250ms: 1 {memory=1Gi,nvidia.com/gpu=1,vcore=1 [allot.dev/pool=gpu]} for 1.5s
2 at 500ms in "" by "default"[] driver {memory=1Gi,vcore=1 [allot.dev/pool=gpu]}
  stage 0+250ms: 1 {memory=1Gi,nvidia.com/gpu=1,vcore=1 [allot.dev/pool=gpu]} for 1.5s
late at 2s in "etl" by "ana"[] driver {memory=2Gi,vcore=1 []}
  stage 0+0s: 3 {memory=4Gi,vcore=2 []} for 8s
  stage 1+0s: 1 {memory=1Gi,vcore=1 []} for 4s`,
	"rumen.json": `rumen map[no attempt that ran:1] [Attempts that have no run time are left out: 1.]
1 "n1" memory=10Gi,vcore=10 map[allot.dev/rack:r1]
1 "n2" memory=10Gi,vcore=10 map[allot.dev/rack:r1]
job_1 at 0s in "etl" by "ana"[] driver {memory=1Gi,vcore=1 []}
  stage 0+0s: 1 {memory=1Gi,vcore=1 []} for 17s
  stage 1+0s: 1 {memory=1Gi,vcore=1 []} for 8s
job_2 at 9s in "web" by "bo"[] driver {memory=1Gi,vcore=1 []}
  stage 0+0s: 1 {memory=1Gi,vcore=1 []} for 2s`,
	"synth.json": `synth map[] []
3 "" memory=10Gi,vcore=10 map[allot.dev/rack:rack0]
2 "" memory=10Gi,vcore=10 map[allot.dev/rack:rack1]
job_0 at 30s in "etl" by "ana"[] driver {memory=1Gi,vcore=1 []}
  stage 0+0s: 1 {memory=2Gi,vcore=2 []} for 9s
  stage 0+0s: 1 {memory=2Gi,vcore=2 []} for 9s
  stage 1+0s: 1 {memory=1Gi,vcore=1 []} for 4s
job_1 at 30s in "etl" by "ana"[] driver {memory=1Gi,vcore=1 []}
  stage 0+0s: 1 {memory=2Gi,vcore=2 []} for 9s
  stage 0+0s: 1 {memory=2Gi,vcore=2 []} for 9s
  stage 1+0s: 1 {memory=1Gi,vcore=1 []} for 4s`,
	"log.swf": `swf map[larger than the machine:1 no run time:1 no size:1] []
1 "machine" vcore=8 map[]
1 at 1m40s in "" by "user7"[group2] gang=true bound=2m0s priority=0
  stage 0+0s: 4 {vcore=1 []} for 1m0s
2 at 1m50s in "" by ""[] gang=true bound=1m30s priority=0
  stage 0+0s: 2 {vcore=1 []} for 1m30s
3 at 2m0s in "" by "user7"[group2] gang=true bound=5m0s priority=0
  stage 0+0s: 1 {vcore=1 []} for 8m20s`,
	"openb.csv": `openb map[] [Pods that were never scheduled, and here run for as long as they existed: 1.]
p0 at 0s in "LS" by ""[]
  stage 0+0s: 1 {memory=8Gi,nvidia.com/gpu=0.46,vcore=4 [nvidia.com/gpu.product=T4|P100]} for 13m20s
p1 at 50s in "BE" by ""[]
  stage 0+0s: 1 {memory=1Gi,vcore=0.5 []} for 30s`,
	"jobs.csv": `csv map[] []
query at 30s in "adhoc" by "zoë"[]
  stage 0+0s: 1 {memory=512Mi,vcore=0.5 []} for 12.5s
train at 1m30s in "research" by "ann"[ml staff] gang=true bound=2h0m0s priority=5
  stage 0+0s: 8 {memory=16Gi,nvidia.com/gpu=1,vcore=4 [zone=a|b]} for 1h0m0s`,
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestEachFormatReadsTheSameHoweverItIsSaved(t *testing.T) {
	for name, want := range readings {
		text := fixture(t, name)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		forms := map[string]string{
			"plain": text, "gzipped": gzipped(text), "utf-16": wide,
			"windows": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "empty lines": "\n" + strings.ReplaceAll(text, "\n", "\n\n"),
		}
		if head, rows, _ := strings.Cut(text, "\n"); strings.HasSuffix(name, ".csv") {
			forms["semicolons"] = ";;;\n" + strings.NewReplacer(",", ";", ".5", ",5").Replace(text) + ";;;\n"
			forms["tabs"] = strings.ReplaceAll(text, ",", "\t")
			forms["title"] = "Jobs of \"March\", as exported\n\n" + text
			forms["capitals"] = strings.ToUpper(strings.ReplaceAll(head, "_", " ")) + "\n" + rows
			forms["typed elsewhere"] = strings.NewReplacer("ë", "e\u0308", " ", "\u00a0").Replace(text)
			forms["header again"] = text + head
		}
		for form, text := range forms {
			t.Run(name+"/"+form, func(t *testing.T) {
				if diff := cmp.Diff(strings.Split(want, "\n"), describe(t, text)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestDatesCountFromTheFirstJob(t *testing.T) {
	for _, date := range []string{"2026-03-02 10:30", "2026-03-02T11:30:00+01:00", "2026/3/2 10:30:00.000", "2.3.2026 10:30", `"Mar 2, 2026 10:30 AM"`} {
		_, jobs := read(t, "submit,duration\n"+date+",1-0:00:30\n2026-03-02,5\n")
		if late := jobs[1]; jobs[0].Submit != 0 || late.Submit != 630*time.Minute || late.Tasks[0].Run != 24*time.Hour+30*time.Second {
			t.Errorf("%s: the jobs come at %v and %v, and the second runs %v", date, jobs[0].Submit, late.Submit, late.Tasks[0].Run)
		}
	}
}

func TestFaultsSayWhereAndWhy(t *testing.T) {
	const job, task = `{"job.start.ms": 0, `, `"job.tasks": [{"container.duration.ms": 1`
	const synth = `{"num_jobs": %d, "workloads": [{"time_distribution": [{"weight": 1}], "job_classes": [{"mtasks_avg": %d, "mtime_avg": 1}]}]}`
	for _, c := range [][2]string{
		{"", "f: it is empty"},
		{"hello\n", "f: it is in none of the formats"},
		{"submit,duration\n", "f: it has no jobs"},
		{"Title\n\nsubmit,duration\n1,2\n\n3,soon\n", `f:6: duration: "soon" is neither seconds nor`},
		{"submit,duration\n,2\n", "f:2: submit: it is empty"},
		{"submit,duration\n-1,2\n", "f:2: submit: -1 is less than 0"},
		{"submit,duration\nNaN,2\n", `f:2: submit: "NaN" is not a number`},
		{"submit,duration\n01/02/2026,2\n", `f:2: submit: "01/02/2026" may have the day or the month first`},
		{"submit,duration\n5,2\n2026-01-01,2\n", `f:3: submit: "2026-01-01" mixes seconds and dates`},
		{"submit;duration\n1;1,234\n", `f:2: duration: the comma in "1,234" may mark thousands or decimals`},
		{"submit;duration;pods\n1;1;4.000\n", `f:2: pods: the point in "4.000" may mark thousands or decimals`},
		{"id,submit,duration\na,1,2\nTotal,1,2\n", `f:3: "Total" begins what looks like a row of totals`},
		{"submit,duration\r1,2\r", "f: its lines end in a bare carriage return"},
		{"submit,duration\n1,2,3\n", "f:2: the row has 3 cells"},
		{"submit,duration,memory\n1,2,4096\n", "f:2: memory: 4096 has no unit"},
		{"submit,duration,gpu\n1,2,0.0005\n", "f:2: gpu: 0.0005 is a finer fraction"},
		{"submit,duration,cpu,cores\n", "f:1: cores: another column means the same"},
		{"submit,duration,user\n1,2,\"ann\n3,4,bo\n", "f:2: user: extraneous or missing"},
		{"submit,duration,user\n1,2,zo\xeb\n", "f:2: user: the text is not UTF-8"},
		{"submit,duration,pods\n1,2,1e12\n", "f:2: pods: 1e12 is over the limit of 2000000"},
		{"submit,duration,pods,gang\n1,2,60000,yes\n", "f:2: pods: a gang of 60000 is over the limit"},
		{"submit,duration\n1,\"" + strings.Repeat("x", 2*MaxRecord), "longer than the limit of 1 MiB"},
		{"; MaxProcs: 4\n1 2 3\n", "f:2: the row has 3 fields"},
		{"; MaxProcs: 4\n1 0 0 x" + strings.Repeat(" 1", 14), `f:2: field 4, run time: "x" is not a number`},
		{strings.Repeat("1 ", 18), "f:1: no header gives MaxProcs"},
		{job + "\n" + task + ",\n\"count\": 1000000000000}]}", "f:3: count: 1000000000000 is over the limit"},
		{job + `"job.count": 1000000, ` + task + `, "count": 999999}]}`, "f:1: job.count: 1000000000000 pods are over the limit"},
		{`{"num.nodes": 1e12}`, "f:1: num.nodes: 1e12 is over the limit"},
		{job + task + "}]}\n{\n" + task + "}]}", "f:3: job.start.ms: the job has none"},
		{job + `"job.tasks": [{"container.start.ms": 9, "container.end.ms": 5}]}`, "f:1: container.duration.ms: the task lasts -4 ms"},
		{job + task + "}]}\n" + job + "\n\nx}", "f:4: not valid JSON"},
		{job + task, "the file ends too early"},
		{job + `"x": ` + strings.Repeat("[", 20_000), "exceeded max depth"},
		{job + `"x": "` + strings.Repeat("y", 3*MaxRecord), "longer than the limit of 1 MiB"},
		{gzipped(fixture(t, "jobs.csv"))[:60], "f: the file ends too early"},
		{fmt.Sprintf(synth, 1_000_000, 999_999), "f:1: num_jobs: 1000000000000 pods are over the limit"},
		{fixture(t, "sls-nodes.json"), "f: it lists nodes"},
		{fixture(t, "openb-nodes.csv"), "f: it lists nodes"},
		{"Title\nid,submit,pods,cpu\n1,2,3,4\n", "f:2: duration: the header has no such column"},
		{"id,duration\n1,2\n", "f:1: submit: the header has no such column"},
	} {
		if _, err := Read("f", strings.NewReader(c[0]), Options{}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80q gives %v, want %q", c[0], err, c[1])
		}
	}
}

func TestClusters(t *testing.T) {
	for name, want := range map[string][]string{
		"sls-nodes.json": {
			`1 "n1" memory=10Gi,vcore=10 map[allot.dev/rack:r1]`, `1 "n2" memory=64Gi,vcore=16 map[allot.dev/pool:gpu allot.dev/rack:r1]`,
			`1 "" memory=10Gi,vcore=10 map[allot.dev/rack:r2]`,
		},
		"openb-nodes.csv": {`1 "n0" memory=256Gi,vcore=32 map[]`, `1 "n1" memory=256Gi,nvidia.com/gpu=2,vcore=64 map[nvidia.com/gpu.product:T4]`},
		"nodes.csv":       {`2 "big" memory=256Gi,nvidia.com/gpu=8,pods=110,vcore=64 map[disk:ssd zone:a]`, `1 "small" memory=16Gi,vcore=4 map[]`},
	} {
		cluster, err := ReadCluster(name, strings.NewReader(gzipped(fixture(t, name))))
		if diff := cmp.Diff(want, describeCluster(cluster)); err != nil || diff != "" {
			t.Error(name, err, diff)
		}
	}
	for text, want := range map[string]string{
		"3":                                         `3 "" memory=10Gi,vcore=10 map[]`,
		"20xcpu=32,memory=1.5Gi,gpu=8:a=b":          `20 "" memory=1536Mi,nvidia.com/gpu=8,vcore=32 map[a:b]`,
		"2:vcore=500m,example.com/Dongle=1":         `2 "" example.com/Dongle=1,vcore=0.5 map[]`,
		"1xCPU=1,NVIDIA.COM/GPU=1":                  `1 "" nvidia.com/gpu=1,vcore=1 map[]`,
		"1xephemeral-storage=1Ti,hugepages-2Mi=1Gi": `1 "" ephemeral-storage=1Ti,hugepages-2Mi=1Gi map[]`,
		"1000000000000xcpu=1":                       "1000000000000 is over the limit of 200000",
		"2xcpu=1,zone=a":                            `"zone" is not cpu, memory, gpu, pods or a resource with a slash; labels follow a colon`,
	} {
		group, err := ParseNodes(text)
		got := describeCluster(Cluster{group})[0]
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestALongTraceIsSortedOnDiskAndStaysStable(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const rows = spoolWeight / 3
	text := []byte("id,submit,duration\n")
	for i := range rows {
		text = fmt.Appendf(text, "%06d,%d,1\n", i, i*7919%1000)
	}
	trace, jobs := read(t, string(text))
	if len(trace.spool.ends) < 2 || len(jobs) != rows {
		t.Fatalf("%d jobs in %d runs", len(jobs), len(trace.spool.ends))
	}
	for i, job := range jobs[1:] {
		if before := jobs[i]; job.Submit < before.Submit || job.Submit == before.Submit && job.ID <= before.ID {
			t.Fatalf("job %s at %v follows %s at %v", job.ID, job.Submit, before.ID, before.Submit)
		}
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("a process that is killed now leaves %v (%v)", left, err)
	}
}

func TestSamplesHaveTheirMeanAndDeviation(t *testing.T) {
	for fields, deviation := range map[string]float64{
		`"mtime_avg": 6000, "mtime_stddev": 3000, "mtasks_avg": 20000`:                            3000,
		`"mtime_avg": 6000, "mtime_stddev": 0, "mtasks_avg": 20000`:                               1000,
		`"tasks": [{"count": {"val": 20000}, "time": {"val": 6000, "std": 500, "dist": "NORM"}}]`: 500,
	} {
		_, jobs := read(t, `{"num_jobs": 1, "workloads": [{"time_distribution": [{"weight": 1}], "job_classes": [{`+fields+`}]}]}`)
		var sum, squares float64
		for _, task := range jobs[0].Tasks {
			ms := float64(task.Run.Milliseconds())
			sum, squares = sum+ms, squares+ms*ms
		}
		mean := sum / 20000
		if got := math.Sqrt(squares/20000 - mean*mean); math.Abs(mean/6000-1) > 0.02 || math.Abs(got/deviation-1) > 0.05 {
			t.Errorf("%s: mean %.0f and deviation %.0f", fields, mean, got)
		}
	}
}

func TestTimesThatMayBeASpreadsheetsDatesAreNoted(t *testing.T) {
	for text, want := range map[string]bool{
		"submit,duration\n46083.25,60\n46083.5,60\n":              true,
		"submit,duration\n46083.25,60\n0,60\n":                    false,
		"submit,duration\n1970-01-01 12:48,60\n":                  false,
		"submit,duration\n1772431200,60\n1772431300,60\n50000,60": false,
	} {
		if trace, _ := read(t, text); strings.Contains(fmt.Sprint(trace.Notes), "spreadsheet") != want {
			t.Errorf("%q has the notes %q", text, trace.Notes)
		}
	}
}
