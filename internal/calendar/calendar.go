// Package calendar has the dates and the periods by which usage is counted. It has no clock.
package calendar

import (
	"fmt"
	"time"
)

const secondsInADay = 24 * 60 * 60

// Date is a day of the calendar, in no time zone. It counts days from 1970-01-01.
type Date int

// DateOf returns the date that a time has in a zone.
func DateOf(t time.Time, zone *time.Location) Date { return date(t.In(zone).Date()) }

func date(year int, month time.Month, day int) Date {
	return Date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsInADay)
}

func (d Date) inUTC() time.Time { return time.Unix(int64(d)*secondsInADay, 0).UTC() }

// Parse reads a day such as 2026-03-31 or a month such as 2026-03, and returns its first and its last date.
func Parse(text string) (first, last Date, err error) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		first = DateOf(day, time.UTC)
		return first, first, nil
	}
	month, err := time.Parse("2006-01", text)
	if err != nil {
		return 0, 0, fmt.Errorf("%.40q is neither a day such as 2026-03-31 nor a month such as 2026-03", text)
	}
	first = DateOf(month, time.UTC)
	return first, Month.Next(first) - 1, nil
}

func (d Date) String() string { return d.inUTC().Format(time.DateOnly) }

// Start returns the first instant of the date in a zone.
func (d Date) Start(zone *time.Location) time.Time {
	year, month, day := d.inUTC().Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if DateOf(start, zone) < d {
		// The clocks skip this midnight, so the day begins when they change.
		_, start = start.ZoneBounds()
	}
	return start
}

// Months counts the months from January 1970 to that of the date.
func (d Date) Months() int {
	year, month, _ := d.inUTC().Date()
	return 12*(year-1970) + int(month-time.January)
}

// FirstOfMonth is the inverse of Months.
func FirstOfMonth(months int) Date { return date(1970, time.January+time.Month(months), 1) }

// Period is a kind of span of whole days.
type Period string

// The periods. A week begins on Monday, and a quarter in January, April, July or October.
const (
	Day     Period = "day"
	Week    Period = "week"
	Month   Period = "month"
	Quarter Period = "quarter"
)

// Periods are all of them, the shortest first.
var Periods = []Period{Day, Week, Month, Quarter}

// First returns the first date of the period that a date is in.
func (p Period) First(d Date) Date {
	switch p {
	case Week:
		return d - Date(d.inUTC().Weekday()+6)%7
	case Month:
		return FirstOfMonth(d.Months())
	case Quarter:
		return FirstOfMonth(d.Months() / 3 * 3)
	}
	return d
}

// Next returns the first date of the period after the one that a date is in.
func (p Period) Next(d Date) Date {
	first := p.First(d)
	switch p {
	case Week:
		return first + 7
	case Month:
		return FirstOfMonth(first.Months() + 1)
	case Quarter:
		return FirstOfMonth(first.Months() + 3)
	}
	return first + 1
}
