package estimate

import (
	"context"
	"fmt"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// stage is an engine with one node of 4 cores.
type stage struct {
	t      testing.TB
	engine *core.Engine
	record *Record
	now    time.Time
}

// picky keeps pods with a class of nodes off all of them, and pods with peers waiting.
type picky struct{ place.Anywhere }

func (picky) Rate(pod *ledger.PodSpec, _ *node.Spec) node.Rating {
	if pod.Class.Nodes != (unique.Handle[string]{}) {
		return node.Rating{Refusal: "do not match"}
	}
	return node.Rating{}
}

func (picky) Begin(*ledger.PodSpec) (place.Trial, *reason.Reason) {
	return nil, &reason.Reason{Kind: reason.NoRoom}
}

func cores(n int64) resource.List { return resource.List{{Name: resource.VCoreName, Value: 1000 * n}} }

func newStage(t testing.TB, estimates frozen) *stage {
	loaded, err := config.Load([]byte(`partitions: [{queues: [{name: root, submitacl: "*", queues: [
		{name: a}, {name: small, resources: {max: {vcore: 1}}}, {name: owner, resources: {guaranteed: {vcore: 4}}},
		{name: poor, budget: {period: day, hours: {vcore: 1}}}]}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{t: t, engine: core.New(loaded.Config, picky{}), record: NewRecord(), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.engine.Estimate(estimates)
	s.engine.Listen(s.record)
	s.apply(core.NodeSet{Node: &node.Spec{Name: "n", Capacity: cores(4)}})
	return s
}

func (s *stage) apply(event core.Event) {
	s.engine.Apply(s.now, event)
	for {
		decisions, wake := s.engine.Step(s.now, window)
		for _, d := range decisions {
			if start, ok := d.(*decision.Start); ok {
				for _, member := range start.Members {
					s.engine.Apply(s.now, core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt})
				}
			}
		}
		if len(decisions) == 0 && (wake.IsZero() || wake.After(s.now)) {
			s.engine.Explain()
			return
		}
	}
}

func (s *stage) spec(name string, cpu int64, most time.Duration) *ledger.PodSpec {
	return &ledger.PodSpec{
		UID: name, Name: name, Namespace: "ns", Created: s.now.UnixMicro(), Request: cores(cpu), MaxRuntime: most, Enforced: most > 0,
		Submission: ledger.Submission{ID: name, Queue: "root.a", User: "ann", Groups: []string{"staff"}},
	}
}

func (s *stage) submit(name string, cpu int64, most time.Duration, edits ...func(*ledger.PodSpec)) {
	spec := s.spec(name, cpu, most)
	for _, edit := range edits {
		edit(spec)
	}
	s.apply(core.PodSet{Pod: spec})
}

func in(queue string) func(*ledger.PodSpec) {
	return func(p *ledger.PodSpec) { p.Submission.Queue = queue }
}

func named(id string) inspect.Name { return inspect.Name{Namespace: "ns", ID: id} }

func (s *stage) forecast(ctx context.Context) *Forecast {
	f := Capture(s.engine, s.now, s.record, nil).Forecast(ctx, Borrowed(s.engine.Inspect().Ratings))
	s.record.Note(f)
	return f
}

// expect takes each application's place, and its likely and latest wait or else its reason.
func (s *stage) expect(want map[string]string) {
	s.t.Helper()
	starts := s.forecast(s.t.Context()).Starts
	for id, text := range want {
		start := starts[named(id)]
		got := fmt.Sprint(start.Place, " ", start.Unknown)
		if start.Unknown == "" {
			got = fmt.Sprint(start.Place, start.Likely.Sub(s.now), start.Latest.Sub(s.now))
		}
		if got != text {
			s.t.Errorf("%s: %s, want %s", id, got, text)
		}
	}
	if len(starts) != len(want) {
		s.t.Errorf("there are %d starts, want %d", len(starts), len(want))
	}
}

func TestDeclaredEndsGiveEachJobItsTurn(t *testing.T) {
	s := newStage(t, nil)
	s.submit("running", 4, time.Hour)
	s.submit("first", 4, 2*time.Hour)
	s.submit("second", 4, 0)
	s.submit("third", 4, time.Hour)
	s.now = s.now.Add(20 * time.Minute) // The engine is not told.
	s.expect(map[string]string{"first": "1 40m0s 40m0s", "second": "2 2h40m0s 2h40m0s", "third": "3 NoRunTimes"})
}

func TestAPodThatOverrunsHasNoKnownEnd(t *testing.T) {
	s := newStage(t, nil)
	s.submit("running", 4, time.Hour)
	s.submit("next", 4, 0)
	s.now = s.now.Add(2 * time.Hour)
	s.expect(map[string]string{"next": "1 NoRunTimes"})
}

func TestALearnedEndFollowsAJobsAge(t *testing.T) {
	runs := []time.Duration{time.Hour, time.Hour, 3 * time.Hour, 8 * time.Hour}
	s := newStage(t, frozen{named("running"): {Runs: runs, Lengths: ledger.Lengths{Typical: time.Hour, Wary: 8 * time.Hour}}})
	s.submit("running", 4, 0)
	s.submit("next", 4, 0)
	s.expect(map[string]string{"next": "1 1h0m0s 8h0m0s"})
	s.now = s.now.Add(150 * time.Minute)
	s.expect(map[string]string{"next": "1 30m0s 5h30m0s"})
}

func TestReasonsForNoTime(t *testing.T) {
	s := newStage(t, nil)
	s.submit("server", 3, 0, func(p *ledger.PodSpec) { p.Endless = true })
	s.submit("behind", 2, time.Hour)
	s.submit("huge", 5, time.Hour)
	s.submit("over", 2, time.Hour, in("root.small"))
	s.submit("lost", 1, time.Hour, in("root.nowhere"))
	s.submit("selective", 1, time.Hour, func(p *ledger.PodSpec) { p.Class.Nodes = unique.Make("other") })
	s.submit("shy", 1, time.Hour, func(p *ledger.PodSpec) { p.Class.Peers = unique.Make("apart") })
	s.expect(map[string]string{
		"behind": "1 NeverFreed", "huge": "2 NeverFits", "over": "1 NeverFits", "lost": "0 Blocked", "selective": "3 NeverFits", "shy": "4 Constrained",
	})
}

func TestAPreemptionIsForeseen(t *testing.T) {
	s := newStage(t, nil)
	s.submit("borrower", 4, 0, func(p *ledger.PodSpec) { p.Grace = time.Minute })
	s.submit("owner", 4, 0, in("root.owner"))
	s.expect(map[string]string{"owner": "1 1m30s 1m30s"})
}

func TestASpentBudgetIsWaitedOut(t *testing.T) {
	s := newStage(t, nil)
	s.submit("spender", 1, 0, in("root.poor"))
	s.now = s.now.Add(2 * time.Hour)
	s.apply(core.PodGone{UID: "spender"})
	s.submit("next", 1, 0, in("root.poor"))
	s.expect(map[string]string{"next": "1 22h0m0s 22h0m0s"})
}

func TestAWorkloadWithoutPodsHasItsTurnAndTakesItsRoom(t *testing.T) {
	s := newStage(t, nil)
	s.submit("running", 4, time.Hour)
	template := s.spec("managed", 2, 3*time.Hour)
	s.apply(core.GangSet{Gang: &ledger.GangSpec{
		UID: "managed", Name: "managed", Namespace: "ns", Created: template.Created, Submission: template.Submission,
		Declaration: &ledger.Declaration{Roles: []ledger.Role{{Name: "worker", Min: 2, Template: template}}},
	}})
	s.submit("next", 4, 0)
	s.expect(map[string]string{"managed": "1 1h0m0s 1h0m0s", "next": "2 4h0m0s 4h0m0s"})
}

func TestAForecastKeepsToItsBounds(t *testing.T) {
	s := newStage(t, nil)
	s.submit("running", 4, 2*MaxAhead)
	s.submit("next", 4, 0)
	s.expect(map[string]string{"next": "1 TooFar"})

	s = newStage(t, frozen{named("running"): {Lengths: ledger.Lengths{Typical: time.Hour, Wary: 2 * MaxAhead}}})
	s.submit("running", 4, 0)
	s.submit("next", 4, 0)
	if start := s.forecast(t.Context()).Starts[named("next")]; start.Likely.Sub(s.now) != time.Hour || !start.Latest.IsZero() {
		t.Errorf("with only the latest start too far off: %+v", start)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if start := s.forecast(ended).Starts[named("next")]; start.Unknown != TooFar {
		t.Errorf("with no time to play: %+v", start)
	}
	for i := range MaxCopied {
		s.engine.Apply(s.now, core.NodeSet{Node: &node.Spec{Name: fmt.Sprint(i)}})
	}
	s.expect(map[string]string{"next": "1 TooLarge"})
}

func TestForecastsAreCorrectedByHowEarlierOnesTurnedOut(t *testing.T) {
	s := newStage(t, nil)
	s.submit("job0", 4, time.Hour)
	// All declare an hour. Most take ten minutes, and every fourth takes forty.
	for i := range fewestAlike {
		name := fmt.Sprint("job", i+1)
		s.submit(name, 4, time.Hour)
		s.expect(map[string]string{name: "1 1h0m0s 1h0m0s"})
		s.now = s.now.Add(10 * time.Minute)
		if i%4 == 0 {
			s.now = s.now.Add(30 * time.Minute)
		}
		s.apply(core.PodGone{UID: fmt.Sprint("job", i)})
	}
	s.submit("last", 4, time.Hour)
	s.expect(map[string]string{"last": "1 10m0s 40m0s"})
}

// BenchmarkForecast has 2,000 nodes, 8,000 pods that run and 8,000 that wait, each an application of its own.
func BenchmarkForecast(b *testing.B) {
	s := newStage(b, nil)
	for i := range 1999 {
		s.engine.Apply(s.now, core.NodeSet{Node: &node.Spec{Name: fmt.Sprint(i), Capacity: cores(4)}})
	}
	for i := range 16_000 {
		s.engine.Apply(s.now, core.PodSet{Pod: s.spec(fmt.Sprint(i), 1, time.Hour+time.Duration(i)*time.Second)})
	}
	s.submit("last", 1, time.Hour)
	b.Run("capture", func(b *testing.B) {
		for b.Loop() {
			Capture(s.engine, s.now, nil, nil)
		}
	})
	b.Run("play", func(b *testing.B) {
		scene := Capture(s.engine, s.now, nil, nil)
		for b.Loop() {
			if start := scene.Forecast(b.Context(), picky{}).Starts[named("last")]; start.Likely.IsZero() {
				b.Fatalf("%+v", start)
			}
		}
	})
}
