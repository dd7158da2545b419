package measure

import (
	"maps"
	"math/bits"
	"slices"
	"time"
)

const (
	// exactValues is how many different values a spread keeps exactly.
	exactValues = 1 << 16
	// coarseBits is what it keeps of each after that: they are within 0.1%.
	coarseBits = 11
)

// spread is a histogram of durations.
type spread struct {
	counts  map[time.Duration]int
	coarse  bool
	total   int
	sum     float64
	longest time.Duration
}

func coarsen(d time.Duration) time.Duration {
	dropped := max(bits.Len64(uint64(d))-coarseBits, 0) //nolint:gosec // No wait is negative.
	return d >> dropped << dropped
}

func (s *spread) add(d time.Duration) {
	s.total++
	s.sum += d.Seconds()
	s.longest = max(s.longest, d)
	if s.counts == nil {
		s.counts = map[time.Duration]int{}
	}
	if s.coarse {
		d = coarsen(d)
	}
	s.counts[d]++
	if s.coarse || len(s.counts) <= exactValues {
		return
	}
	exact := s.counts
	s.counts = map[time.Duration]int{}
	s.coarse = true
	for d, count := range exact {
		s.counts[coarsen(d)] += count
	}
}

// percentiles returns those from 0 to 100, or nil if there are no values.
func (s *spread) percentiles() []float64 {
	if s.total == 0 {
		return nil
	}
	var values []float64
	rank := 0
	for _, d := range slices.Sorted(maps.Keys(s.counts)) {
		rank += s.counts[d]
		for len(values) < 100 && rank*100 >= len(values)*s.total {
			values = append(values, d.Seconds())
		}
	}
	return append(values, s.longest.Seconds())
}
