package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/usage"
)

var usageParameters = []parameter{
	{"by", "queue, which is the default, or user, group, namespace or pool."},
	{"from", "The first day, such as 2026-03-01, or the first month, such as 2026-03. By default the month of to."},
	{"to", "The last day or month. By default today."},
	inQueue,
	inPool,
	{"user", "Only this user's."},
	{"namespace", "Only in this namespace."},
	{"format", "json, which is the default, or csv for the items alone."},
}

func (c *call) getUsage() (any, error) {
	format, err := c.oneOf("format", "json", "csv")
	if err != nil {
		return nil, err
	}
	answer, err := c.usage()
	if err != nil || format != "csv" {
		return answer, err
	}
	c.Writer.Header().Set("Content-Type", "text/csv; charset=UTF-8")
	c.Writer.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	_ = answer.WriteCSV(c.Writer) // A client that has gone cannot be told of an error.
	return route.Written{}, nil
}

func (c *call) usage() (*v1.UsageReport, error) {
	by, err := c.oneOf("by", slices.Sorted(maps.Keys(usage.Dimensions))...)
	if err != nil {
		return nil, err
	}
	books, err := c.Views.Usage(c.Context())
	if err != nil {
		return nil, err
	}
	span, err := c.spanOf(books.Books)
	if err != nil {
		return nil, route.Fail(http.StatusBadRequest, "%v", err)
	}
	wanted, err := c.wantedUsage(span)
	if err != nil {
		return nil, err
	}
	row := func(name string, r usage.Row) v1.UsageRow {
		return v1.UsageRow{
			Name: name, Used: r.Hours(usage.Used), Held: r.Hours(usage.Held), Withheld: r.Hours(usage.Withheld), Lost: r.Hours(usage.Lost),
			Cost: r.Cost(books.Prices),
		}
	}
	by = cmp.Or(by, "queue")
	report := span.Report(usage.Dimensions[by], wanted)
	return &v1.UsageReport{
		From: span.First.String(), To: span.Last.String(), TimeZone: books.Zone().String(), By: by, Step: string(span.Step),
		Partial: !c.SeesAll(), Priced: len(books.Prices) > 0, Currency: books.Currency, Total: row("total", report.Total),
		Items: convert(slices.Sorted(maps.Keys(report.ByName)), func(name string) v1.UsageRow { return row(name, *report.ByName[name]) }),
		Steps: convert(slices.Sorted(maps.Keys(report.ByStep)), func(day calendar.Date) v1.UsageRow { return row(day.String(), *report.ByStep[day]) }),
	}, nil
}

// spanOf reads from and to.
func (c *call) spanOf(books *usage.Books) (usage.Span, error) {
	_, last, err := calendar.Parse(cmp.Or(c.Query("to"), books.Today.String()))
	if err != nil {
		return usage.Span{}, fmt.Errorf("to: %w", err)
	}
	first, _, err := calendar.Parse(cmp.Or(c.Query("from"), calendar.Month.First(last).String()))
	switch {
	case err != nil:
		return usage.Span{}, fmt.Errorf("from: %w", err)
	case first > last:
		return usage.Span{}, fmt.Errorf("from is %s, which is after %s", first, last)
	case first > books.Today:
		return usage.Span{}, fmt.Errorf("%s is in the future: today is %s", first, books.Today)
	case last < books.OldestMonth():
		return usage.Span{}, fmt.Errorf("usage is kept from %s on", books.OldestMonth())
	}
	return books.Span(first, last)
}

// wantedUsage returns a test of whether a row is asked for, and may be seen.
func (c *call) wantedUsage(span usage.Span) (func(usage.Key) bool, error) {
	inQueue := c.inQueue()
	pool := c.Query("pool")
	user := c.Query("user")
	namespace := c.Query("namespace")
	var visible map[string]bool // nil for all
	if !c.SeesAll() {
		visible = span.Namespaces()
		maps.DeleteFunc(visible, func(name string, _ bool) bool { return name == usage.Others || namespace != "" && name != namespace })
		if err := c.AskOf(slices.Collect(maps.Keys(visible))); err != nil {
			return nil, err
		}
		maps.DeleteFunc(visible, func(name string, _ bool) bool { return !c.Sees(name) })
	}
	return func(key usage.Key) bool {
		return (visible == nil || visible[key.Namespace]) &&
			inQueue(key.Queue) && (pool == "" || key.Pool == pool) &&
			(user == "" || key.User == user) && (namespace == "" || key.Namespace == namespace)
	}, c.Undecided()
}
