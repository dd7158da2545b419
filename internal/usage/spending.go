package usage

import (
	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Sums returns the usage of the present period of some kinds. It reads the sheets that a report of those days does, and folds nothing.
func (b *Books) Sums(periods []calendar.Period) map[calendar.Period]Sheet {
	sums := map[calendar.Period]Sheet{}
	for _, period := range periods {
		span, _ := b.Span(period.First(b.Today), b.Today) // A period that goes back further than days are kept begins with a month.
		rows := Rows[Key]{}
		for _, sheet := range span.Sheets {
			sheet.addTo(rows)
		}
		sums[period] = encode(rows)
	}
	return sums
}

// Spending returns what every payer has used of some sums.
func Spending(sums map[calendar.Period]Sheet) map[calendar.Period]budget.Spending {
	all := map[calendar.Period]budget.Spending{}
	for period, sheet := range sums {
		all[period] = budget.Spending{}
		for key, row := range sheet.Rows() {
			spend(all[period], key, row)
		}
	}
	return all
}

// spend adds a row to its queue and to each above it, as a whole and for its user and its group.
func spend(spending budget.Spending, key Key, row Row) {
	for path, below := key.Queue, ""; path != below; path, below = parentOf(path), path {
		add(spending, budget.Payer{Queue: path}, row)
		if key.User != "" && key.User != Others {
			add(spending, budget.Payer{Queue: path, User: key.User}, row)
		}
		if key.Group != "" {
			add(spending, budget.Payer{Queue: path, Group: key.Group}, row)
		}
	}
}

func add(spending budget.Spending, payer budget.Payer, row Row) {
	if spending[payer] == nil {
		spending[payer] = map[string]resource.Hours{}
	}
	for _, cell := range row {
		if cell.Kind == Used {
			spending[payer][cell.Resource] = spending[payer][cell.Resource].Plus(cell.Hours)
		}
	}
}
