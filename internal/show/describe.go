package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Why says what blocks each group of waiting pods, and what would let it start.
func Why(why v1.Why) Page {
	page := Page{{inLocalTime(why.Summary)}}
	if why.Forecast != nil {
		page.line()
		page.forecast(why.Forecast)
	}
	for _, block := range why.Blocks {
		page.line()
		page.fact("Reason", block.Reason.Kind)
		waiting := number(block.Pods)
		if pod := block.Example; pod != nil {
			waiting += ", such as " + pod.Namespace + "/" + pod.Name
		}
		page.fact("Pods", waiting)
		page.fact("Applications", waiters(block))
		if !strings.Contains(why.Summary, block.Reason.Message) {
			page.fact("Message", inLocalTime(block.Reason.Message))
		}
		if nodes := block.Reason.Nodes; nodes != nil {
			title := "Ruled out:"
			for _, out := range nodes.RuledOut {
				page.line(title, fmt.Sprintf("%d of %d nodes: %s", out.Nodes, nodes.Total, out.Cause))
				title = ""
			}
		}
		if block.NearestMiss != nil {
			page.fact("Nearest miss", block.NearestMiss.Message)
		}
		page.holders(block)
		if start := block.Reason.Start; !start.IsZero() {
			name := "Promised start"
			if block.Reason.Kind == "RoomReserved" {
				name = "Reserved until"
			}
			page.fact(name, coming(start))
		}
		if block.Obstacle != nil {
			page.fact("Preemption", inLocalTime(block.Obstacle.Message))
		}
		page.fact("Remedy", inLocalTime(block.Remedy))
	}
	return page
}

func waiters(block v1.Block) string {
	names := make([]string, len(block.Applications))
	for i, w := range block.Applications {
		names[i] = fmt.Sprintf("%s/%s (%d)", w.Namespace, w.Application, w.Pods)
	}
	return strings.Join(names, ", ")
}

func (p *Page) holders(block v1.Block) {
	if len(block.Holders) == 0 && block.HeldByOthers == 0 && block.HeldInNoQueue == 0 && block.Apart == 0 {
		return
	}
	amount := func(shown float64) string {
		return resource.Round(block.Resource, resource.FromShown(block.Resource, shown)) + " " + block.Resource
	}
	p.fact("Holders", block.Scope)
	for _, h := range block.Holders {
		p.line("", amount(h.Amount), h.Namespace+"/"+h.Application, h.User+" in "+h.Queue)
	}
	if block.HeldByOthers > 0 {
		p.line("", amount(block.HeldByOthers), "other work")
	}
	if block.HeldInNoQueue > 0 {
		p.line("", amount(block.HeldInNoQueue), "other schedulers' pods, which are in no queue")
	}
	if block.Apart != 0 {
		p.line("", amount(block.Apart), "counts too, and is not in the way")
	}
}

// capacityColumns are those of a queue's resources that have anything to show. A setting is shown beside what it comes to.
func capacityColumns(title string, c v1.Capacity) []Column[string] {
	columns := []Column[string]{{Title: title, Cell: func(name string) string { return name }}}
	add := func(title string, shown bool, amounts v1.Resources) {
		if shown {
			columns = append(columns, Column[string]{Title: title, Cell: func(name string) string { return against(name, amounts) }})
		}
	}
	addSetting := func(title, absent string, effective v1.Resources, configured map[string]string) {
		columns = append(columns, Column[string]{Title: title, Cell: func(name string) string {
			value, has := effective[name]
			if !has && absent != "" {
				return absent
			}
			text := "<none>"
			if has {
				text = resource.Round(name, value)
			}
			if written := cmp.Or(configured[name], configured["*"]); written != "" && written != text {
				text += " (" + written + ")"
			}
			return text
		}})
	}
	add("USED", true, c.Used)
	add("HELD", len(c.Held) > 0, c.Held)
	add("LEAVING", len(c.Leaving) > 0, c.Leaving)
	add("PROMISED", len(c.Promised) > 0, c.Promised)
	add("PENDING", true, c.Pending)
	addSetting("GUARANTEE", "", c.Guarantee, c.ConfiguredGuarantee)
	addSetting("MAX", "", c.Max, c.ConfiguredMax)
	if len(c.Lendable)+len(c.Kept) > 0 {
		addSetting("LENDABLE", "all", c.Lendable, c.ConfiguredLendable)
		add("KEPT", true, c.Kept)
	}
	add("UNEVICTABLE", len(c.Unevictable) > 0, c.Unevictable)
	return columns
}

func (p *Page) capacity(title string, c v1.Capacity) {
	all := v1.Resources{}
	for _, list := range []v1.Resources{c.Used, c.Pending, c.Guarantee, c.Max} {
		maps.Copy(all, list)
	}
	p.line()
	if c.Closed {
		p.line(title + ": closed to this queue")
	}
	if !c.Closed || len(all) > 0 {
		*p = append(*p, Table(capacityColumns(title, c), slices.Sorted(maps.Keys(all)), false)...)
	}
}

// usage adds what is used, and the parts of that which there are.
func (p *Page) usage(u v1.Usage) {
	p.fact("Pods", podCounts(u.PlacedPods, u.HeldPods, u.WaitingPods))
	p.fact("Used", amounts(u.Used))
	for _, part := range []struct {
		name    string
		amounts v1.Resources
	}{{"Held", u.Held}, {"Leaving", u.Leaving}, {"Promised", u.Promised}, {"Unevictable", u.Unevictable}} {
		if len(part.amounts) > 0 {
			p.fact("  "+part.name, amounts(part.amounts))
		}
	}
}

func podCounts(placed, held, waiting int) string {
	return fmt.Sprintf("%d placed, %d held, %d waiting", placed, held, waiting)
}

