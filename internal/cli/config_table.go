package cli

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

// capacityTable is the queues' capacities in one pool, or over all pools.
type capacityTable struct {
	title     string
	pool      string // empty for the total
	open      bool   // every queue may use the pool
	resources []string
	lending   bool // some queue limits what it lends here, so there is a column for that
}

// writeCapacities writes a table for each pool, and their total if there are
// several. A queue has a row for each notable resource that the pool has, and
// for each that its own terms name. The other settings follow.
func writeCapacities(out io.Writer, config *queue.Config, root *inspect.Queue, notable func(string) bool) error {
	tables := []capacityTable{{pool: queue.DefaultPool, open: true}}
	for _, pool := range config.Pools {
		title := "Pool " + pool.Name + " (exclusive)"
		if pool.Lending {
			title = "Pool " + pool.Name + " (lending)"
		}
		tables = append(tables, capacityTable{title: title, pool: pool.Name, open: pool.Lending})
	}
	if len(tables) > 1 {
		tables[0].title = "Pool " + queue.DefaultPool
		tables = append(tables, capacityTable{title: "All pools", open: true})
	}
	var page bytes.Buffer
	for i, t := range tables {
		if i > 0 {
			page.WriteString("\n")
		}
		if t.title != "" {
			page.WriteString(t.title + "\n")
		}
		for _, amount := range t.effective(root).Max {
			if notable(amount.Name) {
				t.resources = append(t.resources, amount.Name)
			}
		}
		if len(t.resources) == 0 {
			t.resources = []string{resource.MemoryName, resource.VCoreName}
		}
		var table text.Table
		t.lending = t.limitsLending(root.Spec)
		t.addRow(&table, "LENDABLE", "QUEUE", "RESOURCE", "GUARANTEED", "EFFECTIVE", "MAX", "EFFECTIVE")
		t.addRows(&table, root, 0, t.open)
		page.WriteString(table.String())
		t.writeShrunk(&page, root)
	}
	writeSettings(&page, config)
	writeBudgets(&page, config)
	writeWindows(&page, config)
	_, err := page.WriteTo(out)
	return err
}

// addRows leaves out the queues that may not use the pool, unless one below them may.
func (t *capacityTable) addRows(table *text.Table, q *inspect.Queue, depth int, open bool) {
	if !open && depth > 0 && !namesPool(q.Spec, t.pool) {
		return
	}
	effective := t.effective(q)
	t.addTerms(table, strings.Repeat("  ", depth)+q.Spec.Name, &q.Spec.Terms, &effective)
	_, named := q.Spec.Pools[t.pool]
	for _, child := range q.Children {
		t.addRows(table, child, depth+1, open || named)
	}
	if template := q.Spec.Template; template != nil {
		if _, namedThere := template.Pools[t.pool]; open || named || namedThere {
			t.addTerms(table, strings.Repeat("  ", depth+1)+"(template)", template, nil)
		}
	}
}

// addTerms adds a row for each resource. A template has no effective capacity, which depends on how many queues are made of it.
func (t *capacityTable) addTerms(table *text.Table, label string, terms *queue.Terms, effective *inspect.Capacity) {
	guaranteed, most := t.configured(terms)
	names := slices.Concat(t.resources, slices.Collect(maps.Keys(guaranteed.ByName)), slices.Collect(maps.Keys(most.ByName)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		effectiveGuarantee := "-"
		effectiveMax := "-"
		if effective != nil {
			effectiveGuarantee = effectiveText(effective.Guarantee, name)
			effectiveMax = effectiveText(effective.Max, name)
		}
		t.addRow(table, configuredText(t.lendable(terms), name), label, name,
			configuredText(guaranteed, name), effectiveGuarantee, configuredText(most, name), effectiveMax)
		label = ""
	}
}

// writeShrunk writes a line for each parent and resource where the children get less than the amounts that they are guaranteed.
func (t *capacityTable) writeShrunk(page *bytes.Buffer, parent *inspect.Queue) {
	asked := map[string]int64{}
	given := map[string]int64{}
	for _, child := range parent.Children {
		guaranteed, _ := t.configured(&child.Spec.Terms)
		for name, share := range guaranteed.ByName {
			if share.Form == queue.Absolute {
				amount, _ := t.effective(child).Guarantee.Get(name)
				asked[name] = resource.Sum(asked[name], share.Amount)
				given[name] = resource.Sum(given[name], amount)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if given[name] < asked[name] {
			fmt.Fprintf(page, "The guarantees of %s below %s have shrunk to fit: they ask for %s, and get %s.\n",
				text.Safe(name), parent.Path, resource.Format(name, asked[name]), resource.Round(name, given[name]))
		}
	}
	for _, child := range parent.Children {
		t.writeShrunk(page, child)
	}
}

func (t *capacityTable) addRow(table *text.Table, lendable string, cells ...string) {
	if t.lending {
		cells = append(cells, lendable)
	}
	table.Add(cells...)
}

// limitsLending reports whether a queue, or one below it, limits what it lends in the table's pool.
func (t *capacityTable) limitsLending(spec *queue.Spec) bool {
	inTemplate := spec.Template != nil && isSet(t.lendable(spec.Template))
	return inTemplate || isSet(t.lendable(&spec.Terms)) || slices.ContainsFunc(spec.Children, t.limitsLending)
}

func (t *capacityTable) lendable(terms *queue.Terms) queue.Capacity {
	if t.pool == queue.DefaultPool && isSet(terms.Lendable) {
		return terms.Lendable
	}
	return terms.Pools[t.pool].Lendable
}

func isSet(c queue.Capacity) bool { return c.Every != nil || len(c.ByName) > 0 }

// namesPool reports whether a queue, or a queue or template below it, names a pool.
func namesPool(spec *queue.Spec, pool string) bool {
	_, named := spec.Pools[pool]
	if spec.Template != nil && !named {
		_, named = spec.Template.Pools[pool]
	}
	return named || slices.ContainsFunc(spec.Children, func(child *queue.Spec) bool { return namesPool(child, pool) })
}

func (t *capacityTable) effective(q *inspect.Queue) inspect.Capacity {
	if t.pool == "" {
		return q.Capacity
	}
	return q.In(t.pool)
}

// configured returns the settings that bear on the table's pool.
func (t *capacityTable) configured(terms *queue.Terms) (guaranteed, most queue.Capacity) {
	if t.pool == "" {
		most.ByName = maps.Clone(terms.Max.ByName)
		maps.DeleteFunc(most.ByName, func(_ string, s queue.Share) bool { return s.Form != queue.Absolute })
		return guaranteed, most
	}
	guaranteed = terms.Pools[t.pool].Guaranteed
	most = terms.Pools[t.pool].Max
	if t.pool == queue.DefaultPool && !isSet(guaranteed) {
		guaranteed = terms.Guaranteed
	}
	if !isSet(most) {
		most = terms.Max
	}
	return guaranteed, most
}

func configuredText(c queue.Capacity, name string) string {
	share, ok := c.ByName[name]
	if c.Every != nil {
		share = *c.Every
		ok = true
	}
	unit := map[queue.Form]string{queue.Percent: "%", queue.Weight: "w"}[share.Form]
	switch {
	case !ok:
		return "-"
	case unit == "":
		return resource.Format(name, share.Amount)
	}
	return strconv.FormatFloat(share.Ratio, 'f', -1, 64) + unit
}

func effectiveText(list resource.List, name string) string {
	amount, _ := list.Get(name)
	return resource.Round(name, amount)
}
