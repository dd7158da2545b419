package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// maxSynthSize limits a description, which is read into memory whole.
const maxSynthSize = 8 << 20

type synth struct {
	*document
	jobs, jobsLine, nodes, perRack int
	seed                           int64
	workloads                      []*workload
	weights                        lottery
}

type workload struct {
	queue                string
	classes              []*jobClass
	times                []int // seconds
	byClass, byBeginning lottery
}

type jobClass struct {
	user, kind string
	tasks      []*taskClass
}

type taskClass struct {
	kind                       string
	priority                   int
	count, time, memory, vcore sample
}

// readSynth draws jobs from the description that YARN's load generator takes.
func readSynth(in *input, trace *Trace) error {
	s := &synth{document: newDocument(in), perRack: MaxNodes}
	in.parsed = func() int64 { return min(s.decoder.InputOffset(), maxSynthSize-MaxRecord) }
	described := false
	err := s.objects(func() error {
		if described {
			return errors.New("a SYNTH trace is one object, and more follows it")
		}
		described = true
		return s.object(s.member)
	})
	switch {
	case errors.Is(err, errLongRecord):
		return in.errorf(0, "", "it is larger than the limit of %d MiB for SYNTH, or a value than %d MiB", maxSynthSize>>20, MaxRecord>>20)
	case err != nil:
		return err
	case s.jobs == 0:
		return in.errorf(0, "num_jobs", "the trace has none")
	case s.weights.total() == 0:
		return in.errorf(0, "workloads", "none has a weight above 0")
	}
	if hosts := hostsFor(trace); hosts != nil {
		if err := hosts.addRacks(s.nodes, (s.nodes+s.perRack-1)/s.perRack); err != nil {
			return in.wrap(0, "num_nodes", err)
		}
		hosts.giveTo(trace)
	}
	return in.wrap(s.jobsLine, "num_jobs", s.generate(trace))
}

func (s *synth) member(key string) error {
	switch key {
	case "num_jobs":
		s.jobsLine = s.line()
		return s.whole(&s.jobs, 1, MaxJobs)
	case "num_nodes":
		return s.whole(&s.nodes, 0, MaxNodes)
	case "nodes_per_rack":
		return s.whole(&s.perRack, 1, MaxNodes)
	case "rand_seed":
		var text string
		if err := s.text(&text); err != nil {
			return err
		}
		var err error
		s.seed, err = strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
		if err != nil {
			return fmt.Errorf("%.40q is not a whole number of 64 bits", text)
		}
		return nil
	case "workloads":
		return s.list(s.workload)
	}
	return s.skip()
}

func (s *synth) workload() error {
	w := &workload{}
	weight := 1.0
	err := s.object(func(key string) error {
		switch key {
		case "workload_weight":
			return s.number(&weight, 0, largestSample)
		case "queue_name":
			return s.text(&w.queue)
		case "job_classes":
			return s.list(func() error { return s.class(w) })
		case "time_distribution":
			return s.list(func() error { return s.bucket(w) })
		}
		return s.skip()
	})
	switch {
	case err != nil:
		return err
	case w.byClass.total() == 0:
		return s.fail("job_classes", errors.New("none has a weight above 0"))
	case w.byBeginning.total() == 0:
		return s.fail("time_distribution", errors.New("no time has a weight above 0"))
	}
	s.workloads = append(s.workloads, w)
	s.weights.add(weight)
	return nil
}

func (s *synth) bucket(w *workload) error {
	second := 0
	weight := 0.0
	err := s.object(func(key string) error {
		switch key {
		case "time":
			return s.whole(&second, 0, int(MaxTime.Seconds()))
		case "weight":
			return s.number(&weight, 0, largestSample)
		}
		return s.skip()
	})
	if err == nil && len(w.times) > 0 && second < w.times[len(w.times)-1] {
		return s.fail("time", fmt.Errorf("%d is less than the time before it", second))
	}
	w.times = append(w.times, second)
	w.byBeginning.add(weight)
	return err
}

func newTaskClass(kind string, priority int) *taskClass {
	return &taskClass{kind: kind, priority: priority, memory: sample{value: 1024}, vcore: sample{value: 1}}
}

