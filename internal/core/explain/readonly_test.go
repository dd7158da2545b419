package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

func TestNoDecisionDependsOnExplain(t *testing.T) {
	const seeds, commands = 50, 150
	evictions := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			decisions := func(when enginetest.Explains) string {
				c := enginetest.NewCluster(t)
				c.SetExplains(when)
				c.PlayRandom(seed, commands)
				return c.Decisions()
			}
			without := decisions(enginetest.Never)
			if with := decisions(enginetest.Always); with != without {
				t.Errorf("without Explain the decisions are:\n%s\nand with it:\n%s", without, with)
			}
			evictions += strings.Count(without, " evict ")
		})
	}
	if evictions == 0 {
		t.Error("no history has an eviction")
	}
}
