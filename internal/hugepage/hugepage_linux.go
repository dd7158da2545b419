package hugepage

import (
	"runtime"
	"syscall"
)

func advise() {
	// Go offers no way to its heap's addresses but to allocate them. The block
	// is never touched, so it takes no memory, and once it is freed the heap
	// grows into it.
	const size = 1 << 30
	_ = syscall.Madvise(make([]byte, size), syscall.MADV_HUGEPAGE) // A kernel without them refuses.
	runtime.GC()
}