func (p *Page) outcome(a v1.ApplicationDetail) {
	if ended := a.EndedPods; ended != (v1.EndedPods{}) {
		p.fact("Ended pods", fmt.Sprintf("%d succeeded, %d failed, %d evicted, %d deleted", ended.Succeeded, ended.Failed, ended.Evicted, ended.Deleted))
	}
	o := a.Outcome
	if o == nil {
		return
	}
	p.fact("Ended", clock(o.Ended))
	p.fact("Waited", seconds(o.WaitedSeconds))
	p.fact("Ran", seconds(o.RanSeconds))
	var hours []string
	for _, name := range slices.Sorted(maps.Keys(o.Hours)) {
		hours = append(hours, name+"="+resource.RoundHours(o.Hours[name]))
	}
	p.fact("Resource-hours", strings.Join(hours, ","))
}

// Queue describes a queue, with each setting beside its effect.
func Queue(q v1.Queue) Page {
	var page Page
	page.fact("Name", q.Path)
	page.fact("State", queueState(q))
	page.fact("Standing", standing(q.Capacity, q.Depth))
	page.fact("Pods", podCounts(q.PlacedPods, q.HeldPods, q.WaitingPods))
	page.fact("Children", number(q.Children))
	page.fact("Running applications", number(q.RunningApplications))
	if q.MaxApplications > 0 {
		page.fact("Max applications", number(q.MaxApplications))
	}
	if q.MinRuntimeSeconds > 0 {
		page.fact("Minimum runtime", seconds(q.MinRuntimeSeconds))
	}
	page.fact("Max gang time-out", seconds(q.MaxGangTimeoutSeconds))
	for _, name := range slices.Sorted(maps.Keys(q.Properties)) {
		page.fact(name, q.Properties[name])
	}
	if q.Pools == nil {
		page.capacity("RESOURCE", q.Capacity)
		return page
	}
	sums := q.Capacity // No one setting gives a sum over pools.
	sums.ConfiguredGuarantee = nil
	sums.ConfiguredMax = nil
	sums.ConfiguredLendable = nil
	page.capacity("IN ALL POOLS", sums)
	for _, pool := range slices.Sorted(maps.Keys(q.Pools)) {
		page.capacity("IN POOL "+pool, q.Pools[pool])
	}
	return page
}

// Application describes an application and its gangs.
func Application(a v1.ApplicationDetail) Page {
	var page Page
	page.fact("Name", a.ID)
	page.fact("Namespace", a.Namespace)
	page.fact("Workload", workload(a.Application))
	page.fact("Queue", orNone(a.Queue))
	page.fact("Asked for", a.AskedQueue)
	if a.Recovery {
		page.fact("Recovery", "No queue takes these running pods. They are only counted here, and no other pod starts.")
	}
	page.fact("User", a.User)
	page.fact("Groups", strings.Join(a.Groups, ", "))
	page.fact("State", a.State)
	page.forecast(a.Forecast)
	page.usage(a.Usage)
	page.fact("Pending", amounts(a.Pending))
	page.fact("Peak", amounts(a.Peak))
	page.outcome(a)
	for _, g := range a.Gangs {
		page.fact(strings.TrimSpace("Gang "+g.Name), fmt.Sprintf("%s, %s; minimum %d", g.State, podCounts(g.Placed, g.Held, g.Waiting), g.Minimum))
		page.fact("  Topology", g.Topology)
		for _, role := range g.Roles {
			if role.Name != "" || len(g.Roles) > 1 {
				page.fact("  "+cmp.Or(role.Name, "No role"), fmt.Sprintf("%s; minimum %d", podCounts(role.Placed, role.Held, role.Waiting), role.Minimum))
			}
		}
	}
	for _, change := range a.States {
		page.fact(change.State, age(change.Time)+" ago")
	}
	return page
}

// Node describes a node.
func Node(n v1.Node) Page {
	page := Page{{"Name:", n.Name}, {"Pool:", n.Pool}, {"State:", nodeState(n)}, {"Capacity:", amounts(n.Capacity)}}
	page.usage(n.Usage)
	page.fact("Free", amounts(n.Free))
	title := "Devices:"
	for _, device := range n.Devices {
		var users []string
		for _, user := range device.Users {
			users = append(users, deviceUser(user))
		}
		page.line(title, fmt.Sprintf("%s: %g used", device.Name, device.Used), strings.Join(users, ", "))
		title = ""
	}
	return page
}

func deviceUser(user v1.DeviceUser) string {
	text := fmt.Sprintf("%s/%s %g", user.Namespace, user.Name, user.Amount)
	switch {
	case user.Claim:
		return "claim " + text
	case user.Held:
		return text + " (held)"
	case user.Promised:
		return text + " (promised)"
	}
	return text
}

// User describes a user and the limits that apply to them.
func User(u v1.User) Page {
	page := Page{{"Name:", u.Name}, {"Applications:", number(u.Applications)}}
	page.usage(u.Usage)
	page.fact("Pending", amounts(u.Pending))
	for _, l := range u.Limits {
		page.fact("Limit", limit(l))
	}
	return page
}

// Pods is a page of pods, and a count of the rest.
func Pods(list v1.PodList) (page Page) {
	if len(list.Items) > 0 {
		page = Table(podColumns, list.Items, false)
	}
	if more := list.Total - len(list.Items); more > 0 {
		page.line(fmt.Sprintf("And %d more.", more))
	}
	if hidden := list.Hidden; hidden != nil {
		page.line(fmt.Sprintf("Pods in namespaces that you may not see: %d, with %s.", hidden.Pods, amounts(hidden.Used)))
	}
	if page == nil {
		page.line("No pods.")
	}
	return page
}
