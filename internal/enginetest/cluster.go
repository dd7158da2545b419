package enginetest

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

const (
	wideWindow = 1 << 20
	// mostPods is how many pods a script may add. Each is a microsecond younger than the one before.
	mostPods = 1 << 16
	// mostSteps is how often the engine may step at one instant before it counts as spinning.
	mostSteps = 10_000
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Cluster stands where Kubernetes does, for one engine.
type Cluster struct {
	t           testing.TB
	engine      *core.Engine
	constraints *placetest.Constraints
	config      *queue.Config
	nodes       map[string]*node.Spec
	namespaces  map[string]*queue.Namespace
	pods        map[string]*pod
	budgets     map[string]*evict.DisruptionBudget
	gangs       map[string]*ledger.GangSpec
	binds       map[string]decision.Member // the last of each pod

	controls application.Controls

	directory string
	lookups   []decision.Lookup // that have had no answer

	explains  Explains
	now, wake time.Time
	made      int64
	output    strings.Builder
	decisions strings.Builder
}

type pod struct {
	spec *ledger.PodSpec
	runs time.Duration
	ends time.Time // zero while it is not known to end

	bindFails, bindHangs, evictionFails, stuck bool
}

// Explains says when a cluster calls the engine's Explain.
type Explains uint8

// The choices.
const (
	WhenAsked Explains = iota // by the commands why and demand
	Never
	Always // after every event and every step
)

// NewCluster returns an empty cluster. It needs a configuration first.
func NewCluster(t testing.TB) *Cluster {
	return &Cluster{
		t: t, now: epoch, directory: directoryUp,
		nodes: map[string]*node.Spec{}, pods: map[string]*pod{}, budgets: map[string]*evict.DisruptionBudget{},
		gangs: map[string]*ledger.GangSpec{}, binds: map[string]decision.Member{}, namespaces: map[string]*queue.Namespace{},
	}
}

// SetExplains says when the cluster calls Explain from now on.
func (c *Cluster) SetExplains(when Explains) { c.explains = when }

// Engine returns the engine, for what no command can ask. A restart replaces it.
func (c *Cluster) Engine() *core.Engine { return c.engine }

// Decisions returns the lines of all output so far that are decisions.
func (c *Cluster) Decisions() string { return c.decisions.String() }

func (c *Cluster) apply(event core.Event) {
	c.engine.Apply(c.now, event)
	if c.explains == Always {
		c.engine.Explain()
	}
}

// created returns the age of the next pod or gang.
func (c *Cluster) created() int64 {
	c.made++
	return c.now.UnixMicro() - mostPods + c.made
}

func (c *Cluster) configure(config *queue.Config) {
	c.config = config
	if c.engine == nil {
		c.restart()
	} else {
		c.apply(core.Configured{Config: config})
	}
}

func (c *Cluster) restart() {
	c.constraints = placetest.New()
	c.engine = core.New(c.config, c.constraints)
	c.apply(core.Controlled{Controls: c.controls})
	for _, name := range slices.Sorted(maps.Keys(c.pods)) {
		c.apply(core.PodSet{Pod: c.pods[name].spec})
	}
	for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
		c.apply(core.NodeSet{Node: c.nodes[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		c.apply(core.NamespaceSet{Namespace: c.namespaces[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(c.budgets)) {
		c.apply(core.DisruptionBudgetSet{Budget: c.budgets[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(c.gangs)) {
		c.apply(core.GangSet{Gang: c.gangs[name]})
	}
}

func (c *Cluster) add(p *pod) {
	if c.pods[p.spec.UID] != nil {
		c.t.Fatalf("pod %s exists", p.spec.Name)
	}
	if p.spec.Node != "" && p.runs > 0 {
		p.ends = c.now.Add(p.runs)
	}
	c.pods[p.spec.UID] = p
	c.apply(core.PodSet{Pod: p.spec})
}

func (c *Cluster) change(p *pod, edit func(*ledger.PodSpec)) {
	p.spec = new(*p.spec)
	edit(p.spec)
	c.apply(core.PodSet{Pod: p.spec})
}

func (c *Cluster) remove(p *pod) {
	delete(c.pods, p.spec.UID)
	c.apply(core.PodGone{UID: p.spec.UID})
}

// succeed ends a pod. It has succeeded unless it was told to stop.
func (c *Cluster) succeed(p *pod) {
	delete(c.pods, p.spec.UID)
	c.apply(core.PodGone{UID: p.spec.UID, Succeeded: p.spec.Deleted == 0})
}

// wait lets time pass, and stops wherever a pod ends or the engine asks to be woken.
func (c *Cluster) wait(span time.Duration) {
	end := c.now.Add(span)
	for {
		c.settle()
		if c.now.Equal(end) {
			return
		}
		next := earlier(end, c.wake)
		for _, p := range c.pods {
			next = earlier(next, p.ends)
		}
		c.now = next
	}
}

// earlier returns the earlier of two times, of which the second may be zero for never.
func earlier(a, b time.Time) time.Time {
	if !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// settle steps the engine until it has nothing more to do at this instant.
func (c *Cluster) settle() {
	for range mostSteps {
		if !c.step(wideWindow) && !c.wake.Equal(c.now) {
			return
		}
	}
	c.t.Fatalf("the engine does not come to rest:\n%s", c.takeOutput())
}

// step lets the pods go whose time is up, and carries out one step's decisions. It reports whether there were any.
func (c *Cluster) step(window int) bool {
	var ended []string
	for name, p := range c.pods {
		if !p.ends.IsZero() && !p.ends.After(c.now) {
			ended = append(ended, name)
		}
	}
	slices.Sort(ended)
	for _, name := range ended {
		c.succeed(c.pods[name])
	}
	decisions, wake := c.engine.Step(c.now, window)
	c.wake = wake
	if c.explains == Always {
		c.engine.Explain()
	}
	for _, d := range decisions {
		c.carryOut(d)
	}
	return len(decisions) > 0
}
