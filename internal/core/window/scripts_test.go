package window_test

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

// A script begins on Tuesday, 2030-01-01, at midnight.
func TestScripts(t *testing.T) { enginetest.Run(t, "testdata") }
