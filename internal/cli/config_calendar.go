package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

// writeBudgets writes the budgets as they are configured, if there are any.
func writeBudgets(page *bytes.Buffer, config *queue.Config) {
	table := text.Table{RightFrom: 4}
	table.Add("BUDGET OF", "FOR", "RESOURCE", "PERIOD", "HOURS")
	addBudgets(&table, config.Root, config.Root.Name)
	if len(table.Rows) > 1 {
		page.WriteString("\n" + table.String())
	}
}

func addBudgets(table *text.Table, spec *queue.Spec, path string) {
	addBudget(table, path, "all", spec.Budget)
	for _, limit := range spec.Limits {
		if len(limit.Users) > 0 {
			addBudget(table, path, "user "+strings.Join(limit.Users, ","), limit.Budget)
		}
		if len(limit.Groups) > 0 {
			addBudget(table, path, "group "+strings.Join(limit.Groups, ","), limit.Budget)
		}
	}
	if spec.Template != nil {
		addBudget(table, path+".*", "all", spec.Template.Budget)
	}
	for _, child := range spec.Children {
		addBudgets(table, child, path+"."+child.Name)
	}
}

func addBudget(table *text.Table, path, whom string, spec *budget.Spec) {
	if spec == nil {
		return
	}
	for _, limit := range spec.Limits {
		table.Add(path, whom, limit.Resource, string(spec.Period), resource.RoundHours(limit.Hours.In(limit.Resource)))
	}
}

// writeWindows writes the windows as they are configured, if there are any.
func writeWindows(page *bytes.Buffer, config *queue.Config) {
	if len(config.Windows) == 0 {
		return
	}
	var table text.Table
	table.Add("WINDOW", "FOR", "START", "DURATION", "LEAD", "EVICTS", "NODES")
	for i := range config.Windows {
		w := &config.Windows[i]
		table.Add(w.Name, cmp.Or(w.Queue, "maintenance"), windowStart(w), w.Duration.String(), w.Lead.String(), strconv.FormatBool(w.Evict), windowNodes(w))
	}
	page.WriteString("\n" + table.String())
}

func windowStart(w *window.Spec) string {
	if weekly := w.Weekly; weekly != nil {
		return fmt.Sprintf("%s %02d:%02d %s", weekly.Day, weekly.Hour, weekly.Minute, weekly.Zone)
	}
	return w.Start.Format("2006-01-02 15:04 ") + w.Start.Location().String()
}

func windowNodes(w *window.Spec) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(w.Selector)) {
		terms = append(terms, key+"="+w.Selector[key])
	}
	return cmp.Or(strings.Join(append(terms, w.Nodes...), ","), "all")
}
