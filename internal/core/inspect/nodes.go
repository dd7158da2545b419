package inspect

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Pool is the size of a pool.
type Pool struct {
	Name     string
	Nodes    int
	Capacity resource.List
}

// Pools returns all pools, the default one first.
func (i Inspector) Pools() []Pool {
	var pools []Pool
	for at, name := range i.ledger.Tree().Pools {
		pool := &i.ledger.Nodes().Pools[at]
		pools = append(pools, Pool{name, pool.Nodes, i.ledger.Names().List(pool.Capacity)})
	}
	return pools
}

// Node is a node and what is on it.
type Node struct {
	Name, Pool         string
	Capacity, Used     resource.List
	Pods               int
	Cordoned, Reserved bool
	// GPU is the resource of its GPUs, if it has any. Devices names those that are handed out one by one.
	GPU     string
	Devices []string
	// Unusable is the part of its free GPUs that a typical pod could not use.
	Unusable int64
	// Deleted is set for a node that the cluster no longer has, while pods are bound to it.
	Deleted bool
}

// Nodes has all nodes.
func (i Inspector) Nodes() *Cursor[Node] {
	l := i.ledger
	return cursorOver(slices.Collect(l.Nodes().All()), func(n *node.Node, visit func(Node)) int {
		if l.Nodes().Lookup(n.Name) != n {
			return 1
		}
		copied := Node{
			Name: n.Name, Pool: l.Tree().Pools[n.Pool], Used: l.Names().List(n.Used),
			Pods: len(l.On(n)), Reserved: n.Reserved(), Deleted: n.Spec == nil,
		}
		if n.Spec != nil {
			copied.Capacity = n.Spec.Capacity
			copied.Cordoned = n.Spec.Cordoned
			copied.Devices = n.Spec.Devices.Names
		}
		if gpu, has := n.GPU(); has {
			copied.GPU = l.Names().Name(gpu)
			copied.Unusable = l.Nodes().Unusable(n)
		}
		visit(copied)
		return 2
	})
}

// Miss is how a node's room falls short of a request.
type Miss struct {
	Node  string
	Lacks resource.List // nil if it has room
	// Distance is the sum of the parts of the request that are lacking.
	Distance float64
	Reserved bool
	// TooSmall is set if the node could not fit the request even if it were empty.
	TooSmall bool
	// Deviceless is set if the node has none at all of a device that the request asks for.
	Deviceless bool
	// Nominees are other schedulers' pods for which some of what it lacks is kept.
	Nominees []*ledger.PodSpec
}

// Misses has the miss of a pod for each node that the cluster has.
func (i Inspector) Misses(pod *ledger.PodSpec) *Cursor[Miss] {
	nominees := map[string][]*ledger.PodSpec{}
	for _, n := range i.nominees.Held() {
		nominees[n.Node] = append(nominees[n.Node], n.Pod)
	}
	return cursorOver(slices.Collect(i.ledger.Nodes().All()), func(n *node.Node, visit func(Miss)) int {
		if n.Spec != nil {
			visit(i.missOf(n, pod, nominees[n.Name]))
		}
		return 4
	})
}

func (i Inspector) missOf(n *node.Node, pod *ledger.PodSpec, nominees []*ledger.PodSpec) Miss {
	size := i.ledger.Measure(pod.Request)
	miss := Miss{Node: n.Name, Reserved: n.Reserved(), TooSmall: size.Unknown || !n.Empty().Fits(size.Request)}
	lack := n.Free().Lack(size.Request)
	var yielded resource.List // Room is kept only from work of no higher priority.
	for _, nominee := range nominees {
		if nominee.Priority < pod.Priority {
			yielded.Add(nominee.Request, 1)
		}
	}
	for _, need := range pod.Request {
		lacking := need.Value // No node has a resource that is not known.
		if id, known := i.ledger.Names().Lookup(need.Name); known {
			yields, _ := yielded.Get(need.Name)
			lacking = lack.At(id) - yields
		}
		if lacking > 0 {
			miss.Lacks = append(miss.Lacks, resource.Amount{Name: need.Name, Value: lacking})
			miss.Distance += float64(lacking) / float64(need.Value)
		}
	}
	for _, nominee := range nominees {
		if nominee.Priority >= pod.Priority && asksForAny(nominee, miss.Lacks) {
			miss.Nominees = append(miss.Nominees, nominee)
		}
	}
	for id, asked := range size.Request {
		miss.Deviceless = miss.Deviceless || asked > 0 && i.ledger.Names().IsDevice(resource.ID(id)) && miss.TooSmall && n.Capacity.At(resource.ID(id)) == 0
	}
	return miss
}

func asksForAny(pod *ledger.PodSpec, some resource.List) bool {
	return slices.ContainsFunc(some, func(amount resource.Amount) bool {
		asked, _ := pod.Request.Get(amount.Name)
		return asked > 0
	})
}

// Refusal says why a waiting pod may not use a node whatever room that has, or nothing.
// It is false if the pod does not wait in a queue, or the node has gone.
func (i Inspector) Refusal(uid, nodeName string) (cause string, ok bool) {
	p, n := i.ledger.Pod(uid), i.ledger.Nodes().Lookup(nodeName)
	if p == nil || p.State() != ledger.Waiting || p.Seat() == nil || n == nil || n.Spec == nil {
		return "", false
	}
	cause = i.placer.Refusal(p.Spec(), n)
	if cause == "" && !p.Spec().TrustedDaemon() && p.Seat().Usable&(1<<n.Pool) == 0 {
		cause = "in a pool that is closed to the queue"
	}
	if line := i.backlog.LineOf(p); cause == "" && line != nil {
		if spec := i.placer.Barring(line.Request(), n); spec != nil {
			cause = spec.Cause()
		}
	}
	return cause, true
}

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	First   *ledger.PodSpec // its oldest member
	Queue   string
	Members int
	Nodes   []string
	Start   time.Time // zero if it is not known
	Room    resource.List
	// Likely is when the gang is expected to have its room, or zero. Idle is what it has gathered.
	Likely time.Time
	Idle   resource.List
	// Quota names the queue whose max or limit the gang lacks. It then has no nodes.
	Quota   string
	Overdue bool
}

// Reservations returns those in force, the senior first.
func (i Inspector) Reservations() []Reservation {
	var all []Reservation
	for _, v := range i.reservations.All() {
		r := v.Request()
		copied := Reservation{First: r.First.Spec(), Queue: r.Seat.Leaf.Path, Members: r.Pods(), Overdue: v.Overdue()}
		var room resource.Vector
		for _, share := range v.Shares() {
			copied.Nodes = append(copied.Nodes, share.Node.Name)
			room.Add(share.Need, 1)
		}
		if quota := v.Quota(); quota != nil {
			copied.Quota = quota.Queue().Path
			room = r.Ask.Request
		}
		if v.Until() != 0 {
			copied.Likely = time.UnixMicro(v.Until())
		}
		copied.Idle = i.ledger.Names().List(v.Idle())
		copied.Room = i.ledger.Names().List(room)
		if v.Start() != 0 {
			copied.Start = time.UnixMicro(v.Start())
		}
		all = append(all, copied)
	}
	return all
}

// ReservationsVersion changes whenever Reservations does. It is 0 at first.
func (i Inspector) ReservationsVersion() uint64 { return i.reservations.Version() }
