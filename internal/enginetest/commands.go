package enginetest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unique"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

const namespace = "ns"

var commands = map[string]func(*Cluster, *arguments){
	"node":             (*Cluster).setNodes,
	"remove-node":      (*Cluster).removeNodes,
	"pod":              (*Cluster).addPods,
	"end":              eachPod((*Cluster).remove),
	"succeed":          eachPod((*Cluster).succeed),
	"job":              (*Cluster).describeJob,
	"edit":             (*Cluster).editPods,
	"terminate":        eachPod((*Cluster).beginGrace),
	"namespace":        (*Cluster).setNamespace,
	"remove-namespace": (*Cluster).removeNamespaces,
	"remove-budget":    (*Cluster).removeBudgets,
	"nominate":         (*Cluster).nominate,
	"resource-quota":   (*Cluster).setResourceQuota,
	"obstacles":        whenSettled((*Cluster).printObstacles),
	"gang":             (*Cluster).declareGang,
	"withdraw":         (*Cluster).withdrawGangs,
	"directory":        (*Cluster).setDirectory,
	"hang":             eachPod(func(_ *Cluster, p *pod) { p.bindHangs = true }),
	"answer":           (*Cluster).answerBinds,
	"land":             eachPod((*Cluster).land),
	"budget":           (*Cluster).setBudget,
	"refuse":           eachPod(func(_ *Cluster, p *pod) { p.bindFails = true }),
	"accept":           eachPod(func(_ *Cluster, p *pod) { p.bindFails = false }),
	"keep":             eachPod(func(_ *Cluster, p *pod) { p.evictionFails = true }),
	"stick":            eachPod(func(_ *Cluster, p *pod) { p.stuck = true }),
	"control":          (*Cluster).control,
	"control-queue":    (*Cluster).controlQueue,
	"requeue":          (*Cluster).requeue,
	"restart":          func(c *Cluster, _ *arguments) { c.restart() },
	"wait":             func(c *Cluster, a *arguments) { c.wait(a.toDuration(a.name())) },
	"step":             func(c *Cluster, a *arguments) { c.step(a.toNumber(a.name())) },
	"why":              whenSettled((*Cluster).printReasons),
	"holds":            whenSettled((*Cluster).printHolds),
	"gangs":            whenSettled((*Cluster).printGangs),
	"demand":           whenSettled((*Cluster).printDemand),
	"pods":             whenSettled((*Cluster).printPods),
	"apps":             whenSettled((*Cluster).printApplications),
	"queues":           whenSettled((*Cluster).printQueues),
	"nodes":            whenSettled((*Cluster).printNodes),
	"reservations":     whenSettled((*Cluster).printReservations),
}

func eachPod(do func(*Cluster, *pod)) func(*Cluster, *arguments) {
	return func(c *Cluster, a *arguments) {
		for _, name := range a.matching(slices.Sorted(maps.Keys(c.pods))) {
			do(c, c.pods[name])
		}
	}
}

func whenSettled(do func(*Cluster)) func(*Cluster, *arguments) {
	return func(c *Cluster, _ *arguments) {
		c.settle()
		do(c)
	}
}

func readAmounts(a *arguments) resource.List {
	list := amounts(a.number("vcore", 1), a.number("gpu", 0), a.number("pods", 0))
	list.Add(readGPUs(a), 1)
	return list
}

func cores(count int) resource.List { return amounts(count, 0, 0) }

func amounts(vcore, gpu, pods int) resource.List {
	all := map[string]int64{resource.VCoreName: 1000 * int64(vcore), "gpu": int64(gpu), resource.PodsName: int64(pods)}
	maps.DeleteFunc(all, func(_ string, value int64) bool { return value == 0 })
	return resource.ListOf(all)
}

func (c *Cluster) setNodes(a *arguments) {
	names := a.numbered(a.name())
	capacity := readAmounts(a)
	labels := map[string]string{}
	for _, label := range a.list("labels") {
		key, value, _ := strings.Cut(label, ":")
		labels[key] = value
	}
	cordoned := a.flag("cordoned")
	devices := readDevices(a, capacity)
	for _, name := range names {
		c.nodes[name] = &node.Spec{Name: name, Capacity: capacity, Devices: devices, Labels: labels, Cordoned: cordoned}
		c.apply(core.NodeSet{Node: c.nodes[name]})
	}
	c.constraints.WakeAll()
}

func (c *Cluster) removeNodes(a *arguments) {
	for _, name := range a.matching(slices.Sorted(maps.Keys(c.nodes))) {
		delete(c.nodes, name)
		c.apply(core.NodeGone{Name: name})
	}
	c.constraints.WakeAll()
}

