package work_test

import (
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

func TestAMeterCountsSinceItWasReset(t *testing.T) {
	var m work.Meter
	m.Add(work.Trial)
	m.Add(1)
	if m.Done() != work.Trial+1 {
		t.Errorf("it has counted %d", m.Done())
	}
	m.Reset()
	m.Add(2)
	if m.Done() != 2 {
		t.Errorf("after a reset it has counted %d", m.Done())
	}
}

func TestTrialsEndAStepSoonerThanPlainPods(t *testing.T) {
	startedInOneStep := func(settings string) int {
		c := enginetest.NewCluster(t)
		c.Configure("queues: [{name: a}]")
		return strings.Count(c.Play("node n count=100\npod p queue=a count=100 "+settings+"\nstep 1000"), "start")
	}
	if plain := startedInOneStep(""); plain != 100 {
		t.Errorf("a step has started %d of 100 plain pods", plain)
	}
	if tried := startedInOneStep("apart=port"); tried == 0 || tried > 50 {
		t.Errorf("a step has started %d of 100 pods that each need a trial", tried)
	}
}
