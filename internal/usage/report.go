package usage

import "github.com/allot-scheduler/allot/internal/calendar"

// Dimensions are what a report can be by. Each gives a part of a key.
var Dimensions = map[string]func(Key) string{
	"queue":     func(k Key) string { return k.Queue },
	"user":      func(k Key) string { return k.User },
	"group":     func(k Key) string { return k.Group },
	"namespace": func(k Key) string { return k.Namespace },
	"pool":      func(k Key) string { return k.Pool },
}

// Report is the sums of some rows.
type Report struct {
	Total  Row
	ByName Rows[string]
	// ByStep has the first date of each day or month of the span, with or without usage.
	ByStep Rows[calendar.Date]
}

// Report sums the rows that are wanted, by a dimension and by time.
func (s Span) Report(by func(Key) string, wanted func(Key) bool) *Report {
	report := &Report{ByName: Rows[string]{}, ByStep: Rows[calendar.Date]{}}
	for _, sheet := range s.Sheets {
		step := report.ByStep.At(s.Step.First(sheet.Date))
		for key, row := range sheet.Rows() {
			if wanted(key) {
				report.ByName.At(by(key)).AddAll(row)
				step.AddAll(row)
			}
		}
	}
	for _, row := range report.ByStep {
		report.Total.AddAll(*row)
	}
	return report
}

// Namespaces returns those that have a row.
func (s Span) Namespaces() map[string]bool {
	namespaces := map[string]bool{}
	for _, sheet := range s.Sheets {
		for key := range sheet.Rows() {
			namespaces[key.Namespace] = true
		}
	}
	return namespaces
}

// Cost is the price of the hours that were used.
func (r Row) Cost(prices map[string]float64) float64 {
	var cost float64
	for _, cell := range r {
		if price := prices[cell.Resource]; cell.Kind == Used && price > 0 {
			cost += price * cell.Hours.In(cell.Resource)
		}
	}
	return cost
}
