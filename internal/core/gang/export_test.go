package gang

import (
	"fmt"
	"slices"
	"testing"
)

// WithoutEachTransition runs a subtest for each row of the table, while the table lacks that row.
func WithoutEachTransition(t *testing.T, test func(t *testing.T, row string)) {
	all := transitions
	defer func() { transitions = all }()
	for i, row := range all {
		transitions = slices.Delete(slices.Clone(all), i, i+1)
		name := fmt.Sprintf("%s, and %s", row.from, row.event)
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}
