// Package prefetch tells the processor which memory will be read soon. A
// decision reads some dozens of scattered records, and waiting for each in turn
// is most of its cost. A hint changes no result, whatever address it is given.
package prefetch

import "unsafe"

// Of asks for all of a value. Nil is allowed.
func Of[T any](value *T) {
	if value != nil {
		span(unsafe.Pointer(value), unsafe.Sizeof(*value)) //nolint:gosec // The memory is not read.
	}
}

// Start asks for the first bytes of a value.
func Start[T any](value *T, bytes uintptr) { span(unsafe.Pointer(value), bytes) } //nolint:gosec // As above.

// All asks for the start of a slice.
func All[T any](values []T) {
	const most = 1024
	if len(values) > 0 {
		span(unsafe.Pointer(&values[0]), min(uintptr(len(values))*unsafe.Sizeof(values[0]), most)) //nolint:gosec // As above.
	}
}

// Text asks for the start of a string.
func Text(text string) { Of(unsafe.StringData(text)) } //nolint:gosec // As above.
