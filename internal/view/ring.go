package view

const blockSize = 512

// ring keeps the latest values. Each has an ID, counted from 0. It grows a block at a time, and so never copies.
type ring[T any] struct {
	blocks    []*[blockSize]T
	spare     *[blockSize]T
	most      int
	low, next int // the IDs that are kept
}

func (r *ring[T]) at(id int) *T { return &r.blocks[id/blockSize-r.low/blockSize][id%blockSize] }

func (r *ring[T]) add(value T) {
	if r.next%blockSize == 0 {
		if r.spare == nil {
			r.spare = new([blockSize]T)
		}
		r.blocks = append(r.blocks, r.spare)
		r.spare = nil
	}
	*r.at(r.next) = value
	r.next++
	r.resize(r.most)
}

func (r *ring[T]) lowest() int { return r.low }

// from returns a copy of up to count values, the first of which has an ID that is kept, or is the next.
func (r *ring[T]) from(id, count int) []T {
	values := make([]T, min(count, r.next-id))
	for i := range values {
		values[i] = *r.at(id + i)
	}
	return values
}

func (r *ring[T]) all() []T { return r.from(r.low, r.most) }

// resize keeps the IDs, and the latest values that fit.
func (r *ring[T]) resize(most int) {
	r.most = most
	for r.next-r.low > most {
		var none T
		*r.at(r.low) = none
		r.low++
		if r.low%blockSize == 0 {
			r.spare = r.blocks[0]
			r.blocks[0] = nil
			r.blocks = r.blocks[1:]
		}
	}
}
