package config

import (
	"strings"
	"testing"
	"time"
)

func withWindows(windows string) string {
	return "partitions: [{usage: {timezone: Europe/Berlin}, queues: [{name: a, submitacl: '*'}], windows: [" + windows + "]}]"
}

func TestBadWindowsAreRefused(t *testing.T) {
	const timed = "start: Monday 09:00, duration: 1h"
	for windows, want := range map[string]string{
		"{selector: {}, " + timed + "}":                                "the window name",
		"{name: w, " + timed + "}":                                     "names no nodes",
		"{name: w, nodes: [], selector: {}, " + timed + "}":            "names no nodes",
		"{name: w, nodes: [Big_One], " + timed + "}":                   "is not a node's name",
		"{name: w, nodes: [n], queue: a, " + timed + "}":               "whole path",
		"{name: w, nodes: [n], queue: root.a.b.c, " + timed + "}":      "whole path",
		"{name: w, nodes: [n], queue: '', " + timed + "}":              "whole path",
		"{name: w, nodes: [n], lead: -1h, " + timed + "}":              "lead must be",
		"{name: w, nodes: [n], lead: 9999h, " + timed + "}":            "above the limit",
		"{name: w, nodes: [n], timezone: Mars, " + timed + "}":         "is not known",
		"{name: w, nodes: [n], duration: 1h}":                          "needs a start",
		"{name: w, nodes: [n], start: Monday 09:00}":                   "needs a duration",
		"{name: w, nodes: [n], start: Monday 24:00, duration: 1h}":     "start must be",
		"{name: w, nodes: [n], start: [Monday], duration: 1h}":         "start must be",
		"{name: w, nodes: [n], start: 2026-02-30 08:00, duration: 1h}": "start must be",
		"{name: w, nodes: [n], start: 2026-03-29 02:30, duration: 1h}": "skip 2026-03-29 02:30",
		"{name: w, nodes: [n], start: Monday 09:00, duration: 168h}":   "shorter than a week",
		strings.Repeat("{name: w, nodes: [n], "+timed+"},", 2):         "declared twice",
		strings.Repeat("{name: w, nodes: [n], "+timed+"},", 65):        "limit of 64",
	} {
		if _, err := Load([]byte(withWindows(windows))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: %v, want %s", windows, err, want)
		}
	}
}

func TestAWeeklyWindowFollowsTheClocks(t *testing.T) {
	config, _ := accept(t, withWindows("{name: w, selector: {}, queue: root.A, start: sunday 23:30, duration: 2h}"))
	spec := config.Windows[0]
	same(t, "queue", spec.Queue, "root.a")
	same(t, "lead", spec.Lead, 24*time.Hour)
	for now, want := range map[string]string{
		"2026-03-22T00:00:00Z": "2026-03-22T22:30:00Z",
		"2026-03-23T00:29:59Z": "2026-03-22T22:30:00Z",
		"2026-03-23T00:30:00Z": "2026-03-29T21:30:00Z",
		"2026-10-21T00:00:00Z": "2026-10-25T22:30:00Z",
	} {
		at, err := time.Parse(time.RFC3339, now)
		if err != nil {
			t.Fatal(err)
		}
		same(t, now, spec.Next(at).Start.UTC().Format(time.RFC3339), want)
	}
}
