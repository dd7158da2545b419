package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"text/tabwriter"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// writeSettings writes what is in force for preemption and reservation: the
// partition's settings, and those of each queue that departs from the defaults.
func writeSettings(text *bytes.Buffer, config *queue.Config) {
	p := config.Preemption
	r := config.Reservation
	percent := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) + "%" }
	fmt.Fprintf(text, "\npreemption:  enabled %t, quotapreemptionenabled %t, strictbudgets %t, observeonly %t,\n",
		!p.Disabled, p.Quota, p.StrictBudgets, p.ObserveOnly)
	fmt.Fprintf(text, "             balancing %t, deadzone %s, roundcap ", p.Balancing, percent(p.DeadZonePercent))
	if p.RoundPercent == 0 {
		text.WriteString("off\n")
	} else {
		fmt.Fprintf(text, "%s, round %v\n", percent(p.RoundPercent), cmp.Or(p.Round, queue.DefaultRound))
	}
	fmt.Fprintf(text, "reservation: enabled %t, timeout %v, maxshare %s\n", !r.Disabled,
		cmp.Or(r.Timeout, queue.DefaultReservationTimeout), percent(cmp.Or(r.MaxPercent, queue.DefaultReservationPercent)))
	fmt.Fprintf(text, "demandpods:  %t\n", !config.NoDemandPods)

	if rows := preemptionRows(config.Root, config.Root.Name); len(rows) > 0 {
		text.WriteString("\n")
		w := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(w, "QUEUE\tPREEMPTION\tDELAY\tINTRAQUEUE\tQUOTA DELAY")
		for _, row := range rows {
			_, _ = fmt.Fprintln(w, row)
		}
		_ = w.Flush() // a buffer takes everything
	}
}

func preemptionRows(spec *queue.Spec, path string) []string {
	var rows []string
	add := func(name string, s queue.Settings) {
		if cells := preemptionCells(s); cells != preemptionCells(queue.Settings{}) {
			rows = append(rows, name+"\t"+cells)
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

func preemptionCells(s queue.Settings) string {
	policy := "default"
	quota := "-"
	if s.PreemptionFence {
		policy = "fence"
	} else if s.Protected {
		policy = "disabled"
	}
	if s.QuotaDelay > 0 {
		quota = s.QuotaDelay.String()
	}
	return fmt.Sprintf("%s\t%v\t%s\t%s", policy, cmp.Or(s.PreemptionDelay, queue.DefaultPreemptionDelay), cmp.Or(s.Intraqueue, "-"), quota)
}
