package trace

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
	"strings"
)

// largestSample keeps sums and products of samples finite.
const largestSample = 1e15

// sample is one of SYNTH's distributions.
type sample struct {
	value, deviation float64
	given, spread    bool // the value is; a deviation is
	normal           bool // else it is log-normal
	discrete         []float64
	weights          lottery
}

func (d *document) sample(s *sample) error {
	if d.decoder.PeekKind() != '{' {
		s.given = true
		return d.number(&s.value, 0, largestSample)
	}
	numbers := func(each func(float64)) error {
		return d.list(func() error {
			var value float64
			err := d.number(&value, 0, largestSample)
			each(value)
			return err
		})
	}
	err := d.object(func(key string) error {
		switch key {
		case "val":
			s.given = true
			return d.number(&s.value, 0, largestSample)
		case "std":
			s.spread = true
			return d.number(&s.deviation, 0, largestSample)
		case "dist":
			var name string
			err := d.text(&name)
			s.normal = strings.EqualFold(name, "NORM")
			if err == nil && !s.normal && !strings.EqualFold(name, "LOGNORM") {
				return fmt.Errorf("%.40q is neither LOGNORM nor NORM", name)
			}
			return err
		case "discrete":
			return numbers(func(value float64) { s.discrete = append(s.discrete, value) })
		case "weights":
			return numbers(s.weights.add)
		}
		return d.skip()
	})
	switch {
	case err != nil:
		return err
	case len(s.discrete) == 0 && !s.given:
		return errors.New("the sample has neither val nor discrete")
	case len(s.discrete) == 0:
	case len(s.weights) == 0:
		for range s.discrete {
			s.weights.add(1)
		}
	case len(s.weights) != len(s.discrete) || s.weights.total() == 0:
		return errors.New("the sample needs a weight for each discrete value, and one above 0")
	}
	s.given = true
	return nil
}

func (s *sample) mean() float64 {
	if len(s.discrete) == 0 {
		return s.value
	}
	return s.weights.mean(func(i int) float64 { return s.discrete[i] })
}

// draw returns a whole number within a range.
func (s *sample) draw(random *rand.Rand, least, most float64) int {
	value := s.value
	deviation := s.deviation
	if deviation == 0 {
		deviation = value / 6
	}
	switch {
	case len(s.discrete) > 0:
		value = s.discrete[s.weights.draw(random)]
	case !s.spread || value == 0:
	case s.normal:
		value += float64(deviation * random.NormFloat64())
	default:
		ratio := min(deviation/value, largestSample)
		variance := math.Log1p(ratio * ratio)
		value *= math.Exp(float64(math.Sqrt(variance)*random.NormFloat64()) - variance/2)
	}
	return int(min(max(math.Round(value), least), most))
}

// lottery is the running sums of weights.
type lottery []float64

func (l *lottery) add(weight float64) { *l = append(*l, l.total()+weight) }

func (l lottery) total() float64 {
	if len(l) == 0 {
		return 0
	}
	return l[len(l)-1]
}

// draw returns an index. The total must be above 0.
func (l lottery) draw(random *rand.Rand) int {
	ticket := random.Float64() * l.total()
	return sort.Search(len(l)-1, func(i int) bool { return l[i] > ticket })
}

func (l lottery) mean(value func(i int) float64) float64 {
	var mean, before float64
	for i, sum := range l {
		mean += value(i) * (sum - before) / l.total()
		before = sum
	}
	return mean
}
