// Package usage counts resource-hours, and keeps them by day and by month.
//
// A Meter listens to the ledger's stream, on the engine's goroutine. It keeps what is in use under
// each Key, and turns that into hours whenever it changes. At midnight the day's rows become a Sheet,
// and at the end of a month the month's days do. Books are a copy of all sheets, for reports and for
// the store. All hours are whole numbers, so every sum is exact, in whatever order it is made.
//
// The package has no clock and no I/O. Its times are in milliseconds since 1970, but for those of the
// Journal, which sums up each application as it finishes.
package usage

import (
	"fmt"
	"maps"

	"github.com/allot-scheduler/allot/internal/calendar"
)

// How many closed sheets are kept.
const (
	KeptDays   = 90
	KeptMonths = 24
)

// Books are all usage up to some time. They never change.
type Books struct {
	// Today is the date of the open sheet, which is among the Days.
	Today calendar.Date
	// Until is the time up to which pods have been counted. It stands still while none runs.
	Until int64
	Days  map[calendar.Date]Sheet
	// Months has the months that are over, by their first date.
	Months map[calendar.Date]Sheet
}

// OldestDay is the first that is kept by itself.
func (b *Books) OldestDay() calendar.Date { return b.Today - KeptDays }

// OldestMonth is the first date of the first month that is kept.
func (b *Books) OldestMonth() calendar.Date {
	return calendar.FirstOfMonth(b.Today.Months() - KeptMonths)
}

func (b *Books) clone() *Books {
	copied := *b
	copied.Days = map[calendar.Date]Sheet{}
	copied.Months = map[calendar.Date]Sheet{}
	maps.Copy(copied.Days, b.Days)
	maps.Copy(copied.Months, b.Months)
	return &copied
}

// FilledFrom returns the books with the sheets of others, for the closed days and months for which they have none.
func (b *Books) FilledFrom(other *Books) *Books {
	filled := b.clone()
	gained := map[calendar.Date]bool{} // by the first date of a month
	for day, sheet := range other.Days {
		if b.Days[day] == nil && day >= b.OldestDay() && day < b.Today {
			filled.Days[day] = sheet
			gained[calendar.Month.First(day)] = true
		}
	}
	for first, sheet := range other.Months {
		if b.Months[first] == nil && first >= b.OldestMonth() && calendar.Month.Next(first) <= b.Today {
			filled.Months[first] = sheet
		}
	}
	for first := range gained {
		if first >= b.OldestDay() && calendar.Month.Next(first) <= b.Today {
			filled.closeMonth(first)
		}
	}
	return filled
}

// turnPage makes the next day the open one. It closes the month if that ends too, and drops what is too old.
func (b *Books) turnPage() {
	first := calendar.Month.First(b.Today)
	b.Today++
	if b.Today == calendar.Month.Next(first) {
		b.closeMonth(first)
	}
	maps.DeleteFunc(b.Days, func(day calendar.Date, s Sheet) bool { return day < b.OldestDay() || s == nil })
	maps.DeleteFunc(b.Months, func(month calendar.Date, s Sheet) bool { return month < b.OldestMonth() || s == nil })
}

func (b *Books) closeMonth(first calendar.Date) {
	rows := Rows[Key]{}
	for day := first; day < calendar.Month.Next(first); day++ {
		b.Days[day].addTo(rows)
	}
	b.Months[first], _ = seal(rows)
}

// Span is some sheets that follow each other, and what they are summed by in a chart.
type Span struct {
	First, Last calendar.Date
	// Step is calendar.Day if all days are kept, and else calendar.Month.
	Step   calendar.Period
	Sheets []Dated
}

// Dated is a sheet with its first date.
type Dated struct {
	Date calendar.Date
	Sheet
}

// Span returns the sheets from one date to another, both included, as far as the books go.
// It fails if that takes a part of a month whose days are no longer kept.
func (b *Books) Span(first, last calendar.Date) (Span, error) {
	span := Span{First: max(first, b.OldestMonth()), Last: min(last, b.Today), Step: calendar.Day}
	for day := span.First; day <= span.Last; day++ {
		if day >= b.OldestDay() {
			span.Sheets = append(span.Sheets, Dated{day, b.Days[day]})
			continue
		}
		end := calendar.Month.Next(day) - 1
		if day != calendar.Month.First(day) || end > span.Last {
			return Span{}, fmt.Errorf("single days are kept only from %s; ask for the whole of %.7s", b.OldestDay(), day)
		}
		span.Step = calendar.Month
		span.Sheets = append(span.Sheets, Dated{day, b.Months[day]})
		day = end
	}
	return span, nil
}
