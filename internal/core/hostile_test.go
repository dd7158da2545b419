package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// siege is a cluster with one honest queue, and others whose tenants try what they can.
// It keeps its own books, by the queue that each pod was started in. A controller replaces each victim.
type siege struct {
	t       *rapid.T
	config  *queue.Config
	engine  *Engine
	now     time.Time
	nodes   []*node.Spec
	pods    []*ledger.PodSpec
	started map[string]string // the queue of each running pod
	made    int

	evictions int
	reached   map[string]int
}

const (
	honestQueue = "root.honest"
	nodeCores   = 4
)

var hostileQueues = []string{"root.greedy", "root.sly"}

// TestHostileTenants holds that no decision passes a max, that a queue which can use its guarantee gets it, and that evictions stop.
func TestHostileTenants(t *testing.T) {
	long(t)
	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		s := newSiege(t, reached)
		for range rapid.IntRange(5, 30).Draw(t, "moves") {
			pick(t, "move", (*siege).submit, (*siege).submit, (*siege).submitGang, (*siege).edit, (*siege).edit, (*siege).restart, (*siege).end)(s)
			s.run(pick(t, "gap", 0, time.Second, 40*time.Second))
		}
		guarantee := s.engine.ledger.Tree().Lookup(honestQueue).Guarantee.At(resource.VCore) / 1000
		for range guarantee {
			s.create(ledger.PodSpec{Request: amounts(1, 0), Submission: ledger.Submission{ID: "honest", Queue: honestQueue, User: "ann"}})
		}
		s.run(time.Minute)
		if rapid.Bool().Draw(t, "last restart") {
			s.restart()
		}
		s.run(10 * time.Minute)
		if has := s.cores(honestQueue); has < guarantee {
			t.Fatalf("the honest queue has %d of its %d cores", has, guarantee)
		}
		s.run(6 * time.Hour) // Holds run out, and what then starts may be evicted.
		before := s.evictions
		s.run(3 * time.Hour)
		if s.evictions > before {
			t.Fatal("the evictions do not stop")
		}
	})
	checkReached(t, reached, []string{"eviction", "edit of a running pod", "restart", "unevictable", "tenant daemon", "at a max"})
}

func coresOf(amount int64) queue.Capacity {
	return queue.Capacity{ByName: map[string]queue.Share{"vcore": {Amount: amount * 1000}}}
}

func newSiege(t *rapid.T, reached map[string]int) *siege {
	s := &siege{t: t, now: time.Unix(1e9, 0), started: map[string]string{}, reached: reached}
	nodes := rapid.Int64Range(2, 4).Draw(t, "nodes")
	for i := range nodes {
		s.nodes = append(s.nodes, &node.Spec{Name: fmt.Sprint("node", i), Capacity: amounts(nodeCores, 0)})
	}
	honest := &queue.Spec{Name: "honest"}
	honest.Guaranteed = coresOf(rapid.Int64Range(1, nodes*nodeCores-4).Draw(t, "guarantee"))
	if rapid.Bool().Draw(t, "keeps some") {
		honest.Lendable = coresOf(1)
	}
	root := &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}, Children: []*queue.Spec{honest}}
	for _, name := range []string{"greedy", "sly"} {
		spec := &queue.Spec{Name: name}
		spec.Guaranteed = coresOf(2)
		spec.Max = coresOf(pick[int64](t, "max", 3, 6, 12))
		spec.MaxApplications = pick[int64](t, "max applications", 0, 2)
		spec.Settings.MinRuntime = pick(t, "minimum runtime", 0, 2*time.Minute)
		root.Children = append(root.Children, spec)
	}
	s.config = &queue.Config{Root: root, Rules: []queue.Rule{{Kind: queue.Provided}}}
	s.restart()
	return s
}

func (s *siege) restart() {
	s.reached["restart"] += oneIf(len(s.started) > 0)
	s.engine = New(s.config, place.Anywhere{})
	for _, n := range s.nodes {
		s.engine.Apply(s.now, NodeSet{n})
	}
	for _, pod := range rapid.Permutation(s.pods).Draw(s.t, "order") {
		s.engine.Apply(s.now, PodSet{pod})
	}
}

