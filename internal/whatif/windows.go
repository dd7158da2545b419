package whatif

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// noteWindows names the windows whose start a longer horizon would show.
func (a *asking) noteWindows(config *queue.Config) {
	for i := range config.Windows {
		spec := &config.Windows[i]
		ahead := spec.Next(a.now).Start.Sub(a.now)
		if ahead > a.Horizon && ahead+settling <= MaxHorizon {
			a.note("Window %s opens in %v, which is past the horizon. A longer --horizon shows what it does.", spec.Name, ahead.Round(time.Second))
		}
	}
}
