package api

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// A block names mostHolders applications that hold, and as many that wait.
const mostHolders = 10

func reasonOf(why *reason.Reason) *v1.Reason {
	answer := &v1.Reason{Kind: string(why.Kind), Message: why.String(), Queue: why.Queue, Subject: why.Subject, Pool: why.Pool, Start: why.Start}
	if why.Resource != "" && why.Need > 0 {
		shown := func(value int64) float64 { return resource.Shown(why.Resource, value) }
		answer.Arithmetic = &v1.Arithmetic{Resource: why.Resource, Need: shown(why.Need), Used: shown(why.Used), Ahead: shown(why.Ahead), Limit: shown(why.Limit)}
	}
	if why.Kind == reason.NoRoom {
		answer.Nodes = &v1.NodeCount{Total: why.Nodes, RuledOut: convert(why.Refused, func(r reason.Refusal) v1.RuledOut { return v1.RuledOut(r) })}
	}
	return answer
}

// lapsedReasonOf has no figures, since those that the pods were told are no longer true.
func lapsedReasonOf(why *reason.Reason) *v1.Reason {
	return &v1.Reason{
		Kind: string(why.Kind), Queue: why.Queue, Subject: why.Subject, Pool: why.Pool, Lapsed: true,
		Message: "This has just eased, and no longer stops it.",
	}
}

// reasonFor is nil if the pods have not been told one.
func (c *call) reasonFor(wait *inspect.Wait) *v1.Reason {
	switch why, lapsed := c.Moment.Current(wait); {
	case why == nil:
		return nil
	case lapsed:
		return lapsedReasonOf(why)
	default:
		return reasonOf(why)
	}
}

// block says what lies behind a reason.
func (c *call) block(b *blocked) (block v1.Block, err error) {
	why := b.why
	block = v1.Block{ID: b.id, Pods: b.pods, Holders: []v1.Holder{}, Applications: b.waiting[:min(len(b.waiting), mostHolders)]}
	if !b.example.Spec.StandIn {
		block.Example = &v1.PodName{Namespace: b.example.Spec.Namespace, Name: b.example.Spec.Name, Application: b.example.Application}
	}
	if b.lapsed {
		block.Reason = *lapsedReasonOf(why)
		block.Remedy = "In a moment it starts, or is given its next reason."
		return block, nil
	}
	around := circumstances{tree: c.Moment.Tree}
	switch {
	case why.Kind.IsQuota():
		around.held = c.addQuotaHolders(&block, why)
		block.LimitOrigin = originOf(why, c.Moment.Tree)
	case why.Kind == reason.NoRoom && slices.Equal(why.Request, b.example.Size.List): // In a gang the reason may be about members of another size.
		around.miss, err = c.addNearestMiss(&block, b)
	}
	if err != nil {
		return block, err
	}
	block.Reason = *reasonOf(why)
	block.Remedy = remedy(why, around)
	block.Reason.Message = why.WithOrigin(block.LimitOrigin)
	block.Obstacle, err = c.obstacle(b)
	return block, err
}

// contested are the kinds of reason in which a pod lacks room, or a quota that it shares with others.
var contested = []reason.Kind{reason.NoRoom, reason.RoomReserved, reason.QueueMax, reason.GroupLimit, reason.NotLent}

// obstacle says why preemption does not help the example of some waiters, or returns nil.
// It names queues and their totals, which every caller may see, and never a victim or a node.
func (c *call) obstacle(b *blocked) (*v1.Obstacle, error) {
	if !slices.Contains(contested, b.why.Kind) || b.why.Resource == reason.Applications {
		return nil, nil
	}
	o, err := c.Views.Obstacle(c.Context(), b.example)
	if o == nil {
		return nil, err
	}
	answer := &v1.Obstacle{Kind: string(o.Kind), Message: o.String(), Queue: o.Queue, Until: c.ahead(o.Until)}
	if o.Kind == reason.AboveGuarantee {
		shown := func(value int64) float64 { return resource.Shown(o.Resource, value) }
		answer.Arithmetic = &v1.Arithmetic{Resource: o.Resource, Need: shown(o.Need), Used: shown(o.Used), Limit: shown(o.Guarantee)}
	}
	return answer, err
}

