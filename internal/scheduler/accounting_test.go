package scheduler_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/usage"
)

// coreSeconds returns all that a scheduler reports of one kind, by queue.
func (r rig) coreSeconds(s replica, kind usage.Kind) map[string]float64 {
	r.t.Helper()
	books, err := s.Views().Usage(r.t.Context())
	r.must(err)
	span, err := books.Span(0, books.Today)
	r.must(err)
	seconds := map[string]float64{}
	for path, row := range span.Report(usage.Dimensions["queue"], func(usage.Key) bool { return true }).ByName {
		seconds[path] = math.Round(3600e3*row.Hours(kind)["vcore"]) / 1e3
	}
	return seconds
}

func (r rig) configure(queues string) {
	r.must(r.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"}, Data: map[string]string{"queues.yaml": queues}}))
}

// addIn adds pods of one core to a queue, named name-0 and so on.
func (r rig) addIn(path, name string, count int, annotations map[string]string) {
	for i := range count {
		r.must(r.Add(&v1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "default", Name: fmt.Sprint(name, "-", i), Labels: map[string]string{"applicationId": name, "queue": path}, Annotations: annotations,
			},
			Spec: v1.PodSpec{SchedulerName: "yunikorn", Containers: []v1.Container{{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}}}},
		}))
	}
}

func (r rig) succeed(name string, count int) {
	for i := range count {
		r.must(r.SetPhase("default", fmt.Sprint(name, "-", i), v1.PodSucceeded))
	}
}

func crash(s replica) {
	s.connection.Cut()
	s.stop()
	<-s.done
}

func TestUsageOutlivesAStopACrashAndATakeover(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 8)
		s := r.start(true)
		r.addPods("long", 1, 0)
		r.addPods("short", 2, 0)
		time.Sleep(10 * time.Second)
		r.succeed("short", 2)
		time.Sleep(time.Second)
		s.stop() // before its first regular checkpoint
		<-s.done
		time.Sleep(49*time.Hour - 11*time.Second)
		s = r.start(true)
		standby := r.start(true)
		time.Sleep(70 * time.Second)
		crash(s)
		time.Sleep(30 * time.Second)
		if got, want := r.coreSeconds(standby, usage.Used)["root.default"], 49*3600.0+100+20; got != want {
			r.t.Errorf("%v core-seconds, want %v", got, want)
		}
	})
}

func TestLeadersThatCrashInARowLoseOneIntervalOfUsage(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		const life, leaders = 20 * time.Second, 5
		r.addNode("node", 8)
		r.addPods("job", 1, 0)
		for range leaders {
			s := r.start(false)
			time.Sleep(life)
			crash(s)
		}
		r.succeed("job", 1)
		s := r.start(false)
		time.Sleep(time.Minute)
		if got, least := r.coreSeconds(s, usage.Used)["root.default"], ((leaders - 1) * life).Seconds(); got < least {
			r.t.Errorf("%v core-seconds, want %v at least", got, least)
		}
	})
}

func TestDecayedUsageAndEvictionsOutliveACrash(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.configure(`partitions: [{queues: [{name: root, submitacl: "*", properties: {usage.halflife: 168h}, queues: [
			{name: a, properties: {application.max.lifetime: 10m}}, {name: b}]}]}]`)
		r.StartKubelet(r.t.Context(), mockcluster.Kubelet{})
		r.addNode("node", 1)
		s := r.start(false)
		r.addIn("root.a", "past", 1, nil)
		time.Sleep(12 * time.Minute)
		crash(s)
		r.addIn("root.a", "older", 1, nil)
		time.Sleep(time.Second)
		r.addIn("root.b", "younger", 1, nil)
		s = r.start(false)
		r.expectBound(time.Second, "younger", 1)
		m, err := s.Views().Moment(r.t.Context())
		if err != nil {
			r.t.Fatal(err)
		}
		if len(m.Evictions) != 1 || !strings.Contains(m.Evictions[0].Why.String(), "outlived the 10m0s") {
			r.t.Errorf("the evictions are %v", m.Evictions)
		}
		if lost := r.coreSeconds(s, usage.Lost)["root.a"]; math.Abs(lost-600) > 1 {
			r.t.Errorf("%v core-seconds were lost", lost)
		}
	})
}

func TestHeldAndWithheldRoomIsCounted(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.configure(`partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}, {name: b}]}]}]`)
		r.addNode("node", 4)
		s := r.start(false)
		r.addIn("root.a", "spark", 1, map[string]string{
			"allot.dev/max-runtime": "1h", "yunikorn.apache.org/task-group-name": "all",
			"yunikorn.apache.org/task-groups": `[{"name":"all","minMember":3,"minResource":{"cpu":"1"}}]`,
		})
		r.expectBound(5*time.Second, "spark", 1)
		r.addIn("root.b", "gang", 2, map[string]string{"allot.dev/gang-size": "2"})
		time.Sleep(100 * time.Second)
		held, withheld := r.coreSeconds(s, usage.Held)["root.a"], r.coreSeconds(s, usage.Withheld)["root.b"]
		if held != 2*103 || math.Abs(withheld-100) > 1 { // The gang gathers its members for 2 s.
			r.t.Errorf("%v core-seconds were held and %v withheld", held, withheld)
		}
	})
}

