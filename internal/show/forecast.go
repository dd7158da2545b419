package show

import (
	"fmt"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/text"
)

const startTitle, latestTitle, promisedTitle = "START", "LATEST", "PROMISED"

// Ticking are the titles of the columns that change by themselves.
var Ticking = []string{ageTitle, startTitle, latestTitle, promisedTitle}

// coming writes nothing for the zero time.
func coming(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return text.Coming(t, time.Now())
}

func place(f *v1.Forecast) string {
	if f == nil || f.Place == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d", f.Place, f.InLine)
}

func likelyStart(f *v1.Forecast) string {
	switch {
	case f == nil:
		return ""
	case f.Unknown != "":
		return "unknown (" + f.Unknown + ")"
	}
	return text.About(time.Until(f.Likely))
}

func latestStart(f *v1.Forecast) string {
	if f == nil {
		return ""
	}
	return coming(f.Latest)
}

func (p *Page) forecast(f *v1.Forecast) {
	if f == nil {
		return
	}
	p.fact("Place in line", place(f))
	if f.Unknown != "" {
		p.fact("Likely start", "unknown, because "+f.Because)
		return
	}
	likely := coming(f.Likely)
	if f.FirstOf > 0 {
		likely += fmt.Sprintf(", for the first of %d pods", f.FirstOf)
	}
	p.fact("Likely start", likely)
	if !f.Latest.IsZero() {
		p.fact("Latest start", coming(f.Latest)+" (nine times in ten)")
	}
}

func reservedFor(v v1.Reservation) string {
	if v.Pod == nil {
		return "<hidden>"
	}
	return v.Pod.Namespace + "/" + v.Pod.Name
}

func reservedOn(v v1.Reservation) string {
	switch {
	case v.Quota != "":
		return "quota of " + v.Quota
	case v.Nodes == 1:
		return "1 node"
	}
	return number(v.Nodes) + " nodes"
}

func reservedStart(v v1.Reservation) string {
	if v.Likely.IsZero() {
		return "unknown"
	}
	return text.About(time.Until(v.Likely))
}

// Reservations are the columns of reservations.
var Reservations = []Column[v1.Reservation]{
	{"FOR", reservedFor, false},
	{"QUEUE", func(v v1.Reservation) string { return v.Queue }, false},
	{"PODS", func(v v1.Reservation) string { return number(v.Members) }, false},
	{"RESERVES", reservedOn, false},
	{"VCORE(GATHERED/NEEDED)", func(v v1.Reservation) string { return against(cpu, v.Idle, v.Room) }, false},
	{"MEMORY", func(v v1.Reservation) string { return against(memory, v.Idle, v.Room) }, false},
	{"DEVICES", func(v v1.Reservation) string { return devices(v1.Usage{Used: v.Idle}, v.Room) }, false},
	{"OVERDUE", func(v v1.Reservation) string { return fmt.Sprint(v.Overdue) }, false},
	{startTitle, reservedStart, false},
	{promisedTitle, func(v v1.Reservation) string { return coming(v.Start) }, true},
}
