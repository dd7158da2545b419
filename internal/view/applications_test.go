package view

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// idleEngine is a source whose engine nobody else touches.
type idleEngine struct {
	Source
	engine *core.Engine
}

func (s idleEngine) Inspect(_ context.Context, look func(*core.Engine)) error {
	look(s.engine)
	return nil
}

func TestFinishedApplicationsAreBoundedInCountAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loaded, err := config.Load([]byte(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}]}]}]`))
		if err != nil {
			t.Fatal(err)
		}
		engine, recorder := core.New(loaded.Config, place.Anywhere{}), NewRecorder()
		recorder.Listen(time.Now(), engine)
		for i := range keptFinished + 5 {
			id := fmt.Sprint(i)
			engine.Apply(time.Now(), core.PodSet{Pod: &ledger.PodSpec{UID: id, Name: id, Namespace: "ns", Submission: ledger.Submission{ID: id, Queue: "root.a"}}})
			engine.Step(time.Now(), 0)
			engine.Apply(time.Now(), core.PodGone{UID: id})
		}
		reader := NewReader(idleEngine{engine: engine}, recorder)
		for _, c := range []struct {
			after time.Duration
			count int
			phase ledger.Phase
		}{
			{time.Second, keptFinished + 5, ledger.PhaseCompleting},
			{time.Minute, keptFinished, ledger.PhaseCompleted},
			{71 * time.Hour, keptFinished, ledger.PhaseCompleted},
			{2 * time.Hour, 0, ""},
		} {
			time.Sleep(c.after)
			engine.Step(time.Now(), 0)
			m, err := reader.Moment(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			apps := m.Applications
			if len(apps.All) != c.count {
				t.Fatalf("%s later there are %d applications, want %d", c.after, len(apps.All), c.count)
			}
			for _, app := range apps.All {
				if app.Phase != c.phase {
					t.Fatalf("%s later one is %s, want %s", c.after, app.Phase, c.phase)
				}
			}
		}
	})
}
