package text

import (
	"testing"
	"time"
)

func TestComing(t *testing.T) {
	now := time.Date(2030, 1, 1, 13, 0, 0, 0, time.FixedZone("CET", 3600))
	for wait, want := range map[time.Duration]string{
		-time.Hour:       "13:00 CET, any moment now",
		22 * time.Second: "13:00 CET, in about 20 s",
		7 * time.Minute:  "13:07 CET, in about 7 min",
		41 * time.Minute: "13:41 CET, in about 40 min",
		12 * time.Hour:   "Wed 2 Jan 01:00 CET, in about 12 h",
		70 * time.Hour:   "Fri 4 Jan 11:00 CET, in about 3 days",
	} {
		if got := Coming(now.Add(wait).UTC(), now); got != want {
			t.Errorf("%v: %q, want %q", wait, got, want)
		}
	}
}
