package hugepage

import (
	"runtime"
	"syscall"
	"testing"
)

func peakMiB(t *testing.T) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return usage.Maxrss >> 10
}

var garbage []byte

func TestARequestTakesNoMemoryAfterACollection(t *testing.T) {
	garbage = make([]byte, 16<<20)
	garbage = nil
	runtime.GC()
	before := peakMiB(t)
	Request()
	if grown := peakMiB(t) - before; grown > 128 {
		t.Errorf("the process has grown by %d MiB", grown)
	}
}
