package core_test

import (
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"
)

// layers are the packages of the core. Each imports only those after it.
var layers = []string{
	"inspect", "explain", "reclaim", "preempt", "application", "evict", "gang", "binding", "decision",
	"nominee", "reserve", "backlog", "place", "ledger", "queue", "budget", "window", "node", "timer", "order", "work", "reason",
}

func TestImportsRunDownTheLayers(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() || entry.Name() == "testdata" {
			continue
		}
		at := slices.Index(layers, entry.Name())
		p, err := build.ImportDir(entry.Name(), 0)
		if at < 0 || err != nil {
			t.Fatalf("%s is not a layer: %v", entry.Name(), err)
		}
		for _, path := range p.Imports {
			if _, name, found := strings.Cut(path, "/internal/core/"); found && !slices.Contains(layers[at+1:], name) {
				t.Errorf("%s imports %s, which is not below it", entry.Name(), name)
			}
		}
	}
}
