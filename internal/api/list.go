package api

// keep returns the items that pass a test, in a slice of their own.
func keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// convert returns what each item becomes, and never nil.
func convert[T, U any](items []T, to func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
