package config

import (
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

func TestPreemptionAndReservation(t *testing.T) {
	got, warnings := accept(t, inPartition(`preemption: {enabled: false, quotapreemptionenabled: true, strictbudgets: true,
		observeonly: true, balancing: true, deadzone: 10%, roundcap: 2.5%, round: 5s},
		reservation: {enabled: false, timeout: 1h, maxshare: 25%}, demandpods: false`))
	same(t, "warnings", warnings, "")
	same(t, "preemption", got.Preemption, queue.Preemption{
		Disabled: true, Quota: true, StrictBudgets: true, ObserveOnly: true, Balancing: true,
		DeadZonePercent: 10, RoundPercent: 2.5, Round: 5 * time.Second,
	})
	same(t, "reservation", got.Reservation, queue.Reservation{Disabled: true, Timeout: time.Hour, MaxPercent: 25})
	same(t, "no demand pods", got.NoDemandPods, true)

	for _, keys := range []string{"", "preemption: {enabled: true, deadzone: 0, roundcap: 0%}, reservation: null, demandpods: true"} {
		got, _ = accept(t, inPartition(keys))
		same(t, keys, []any{got.Preemption, got.Reservation, got.NoDemandPods}, []any{queue.Preemption{}, queue.Reservation{}, false})
	}
}

func TestBadPreemptionAndReservation(t *testing.T) {
	for keys, want := range map[string]string{
		"preemption: {deadzone: 0.1}":    `preemption: deadzone must be a percentage from 0% to 100%, not "0.1"`,
		"preemption: {roundcap: 101%}":   "preemption: roundcap must be a percentage",
		"preemption: {roundcap: [1%]}":   "preemption: roundcap must be a percentage from 0% to 100%, not a list",
		"preemption: {round: 3000}":      "preemption: round must be a duration above 0",
		"preemption: {balancing: maybe}": "preemption: balancing must be true or false",
		"preemption: {observeOnly: yes}": `preemption: unknown key "observeOnly"; did you mean observeonly?`,
		"reservation: {maxshare: 0%}":    "reservation: maxshare must be a percentage above 0%",
		"reservation: {timeout: 0s}":     "reservation: timeout must be a duration above 0",
		"reservation: false":             "reservation: reservation must be a map",
		"demandpods: none":               "partitions: demandpods must be true or false",
	} {
		if _, err := Load([]byte(inPartition("\n" + keys))); err == nil || !strings.Contains(err.Error(), "line 2: "+want) {
			t.Errorf("%s: the error is %v, want %q on line 2", keys, err, want)
		}
	}
	_, warnings := accept(t, inPartition("preemption: {round: 1s}"))
	same(t, "warnings", strings.TrimSpace(warnings), "line 1: preemption: round has no effect without a roundcap")
}

func TestInheritanceOfPreemption(t *testing.T) {
	got, warnings := accept(t, inRoot(`{name: a,
		properties: {preemption.policy: fence, preemption.delay: 5s, quota.preemption.delay: 1m, preemption.intraqueue: Priority},
		childtemplate: {properties: {preemption.delay: 7s, quota.preemption.delay: 1m}},
		queues: [{name: plain}, {name: own, properties: {preemption.policy: disabled, preemption.intraqueue: disabled}, queues: [
			{name: below}, {name: open, properties: {preemption.policy: fence, preemption.intraqueue: userlimit}}]}]}`))
	a := got.Root.Children[0]
	own := a.Children[1]
	want := queue.Settings{PreemptionFence: true, PreemptionDelay: 5 * time.Second, QuotaDelay: time.Minute, Intraqueue: queue.ByPriority}
	same(t, "a", a.Settings, want)
	want.PreemptionFence = false
	same(t, "plain", a.Children[0].Settings, want)
	want.Protected, want.Intraqueue = true, queue.NoIntraqueue
	same(t, "own", own.Settings, want)
	same(t, "below", own.Children[0].Settings, want)
	want.Protected, want.PreemptionFence, want.Intraqueue = false, true, queue.ByUserLimit
	same(t, "open", own.Children[1].Settings, want)

	same(t, "template", a.Template.Settings, queue.Settings{PreemptionDelay: 7 * time.Second})
	same(t, "warnings", strings.TrimSpace(warnings), "line 4: root.a: quota.preemption.delay has no effect in a childtemplate: only configured queues have it")
}
