package view

// ring keeps the latest values. Each has an ID, counted from 0.
type ring[T any] struct {
	values []T
	most   int
	next   int
	base   int // the ID that values[0] first had
}

func (r *ring[T]) add(value T) {
	if len(r.values) < r.most {
		if len(r.values) == cap(r.values) { // append alone would copy a large ring five times over
			r.values = append(make([]T, 0, min(4*len(r.values)+16, r.most)), r.values...)
		}
		r.values = append(r.values, value)
	} else {
		r.values[(r.next-r.base)%r.most] = value
	}
	r.next++
}

func (r *ring[T]) lowest() int { return r.next - len(r.values) }

// from returns a copy of up to count values, the first of which has an ID that is kept, or is the next.
func (r *ring[T]) from(id, count int) []T {
	values := make([]T, min(count, r.next-id))
	for i := range values {
		values[i] = r.values[(id+i-r.base)%r.most]
	}
	return values
}

func (r *ring[T]) all() []T { return r.from(r.lowest(), r.most) }

// resize keeps the IDs, and the latest values that fit.
func (r *ring[T]) resize(most int) {
	if most != r.most {
		first := max(r.lowest(), r.next-most)
		r.values, r.most, r.base = r.from(first, most), most, first
	}
}