func (s *synth) class(w *workload) error {
	c := &jobClass{user: "default"}
	weight := 1.0
	// A class with no list of tasks has the older, flat fields.
	maps := newTaskClass("map", mapPriority)
	reduces := newTaskClass("reduce", reducePriority)
	flat := map[string]*sample{
		"mtasks": &maps.count, "mtime": &maps.time, "map_max_memory": &maps.memory, "map_max_vcores": &maps.vcore,
		"rtasks": &reduces.count, "rtime": &reduces.time, "reduce_max_memory": &reduces.memory, "reduce_max_vcores": &reduces.vcore,
	}
	err := s.object(func(key string) error {
		switch key {
		case "class_weight":
			return s.number(&weight, 0, largestSample)
		case "user_name":
			return s.text(&c.user)
		case "type":
			return cmp.Or(s.text(&c.kind), checkKind(c.kind))
		case "tasks":
			return s.list(func() error { return s.task(c) })
		}
		if stem, ok := strings.CutSuffix(key, "_avg"); ok && flat[stem] != nil {
			flat[stem].given = true
			return s.number(&flat[stem].value, 0, largestSample)
		}
		if stem, ok := strings.CutSuffix(key, "_stddev"); ok && flat[stem] != nil {
			flat[stem].spread = true
			return s.number(&flat[stem].deviation, 0, largestSample)
		}
		return s.skip()
	})
	if len(c.tasks) == 0 {
		c.tasks = []*taskClass{maps, reduces}
		if err == nil && (!maps.count.given || !maps.time.given || reduces.count.value > 0 && !reduces.time.given) {
			return s.fail("tasks", errors.New("the class has none, and lacks mtasks_avg, mtime_avg or rtime_avg"))
		}
	}
	w.classes = append(w.classes, c)
	w.byClass.add(weight)
	return err
}

func (s *synth) task(c *jobClass) error {
	t := newTaskClass("map", mapPriority)
	samples := map[string]*sample{"count": &t.count, "time": &t.time, "max_memory": &t.memory, "max_vcores": &t.vcore}
	err := s.object(func(key string) error {
		switch {
		case key == "type":
			return s.text(&t.kind)
		case key == "priority":
			return s.whole(&t.priority, math.MinInt32, math.MaxInt32)
		case samples[key] != nil:
			return s.sample(samples[key])
		}
		return s.skip()
	})
	c.tasks = append(c.tasks, t)
	if err == nil && (!t.count.given || !t.time.given) {
		return errors.New("a task needs a count and a time")
	}
	return err
}

func (w *workload) meanPods() float64 {
	return w.byClass.mean(func(i int) float64 {
		pods := 1.0
		for _, task := range w.classes[i].tasks {
			pods += task.count.mean()
		}
		return pods
	})
}

func (s *synth) generate(trace *Trace) error {
	if err := trace.allow(float64(s.jobs), s.weights.mean(func(i int) float64 { return s.workloads[i].meanPods() })); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(s.seed), 0)) //nolint:gosec // The same seed must give the same jobs.
	for i := range s.jobs {
		app, err := s.workloads[s.weights.draw(random)].draw(random)
		if err != nil {
			return err
		}
		app.ID = "job_" + strconv.Itoa(i)
		if len(app.containers) == 0 {
			trace.Skipped["drew no tasks"]++
		} else if err := trace.add(app.job(yarnContainer(nil), "")); err != nil {
			return err
		}
	}
	return nil
}

func (w *workload) draw(random *rand.Rand) (*application, error) {
	bucket := w.byBeginning.draw(random)
	second := w.times[bucket]
	if bucket+1 < len(w.times) && w.times[bucket+1] > second {
		second += random.IntN(w.times[bucket+1] - second)
	}
	app := newApplication()
	class := w.classes[w.byClass.draw(random)]
	app.Queue = w.queue
	app.User = class.user
	app.kind = class.kind
	app.Submit = time.Duration(second) * time.Second
	for _, task := range class.tasks {
		const most = resource.Largest / mebibyte
		count := task.count.draw(random, 0, MaxPodsPerJob)
		size := yarnSize(nil, int64(task.memory.draw(random, 1, most)), int64(task.vcore.draw(random, 1, most)))
		for range count {
			run := time.Duration(task.time.draw(random, 1, float64(MaxTime.Milliseconds()))) * time.Millisecond
			if err := app.add(container{Task{Count: 1, Run: run}, task.priority, isReduce(task.kind)}, size); err != nil {
				return nil, err
			}
		}
	}
	return app, nil
}
