package store

import (
	"crypto/rand"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

func TestSavedRunTimesOpen(t *testing.T) {
	var saved v1.ConfigMap
	if err := yaml.Unmarshal(must(os.ReadFile("testdata/runs-version-1.yaml"))(t), &saved); err != nil {
		t.Fatal(err)
	}
	want := []ledger.History{
		{Kind: ledger.JobKind{Queue: "root.a"}, Runs: []time.Duration{time.Second}},
		{Kind: ledger.JobKind{User: "u", Name: "train", Image: "torch", Size: "vcore=1", MaxRuntime: time.Hour}, Runs: []time.Duration{time.Minute, 2 * time.Minute}},
	}
	runs := must(RunsFormat.Read(&saved))(t)
	if diff := cmp.Diff(want, runs.Histories()) + cmp.Diff(*runs, NewRuns(want)); diff != "" {
		t.Error(diff)
	}
}

func TestTheLatestRunTimesThatFitAreStored(t *testing.T) {
	histories := make([]ledger.History, 20_000)
	for i := range histories {
		histories[i] = ledger.History{Kind: ledger.JobKind{User: rand.Text(), Name: rand.Text(), Image: rand.Text()}, Runs: []time.Duration{time.Hour}}
	}
	runs := NewRuns(histories)
	must(pack(must(encodeRuns(&runs))(t)))(t)
	if len(runs) < 5000 || !cmp.Equal(runs.Histories(), histories[len(histories)-len(runs):]) {
		t.Errorf("the %d kinds that are stored are too few, or not the latest", len(runs))
	}
}

func TestImpossibleRunTimesAreDamage(t *testing.T) {
	for _, text := range []string{`[{"runs":[]}]`, `[{"runs":[-1]}]`, `[{"runs":[9223372036854775807]}]`, `{`} {
		stored := &v1.ConfigMap{Data: map[string]string{versionKey: "1"}, BinaryData: must(pack(Files{runsFile: []byte(text)}))(t)}
		if err := RunsFormat.Check(stored); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
