package usage

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

func pathOf(q *queue.Identity) string { return q.Path }

func charge(user string, millicores int64, began time.Time) ledger.Charge {
	return ledger.Charge{
		Request: resource.List{{Name: "vcore", Value: millicores}}, Node: "n", Began: began.UnixMicro(), Pool: "default", Namespace: "ns",
		Account: ledger.Account{Queue: &queue.Identity{Path: "root.a"}, User: user},
	}
}

func opened(now time.Time, zone *time.Location) *Meter {
	m := NewMeter(pathOf)
	m.Open(now, zone, &Books{Today: calendar.DateOf(now, zone)}, slices.Values([]ledger.Charge(nil)))
	return m
}

func report(t interface{ Fatal(...any) }, books *Books, first, last calendar.Date) *Report {
	span, err := books.Span(first, last)
	if err != nil {
		t.Fatal(err)
	}
	return span.Report(Dimensions["user"], func(Key) bool { return true })
}

// Pods start, are resized and end, over days on which the clocks change and a month ends.
// Now and then a new meter goes on from books that are behind, though by no change of a pod but its start.
func TestEachDayEqualsANaiveSum(t *testing.T) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	rapid.Check(t, func(t *rapid.T) {
		now := time.Date(2027, 3, 26, 7, 0, 0, 0, zone)
		m := opened(now, zone)
		stored := m.Books(now)
		running := map[string]ledger.Charge{}
		want := map[calendar.Date]int64{}
		for range 30 {
			for range rapid.IntRange(0, 20).Draw(t, "hours") {
				for _, c := range running {
					want[calendar.DateOf(now, zone)] += c.Request[0].Value
				}
				now = now.Add(time.Hour)
			}
			user := rapid.SampledFrom([]string{"ann", "bob", "cy"}).Draw(t, "user")
			before, runs := running[user]
			switch rapid.IntRange(0, 2).Draw(t, "action") {
			case 0:
				m = NewMeter(pathOf)
				m.Open(now, zone, stored, maps.Values(running))
				continue
			case 1:
				running[user] = charge(user, rapid.Int64Range(1, 4000).Draw(t, "size"), now)
			default:
				delete(running, user)
			}
			m.Pod(ledger.PodEntry{Time: now.UnixMicro(), Before: before, After: running[user]})
			if runs {
				stored = m.Books(now)
			}
		}
		books := m.Books(now)
		var march int64
		for day := calendar.Month.First(books.Today - 31); day <= books.Today; day++ {
			var got resource.Hours
			for _, row := range books.Days[day].Rows() {
				got = got.Plus(row[0].Hours)
			}
			if got != resource.HoursOf(want[day], 3_600_000) {
				t.Fatalf("%s has %v hours, want %d thousandths", day, got.In("vcore"), want[day])
			}
			if strings.HasPrefix(day.String(), "2027-03") {
				march += want[day]
			}
		}
		var got resource.Hours
		for _, row := range books.Months[calendar.FirstOfMonth(57*12+2)].Rows() {
			got = got.Plus(row[0].Hours)
		}
		if books.Today.String() >= "2027-04" && got != resource.HoursOf(march, 3_600_000) {
			t.Fatalf("March has %v hours, want %d thousandths", got.In("vcore"), march)
		}
	})
}

func TestTheKindsOfHoursAreApart(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(hours int) time.Time { return now.Add(time.Duration(hours) * time.Hour) }
	m := opened(now, time.UTC)
	pod := charge("ann", 1000, at(1))
	m.Hold(now.UnixMicro(), ledger.Charge{}, pod)
	m.Hold(at(1).UnixMicro(), pod, ledger.Charge{})
	m.Pod(ledger.PodEntry{Time: at(1).UnixMicro(), After: pod})
	m.SetWithheld(at(1), []ledger.Charge{pod})
	m.SetWithheld(at(3), nil)
	m.Pod(ledger.PodEntry{Time: at(5).UnixMicro(), Before: pod, Cause: &reason.Reason{}})
	books := m.Books(at(9))
	total := report(t, books, books.Today, books.Today).Total
	counted := m.Counters(at(9), func(string) bool { return true })[Series{"root.a", "default"}]
	for kind, want := range map[Kind]float64{Held: 1, Withheld: 2, Used: 4, Lost: 4} {
		if total.Hours(kind)["vcore"] != want || counted.Hours(kind)["vcore"] != want {
			t.Errorf("%s: %v and %v, want %v", kind, total.Hours(kind), counted.Hours(kind), want)
		}
	}
	if len(m.flows) > 0 || books.Until != at(5).UnixMilli() {
		t.Errorf("a charge never clears: %v", m.flows)
	}
}

func TestOldDaysGoAndTheirMonthsStay(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	m := opened(now, time.UTC)
	m.Pod(ledger.PodEntry{Time: now.UnixMicro(), After: charge("ann", 1000, now)})
	books := m.Books(now.AddDate(3, 0, 0))
	if len(books.Days) != KeptDays+1 || len(books.Months) != KeptMonths {
		t.Errorf("there are %d days and %d months", len(books.Days), len(books.Months))
	}
	if got := report(t, books, 0, books.Today).Total.Hours(Used)["vcore"]; got != (366+365)*24 {
		t.Errorf("two years have %v hours", got)
	}
	if _, err := books.Span(books.OldestDay()-1, books.Today); err == nil {
		t.Error("a day that is no longer kept was reported")
	}
}

func TestFoldingKeepsTotalsAndTheLargest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	long := func(i int) string { return fmt.Sprintf("%0100d", i) }
	for name, vary := range map[string]func(int, *Key, *Cell){
		"users":     func(i int, k *Key, _ *Cell) { k.User = long(i) },
		"all":       func(i int, k *Key, _ *Cell) { *k = Key{"root.a." + long(i), long(i), "g", long(-i), "default"} },
		"resources": func(i int, _ *Key, c *Cell) { c.Resource = long(i) },
	} {
		largest := Key{Queue: "root.big", User: "big"}
		rows := Rows[Key]{largest: &Row{{Used, "vcore", resource.HoursOf(1<<40, 1<<40)}}}
		want := resource.HoursOf(1<<40, 1<<40)
		for i := range 4000 {
			key := Key{Queue: "root.a"}
			cell := Cell{Used, "vcore", resource.HoursOf(1+random.Int64N(1<<40), 1<<30)}
			vary(i, &key, &cell)
			rows.At(key).Add(cell)
			want = want.Plus(cell.Hours)
		}
		sheet, folded := seal(rows)
		var got resource.Hours
		for _, row := range sheet.Rows() {
			for _, cell := range row {
				got = got.Plus(cell.Hours)
			}
		}
		if !folded || len(sheet) > MaxSheet || got != want {
			t.Errorf("%s: %d bytes, with %v hours in place of %v", name, len(sheet), got, want)
		}
		if name == "users" && (rows[largest] == nil || len(sheet) < MaxSheet*9/10) {
			t.Errorf("more was folded than had to be: %d bytes are left", len(sheet))
		}
	}
}

func FuzzSheet(f *testing.F) {
	sheet := encode(Rows[Key]{{Queue: "root.a"}: &Row{{Lost, "vcore", resource.HoursOf(1<<60, 1<<20)}}})
	for end := range len(sheet) + 1 {
		f.Add([]byte(sheet[:end]))
	}
	f.Fuzz(func(t *testing.T, bytes []byte) {
		rows := Rows[Key]{}
		Sheet(bytes).addTo(rows)
		if err := encode(rows).Check(); err != nil {
			t.Error(err)
		}
	})
}
