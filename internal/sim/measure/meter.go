package measure

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// slowdownFloor keeps very short jobs from ruling the mean, in seconds.
	slowdownFloor = 10
	// MaxCharted is how many queues get a chart: the first to have a job.
	MaxCharted = 200
)

// State is how a job ended.
type State string

// The states.
const (
	Completed State = "completed"
	Killed    State = "killed"
	Failed    State = "failed"
	Stuck     State = "stuck"
)

// Outcome is what became of a job.
type Outcome struct {
	ID, Queue, User    string
	Pods               int
	Submit, Start, End time.Duration
	Started            bool    // else Start means nothing; nor does End for a job that is stuck
	Ideal              float64 // its length if no pod had waited
	State              State
	Reason             string // for a job that failed or is stuck
	Evictions          int
	Lost               float64
	// Forecast is nil unless forecasts are asked for, and the job had a pod at its submission.
	Forecast *Forecast
}

// Meter measures one run.
type Meter struct {
	// Now is the time since the first submission. Its owner moves it forward.
	Now  time.Duration
	Root *Tally

	capacity resource.List
	charts   bool
	tallies  map[string]*Tally
	starved  int
}

// Tally measures a queue. What it is told also counts for the queues above it.
type Tally struct {
	Path string

	meter            *Meter
	parent           *Tally
	used, guaranteed []level // in the order of the meter's capacity
	waiting, starved level
	waits            spread
	slowdowns        float64
	figures          Figures
}

// New returns a meter for the resources of a cluster.
func New(capacity resource.List, charts bool) *Meter {
	m := &Meter{charts: charts, tallies: map[string]*Tally{}}
	m.capacity = slices.DeleteFunc(slices.Clone(capacity), func(a resource.Amount) bool { return a.Name == resource.PodsName || a.Value == 0 })
	m.Root = m.Tally("root")
	return m
}

// Tally returns the tally of the queue with a path.
func (m *Meter) Tally(path string) *Tally {
	if t := m.tallies[path]; t != nil {
		return t
	}
	t := &Tally{Path: path, meter: m, used: make([]level, len(m.capacity))}
	if dot := strings.LastIndexByte(path, '.'); dot >= 0 {
		t.parent = m.Tally(path[:dot])
	}
	m.tallies[path] = t
	if m.charts && len(m.tallies) <= MaxCharted {
		t.guaranteed = make([]level, len(m.capacity))
		t.waiting.chart()
		for i := range m.capacity {
			t.used[i].chart()
			t.guaranteed[i].chart()
		}
	}
	return t
}

// Amounts returns a request in the form that Use takes.
func (m *Meter) Amounts(request resource.List) []int64 {
	amounts := make([]int64, len(m.capacity))
	for i, whole := range m.capacity {
		amounts[i], _ = request.Get(whole.Name)
	}
	return amounts
}

// Guarantee gives a queue's guarantee from now on, for its chart. The first that
// is given for a lasting queue, one that no rule made, also applies back to the beginning.
func (m *Meter) Guarantee(path string, guarantee resource.List, lasting bool) {
	if t := m.tallies[path]; t != nil && t.guaranteed != nil {
		for i, amount := range m.Amounts(guarantee) {
			l := &t.guaranteed[i]
			if lasting && l.since == 0 {
				l.value = amount
			}
			l.set(m.Now, amount)
		}
	}
}

// Use counts a pod that starts if sign is 1, and one that stops if it is -1.
func (t *Tally) Use(amounts []int64, sign int64) {
	now := t.meter.Now
	for ; t != nil; t = t.parent {
		for i, amount := range amounts {
			t.used[i].add(now, sign*amount)
		}
	}
}

// Wait changes the number of waiting pods.
func (t *Tally) Wait(delta int) {
	now := t.meter.Now
	for ; t != nil; t = t.parent {
		t.waiting.add(now, int64(delta))
	}
}

// Waits reports whether any pod waits in the queue or below it.
func (t *Tally) Waits() bool { return t.waiting.value > 0 }

// Starve says whether this one queue, which is not root, is under its guarantee with demand.
func (t *Tally) Starve(starved bool) {
	m := t.meter
	value := int64(0)
	if starved {
		value = 1
	}
	m.starved += int(value - t.starved.value)
	t.starved.set(m.Now, value)
	m.Root.starved.set(m.Now, int64(min(m.starved, 1)))
}

// End counts a job.
func (t *Tally) End(job *Outcome) {
	slowdown := max(1, (job.End-job.Submit).Seconds()/max(job.Ideal, slowdownFloor))
	for ; t != nil; t = t.parent {
		f := &t.figures
		f.Jobs++
		f.Pods += job.Pods
		f.Evictions += job.Evictions
		f.Lost += job.Lost
		if job.Started {
			t.waits.add(job.Start - job.Submit)
		}
		switch job.State {
		case Killed:
			f.Killed++
			fallthrough
		case Completed:
			f.Completed++
			t.slowdowns += slowdown
		case Failed:
			f.Failed++
		case Stuck:
			f.Stuck++
		}
	}
}

// Figures returns those of every queue up to now, root first and parents before their children.
func (m *Meter) Figures() []QueueFigures {
	var all []QueueFigures
	for _, path := range slices.SortedFunc(maps.Keys(m.tallies), ComparePaths) {
		all = append(all, m.tallies[path].result())
	}
	return all
}

// ComparePaths orders queues as a tree is written.
func ComparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "."), strings.Split(b, "."))
}

func (t *Tally) result() QueueFigures {
	m := t.meter
	f := t.figures
	t.waiting.add(m.Now, 0)
	t.starved.add(m.Now, 0)
	f.UnderGuarantee = t.starved.area
	f.Utilization = map[string]float64{}
	for i, whole := range m.capacity {
		t.used[i].add(m.Now, 0)
		f.Utilization[whole.Name] = t.used[i].area / float64(whole.Value) / max(m.Now, 1).Seconds()
	}
	waits := t.waits.percentiles()
	if waits != nil {
		f.Wait = Waits{Mean: t.waits.sum / float64(t.waits.total), P50: waits[50], P99: waits[99], Longest: waits[100]}
	}
	f.Slowdown = t.slowdowns / float64(max(f.Completed, 1))
	result := QueueFigures{Queue: t.Path, Figures: f}
	if t.waiting.areas == nil {
		return result
	}
	c := &Chart{Waiting: t.waiting.means(m.Now), Waits: waits, Used: map[string][]float64{}, Guaranteed: map[string][]float64{}}
	c.Step = t.waiting.step.Seconds()
	result.Chart = c
	for i, whole := range m.capacity {
		c.Used[whole.Name] = t.used[i].means(m.Now)
		t.guaranteed[i].add(m.Now, 0)
		if t.guaranteed[i].area > 0 {
			c.Guaranteed[whole.Name] = t.guaranteed[i].means(m.Now)
		}
	}
	return result
}
