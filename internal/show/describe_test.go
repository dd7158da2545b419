package show

import (
	"strings"
	"testing"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func TestPagesShowWhatProtectsWork(t *testing.T) {
	guarded := v1.Queue{MinRuntimeSeconds: 600, MaxGangTimeoutSeconds: 3600, Capacity: v1.Capacity{
		Usage:     v1.Usage{Used: v1.Resources{"vcore": 1000, "pods": 1}, Unevictable: v1.Resources{"vcore": 1000, "pods": 1}},
		Guarantee: v1.Resources{"vcore": 8000}, Lendable: v1.Resources{"vcore": 2000}, Kept: v1.Resources{"vcore": 5000},
		ConfiguredLendable: map[string]string{"*": "25%"},
	}}
	plain := v1.Queue{Capacity: v1.Capacity{Max: v1.Resources{"vcore": 8000}}}
	pods := v1.PodList{Items: []v1.Pod{{Name: "safe", State: "Running", Unevictable: true}, {Name: "vip", State: "Held", Nominated: true}}}
	why := v1.Why{Blocks: []v1.Block{{Obstacle: &v1.Obstacle{Message: "Preemption is turned off."}}}}
	for want, page := range map[string]Page{
		"Minimum runtime: 10m0s Max gang time-out: 1h0m0s":                                            Queue(guarded),
		"MAX LENDABLE KEPT UNEVICTABLE pods 1 0 <none> <none> all 0 1 vcore 1 0 8 <none> 2 (25%) 5 1": Queue(guarded),
		"GUARANTEE MAX vcore":                   Queue(plain),
		"safe Running,Unevictable":              Pods(pods),
		"vip Kept for another scheduler":        Pods(pods),
		"Preemption: Preemption is turned off.": Why(why),
		"Recovery: No queue takes":              Application(v1.ApplicationDetail{Application: v1.Application{Recovery: true}}),
	} {
		var out strings.Builder
		if err := page.Write(&out); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("want %q in\n%s", want, &out)
		}
	}
}
