// Package nominee keeps the room that another scheduler is clearing for a pod of its own.
//
// kube-scheduler evicts for an important pod, and names the node in that pod's status. If
// allot filled the room as it came free, kube-scheduler would evict again without end. So a
// stand-in holds the room from all work of no higher priority, for a bounded time.
package nominee

import (
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// longest is how long one node is kept for one pod.
const longest = 5 * time.Minute

// Nominees are the other schedulers' pods that have been given a node and are not bound yet.
type Nominees struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	backlog *backlog.Backlog
	timers  *timer.Queue

	byUID  map[string]*nominee
	held   order.Bag[*nominee]
	onNode map[string]int // of those held
}

// Nomination is a pod and the node that is meant for it.
type Nomination struct {
	Pod  *ledger.PodSpec
	Node string
}

type nominee struct {
	Nomination
	standIn *ledger.Pod // nil once its time is up
	expiry  *timer.Timer
	index   int32
}

func indexOf(n *nominee) *int32 { return &n.index }

// New returns an empty set.
func New(l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, timers *timer.Queue) *Nominees {
	return &Nominees{ledger: l, placer: placer, backlog: b, timers: timers, byUID: map[string]*nominee{}, onNode: map[string]int{}}
}

// Set keeps room on a node for a pod. To say the same again does not renew it.
func (s *Nominees) Set(pod *ledger.PodSpec, node string) {
	known := s.byUID[pod.UID]
	if known != nil && known.Node == node || s.ledger.Pod(pod.UID) != nil {
		return
	}
	s.Remove(pod.UID)
	spec := *pod
	spec.UID += "-nominated"
	spec.Node = ""
	spec.Foreign = true
	spec.StandIn = true
	n := &nominee{Nomination: Nomination{pod, node}, standIn: s.ledger.Record(nil, &spec, nil)}
	s.ledger.Hold(n.standIn, s.ledger.Nodes().Named(node))
	n.expiry = s.timers.After(longest, func() { s.release(n) })
	s.byUID[pod.UID] = n
	s.held.Add(n, indexOf)
	s.onNode[node]++
}

// Remove forgets a pod that is bound, has gone or has lost its nomination.
func (s *Nominees) Remove(uid string) {
	if n := s.byUID[uid]; n != nil {
		s.release(n)
		delete(s.byUID, uid)
	}
}

func (s *Nominees) release(n *nominee) {
	if n.standIn == nil {
		return
	}
	n.expiry.Stop()
	s.ledger.Remove(n.standIn)
	n.standIn = nil
	s.held.Remove(n, indexOf)
	s.onNode[n.Node]--
	if s.onNode[n.Node] == 0 {
		delete(s.onNode, n.Node)
	}
}

// Held returns the nominations whose room is kept now, in the order of their pods' UIDs.
func (s *Nominees) Held() []Nomination {
	var all []Nomination
	for _, uid := range slices.Sorted(maps.Keys(s.byUID)) {
		if n := s.byUID[uid]; n.standIn != nil {
			all = append(all, n.Nomination)
		}
	}
	return all
}

// Place is Placer.Place. A gang that finds no other room may take what is kept for pods of a lower priority.
func (s *Nominees) Place(r *place.Request, limits place.Limits, last *place.Failure) (place.Plan, *place.Failure) {
	plan, failure := s.placer.Place(r, limits, last)
	if plan != nil || len(s.held) == 0 {
		return plan, failure
	}
	mark := s.ledger.Mark()
	var lifted []*nominee
	var stood []ledger.Standing
	for _, n := range s.held {
		if n.Pod.Priority < r.Priority() && n.standIn.Node().Spec != nil {
			lifted = append(lifted, n)
			stood = append(stood, n.standIn.Standing())
			s.ledger.Lift(n.standIn)
		}
	}
	if lifted != nil {
		plan, _ = s.placer.Place(r, limits, nil)
	}
	if plan == nil {
		s.ledger.Rollback(mark)
		return nil, failure
	}
	for i, n := range lifted {
		s.ledger.Restore(n.standIn, stood[i])
	}
	return plan, nil
}

// Follow implements ledger.Follower. The backlog takes kept room for used, so the
// work that may take it is woken here, when some has come free.
func (s *Nominees) Follow(change *ledger.Change) {
	from := change.From.Node
	if from == nil || from == change.Pod.Node() || s.onNode[from.Name] == 0 {
		return
	}
	for _, n := range s.held {
		if n.Node == from.Name {
			s.backlog.WakeAbove(n.Pod.Priority)
		}
	}
}
