package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

// writeSettings writes what is in force for preemption and reservation: the
// partition's settings, and those of each queue that departs from the defaults.
func writeSettings(page *bytes.Buffer, config *queue.Config) {
	p := config.Preemption
	r := config.Reservation
	percent := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) + "%" }
	fmt.Fprintf(page, "\npreemption:  enabled %t, quotapreemptionenabled %t, strictbudgets %t, observeonly %t,\n",
		!p.Disabled, p.Quota, p.StrictBudgets, p.ObserveOnly)
	fmt.Fprintf(page, "             balancing %t, movesperhour %d, deadzone %s, roundcap ", p.Balancing, p.MovesPerHour, percent(p.DeadZonePercent))
	if p.RoundPercent == 0 {
		page.WriteString("off\n")
	} else {
		fmt.Fprintf(page, "%s, round %v\n", percent(p.RoundPercent), cmp.Or(p.Round, queue.DefaultRound))
	}
	fmt.Fprintf(page, "reservation: enabled %t", !r.Disabled)
	if r.Timeout != 0 {
		fmt.Fprintf(page, ", timeout %v", r.Timeout)
	}
	if r.MaxPercent != 0 {
		fmt.Fprintf(page, ", maxshare %s", percent(r.MaxPercent))
	}
	page.WriteString("\n")
	fmt.Fprintf(page, "demandpods:  %t\n", !config.NoDemandPods)

	if rows := preemptionRows(config.Root, config.Root.Name); len(rows) > 0 {
		var table text.Table
		table.Add("QUEUE", "PREEMPTION", "DELAY", "INTRAQUEUE", "QUOTA DELAY", "MIN RUNTIME", "MAX GANG TIMEOUT")
		table.Rows = append(table.Rows, rows...)
		page.WriteString("\n" + table.String())
	}
}

func preemptionRows(spec *queue.Spec, path string) [][]string {
	var rows [][]string
	add := func(name string, s queue.Settings) {
		if cells := preemptionCells(s); !slices.Equal(cells, preemptionCells(queue.Settings{})) {
			rows = append(rows, append([]string{name}, cells...))
		}
	}
	add(path, spec.Settings)
	if spec.Template != nil {
		add(path+".*", spec.Template.Settings)
	}
	for _, child := range spec.Children {
		rows = append(rows, preemptionRows(child, path+"."+child.Name)...)
	}
	return rows
}

func preemptionCells(s queue.Settings) []string {
	policy := "default"
	if s.PreemptionFence {
		policy = "fence"
	} else if s.Protected {
		policy = "disabled"
	}
	return []string{
		policy, cmp.Or(s.PreemptionDelay, queue.DefaultPreemptionDelay).String(), string(cmp.Or(s.Intraqueue, "-")),
		durationOrOff(s.QuotaDelay), durationOrOff(s.MinRuntime), cmp.Or(s.MaxGangTimeout, queue.DefaultMaxGangTimeout).String(),
	}
}

func durationOrOff(d time.Duration) string {
	if d == 0 {
		return "-"
	}
	return d.String()
}
