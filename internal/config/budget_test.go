package config

import (
	"strings"
	"testing"
)

func TestBadBudgetsAndPricesAreRefused(t *testing.T) {
	for partition, want := range map[string]string{
		"queues: [{name: a, budget: {hours: {vcore: 1}}}]":                    `period is ""`,
		"queues: [{name: a, budget: {period: year, hours: {vcore: 1}}}]":      `period is "year"`,
		"queues: [{name: a, budget: {period: day}}]":                          "limits nothing",
		"queues: [{name: a, budget: 500}]":                                    "must be a map",
		"queues: [{name: a, budget: {period: day, hours: {memory: 5Gi}}}]":    "GiB-hours of memory must be a number such as",
		"queues: [{name: a, budget: {period: day, hours: {vcore: -1}}}]":      "must be a number such as",
		"queues: [{name: a, budget: {period: day, hours: {vcore: null}}}]":    "from 0 to",
		"queues: [{name: a, budget: {period: day, hours: {vcore: 1.0e+16}}}]": "from 0 to",
		"queues: [], usage: {timezone: Mars/Olympus}":                         "is not known",
		"queues: [], usage: {timezone: Local}":                                "is not known",
		"queues: [], usage: {prices: {vcore: free}}":                          "the price of vcore must be",
	} {
		if _, err := Load([]byte("partitions: [{" + partition + "}]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", partition, err, want)
		}
	}
}
