// Package seeded makes property tests repeat exactly from one run to the next.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	_ "pgregory.net/rapid" // It declares the flags.
)

// Main runs a package's tests with a fixed seed and a number of cases for each
// property. The flags -rapid.seed and -rapid.checks override them.
func Main(m *testing.M, checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
