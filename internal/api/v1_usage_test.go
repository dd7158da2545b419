package api

import (
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func TestUsageIsReportedToThoseWhoMaySeeIt(t *testing.T) {
	priced := strings.Replace(queuesText, "    queues:", "    usage: {timezone: Atlantic/Azores, currency: EUR, prices: {cpu: 0.5}}\n    queues:", 1)
	onMock(t, priced, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.prod", 1, 2)
		r.addPods("blue-job", "root.research", 1, 1, func(p *corev1.Pod) { p.Annotations["yunikorn.apache.org/user.info"] = `{"user":"=1+1"}` })
		time.Sleep(90 * time.Minute) // There it began an hour before the year 2000.
		near := func(got, want float64) bool { return math.Abs(got-want) < 0.01 }

		all := get[v1.UsageReport](r, "admin", "/api/v1/usage?from=1999-12-31")
		if all.Partial || len(all.Items) != 2 || !near(all.Total.Used["vcore"], 4.5) || !near(all.Total.Cost, 2.25) || len(all.Steps) != 2 || !near(all.Steps[0].Used["vcore"], 3) {
			t.Errorf("%+v", all)
		}
		own := get[v1.UsageReport](r, "red", "/api/v1/usage?by=user")
		if !own.Partial || len(own.Items) != 1 || own.Items[0].Name != "red-user" || !near(own.Total.Used["vcore"], 1) {
			t.Errorf("%+v", own)
		}
		r.expect("red", "/api/v1/usage?namespace=blue", 200, `"items":[]`)
		r.expect("stranger", "/api/v1/usage", 200, `"total":{"name":"total"}`)
		r.expect("unlucky", "/api/v1/usage?format=csv", 503, "did not say")
		r.expect("admin", "/api/v1/usage?queue=root.pro", 200, `"items":[]`)
		r.expect("admin", "/api/v1/usage?by=user&format=csv", 200, "lost vcore,cost EUR\n2000-01-01,2000-01-01,'=1+1,0.5")
		r.expect("admin", "/api/v1/usage?from=yesterday", 400, "neither a day")
		r.expect("admin", "/api/v1/usage?from=2000-01-02&to=2000-01-01", 400, "which is after")
		r.expect("admin", "/api/v1/usage?from=1999-03-15", 400, "the whole of 1999-03")
		r.expect("admin", "/api/v1/usage?to=1990-01", 400, "kept from 1998-01-01")
		r.expect("admin", "/metrics", 200, `allot_queue_resource_hours_total{kind="used",pool="default",queue="root.prod",resource="vcore"} 3.0`)
	})
}

func TestASpentBudgetIsExplained(t *testing.T) {
	const budgeted = `partitions: [{queues: [{name: root, submitacl: "*", queues: [
		{name: a, budget: {period: month, hours: {vcore: 0.1}}, limits: [{users: ["*"], budget: {period: day, hours: {vcore: 5}}}]}]}]}]`
	onMock(t, budgeted, func(r *rig) {
		r.addNode("n1", 1)
		r.addPods("red-first", "root.a", 1, 1)
		r.addPods("red-next", "root.a", 1, 1)
		r.expect("red", "/api/v1/namespaces/red/pods/red-next-0/why", 200, "Unschedulable")
		time.Sleep(12 * time.Minute)
		r.expect("red", "/api/v1/namespaces/red/pods/red-next-0/why", 200, "The budget of queue root.a is 0.1 hours of vcore a month, with 0.2 spent. It is renewed on 2000-02-01.")
		r.expect("red", "/api/v1/namespaces/red/pods/red-next-0/why", 200, "It starts on 2000-02-01, or when the budget of queue root.a is raised above 0.2.")
		r.expect("blue", "/api/v1/budgets", 200, `"total":1,`)
		r.expect("red-user", "/api/v1/budgets", 200, `"user":"red-user","resource":"vcore","period":"day","hours":5,"spent":0.2`)
		r.expect("admin", "/metrics", 200, `allot_budget_spent_hours{group="",period="month",queue="root.a",resource="vcore",user=""} 0.2`)
	})
}
