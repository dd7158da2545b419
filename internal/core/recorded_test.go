package core_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

var transcripts = flag.String("transcripts", "", "a directory for the decisions that TestRecordedDecisions sums up")

// TestRecordedDecisions holds the engine to what it has decided before, on random
// histories and on traces of jobs. A change that is meant to alter no decision
// leaves the digests as they are. To see how they differ, run the test with
// -transcripts before and after the change. To accept that, run it with -rewrite.
func TestRecordedDecisions(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	players := map[string]func(*testing.T, uint64) string{"histories": core.PlayModel, "traces": playTrace}
	datadriven.RunTest(t, "testdata/recorded", func(t *testing.T, d *datadriven.TestData) string {
		var seeds uint64
		d.ScanArgs(t, "seeds", &seeds)
		var digests strings.Builder
		for seed := range seeds {
			transcript := players[d.Cmd](t, seed)
			keepTranscript(t, fmt.Sprint(d.Cmd, "-", seed), transcript)
			digest := sha256.Sum256([]byte(transcript))
			fmt.Fprintf(&digests, "seed %d: %d starts, %d evictions, %x\n",
				seed, strings.Count(transcript, " start "), strings.Count(transcript, " evict "), digest[:6])
		}
		return digests.String()
	})
}

func keepTranscript(t *testing.T, name, transcript string) {
	if *transcripts == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*transcripts, name), []byte(transcript), 0o600); err != nil {
		t.Fatal(err)
	}
}

const traceQueues = `
nodepools: [{name: gpu, selector: {kind: gpu}}]
queues:
- name: prod
  resources: {guaranteed: 50%}
  pools: {gpu: {guaranteed: 75%}}
  queues:
  - {name: etl, resources: {guaranteed: 50%}, properties: {preemption.intraqueue: priority}}
  - {name: web, resources: {guaranteed: 50%, max: {vcore: 90}}}
- name: research
  resources: {guaranteed: 30%}
  pools: {gpu: {guaranteed: 25%}}
  properties: {application.sort.policy: fair}
  limits: [{limit: each, users: ["*"], maxresources: {vcore: 80}}]
- name: spare`

// playTrace plays some hours of jobs on a cluster that they overload.
func playTrace(t *testing.T, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 1))
	script := fmt.Sprintf("node left count=%d vcore=8 labels=rack:left\n", oneOf(random, 4, 20))
	script += fmt.Sprintf("node right count=%d vcore=16 labels=rack:right\n", oneOf(random, 3, 14))
	script += "node gpu count=4 vcore=16 gpu=4 labels=kind:gpu,rack:left\n"
	for job := range 150 {
		script += drawJob(random, fmt.Sprint("job", job))
		script += fmt.Sprintf("wait %ds\n", random.IntN(40))
	}
	cluster := enginetest.NewCluster(t)
	cluster.Configure(traceQueues)
	return cluster.Play(script + "wait 6h")
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawJob(random *rand.Rand, name string) string {
	minutes := 1 + random.IntN(30)
	common := fmt.Sprintf("app=%s queue=%s user=%s priority=%d runs=%dm grace=5s %s", name,
		oneOf(random, "prod.etl", "prod.web", "research", "research", "spare"), oneOf(random, "ann", "bob"), oneOf(random, 0, 0, 1), minutes,
		oneOf(random, "", fmt.Sprintf("max-runtime=%dm enforced", 2*minutes), fmt.Sprintf("max-runtime=%dm", minutes), "max-runtime=1m"))
	count := 1 + random.IntN(8)
	vcore := oneOf(random, 1, 2, 4, 8)
	switch random.IntN(8) {
	case 0, 1:
		return fmt.Sprintf("pod %s %s count=%d vcore=%d gang-size=%d\n", name, common, count, vcore, count)
	case 2:
		return fmt.Sprintf("pod %s %s count=%d vcore=%d gang-size=%d require=rack\n", name, common, count, vcore, count)
	case 3:
		return fmt.Sprintf("pod %s-driver %s driver role=driver roles=driver:1:1,executor:%d:%d timeout=2m\nwait 5s\npod %s %s role=executor count=%d vcore=%d\n",
			name, common, count, vcore, name, common, count, vcore)
	case 4:
		return fmt.Sprintf("pod %s %s count=%d vcore=%d %s\n", name, common, count, vcore, oneOf(random, "gpu=1", "apart=x", "selector=rack:left"))
	}
	return fmt.Sprintf("pod %s %s count=%d vcore=%d\n", name, common, count, vcore)
}
