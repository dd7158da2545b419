package order

import "github.com/allot-scheduler/allot/internal/resource"

// Summary tells a search whether an item, or a whole subtree, can hold what it
// seeks. That of several is the union of their masks and the greatest of their sketches.
type Summary struct {
	Mask   uint64
	Sketch resource.Sketch
}

func (s *Summary) include(other *Summary) {
	s.Mask |= other.Mask
	if !s.Sketch.Covers(other.Sketch) {
		s.Sketch = s.Sketch.Max(other.Sketch)
	}
}
