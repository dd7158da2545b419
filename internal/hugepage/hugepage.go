// Package hugepage asks Linux to back the heap with huge pages.
//
// The engine reads records that are scattered over hundreds of megabytes, and
// with small pages much of its time goes on finding their addresses. Many
// distributions give huge pages only to a process that asks, and Go does not.
package hugepage

import "sync"

var once sync.Once

// Request asks for the next gibibyte of heap. It is a hint, and changes no result.
func Request() { once.Do(advise) }