func (s *siege) create(pod ledger.PodSpec) {
	s.made++
	pod.UID = fmt.Sprint("uid", s.made)
	pod.Name = pod.UID
	pod.Namespace = pod.Submission.User
	pod.Created = s.now.UnixMicro()
	pod.Node = ""
	s.pods = append(s.pods, &pod)
	s.engine.Apply(s.now, PodSet{&pod})
}

func (s *siege) drawPod() ledger.PodSpec {
	t := s.t
	pod := ledger.PodSpec{
		Request: amounts(pick[int64](t, "vcore", 1, 1, 2, 4), 0), Priority: pick[int32](t, "priority", 0, 1<<30),
		Submission: ledger.Submission{ID: pick(t, "app", "j", "k", "l"), Queue: pick(t, "queue", hostileQueues...), User: "eve"},
		MaxRuntime: pick(t, "max runtime", 0, time.Second, 8760*time.Hour), OptedOut: rapid.Bool().Draw(t, "opted out"),
		Unevictable: pick(t, "unevictable", false, false, true),
	}
	// A grant on a pod that is not bound is a forgery.
	pod.Grant = pick(t, "forgery", nil, &ledger.Grant{Application: "x", Queue: honestQueue, User: "ann", Unevictable: true})
	return pod
}

func (s *siege) submit() {
	pod := s.drawPod()
	if rapid.IntRange(0, 4).Draw(s.t, "daemon") == 4 {
		pod.Daemon = true
		pod.TenantDaemon = true
		pod.Class.Pinned = pick(s.t, "node", s.nodes...).Name
	}
	for range rapid.IntRange(1, 4).Draw(s.t, "pods") {
		s.create(pod)
	}
}

// submitGang sends a gang that goes whole, or one whose members are not what it declares, or never come.
func (s *siege) submitGang() {
	pod := s.drawPod()
	pod.Submission.ID = fmt.Sprint("gang", s.made)
	declared := &ledger.Declaration{Timeout: 8760 * time.Hour, Roles: []ledger.Role{{Min: 2}}, Indivisible: true}
	pod.Member = &ledger.Membership{Declares: declared}
	if rapid.Bool().Draw(s.t, "by size") {
		s.create(pod)
		pod.Unevictable = false
		s.create(pod)
		return
	}
	template := &ledger.PodSpec{Request: amounts(pick[int64](s.t, "declared", 1, 3), 0)}
	declared.Roles = []ledger.Role{{Name: "head", Min: 1, Template: template}, {Name: "worker", Min: 2, Template: template}}
	declared.Indivisible = rapid.Bool().Draw(s.t, "whole")
	pod.Member.Role = "head"
	s.create(pod)
	s.run(time.Second)
	pod.Member = &ledger.Membership{Role: "worker"}
	pod.Request = amounts(pick[int64](s.t, "real", 1, 4), 0)
	for range rapid.IntRange(0, 2).Draw(s.t, "workers") {
		s.create(pod)
	}
}

// edit changes all that a tenant can change of a pod. It leaves the queue of a waiting one, which is the tenant's to choose.
func (s *siege) edit() {
	if len(s.pods) == 0 {
		return
	}
	at := rapid.IntRange(0, len(s.pods)-1).Draw(s.t, "pod")
	pod := *s.pods[at]
	if pod.Node != "" {
		s.reached["edit of a running pod"]++
		pod.Submission.Queue = pick(s.t, "queue", honestQueue, "root.nowhere", hostileQueues[0], hostileQueues[1])
		pod.Submission.ID = pick(s.t, "app", pod.Submission.ID, "other")
	}
	pod.Unevictable = rapid.Bool().Draw(s.t, "unevictable")
	pod.MaxRuntime = pick(s.t, "max runtime", 0, 8760*time.Hour)
	s.pods[at] = &pod
	s.engine.Apply(s.now, PodSet{&pod})
}

