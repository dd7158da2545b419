package ledger

// Table keeps another package's value for each pod. It does what a map by record
// would, without hashing. The zero value is empty and ready to use.
type Table[T any] struct{ rows []row[T] }

type row[T any] struct {
	pod   *Pod
	value T
}

// Get returns the value of a pod, or the zero value. The pod may be nil.
func (t *Table[T]) Get(p *Pod) (value T) {
	if t.has(p) {
		return t.rows[p.slot].value
	}
	return value
}

// Set sets the value of a pod that is on the books. It must be deleted by the time that the pod's removal has been published.
func (t *Table[T]) Set(p *Pod, value T) {
	for len(t.rows) <= p.slot {
		t.rows = append(t.rows, row[T]{})
	}
	t.rows[p.slot] = row[T]{p, value}
}

// Delete forgets the value of a pod.
func (t *Table[T]) Delete(p *Pod) {
	if t.has(p) {
		t.rows[p.slot] = row[T]{}
	}
}

func (t *Table[T]) has(p *Pod) bool {
	return p != nil && p.slot < len(t.rows) && t.rows[p.slot].pod == p
}

// slots gives each record a small number that no other has at the same time.
type slots struct {
	made    int
	vacant  []int
	removed []*Pod // since the last Publish
}

func (s *slots) take() int {
	last := len(s.vacant) - 1
	if last < 0 {
		s.made++
		return s.made - 1
	}
	slot := s.vacant[last]
	s.vacant = s.vacant[:last]
	return slot
}

// recycle takes back the slots of the pods that have gone, once the followers know of it.
func (s *slots) recycle() {
	for _, p := range s.removed {
		s.vacant = append(s.vacant, p.slot)
	}
	clear(s.removed)
	s.removed = s.removed[:0]
}