func (c *Cluster) setBudget(a *arguments) {
	app := a.name()
	c.budgets[app] = &evict.DisruptionBudget{
		Namespace: namespace, Name: app, Allowed: a.number("allowed", 0),
		Covers: func(spec *ledger.PodSpec) bool { return spec.Submission.ID == app },
	}
	c.apply(core.DisruptionBudgetSet{Budget: c.budgets[app]})
}

func (c *Cluster) removeBudgets(a *arguments) {
	for _, app := range a.matching(slices.Sorted(maps.Keys(c.budgets))) {
		delete(c.budgets, app)
		c.apply(core.DisruptionBudgetGone{Namespace: namespace, Name: app})
	}
}

func (c *Cluster) setNamespace(a *arguments) {
	annotated := &queue.Namespace{Name: a.name(), ParentQueue: a.text("parent", ""), MaxApplications: int64(a.number("max-apps", 0))}
	if most := a.number("max-vcore", 0); most > 0 {
		annotated.Max.ByName = map[string]queue.Share{resource.VCoreName: {Amount: 1000 * int64(most)}}
	}
	c.namespaces[annotated.Name] = annotated
	c.apply(core.NamespaceSet{Namespace: annotated})
}

func (c *Cluster) removeNamespaces(a *arguments) {
	for _, name := range a.matching(slices.Sorted(maps.Keys(c.namespaces))) {
		delete(c.namespaces, name)
		c.apply(core.NamespaceGone{Name: name})
	}
}

// editPods changes only what the command gives.
func (c *Cluster) editPods(a *arguments) {
	leaf := a.text("queue", "")
	vcore := a.number("vcore", 0)
	app := a.text("app", "")
	maxRuntime := a.duration("max-runtime")
	unevictable := a.flag("unevictable")
	mended := a.flag("mended")
	for _, name := range a.matching(slices.Sorted(maps.Keys(c.pods))) {
		c.change(c.pods[name], func(spec *ledger.PodSpec) {
			if leaf != "" {
				spec.Submission.Queue = "root." + leaf
			}
			if vcore > 0 {
				spec.Request = cores(vcore)
			}
			spec.Submission.ID = cmp.Or(app, spec.Submission.ID)
			spec.MaxRuntime = cmp.Or(maxRuntime, spec.MaxRuntime)
			spec.Unevictable = spec.Unevictable || unevictable
			if mended {
				spec.Problem = ""
			}
		})
	}
}

// declareGang reads the settings that a pod which declares a gang would have.
func (c *Cluster) declareGang(a *arguments) {
	name := a.name()
	like := readPod(name, a)
	if like.Member == nil || like.Member.Declares == nil || like.Member.Declares.Roles[0].Template == nil {
		c.t.Fatalf("gang %s needs roles", name)
	}
	like.Name = name
	like.Created = c.created()
	like.UID = fmt.Sprint("gang-", c.made)
	c.gangs[name] = like.Gang()
	c.gangs[name].Problem = like.Problem
	c.gangs[name].Resumed = a.flag("resumed")
	c.gangs[name].Declaration.Indivisible = a.flag("whole")
	c.apply(core.GangSet{Gang: c.gangs[name]})
}

func (c *Cluster) withdrawGangs(a *arguments) {
	for _, name := range a.matching(slices.Sorted(maps.Keys(c.gangs))) {
		c.apply(core.GangGone{Gang: c.gangs[name]})
		delete(c.gangs, name)
	}
}

func (c *Cluster) addPods(a *arguments) {
	name := a.name()
	like := readPod(name, a)
	runs := a.duration("runs")
	if age := a.duration("workload-age"); age > 0 {
		like.Submitted = c.now.Add(-age).UnixMicro()
	}
	if left := a.duration("deadline"); left > 0 {
		like.Deadline = c.now.Add(left).UnixMicro()
	}
	for _, name := range a.numbered(name) {
		spec := *like
		spec.UID = name
		spec.Name = name
		spec.Created = c.created()
		if spec.Node != "" {
			spec.Began = c.now.UnixMicro()
		}
		c.add(&pod{spec: &spec, runs: runs})
	}
}

// nominate is forgotten in a restart.
func (c *Cluster) nominate(a *arguments) {
	name := a.name()
	spec := readPod(name, a)
	spec.UID = name
	spec.Name = name
	if spec.Node == "" {
		c.apply(core.NominationGone{UID: name})
		return
	}
	c.apply(core.Nominated{Pod: spec, Node: spec.Node})
}

