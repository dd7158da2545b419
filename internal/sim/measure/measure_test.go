package measure

import (
	"math"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

func TestPercentilesAreExactUntilThereAreVeryManyValues(t *testing.T) {
	for count, tolerance := range map[int]float64{1: 0, 7: 0, 1000: 0, 4 * exactValues: 0.001} {
		var s spread
		for i := range count {
			s.add(time.Duration(count-i) * time.Second)
		}
		for percent, got := range s.percentiles() {
			if want := max(1, math.Ceil(float64(percent*count)/100)); math.Abs(got-want) > tolerance*want {
				t.Errorf("p%d of 1 to %d is %v, want %v", percent, count, got, want)
			}
		}
		if len(s.counts) > exactValues {
			t.Errorf("%d values are kept", len(s.counts))
		}
	}
}

func TestAChartKeepsTheAreaAsItsStepsGrow(t *testing.T) {
	m := New(resource.List{{Name: "vcore", Value: 10}}, true)
	leaf := m.Tally("root.a.b")
	leaf.Use([]int64{4}, 1)
	m.Now = 3 * time.Second
	leaf.Use([]int64{2}, 1)
	m.Now = 500 * time.Second
	leaf.Use([]int64{6}, -1)
	m.Now = 1000 * time.Second
	const area = 4*3 + 6*497
	for _, q := range m.Figures() {
		used, sum := q.Chart.Used["vcore"], 0.0
		for _, mean := range used {
			sum += mean * q.Chart.Step
		}
		if math.Abs(sum-area) > 1e-6 || q.Utilization["vcore"] != area/1e4 || len(used) > steps || used[0] != 4 || used[len(used)-1] != 0 {
			t.Errorf("%s: area %v, utilisation %v, %d steps from %v", q.Queue, sum, q.Utilization, len(used), used[0])
		}
	}
}
