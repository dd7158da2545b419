package inspect

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Copy is the whole engine at one moment. It has the records and few sums,
// since whatever can be added up beside the engine should not hold the engine up.
type Copy struct {
	Time   time.Time
	Config *queue.Config
	Counts Counts
	Pools  []Pool
	Tree   *Tree
	Nodes  []Node
	// Applications each have their pods. Others are the pods in no application: foreign ones, and those with a Problem.
	Applications []Application
	Others       []Pod
	Reservations []Reservation
	Balances     []reason.Balance

	pods      []Pod // all, which the lists above are parts of
	resources []resourceName
	nominees  map[string][]*ledger.PodSpec // by node
}

type resourceName struct {
	name   string
	device bool
}

// NewCopy returns an empty copy with the memory for an engine of about some size. It may be called on any goroutine.
func NewCopy(about Counts) *Copy {
	return &Copy{pods: roomFor[Pod](about.Waiting + about.Placed), Applications: roomFor[Application](about.Applications)}
}

func roomFor[T any](count int) []T {
	room := make([]T, count+count/8)
	clear(room) // Writing to fresh pages is what maps them, and that is slow.
	return room[:0]
}

// Copy copies the whole engine.
func (i Inspector) Copy() *Copy {
	c := NewCopy(i.Counts())
	i.CopyInto(c)
	return c
}

// CopyInto fills an empty copy.
func (i Inspector) CopyInto(c *Copy) {
	c.Time = i.Now()
	c.Config = i.Config()
	c.Counts = i.Counts()
	c.Pools = i.Pools()
	c.Tree = i.Tree()
	c.Nodes = i.Nodes()
	c.Reservations = i.Reservations()
	c.Balances = i.Balances()
	names := i.ledger.Names()
	for id := range resource.ID(names.Len()) {
		c.resources = append(c.resources, resourceName{names.Name(id), names.IsDevice(id)})
	}
	c.nominees = map[string][]*ledger.PodSpec{}
	for _, n := range i.nominees.Held() {
		c.nominees[n.Node] = append(c.nominees[n.Node], n.Pod)
	}
	i.newCopier(c).copyWork()
}

// copier is one pass over the pods.
type copier struct {
	Inspector
	into     *Copy
	promised map[*ledger.Pod]bool
	waits    waits
}

func (i Inspector) newCopier(into *Copy) *copier {
	c := &copier{Inspector: i, into: into, promised: map[*ledger.Pod]bool{}, waits: newWaits(i)}
	for p := range i.reclaimer.Awaiting() {
		c.promised[p] = true
	}
	return c
}

func (c *copier) copyWork() {
	into := c.into
	apps := c.ledger.Applications()
	into.pods = slices.Grow(into.pods, len(c.ledger.Pods()))
	into.Applications = slices.Grow(into.Applications, len(apps))
	for _, app := range apps {
		into.Applications = append(into.Applications, c.copyApplication(app))
	}
	first := len(into.pods)
	for _, p := range c.ledger.Pods() {
		if p.App() == nil {
			c.add(p)
		}
	}
	into.Others = slices.Clip(into.pods[first:])
}

// add copies a pod, and returns the copy, which holds until the next is added.
func (c *copier) add(p *ledger.Pod) *Pod {
	c.into.pods = append(c.into.pods, Pod{})
	copied := &c.into.pods[len(c.into.pods)-1]
	c.fill(copied, p)
	switch p.State() {
	case ledger.Waiting:
		copied.Wait = c.waits.of(p)
		copied.Pool = c.waits.poolOf(p)
	case ledger.Held:
		if c.promised[p] {
			copied.Wait = awaitingVictims
		}
	}
	if copied.Wait != nil {
		copied.Reason = copied.Wait.Reason
	}
	return copied
}
