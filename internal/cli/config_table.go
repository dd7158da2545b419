package cli

import (
	"bytes"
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
	}
	writeSettings(&page, config)
	_, err := page.WriteTo(out)
	return err
}

// addRows leaves out the queues that may not use the pool, unless one below them may.
func (t *capacityTable) addRows(table *text.Table, q *inspect.Queue, depth int, open bool) {
	if !open && depth > 0 && !namesPool(q.Spec, t.pool) {
		return
	}
	guaranteed, most := t.configured(&q.Spec.Terms)
	effective := t.effective(q)
	names := slices.Concat(t.resources, slices.Collect(maps.Keys(guaranteed.ByName)), slices.Collect(maps.Keys(most.ByName)))
	slices.Sort(names)
	label := strings.Repeat("  ", depth) + q.Spec.Name
	for _, name := range slices.Compact(names) {
		t.addRow(table, configuredText(t.lendable(&q.Spec.Terms), name), label, name,
			configuredText(guaranteed, name), effectiveText(effective.Guarantee, name),
			configuredText(most, name), effectiveText(effective.Max, name))
		label = ""
	}
	_, named := q.Spec.Pools[t.pool]
	for _, child := range q.Children {
		t.addRows(table, child, depth+1, open || named)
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
	return isSet(t.lendable(&spec.Terms)) || slices.ContainsFunc(spec.Children, t.limitsLending)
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
