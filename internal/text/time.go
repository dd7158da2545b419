package text

import (
	"fmt"
	"math"
	"time"
)

// About writes a wait as roughly as a forecast deserves, as in "in about 40 min".
func About(wait time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case wait < 5*time.Second:
		return "any moment now"
	case wait < time.Minute:
		return fmt.Sprintf("in about %.0f s", wait.Round(5*time.Second).Seconds())
	case wait < 20*time.Minute:
		return fmt.Sprintf("in about %.0f min", wait.Minutes())
	case wait < 100*time.Minute:
		return fmt.Sprintf("in about %.0f min", wait.Round(5*time.Minute).Minutes())
	case wait < 2*day:
		return fmt.Sprintf("in about %.0f h", wait.Hours())
	}
	return fmt.Sprintf("in about %.0f days", math.Round(wait.Hours()/24))
}

// Coming writes a time that lies ahead in the zone of now, with how far off it is, as in "14:05 CET, in about 40 min".
func Coming(t, now time.Time) string {
	if t.Before(now) {
		t = now
	}
	t = t.In(now.Location())
	layout := "15:04 MST"
	if t.Format(time.DateOnly) != now.Format(time.DateOnly) {
		layout = "Mon 2 Jan " + layout
	}
	return t.Format(layout) + ", " + About(t.Sub(now))
}