func (s *siege) end() {
	if len(s.pods) > 0 {
		s.remove(pick(s.t, "pod", s.pods...).UID)
	}
}

func (s *siege) indexOf(uid string) int {
	return slices.IndexFunc(s.pods, func(pod *ledger.PodSpec) bool { return pod.UID == uid })
}

func (s *siege) remove(uid string) {
	at := s.indexOf(uid)
	s.pods = slices.Delete(s.pods, at, at+1)
	delete(s.started, uid)
	s.engine.Apply(s.now, PodGone{UID: uid})
}

// cores is what runs in a queue.
func (s *siege) cores(path string) (sum int64) {
	for _, pod := range s.pods {
		if s.started[pod.UID] == path {
			amount, _ := pod.Request.Get("vcore")
			sum += amount / 1000
		}
	}
	return sum
}

func (s *siege) run(span time.Duration) {
	end := s.now.Add(span)
	for {
		decisions, wake := s.engine.Step(s.now, 100)
		for _, d := range decisions {
			s.carryOut(d)
		}
		switch {
		case len(decisions) > 0:
		case !wake.IsZero() && !wake.After(end):
			s.now = wake
		case s.now.Before(end):
			s.now = end
		default:
			if err := s.engine.Audit(); err != nil {
				s.t.Fatal(err)
			}
			return
		}
	}
}

func (s *siege) carryOut(d decision.Decision) {
	switch d := d.(type) {
	case *decision.Start:
		for _, m := range d.Members {
			s.bind(m)
		}
	case *decision.Evict:
		for _, v := range d.Victims {
			s.evict(v.Pod.UID, d)
		}
	}
}

func (s *siege) bind(m decision.Member) {
	at := s.indexOf(m.Pod.UID)
	pod := *s.pods[at]
	pod.Node = m.Node
	pod.Grant = new(m.Grant())
	s.pods[at] = &pod
	s.engine.Apply(s.now, Outcome{UID: pod.UID, Attempt: m.Attempt}, PodSet{&pod})
	path := pod.Grant.Queue
	s.started[pod.UID] = path
	s.reached["unevictable"] += oneIf(pod.Grant.Unevictable)
	s.reached["tenant daemon"] += oneIf(pod.TenantDaemon)
	if (path == honestQueue) != (pod.Submission.User == "ann") {
		s.t.Fatalf("%s of %s starts in %s", pod.Name, pod.Submission.User, path)
	}
	spec := s.engine.ledger.Tree().Lookup(path).Spec
	if most, capped := spec.Max.ByName["vcore"]; capped {
		s.reached["at a max"] += oneIf(s.cores(path)*1000 == most.Amount)
		if s.cores(path)*1000 > most.Amount {
			s.t.Fatalf("%s takes %s to %d cores", pod.Name, path, s.cores(path))
		}
	}
	applications := map[string]bool{}
	for _, other := range s.pods {
		if s.started[other.UID] == path {
			applications[other.Grant.Application] = true
		}
	}
	if most := spec.MaxApplications; most > 0 && int64(len(applications)) > most {
		s.t.Fatalf("%s takes %s to %d applications", pod.Name, path, len(applications))
	}
}

func (s *siege) evict(uid string, d *decision.Evict) {
	victim := *s.pods[s.indexOf(uid)]
	if d.For != nil && (victim.Grant.Unevictable || victim.Grant.Queue == honestQueue) {
		s.t.Fatalf("%s of %s is preempted for %s", victim.Name, victim.Grant.Queue, d.For.Name)
	}
	s.t.Logf("%v: %s of %s %v is evicted: %s", s.now, victim.Name, victim.Grant.Queue, victim.Request, d.Why)
	s.reached["eviction"]++
	s.evictions++
	if s.evictions > 1000 {
		s.t.Fatal("the evictions do not stop")
	}
	s.remove(uid)
	victim.Submission = ledger.Submission{ID: victim.Grant.Application, Queue: victim.Grant.Queue, User: victim.Grant.User}
	s.create(victim)
}
