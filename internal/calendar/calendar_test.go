package calendar

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestPeriods(t *testing.T) {
	for _, c := range []struct {
		period           Period
		day, first, next string
	}{
		{Day, "2028-02-28", "2028-02-28", "2028-02-29"},
		{Week, "2027-01-03", "2026-12-28", "2027-01-04"},
		{Week, "2027-01-04", "2027-01-04", "2027-01-11"},
		{Month, "2026-12-31", "2026-12-01", "2027-01-01"},
		{Quarter, "2026-09-30", "2026-07-01", "2026-10-01"},
	} {
		day, _, _ := Parse(c.day)
		if first, next := c.period.First(day), c.period.Next(day); first.String() != c.first || next.String() != c.next {
			t.Errorf("the %s of %s is from %s until %s", c.period, c.day, first, next)
		}
	}
}

func TestEveryDayBeginsWhereTheLastEnds(t *testing.T) {
	// Santiago and Havana change their clocks at midnight.
	for _, name := range []string{"America/Santiago", "America/Havana", "Asia/Beirut", "Europe/Berlin", "Pacific/Kiritimati"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for d := date(2026, 1, 1); d < date(2027, 1, 1); d++ {
			if start := d.Start(zone); DateOf(start, zone) != d || DateOf(start.Add(-1), zone) != d-1 {
				t.Errorf("in %s, %s begins at %s", name, d, start)
			}
		}
	}
}
