package budget_test

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/enginetest"
)

func TestScripts(t *testing.T) { enginetest.Run(t, "testdata") }
