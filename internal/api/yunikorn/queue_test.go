package yunikorn

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

func TestHeadroomIsInWholeDevices(t *testing.T) {
	const gpu = "nvidia.com/gpu"
	var root inspect.Queue
	root.Max = resource.ListOf(map[string]int64{gpu: 8 * resource.Whole})
	root.Used = resource.ListOf(map[string]int64{gpu: 2*resource.Whole + resource.Whole/2})
	if got := headroom(&root)[gpu]; got != 5 {
		t.Errorf("with 2.5 of 8 in use, it is %d", got)
	}
}