func TestAStoreThatDoesNotAnswerStopsNoScheduling(t *testing.T) {
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.addNode("node", 8)
		r.Intercept(func(request mockcluster.Request) (fault mockcluster.Fault) {
			if strings.HasPrefix(request.Name, "allot-store-") {
				fault.Delay = time.Minute
			}
			return fault
		})
		s := r.start(false)
		r.addPods("job", 1, 0)
		r.expectBound(26*time.Second, "job", 1)
		r.Intercept(nil)
		time.Sleep(99 * time.Second)
		if got := r.coreSeconds(s, usage.Used)["root.default"]; got != 100 {
			r.t.Errorf("%v core-seconds were counted once it did", got)
		}
	})
}

func TestAFinishedApplicationIsOneLogRecord(t *testing.T) {
	var log bytes.Buffer
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.log = slog.New(slog.NewJSONHandler(&log, nil))
		r.start(false)
		r.addPods("job", 2, 0)
		time.Sleep(time.Minute)
		r.addNode("node", 8)
		time.Sleep(90 * time.Second)
		r.succeed("job", 2)
		time.Sleep(time.Minute)
	})
	const want = `"waitSeconds":60,"runSeconds":90,"pods":2,"succeeded":2,"evicted":0,"usedHours":{"pods":0.05,"vcore":0.05}`
	if text := log.String(); strings.Count(text, "An application has finished") != 1 || !strings.Contains(text, want) {
		t.Error(text)
	}
}

func TestAnApplicationWhosePodFailsIsLoggedAsFailed(t *testing.T) {
	var log bytes.Buffer
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.log = slog.New(slog.NewJSONHandler(&log, nil))
		r.addNode("node", 8)
		r.start(false)
		r.addPods("job", 1, 0)
		r.expectBound(time.Second, "job", 1)
		r.must(r.SetPhase("default", "job-0", v1.PodFailed))
		time.Sleep(time.Minute)
	})
	if text := log.String(); !strings.Contains(text, `"outcome":"Failed"`) {
		t.Error(text)
	}
}

// lives has the time for which each pod was bound, and how long the scheduler took to hear of its start and of its end.
type lives struct {
	mu     sync.Mutex
	byUID  map[types.UID]*life
	leader atomic.Pointer[scheduler.Scheduler]
}

type life struct {
	from, to           time.Time
	lateStart, lateEnd time.Duration
}

func (c *chaos) followLife(change mockcluster.PodChange) {
	c.lives.mu.Lock()
	defer c.lives.mu.Unlock()
	// A bind and a deletion at one instant may be told in either order.
	l := c.lives.byUID[change.UID]
	if l == nil && change.Node != "" {
		l = &life{from: time.Now()}
		c.lives.byUID[change.UID] = l
	}
	switch {
	case change.Milestone == mockcluster.Bound:
		go c.timeUntil(&l.lateStart, change.UID, func(state ledger.State) bool { return state >= ledger.Running || !l.to.IsZero() })
	case change.Milestone == mockcluster.Deleted && l != nil:
		l.to = time.Now()
		go c.timeUntil(&l.lateEnd, change.UID, func(state ledger.State) bool { return state == ledger.Gone })
	}
}

// timeUntil counts the time until the leader has a pod in some state.
func (c *chaos) timeUntil(late *time.Duration, uid types.UID, reached func(ledger.State) bool) {
	const poll = 100 * time.Millisecond
	for done := false; !done && c.t.Context().Err() == nil; {
		began := time.Now()
		time.Sleep(poll)
		state, err := scheduler.Inspect(c.t.Context(), c.lives.leader.Load(), func(e *core.Engine) ledger.State {
			p, _ := e.Inspect().Pod(string(uid))
			return p.State
		})
		c.lives.mu.Lock()
		*late += time.Since(began)
		done = err == nil && reached(state)
		c.lives.mu.Unlock()
	}
}

// checkUsage compares the report with the pods' lives, once all have ended. A pod counts from and until when the
// leader hears of it. If that was not well before a crash, it may lose the time since the last checkpoint.
func (c *chaos) checkUsage() {
	const checkpoint = 30 * time.Second
	var got float64
	for _, seconds := range c.coreSeconds(c.scheduler, usage.Used) {
		got += seconds
	}
	c.lives.mu.Lock()
	defer c.lives.mu.Unlock()
	var want, over, under time.Duration
	for _, l := range c.lives.byUID {
		lived := l.to.Sub(l.from)
		want += lived
		over += l.lateEnd
		under += l.lateStart
		if slices.ContainsFunc(c.restarts, func(at time.Time) bool { return !l.from.After(at) && at.Sub(l.from) < checkpoint }) {
			over += l.from.Sub(l.from.Truncate(time.Second)) // The pod has its start in whole seconds.
		}
		if slices.ContainsFunc(c.restarts, func(at time.Time) bool { return !l.from.After(at) && l.to.Sub(at).Abs() < checkpoint }) {
			under += min(lived, checkpoint)
		}
	}
	if got > (want+over).Seconds() || got < (want-under).Seconds() {
		c.t.Errorf("%.1f core-seconds are reported of %.1f, and they may be %v more or %v less", got, want.Seconds(), over, under)
	}
	c.t.Logf("usage: %.1f of %.1f core-seconds, with %d restarts", got, want.Seconds(), len(c.restarts))
}