// addNearestMiss adds the nearest node, and who holds what it lacks. It may return nil.
// A lone pod needs room on that one node, and a gang anywhere in its pool.
func (c *call) addNearestMiss(block *v1.Block, b *blocked) (*view.Miss, error) {
	m := c.Moment
	gang := b.why.Members > 1
	miss, err := c.Views.NearestMiss(c.Context(), m, b.example, gang)
	if err != nil || miss == nil {
		return nil, err
	}
	block.NearestMiss = c.nearestMiss(miss)
	if !lacksOnlyRoom(miss) {
		return miss, nil
	}
	name := miss.Lacks[0].Name
	switch {
	case !gang:
		c.addHolders(block, name, "on the nearest node", m.HoldersOn(m.Nodes.Lookup(miss.Node.Name), name))
	case len(m.Pools) == 1:
		c.addHolders(block, name, "in the cluster", m.HoldersIn(view.AllPools, name))
	default:
		c.addHolders(block, name, "in pool "+miss.Node.Pool, m.HoldersIn(slices.Index(m.Tree.Pools, miss.Node.Pool), name))
	}
	return miss, nil
}

func lacksOnlyRoom(miss *view.Miss) bool {
	return miss.Lacks != nil && miss.Cause == "" && !miss.TooSmall
}

// addQuotaHolders returns what they have together.
func (c *call) addQuotaHolders(block *v1.Block, why *reason.Reason) int64 {
	holders := c.Moment.Holders(why)
	c.addHolders(block, why.Resource, scopeOf(why), holders)
	if why.Kind == reason.NotLent || why.Kind == reason.Unevictable {
		block.Apart = resource.Shown(why.Resource, why.Used-holders.Total)
	}
	return holders.Total
}

func scopeOf(why *reason.Reason) string {
	scope := "in " + why.Queue
	switch why.Kind {
	case reason.UserLimit, reason.UserShare, reason.GroupLimit:
		scope = "of " + why.Subject + " " + scope
	case reason.DriverShare:
		scope = "of drivers " + scope
	case reason.Unevictable:
		scope = "of unevictable pods " + scope
	case reason.NotLent:
		scope = "in " + why.Subject + ", outside " + why.Queue
	case reason.ResourceQuota:
		scope = "in namespace " + why.Subject
	}
	if why.Pool != "" {
		scope += ", in pool " + why.Pool
	}
	return scope
}

// addHolders lists the largest that the caller may see, and adds up the rest.
func (c *call) addHolders(block *v1.Block, name, scope string, holders view.Holders) {
	var listed, others int64
	for _, h := range holders.All {
		if len(block.Holders) == mostHolders || !c.Sees(h.Namespace) {
			others += h.Amount
			continue
		}
		listed += h.Amount
		block.Holders = append(block.Holders, v1.Holder{
			Namespace: h.Namespace, Application: h.ID, Queue: h.Queue, User: h.User, Amount: resource.Shown(name, h.Amount),
		})
	}
	block.Resource = name
	block.Scope = scope
	block.HeldByOthers = resource.Shown(name, others)
	block.HeldInNoQueue = resource.Shown(name, holders.Total-listed-others)
}

func (c *call) nearestMiss(miss *view.Miss) *v1.NearestMiss {
	answer := &v1.NearestMiss{Lacks: resources(miss.Lacks), Cause: miss.Cause, Message: "The nearest node"}
	if c.SeesNodes() {
		answer.Node = miss.Node.Name
		answer.Message = "The nearest node, " + miss.Node.Name + ","
	}
	switch {
	case miss.Cause != "" || miss.Lacks != nil:
	case miss.Node.Reserved:
		answer.Cause = "its room is reserved for earlier work"
	default:
		answer.Cause = "other pods, volumes, devices or the max of its pool stand in the way"
	}
	switch {
	case miss.TooSmall:
		answer.Message += " is too small, and lacks " + miss.Lacks.String()
	case miss.Lacks != nil:
		answer.Message += " lacks " + miss.Lacks.String()
	default:
		answer.Message += " has room"
	}
	if answer.Cause != "" {
		answer.Message += ", and is ruled out: " + answer.Cause
	}
	answer.Message += "."
	if lacksOnlyRoom(miss) && miss.Nominees != nil {
		c.addNominees(answer, miss.Nominees)
	}
	return answer
}

// addNominees says for whom the nearest node's room is kept. It names only the pods that the caller may see.
func (c *call) addNominees(answer *v1.NearestMiss, nominees []*ledger.PodSpec) {
	whom := "a pod that another scheduler has nominated"
	if len(nominees) > 1 {
		whom = fmt.Sprintf("%d pods that other schedulers have nominated", len(nominees))
	}
	var names []string
	for _, nominee := range nominees {
		if name := c.name(view.NameOf(nominee)); name != nil && len(names) < mostHolders {
			answer.KeptFor = append(answer.KeptFor, *name)
			names = append(names, name.Namespace+"/"+name.Name)
		}
	}
	if names != nil {
		whom += ": " + strings.Join(names, ", ")
	}
	answer.Message += " Room there is kept for " + whom + "."
}
