package cli

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASignalEndsACommandThatWaitsForItsInput(t *testing.T) {
	for _, line := range []string{"whatif -", "config check -", "sim -"} {
		synctest.Test(t, func(t *testing.T) {
			in, typed := io.Pipe()
			defer func() { _ = typed.Close() }()
			root := newRoot()
			root.SetIn(in)
			root.SetOut(io.Discard)
			root.SetErr(io.Discard)
			ctx, signal := context.WithTimeout(t.Context(), time.Minute)
			defer signal()
			began := time.Now()
			status := execute(ctx, root, strings.Fields(line))
			if took := time.Since(began); status == 0 || took != time.Minute+cleanUpTime {
				t.Errorf("%s ends with %d after %v", line, status, took)
			}
		})
	}
}
