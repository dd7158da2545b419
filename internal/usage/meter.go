package usage

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Meter counts hours. It is a ledger.Listener and a ledger.HoldListener, and hears nothing until it is opened.
// It is not safe for concurrent use.
type Meter struct {
	label func(*queue.Identity) string

	books *Books // nil until it is opened; the open sheet is in today
	today Rows[Key]
	zone  *time.Location
	// now never goes back, and midnight is the end of the open day.
	now, midnight int64

	flows     map[Key]*flow
	withheld  []ledger.Charge
	counters  Rows[Series]
	rewritten bool
}

// Series is what a counter for Prometheus is kept by.
type Series struct{ Queue, Pool string }

// flow is what is in use under a key. Its hours have been entered up to a time.
type flow struct {
	series  Series
	amounts [Lost]resource.List
	since   int64
}

// NewMeter returns a meter that is not open. Label gives the queue in whose series one is counted.
func NewMeter(label func(*queue.Identity) string) *Meter {
	return &Meter{label: label, counters: Rows[Series]{}}
}

func millis(micros int64) int64 { return micros / 1000 }

func keyOf(c *ledger.Charge) Key {
	return Key{Queue: c.Queue.Path, User: c.User, Group: c.Group, Namespace: c.Namespace, Pool: c.Pool}
}

// Opened reports whether the meter counts.
func (m *Meter) Opened() bool { return m.books != nil }

// Open has the meter go on from some books, and forget any that it had. It is given all
// charges that stand now. It counts each pod from where the books end, or from its start if that is later.
func (m *Meter) Open(now time.Time, zone *time.Location, books *Books, charges iter.Seq[ledger.Charge]) {
	m.books = books.clone()
	m.rewritten = true
	m.today = Rows[Key]{}
	books.Days[books.Today].addTo(m.today)
	m.flows = map[Key]*flow{}
	m.withheld = nil
	m.zone = zone
	m.midnight = (books.Today + 1).Start(zone).UnixMilli()
	m.now = max(books.Until, min(books.Today.Start(zone).UnixMilli(), now.UnixMilli()))

	// The past is played again, so that each hour is entered on its own day. Counters are of this process alone.
	counters := m.counters
	m.counters = Rows[Series]{}
	var holds []ledger.Charge
	for _, charge := range slices.SortedFunc(charges, func(a, b ledger.Charge) int { return cmp.Compare(a.Began, b.Began) }) {
		if charge.Node == "" {
			holds = append(holds, charge)
			continue
		}
		m.advance(min(millis(charge.Began), now.UnixMilli()))
		m.change(Used, &charge, 1)
	}
	m.advance(now.UnixMilli())
	m.enterAll()
	m.counters = counters
	for _, hold := range holds {
		m.change(Held, &hold, 1)
	}
}

// SetZone has the open day, and all later ones, end at midnight in a zone. No day is opened twice.
func (m *Meter) SetZone(now time.Time, zone *time.Location) {
	if !m.Opened() {
		return
	}
	m.advance(now.UnixMilli())
	m.zone = zone
	m.midnight = max(m.now, (m.books.Today + 1).Start(zone).UnixMilli())
}

// Application implements ledger.Listener.
func (*Meter) Application(ledger.ApplicationEntry) {}

// Pod implements ledger.Listener.
func (m *Meter) Pod(entry ledger.PodEntry) {
	if !m.Opened() {
		return
	}
	m.advance(millis(entry.Time))
	if entry.After.Node != "" {
		m.change(Used, &entry.After, 1)
	}
	if entry.Before.Node != "" {
		m.change(Used, &entry.Before, -1)
	}
	if before := &entry.Before; entry.Cause != nil && before.Queue != nil {
		m.enter(keyOf(before), m.seriesOf(before), Lost, before.Request, m.now-millis(before.Began))
	}
}

// Hold implements ledger.HoldListener.
func (m *Meter) Hold(at int64, before, after ledger.Charge) {
	if !m.Opened() {
		return
	}
	m.advance(millis(at))
	m.change(Held, &after, 1)
	m.change(Held, &before, -1)
}

// SetWithheld gives all room that is withheld from now on.
func (m *Meter) SetWithheld(now time.Time, withheld []ledger.Charge) {
	m.advance(now.UnixMilli())
	for i := range withheld {
		m.change(Withheld, &withheld[i], 1)
	}
	for i := range m.withheld {
		m.change(Withheld, &m.withheld[i], -1)
	}
	m.withheld = withheld
}

func (m *Meter) seriesOf(c *ledger.Charge) Series { return Series{m.label(c.Queue), c.Pool} }

// change has a charge count from now on if sign is 1, and no longer if sign is -1. One with no queue never counts.
func (m *Meter) change(kind Kind, c *ledger.Charge, sign int64) {
	if c.Queue == nil {
		return
	}
	key := keyOf(c)
	f := m.flows[key]
	if f == nil {
		f = &flow{series: m.seriesOf(c), since: m.now}
		m.flows[key] = f
	}
	m.enterFlow(key, f)
	f.amounts[kind].Add(c.Request, sign)
	if f.dry() {
		delete(m.flows, key)
	}
}

func (f *flow) dry() bool {
	flows := func(amount resource.Amount) bool { return amount.Value != 0 }
	return !slices.ContainsFunc(f.amounts[:], func(list resource.List) bool { return slices.ContainsFunc(list, flows) })
}

func (m *Meter) enterFlow(key Key, f *flow) {
	for kind := range Lost {
		m.enter(key, f.series, kind, f.amounts[kind], m.now-f.since)
	}
	f.since = m.now
}

func (m *Meter) enter(key Key, series Series, kind Kind, amounts resource.List, millis int64) {
	if millis <= 0 || len(amounts) == 0 {
		return
	}
	m.today.At(key).addFor(kind, amounts, millis)
	m.counters.At(series).addFor(kind, amounts, millis)
	m.books.Until = m.now
}

func (m *Meter) enterAll() {
	for key, f := range m.flows {
		m.enterFlow(key, f)
	}
}

// advance sets the time, and closes each day that has ended by then.
func (m *Meter) advance(now int64) {
	for now >= m.midnight {
		m.now = max(m.now, m.midnight)
		m.sealToday()
		m.books.turnPage()
		m.rewritten = true // The month may have been folded.
		m.today = Rows[Key]{}
		m.midnight = (m.books.Today + 1).Start(m.zone).UnixMilli()
	}
	m.now = max(m.now, now)
}

func (m *Meter) sealToday() {
	m.enterAll()
	sheet, folded := seal(m.today)
	m.books.Days[m.books.Today] = sheet
	m.rewritten = m.rewritten || folded
}

// TakeRewritten reports whether the books may have changed, since the last call, by more than the hours that have passed.
func (m *Meter) TakeRewritten() bool {
	rewritten := m.rewritten
	m.rewritten = false
	return rewritten
}

// Books returns all usage up to now. The meter must be open.
func (m *Meter) Books(now time.Time) *Books {
	m.advance(now.UnixMilli())
	m.sealToday()
	return m.books.clone()
}

// Counters returns the hours since the meter was made, and forgets the queues that no longer have series.
func (m *Meter) Counters(now time.Time, hasSeries func(queue string) bool) map[Series]Row {
	if m.Opened() {
		m.advance(now.UnixMilli())
		m.enterAll()
	}
	maps.DeleteFunc(m.counters, func(series Series, _ *Row) bool { return !hasSeries(series.Queue) })
	counters := make(map[Series]Row, len(m.counters))
	for series, row := range m.counters {
		counters[series] = slices.Clone(*row)
	}
	return counters
}
