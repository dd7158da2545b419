package hugepage

import (
	"runtime"
	"runtime/debug"
	"syscall"
)

// advise allocates the addresses, since Go offers no other way to them. Fresh
// memory that is never touched takes no room, and once it is freed the heap
// grows into it. Go clears all of a block that overlaps any memory which was
// used before, so the blocks are small.
func advise() {
	const size, blockSize = 1 << 30, 8 << 20
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	blocks := make([][]byte, size/blockSize)
	for i := range blocks {
		blocks[i] = make([]byte, blockSize)
		_ = syscall.Madvise(blocks[i], syscall.MADV_HUGEPAGE) // A kernel without them refuses.
	}
	clear(blocks)
	runtime.GC()
}
