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
	page := Page{{why.Summary}}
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
		if !strings.Contains(why.Summary, block.Reason.Message) {
			page.fact("Message", block.Reason.Message)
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
		held := func(amount float64) string {
			return round(block.Resource, resource.FromShown(block.Resource, amount)) + " " + block.Resource
		}
		title := "Held by:"
		for _, h := range block.Holders {
			page.line(title, held(h.Amount), h.Namespace+"/"+h.Application, h.User+" in "+h.Queue)
			title = ""
		}
		if block.HeldByOthers > 0 {
			page.line(title, held(block.HeldByOthers), "other applications")
		}
		if start := block.Reason.Start; !start.IsZero() {
			name := "Promised start"
			if block.Reason.Kind == "RoomReserved" {
				name = "Reserved until"
			}
			page.fact(name, coming(start))
		}
		if block.Obstacle != nil {
			page.fact("Preemption", block.Obstacle.Message)
		}
		page.fact("Remedy", block.Remedy)
	}
	return page
}

func (p *Page) capacity(title string, c v1.Capacity) {
	p.line()
	lends := len(c.Lendable)+len(c.Kept) > 0
	titles := []string{title, "USED", "PENDING", "GUARANTEE", "MAX"}
	if lends {
		titles = append(titles, "LENDABLE", "KEPT")
	}
	if len(c.Unevictable) > 0 {
		titles = append(titles, "UNEVICTABLE")
	}
	p.line(titles...)
	setting := func(name string, effective v1.Resources, configured map[string]string) string {
		text := "<none>"
		if value, ok := effective[name]; ok {
			text = round(name, value)
		}
		if written := cmp.Or(configured[name], configured["*"]); written != "" && written != text {
			text += " (" + written + ")"
		}
		return text
	}
	all := v1.Resources{}
	for _, list := range []v1.Resources{c.Used, c.Pending, c.Guarantee, c.Max} {
		maps.Copy(all, list)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		cells := []string{
			name, against(name, c.Used), against(name, c.Pending),
			setting(name, c.Guarantee, c.ConfiguredGuarantee), setting(name, c.Max, c.ConfiguredMax),
		}
		if lends {
			lendable := "all"
			if _, limited := c.Lendable[name]; limited {
				lendable = setting(name, c.Lendable, c.ConfiguredLendable)
			}
			cells = append(cells, lendable, against(name, c.Kept))
		}
		if len(c.Unevictable) > 0 {
			cells = append(cells, against(name, c.Unevictable))
		}
		p.line(cells...)
	}
}

// Queue describes a queue, with each setting beside its effect.
func Queue(q v1.Queue) Page {
	var page Page
	page.fact("Name", q.Path)
	page.fact("State", queueState(q))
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
	page.capacity("RESOURCE", q.Capacity)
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
	page.fact("Queue", orNone(a.Queue))
	if a.Recovery {
		page.fact("Recovery", "No queue takes these running pods. They are only counted here, and no other pod starts.")
	}
	page.fact("User", a.User)
	page.fact("Groups", strings.Join(a.Groups, ", "))
	page.fact("State", a.State)
	page.forecast(a.Forecast)
	page.fact("Used", amounts(a.Used))
	if len(a.Unevictable) > 0 {
		page.fact("Unevictable", amounts(a.Unevictable))
	}
	page.fact("Pending", amounts(a.Pending))
	page.fact("Peak", amounts(a.Peak))
	for _, g := range a.Gangs {
		page.fact(strings.TrimSpace("Gang "+g.Name), fmt.Sprintf("%s, %d placed and %d held of %d", g.State, g.Placed, g.Held, g.Minimum))
		page.fact("  Topology", g.Topology)
		for _, role := range g.Roles {
			if role.Name != "" {
				page.fact("  "+role.Name, fmt.Sprintf("%d placed and %d held of %d", role.Placed, role.Held, role.Minimum))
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
	page := Page{{"Name:", n.Name}, {"Pool:", n.Pool}, {"State:", nodeState(n)}, {"Capacity:", amounts(n.Capacity)}, {"Used:", amounts(n.Used)}}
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
	}
	return text
}

// User describes a user and the limits that apply to them.
func User(u v1.User) Page {
	page := Page{{"Name:", u.Name}, {"Applications:", number(u.Applications)}, {"Used:", amounts(u.Used)}, {"Pending:", amounts(u.Pending)}}
	for _, l := range u.Limits {
		page.fact("Limit", limit(l))
	}
	return page
}

// Pods is a page of pods, and a count of the rest.
func Pods(list v1.PodList) Page {
	if len(list.Items) == 0 {
		return Page{{"No pods."}}
	}
	page := Table(podColumns, list.Items, false)
	if more := list.Total - len(list.Items); more > 0 {
		page.line(fmt.Sprintf("And %d more.", more))
	}
	return page
}
