package gang_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

// A gang panics on an event that the table does not have. So a row is reached
// if some script panics without it.
func TestEveryTransitionIsReachedByAScript(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*")
	if err != nil {
		t.Fatal(err)
	}
	gang.WithoutEachTransition(t, func(t *testing.T, row string) {
		for _, path := range scripts {
			if strings.HasSuffix(panicOf(t, path), row) {
				return
			}
		}
		t.Error("no script reaches this row")
	})
}

// panicOf plays a script up to its first panic, and returns the message of that, or nothing.
func panicOf(t *testing.T, path string) string {
	c := enginetest.NewCluster(t)
	message := ""
	follow := func(t *testing.T, d *datadriven.TestData) {
		defer func() {
			if value := recover(); value != nil {
				message = fmt.Sprint(value)
			}
		}()
		c.Follow(t, d)
	}
	datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
		if message == "" {
			follow(t, d)
		}
		return d.Expected
	})
	return message
}