// setResourceQuota is forgotten in a restart.
func (c *Cluster) setResourceQuota(a *arguments) {
	c.apply(core.ResourceQuotaSet{Namespace: namespace, Left: cores(a.number("vcore", 1))})
}

// describeJob has the members of an application say something new of their Job.
func (c *Cluster) describeJob(a *arguments) {
	app := a.name()
	owed, most, over := a.number("owed", 0), a.number("most", 0), a.flag("over")
	waves := a.flag("waves")
	if over {
		c.apply(core.WorkloadOver{Namespace: namespace, Application: app})
	}
	for _, name := range slices.Sorted(maps.Keys(c.pods)) {
		if p := c.pods[name]; p.spec.Submission.ID == app {
			c.change(p, func(spec *ledger.PodSpec) {
				spec.Member = new(*spec.Member)
				spec.Member.Owed = owed
				spec.Member.Most = most
				spec.Member.InWaves = waves
				spec.Member.Over = over
			})
		}
	}
}

func readPod(name string, a *arguments) *ledger.PodSpec {
	spec := &ledger.PodSpec{
		Namespace:     a.text("namespace", namespace),
		Submission:    ledger.Submission{ID: a.text("app", name), User: a.text("user", "ann"), Groups: a.list("groups")},
		Request:       readAmounts(a),
		Priority:      int32(a.number("priority", 0)), //nolint:gosec // Scripts have small ones.
		Grace:         a.duration("grace"),
		MaxRuntime:    a.duration("max-runtime"),
		Enforced:      a.flag("enforced"),
		Driver:        a.flag("driver"),
		Daemon:        a.flag("daemon"),
		Foreign:       a.flag("foreign"),
		Replaced:      a.flag("replaced"),
		LoneClaim:     a.flag("lone-claim"),
		Devices:       readAssignment(a),
		Endless:       a.flag("endless"),
		Critical:      a.flag("critical"),
		Unevictable:   a.flag("unevictable"),
		OptedOut:      a.flag("opted-out"),
		NeverPreempts: a.flag("never-preempts"),
		Node:          a.text("on", ""),
		Class:         ledger.Class{Pinned: a.text("only", "")},
	}
	spec.Revision.Of, spec.Revision.Hash, _ = strings.Cut(a.text("revision", ""), ":")
	if others := a.list("shared-with"); len(others) > 0 {
		spec.Sharing = &ledger.Sharing{Borne: []*ledger.SharedClaim{sharedClaim(name, others, spec.Devices)}}
	}
	if a.flag("tenant-daemon") {
		spec.Daemon = true
		spec.TenantDaemon = true
	}
	if worst := a.number("worst-vcore", 0); worst > 0 {
		spec.Worst = cores(worst)
	}
	if a.flag("invalid") {
		spec.Problem = "it has a bad annotation"
	}
	if leaf := a.text("queue", ""); leaf != "" {
		spec.Submission.Queue = "root." + leaf
	}
	if selector := a.text("selector", ""); selector != "" {
		key, value, _ := strings.Cut(selector, ":")
		spec.Selector = map[string]string{key: value}
		spec.Class.Nodes = unique.Make(selector)
	}
	if group := a.text("apart", ""); group != "" {
		spec.Class.Peers = unique.Make(group)
	}
	role := a.text("role", "")
	declared := readDeclaration(spec, a)
	if role != "" || declared != nil {
		spec.Member = &ledger.Membership{Role: role, Declares: declared}
	}
	return spec
}

// readDeclaration returns nil for a pod that declares no gang. Its templates have the pod's class.
func readDeclaration(spec *ledger.PodSpec, a *arguments) *ledger.Declaration {
	declared := &ledger.Declaration{Source: "the script"}
	if size := a.number("gang-size", 0); size > 0 {
		declared.Roles = []ledger.Role{{Min: size}}
		declared.Indivisible = true
		if total := a.number("total", 0); total > 0 {
			declared.Total = cores(total)
		}
	}
	for _, role := range a.list("roles") {
		parts := strings.Split(role, ":")
		template := &ledger.PodSpec{Request: cores(a.toNumber(parts[2])), Class: spec.Class, Selector: spec.Selector}
		declared.Roles = append(declared.Roles, ledger.Role{Name: parts[0], Min: a.toNumber(parts[1]), Template: template})
	}
	if declared.Roles == nil {
		return nil
	}
	declared.Timeout = a.duration("timeout")
	declared.BrokenTimeout = declared.Timeout
	declared.Hard = a.flag("hard")
	declared.Require = a.text("require", "")
	declared.Prefer = a.list("prefer")
	return declared
}
