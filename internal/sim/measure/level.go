package measure

import "time"

// steps is the most points in a chart.
const steps = 512

// level is a value that changes over time, with its integral.
type level struct {
	value int64
	since time.Duration
	area  float64 // value times seconds
	// areas has the integral over each step, for a chart. When the steps run
	// out, they double in length.
	areas []float64
	step  time.Duration
}

func (l *level) chart() {
	l.areas = make([]float64, steps)
	l.step = time.Millisecond
}

func (l *level) add(now time.Duration, delta int64) { l.set(now, l.value+delta) }

func (l *level) set(now time.Duration, value int64) {
	if now > l.since && l.value != 0 {
		l.area += float64(float64(l.value) * (now - l.since).Seconds())
		if l.areas != nil {
			l.draw(now)
		}
	}
	l.since = now
	l.value = value
}

func (l *level) draw(until time.Duration) {
	l.cover(until)
	for at := l.since; at < until; {
		i := at / l.step
		end := min((i+1)*l.step, until)
		l.areas[i] += float64(float64(l.value) * (end - at).Seconds())
		at = end
	}
}

func (l *level) cover(until time.Duration) {
	for (until-1)/l.step >= steps {
		l.step *= 2
		for i := range steps / 2 {
			l.areas[i] = l.areas[2*i] + l.areas[2*i+1]
		}
		clear(l.areas[steps/2:])
	}
}

// means returns the mean of each step up to the end, which the level has been set at.
func (l *level) means(end time.Duration) []float64 {
	l.cover(end)
	means := []float64{}
	for at := time.Duration(0); at < end; at += l.step {
		means = append(means, l.areas[at/l.step]/min(l.step, end-at).Seconds())
	}
	return means
}
