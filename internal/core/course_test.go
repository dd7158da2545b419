package core

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// course plays jobs in virtual time. Binds succeed at once, victims go at once,
// and each victim comes back as a new pod.
type course struct {
	*Engine
	t      *rapid.T
	now    time.Time
	made   int
	jobs   map[string]*job // by the UIDs of their pods
	ends   []*job
	onPlan func(*decision.Evict) // is called before the victims go

	evictions int
	// gathering are the leaves that had a reservation before the last step, which may have ended it.
	gathering []*queue.Queue
}

type job struct {
	pod          ledger.PodSpec
	pods         int
	runs         time.Duration // 0 is for ever
	uids         []string
	began, until time.Time
	promised     int64     // the earliest start that it was promised
	promisedAt   time.Time // when it was first promised one
}

func newCourse(t *rapid.T, root *queue.Spec) *course {
	root.Name, root.Parent, root.Submit = "root", true, queue.ACL{Everyone: true}
	config := &queue.Config{Root: root, Rules: []queue.Rule{{Kind: queue.Provided}}, NodePolicy: policyOf(rapid.Bool().Draw(t, "binpacking"), nil)}
	return &course{Engine: New(config, place.Anywhere{}), t: t, now: time.Unix(1e9, 0), jobs: map[string]*job{}}
}

func amounts(vcore, gpu int64) resource.List {
	return resource.List{{Name: "gpu", Value: gpu}, {Name: "vcore", Value: vcore * 1000}}
}

func (c *course) addNode(capacity resource.List, rack string) {
	c.made++
	c.Apply(c.now, NodeSet{&node.Spec{Name: fmt.Sprint("node", c.made), Capacity: capacity, Labels: map[string]string{"rack": rack}}})
}

// submit adds a job of like pods, which is a gang if there are several.
func (c *course) submit(j *job, path, require string) *job {
	c.made++
	j.pod.Namespace, j.pod.Submission = "ns", ledger.Submission{ID: fmt.Sprintf("job%05d", c.made), Queue: path, User: "ann"}
	if j.pods > 1 {
		j.pod.Member = &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: j.pods}}, Indivisible: true, Require: require}}
	}
	for range j.pods {
		c.create(j, j.pod.Request)
	}
	return j
}

func (c *course) create(j *job, request resource.List) {
	c.made++
	pod := j.pod
	pod.UID, pod.Name, pod.Created, pod.Request = fmt.Sprint("uid", c.made), fmt.Sprintf("pod%05d", c.made), c.now.UnixMicro(), request
	c.jobs[pod.UID], j.uids = j, append(j.uids, pod.UID)
	c.Apply(c.now, PodSet{&pod})
}

// settle lets the engine decide all that it can now, and returns when it wants to go on.
func (c *course) settle() time.Time {
	for {
		c.gathering = nil
		for _, v := range c.reservations.All() {
			c.gathering = append(c.gathering, v.Request().Seat.Leaf)
		}
		decisions, wake := c.Step(c.now, 1)
		for _, v := range c.reservations.All() {
			if v.Start() == 0 || v.Quota() != nil {
				continue
			}
			j := c.jobs[v.Request().First.Spec().UID]
			if j.promised == 0 {
				j.promised, j.promisedAt = v.Start(), c.now
			}
			j.promised = min(j.promised, v.Start())
		}
		if len(decisions) == 0 && !wake.Equal(c.now) {
			return wake
		}
		for _, d := range decisions {
			switch d := d.(type) {
			case *decision.Start:
				c.enterStart(d)
			case *decision.Evict:
				c.enterEviction(d)
			}
		}
	}
}

func (c *course) enterStart(start *decision.Start) {
	j := c.jobs[start.Members[0].Pod.UID]
	if len(start.Members) != j.pods {
		c.t.Fatalf("%d of the %d pods of %s start", len(start.Members), j.pods, j.pod.Submission.ID)
	}
	for _, m := range start.Members {
		c.Apply(c.now, Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
	}
	j.began = c.now
	if j.runs > 0 {
		j.until, c.ends = c.now.Add(j.runs), append(c.ends, j)
	}
}

func (c *course) enterEviction(evict *decision.Evict) {
	if c.onPlan != nil {
		c.onPlan(evict)
	}
	c.evictions += len(evict.Victims)
	if c.evictions > 2000 {
		c.t.Fatal("the evictions do not stop")
	}
	for _, v := range evict.Victims {
		c.Apply(c.now, PodGone{UID: v.Pod.UID})
		c.create(c.jobs[v.Pod.UID], v.Pod.Request)
	}
}

// run goes on for some time.
func (c *course) run(d time.Duration) {
	for end := c.now.Add(d); ; {
		next := c.settle()
		if c.now.Equal(end) {
			if err := c.Audit(); err != nil {
				c.t.Fatal(err)
			}
			return
		}
		if next.IsZero() || next.After(end) {
			next = end
		}
		for _, j := range c.ends {
			if j.until.Before(next) {
				next = j.until
			}
		}
		c.now = next
		c.ends = slices.DeleteFunc(c.ends, func(j *job) bool {
			for i := 0; !j.until.After(c.now) && i < len(j.uids); i++ {
				c.Apply(c.now, PodGone{UID: j.uids[i], Succeeded: true})
			}
			return !j.until.After(c.now)
		})
	}
}
