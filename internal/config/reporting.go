package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Reporting is YuniKorn's settings for events and health.
type Reporting struct {
	// CheckEvery is 0 if health is not checked.
	CheckEvery time.Duration
	Tracking   bool
	// Of events: how many are kept, and how many one batch has.
	Kept, InBatch            int
	Streams, StreamsOfClient int
}

// DefaultReporting applies where the ConfigMaps say nothing.
var DefaultReporting = Reporting{CheckEvery: 30 * time.Second, Tracking: true, Kept: 100_000, InBatch: 10_000, Streams: 100, StreamsOfClient: 15}

// reportingSetters read each setting. One that fails changes nothing, and says what it takes.
var reportingSetters = map[string]func(r *Reporting, text string) (takes string){
	"health.checkInterval": func(r *Reporting, text string) string {
		every, err := time.ParseDuration(text)
		if err != nil || every < 0 {
			return "a duration such as 30s, or 0"
		}
		r.CheckEvery = every
		return ""
	},
	"event.trackingEnabled": func(r *Reporting, text string) string {
		tracking, err := strconv.ParseBool(text)
		if err != nil {
			return "true or false"
		}
		r.Tracking = tracking
		return ""
	},
	"event.ringBufferCapacity": func(r *Reporting, text string) string { return setCount(&r.Kept, text, 1, 10_000_000) },
	"event.RESTResponseSize":   func(r *Reporting, text string) string { return setCount(&r.InBatch, text, 1, 100_000) },
	"event.maxStreams":         func(r *Reporting, text string) string { return setCount(&r.Streams, text, 0, 1000) },
	"event.maxStreamsPerHost":  func(r *Reporting, text string) string { return setCount(&r.StreamsOfClient, text, 0, 1000) },
}

func setCount(to *int, text string, least, most int) (takes string) {
	count, err := strconv.Atoi(text)
	if err != nil || count < least || count > most {
		return fmt.Sprintf("a whole number from %d to %d", least, most)
	}
	*to = count
	return ""
}

// Reporting keeps the default for a bad value, and warns of it.
func (s Source) Reporting() (reporting Reporting, warnings []Problem) {
	reporting = DefaultReporting
	for _, key := range slices.Sorted(maps.Keys(reportingSetters)) {
		if text := strings.TrimSpace(s.Settings[key]); text != "" {
			if takes := reportingSetters[key](&reporting, text); takes != "" {
				warnings = append(warnings, Problem{Where: key, Message: fmt.Sprintf("%.40q is not %s, so the default holds", text, takes)})
			}
		}
	}
	return reporting, warnings
}
