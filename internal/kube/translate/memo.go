package translate

import "k8s.io/utils/lru"

// memo remembers the results of a function that were last used. It forgets one
// at a time, so that the heap stays level under ever new keys.
type memo[K comparable, V any] struct{ results *lru.Cache }

type result[V any] struct {
	value V
	err   error
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	const most = 1024
	if m.results == nil {
		m.results = lru.New(most)
	}
	found, _ := m.results.Get(key)
	r, ok := found.(result[V])
	if !ok {
		r.value, r.err = compute()
		m.results.Add(key, r)
	}
	return r.value, r.err
}
