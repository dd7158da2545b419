package config

import (
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

var (
	preemptionKeys  = []string{"enabled", "quotapreemptionenabled", "strictbudgets", "observeonly", "balancing", "deadzone", "roundcap", "round", "movesperhour"}
	reservationKeys = []string{"enabled", "timeout", "maxshare"}
)

// mostMoves in an hour are as good as no cap.
const mostMoves = 100_000

func (r reader) preemption(f field) queue.Preemption {
	keys := r.object(f, preemptionKeys)
	p := queue.Preemption{
		Disabled:        !r.boolean(keys.get("enabled"), true),
		Quota:           r.boolean(keys.get("quotapreemptionenabled"), false),
		StrictBudgets:   r.boolean(keys.get("strictbudgets"), false),
		ObserveOnly:     r.boolean(keys.get("observeonly"), false),
		Balancing:       r.boolean(keys.get("balancing"), false),
		DeadZonePercent: r.percent(keys.get("deadzone"), true),
		RoundPercent:    r.percent(keys.get("roundcap"), true),
		Round:           r.period(keys.get("round")),
	}
	moves, _ := r.count(keys.get("movesperhour"))
	p.MovesPerHour = int(min(moves, mostMoves))
	if p.Round > 0 && p.RoundPercent == 0 {
		r.warnf(keys.get("round").line, "round has no effect without a roundcap")
	}
	return p
}

func (r reader) reservation(f field) queue.Reservation {
	keys := r.object(f, reservationKeys)
	return queue.Reservation{
		Disabled:   !r.boolean(keys.get("enabled"), true),
		Timeout:    r.period(keys.get("timeout")),
		MaxPercent: r.percent(keys.get("maxshare"), false),
	}
}

// percent returns a percentage up to 100, or 0 if there is none. It insists on
// the sign, because YARN writes 10% as 0.1.
func (r reader) percent(f field, zeroIsOff bool) float64 {
	if !f.given() {
		return 0
	}
	text := strings.TrimSpace(f.node.Value)
	if zeroIsOff && text == "0" {
		return 0
	}
	if formOf(text) == queue.Percent {
		if share, err := parseRatio(text); err == nil && (share.Ratio > 0 || zeroIsOff) {
			return share.Ratio
		}
	}
	if zeroIsOff {
		r.wrongType(f, "a percentage from 0% to 100%")
	} else {
		r.wrongType(f, "a percentage above 0% and up to 100%")
	}
	return 0
}

// period returns a duration above 0, or 0 if there is none.
func (r reader) period(f field) time.Duration {
	if !f.given() {
		return 0
	}
	value, err := time.ParseDuration(f.node.Value)
	if f.node.Kind != yaml.ScalarNode || err != nil || value <= 0 {
		r.wrongType(f, "a duration above 0, such as 45s or 2h30m")
		return 0
	}
	return value
}
