package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/seeded"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

func TestMain(m *testing.M) { seeded.Main(m, 100) }

type fataler interface {
	Helper()
	Fatal(...any)
}

// play runs a trace on some nodes, under the children of root if there are any.
func play(t fataler, text, nodes, queues string) (*Result, []measure.Outcome) {
	t.Helper()
	options := Options{Audit: true, Charts: true}
	var cluster trace.Cluster
	for description := range strings.FieldsSeq(nodes) {
		group, err := trace.ParseNodes(description)
		if err != nil {
			t.Fatal(err)
		}
		cluster = append(cluster, group)
	}
	if queues != "" {
		if !strings.HasPrefix(queues, "partitions") {
			queues = `partitions: [{queues: [{name: root, submitacl: "*", queues: [` + queues + `]}]}]`
		}
		loaded, err := config.Load([]byte(queues))
		if err != nil {
			t.Fatal(err)
		}
		options.Config = loaded.Config
	}
	workload, err := trace.Read("trace", strings.NewReader(text), trace.Options{Cluster: cluster})
	if err != nil {
		t.Fatal(err)
	}
	if workload.Cluster == nil {
		workload.MakeUpCluster()
	}
	var outcomes []measure.Outcome
	options.Ended = func(o *measure.Outcome) error {
		outcomes = append(outcomes, *o)
		return nil
	}
	result, err := Play(context.Background(), workload, options)
	if err != nil {
		t.Fatal(err)
	}
	return result, outcomes
}

func describe(o measure.Outcome) string {
	text := fmt.Sprintf("%s %s %s", o.ID, o.Queue, o.State)
	if o.State != measure.Stuck {
		text += fmt.Sprintf(" %v-%v", o.Start.Seconds(), o.End.Seconds())
	}
	if o.Evictions > 0 {
		text += fmt.Sprintf(" evictions=%d lost=%v", o.Evictions, o.Lost)
	}
	return strings.TrimSpace(text + " " + o.Reason)
}

// swf writes a log from rows of submit time, run time, processors and bound.
func swf(machine int, rows ...[4]int) string {
	text := fmt.Sprintf("; MaxProcs: %d\n", machine)
	for i, r := range rows {
		text += fmt.Sprintf("%d %d -1 %d -1 -1 -1 %d %d%s\n", i+1, r[0], r[1], r[2], r[3], strings.Repeat(" -1", 9))
	}
	return text
}

func sls(id, queue string, seconds int, tasks string) string {
	return fmt.Sprintf(`{"job.id": %q, "job.queue.name": %q, "job.start.ms": %d, "job.tasks": [%s]}`, id, queue, 1000*seconds, tasks)
}

const (
	columns = "id,submit,duration,queue,pods,cpu,gang,selector\n"
	second  = `{"duration.ms": 1000}`
)

type course struct {
	name, trace, nodes, queues string
	want                       []string // each is the beginning of a job's description
}

func checkCourses(t *testing.T, courses []course) {
	for _, c := range courses {
		t.Run(c.name, func(t *testing.T) {
			_, outcomes := play(t, c.trace, c.nodes, c.queues)
			var got []string
			for _, o := range outcomes {
				got = append(got, describe(o))
			}
			if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestCourses(t *testing.T) {
	checkCourses(t, []course{{
		name:  "jobs of one instant go in the order of the file",
		trace: columns + "9,0,5\n10,0,5\n9,0,5", nodes: "1xcpu=1",
		want: []string{"9 root.default completed 0-5", "10 root.default completed 5-10", "9 root.default completed 10-15"},
	}, {
		name:  "a job waits for the renewal of a budget, and one that no renewal helps is given up on",
		trace: columns + "1,0,7200,a,1,1\n2,7200,5,a,1,1\n3,7200,5,b,1,1", nodes: "1xcpu=4",
		queues: "{name: a, budget: {period: month, hours: {vcore: 1}}}, {name: b, budget: {period: day, hours: {vcore: 0}}}",
		want:   []string{"1 root.a completed 0-7200", "2 root.a completed 2.6784e+06-2.678405e+06", "3 root.b stuck The budget"},
	}, {
		name:  "a job waits for the end of a long window",
		trace: columns + "1,0,5,a,1,1", nodes: "1xcpu=4",
		queues: `partitions: [{windows: [{name: w, selector: {}, start: Saturday 01:00, duration: 71h}], queues: [{name: a, submitacl: "*"}]}]`,
		want:   []string{"1 root.a completed 259200-259205"},
	}, {
		name:  "before a window a job starts if like jobs have ended in time",
		trace: "id,submit,duration,queue,user\n1,0,60,a,ann\n2,100,60,a,ann\n3,200,60,a,ann\n4,300,60,a,ann\n5,4000,60,a,ann\n6,4000,60,a,bob", nodes: "1xcpu=4",
		queues: `partitions: [{windows: [{name: w, selector: {}, start: Saturday 02:00, duration: 1h, lead: 1h}], queues: [{name: a, submitacl: "*"}]}]`,
		want:   []string{"1 ", "2 ", "3 ", "4 ", "5 root.a completed 4000-4060", "6 root.a completed 10800-10860"},
	}, {
		name:  "a short job is backfilled, a long one is not, and one is killed at its bound",
		trace: swf(4, [4]int{0, 100, 3, 100}, [4]int{1, 50, 4, 50}, [4]int{2, 500, 1, 200}, [4]int{3, 20, 1, 30}),
		want:  []string{"4 root.default completed 3-23", "1 root.default completed 0-100", "2 root.default completed 100-150", "3 root.default killed 150-350"},
	}, {
		name:  "reduces follow maps, and the master holds its room",
		trace: sls("j", "q", 0, `{"container.type": "reduce", "duration.ms": 4000}, {"count": 3, "duration.ms": 10000}`), nodes: "1xcpu=3,memory=9Gi",
		want: []string{"j root.q completed 0-24"},
	}, {
		name:  "a task of a dag is asked for after its delay",
		trace: `{"am.type": "dag", "job.start.ms": 0, "job.tasks": [{"duration.ms": 1000, "container.request.delay": 2500}]}`, nodes: "1",
		want: []string{"0 root.default completed 0-3.5"},
	}, {
		name:  "masters do not fill the cluster",
		trace: `{"job.count": 4, "job.start.ms": 0, "job.tasks": [{"duration.ms": 1000}]}`, nodes: "1xcpu=4,memory=4Gi",
		want: []string{"0 root.default completed 0-1", "1 root.default completed 0-1", "2 root.default completed 1-2", "3 root.default completed 1-2"},
	}, {
		name:  "a master asks for its tasks before the next master starts",
		trace: `{"job.count": 2, "job.start.ms": 0, "job.tasks": [{"duration.ms": 1000}]}`, nodes: "1xcpu=2,memory=4Gi", queues: "{name: only}",
		want: []string{"0 root.only completed 0-1", "1 root.only completed 1-2"},
	}, {
		name:  "a made-up cluster has room for a master and a task of each queue",
		trace: sls("1", "a", 0, second) + sls("2", "b", 0, second) + sls("3", "a", 900, second),
		want:  []string{"1 root.a completed 0-1", "2 root.b completed 0-1", "3 root.a completed 900-901"},
	}, {
		name:  "a selector keeps pods to its nodes",
		trace: columns + "j,0,5,,2,1,,zone=a|c", nodes: "1xcpu=1:zone=a 1xcpu=8:zone=b",
		want: []string{"j root.default completed 0-10"},
	}, {
		name:  "a made-up cluster holds every job",
		trace: columns + "j,0,5,,3,64,yes,zone=a",
		want:  []string{"j root.default completed 0-5"},
	}, {
		name:  "any name makes a queue",
		trace: columns + "1,0,1,<b>É\n2,0,2,a\n3,0,3,a.b\n4,0,4,ROOT.A.B\n5,0,5,root", nodes: "1xcpu=9",
		want: []string{"1 root.<b>é completed", "2 root.a.default completed", "3 root.a.b completed", "4 root.a.b completed", "5 root.default completed"},
	}, {
		name:  "a bare name finds its leaf",
		trace: columns + "1,0,1,Leaf\n2,0,2,p.leaf", nodes: "1xcpu=9", queues: "{name: p, queues: [{name: leaf}]}, {name: other}",
		want: []string{"1 root.p.leaf completed", "2 root.p.leaf completed"},
	}, {
		name:  "placement rules choose the queue",
		trace: "submit,duration,user\n0,1,ann", nodes: "1xcpu=1",
		queues: `partitions: [{placementrules: [{name: user, create: true}], queues: [{name: root, submitacl: "*"}]}]`,
		want:   []string{"1 root.ann completed"},
	}, {
		name:  "jobs that can never run say why, and stop no other",
		trace: columns + "wide,0,1,b,1,9\nodd,0,1,b,1,1,,zone=z\nlost,0,1,c\nover,0,1,a,1,3\ngang,0,1,b,9,1,yes\nfine,1,1,b", nodes: "2xcpu=4",
		queues: "{name: a, resources: {max: {vcore: 2}}}, {name: b}",
		want: []string{
			"wide root.b stuck A pod needs vcore=9, and no node is that large.", "odd root.b stuck No node matches the selector [zone=z].",
			"fine root.b completed 1-2", "lost c stuck No queue takes the application: queue root.c does not exist.",
			"over root.a stuck Needs 3 vcore. Queue root.a is at 0 of its max of 2.", "gang root.b stuck ",
		},
	}, {
		name:  "a job that outlives its queue's limit fails",
		trace: columns + "j,0,500,a,2", nodes: "1xcpu=1", queues: "{name: a, properties: {application.max.lifetime: 1m}}",
		want: []string{"j root.a failed 0-60 evictions=1 lost=60 The application has outlived"},
	}})
}

func TestEvictedWorkStartsAgain(t *testing.T) {
	const halves = "{name: a, resources: {guaranteed: 50%}}, {name: b, resources: {guaranteed: 50%}}"
	checkCourses(t, []course{{
		name:  "a pod",
		trace: columns + "borrower,0,100,a,2\nowner,10,20,b", nodes: "1xcpu=2", queues: halves,
		want: []string{"owner root.b completed 40-60", "borrower root.a completed 0-160 evictions=1 lost=40"},
	}, {
		name:  "a gang, whole",
		trace: columns + "borrower,0,100,a,2,1,yes\nowner,10,20,b", nodes: "1xcpu=2", queues: halves,
		want: []string{"owner root.b completed 40-60", "borrower root.a completed 0-160 evictions=2 lost=80"},
	}, {
		name: "a master, with the tasks that have not finished",
		trace: `{"job.id": "borrower", "job.queue.name": "a", "job.start.ms": 0, "am.vcores": 4, "job.tasks": [{"duration.ms": 5000}, {"duration.ms": 100000}]}` +
			sls("owner", "b", 10, `{"duration.ms": 20000, "container.vcores": 4}`),
		nodes: "1xcpu=6,memory=64Gi", queues: "{name: a}, {name: b, resources: {guaranteed: 100%}}",
		want: []string{"owner root.b completed 10-60", "borrower root.a completed 0-160 evictions=2 lost=80"},
	}})
}

func TestUnevictableWorkKeepsToItsGuarantee(t *testing.T) {
	checkCourses(t, []course{{
		name:  "two jobs",
		trace: "id,submit,duration,queue,evictable\nfirst,0,100,a,false\nsecond,1,100,a,no\nborrower,2,10,a,",
		nodes: "1xcpu=2", queues: "{name: a, resources: {guaranteed: 50%}}",
		want: []string{"borrower root.a completed 2-12", "first root.a completed 0-100", "second root.a completed 100-200"},
	}})
}

func TestMastersThatFillTheClusterAreGivenUpOn(t *testing.T) {
	result, outcomes := play(t, sls("old", "a", 0, second)+sls("young", "b", 0, second), "1xcpu=2,memory=4Gi", "{name: a}, {name: b}")
	if len(outcomes) != 2 || !strings.HasPrefix(describe(outcomes[0]), "young root.b stuck Needs") || outcomes[1].State != measure.Completed {
		t.Errorf("%+v", outcomes)
	}
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "driver.max.percent") {
		t.Errorf("the notes are %q", result.Notes)
	}
}

func TestDemandCountsInThePoolThatItWaitsFor(t *testing.T) {
	result, _ := play(t, columns+"1,0,40,a,2,1,,kind=gpu\n2,10,5,b,1,1,,kind=gpu\n3,10,5,c,1,1,,kind=gpu", "1xcpu=4 1xcpu=2:kind=gpu",
		`partitions: [{preemption: {enabled: false}, nodepools: [{name: gpu, selector: {kind: gpu}, exclusive: false}], queues: [{name: root, submitacl: "*",
		queues: [{name: a}, {name: b, resources: {guaranteed: 50%}}, {name: c, resources: {guaranteed: 50%}, pools: {gpu: {guaranteed: 50%}}}]}]}]`)
	if b, c := result.Queues[2], result.Queues[3]; b.UnderGuarantee != 0 || c.UnderGuarantee != 30 {
		t.Errorf("b, with no guarantee in the pool, is under it for %v s, and c for %v s", b.UnderGuarantee, c.UnderGuarantee)
	}
}

func TestFigures(t *testing.T) {
	result, _ := play(t, columns+"1,100,40,a,4\n2,110,5,b,2\n3,120,20,b,2", "1xcpu=4",
		`partitions: [{preemption: {enabled: false}, queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b, resources: {guaranteed: 50%}}]}]}]`)
	want := measure.Figures{
		Jobs: 3, Completed: 3, Pods: 8, Wait: measure.Waits{Mean: 50.0 / 3, P50: 20, P99: 30, Longest: 30}, Slowdown: (1 + 3.5 + 2) / 3,
		Utilization: map[string]float64{"vcore": (4*40 + 2*5 + 2*20) / 240.0}, UnderGuarantee: 30,
	}
	if diff := cmp.Diff(want, result.Queues[0].Figures); diff != "" {
		t.Error(diff)
	}
	if a, b := result.Queues[1], result.Queues[2]; a.UnderGuarantee != 0 || b.UnderGuarantee != 30 || slices.Max(b.Chart.Waiting) < 3.99 || b.Chart.Guaranteed["vcore"][0] != 2000 {
		t.Errorf("a: %+v\nb: %+v\n%+v", a, b, b.Chart)
	}
}

func TestACancelledRunStops(t *testing.T) {
	workload, err := trace.Read("trace", strings.NewReader(columns+"j,0,1"), trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	workload.MakeUpCluster()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Play(ctx, workload, Options{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// Whatever is evicted on the way, every job completes, the cluster's use is the
// work plus what was lost, and a second run is the same in every figure.
func TestWorkIsConservedAndRunsRepeat(t *testing.T) {
	const queues = `{name: a, resources: {guaranteed: 50%}}, {name: b, resources: {guaranteed: 25%}, properties: {application.sort.policy: fair}},
		{name: c, resources: {guaranteed: 25%}, properties: {preemption.delay: 5s}}`
	rapid.Check(t, func(t *rapid.T) {
		text, work := columns, 0.0
		cores, jobs := rapid.IntRange(1, 2).Draw(t, "cores"), rapid.IntRange(1, 25).Draw(t, "jobs")
		for i := range jobs {
			run, pods := rapid.IntRange(0, 400).Draw(t, "run"), rapid.IntRange(1, 6).Draw(t, "pods")
			text += fmt.Sprintf("%d,%d,%d,%s,%d,%d,%v\n", i, rapid.IntRange(0, 300).Draw(t, "submit"), run,
				rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "queue"), pods, cores, rapid.Bool().Draw(t, "gang"))
			work += float64(run * pods * cores)
		}
		result, outcomes := play(t, text, "3xcpu=4", queues)
		all := result.Queues[0]
		work += all.Lost * float64(cores)
		if used := all.Utilization["vcore"] * 12 * result.Span.Seconds(); all.Completed != jobs || used < work-1e-3 || used > work+1e-3 {
			t.Fatalf("%v core-seconds were used for %v of work\n%s\n%+v\n%+v", used, work, text, all.Figures, result.Problems)
		}
		again, outcomesAgain := play(t, text, "3xcpu=4", queues)
		if diff := cmp.Diff(outcomes, outcomesAgain) + cmp.Diff(result, again); diff != "" {
			t.Fatal(diff)
		}
	})
}
