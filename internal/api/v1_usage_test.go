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
	priced := strings.Replace(queuesText, "    queues:", "    usage: {timezone: Asia/Tokyo, currency: EUR, prices: {cpu: 0.5}}\n    queues:", 1)
	onMock(t, priced, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-job", "root.prod", 1, 2)
		r.addPods("blue-job", "root.research", 1, 1, func(p *corev1.Pod) { p.Annotations["yunikorn.apache.org/user.info"] = `{"user":"=1+1"}` })
		time.Sleep(16 * time.Hour) // It began at 9:00 in Tokyo.
		near := func(got, want float64) bool { return math.Abs(got-want) < 0.01 }

		all := get[v1.UsageReport](r, "admin", "/api/v1/usage")
		if all.Partial || len(all.Items) != 2 || !near(all.Total.Used["vcore"], 48) || !near(all.Total.Cost, 24) || len(all.Steps) != 2 || !near(all.Steps[0].Used["vcore"], 45) {
			t.Errorf("%+v", all)
		}
		own := get[v1.UsageReport](r, "red", "/api/v1/usage?by=user&from=2000-01-02")
		if !own.Partial || len(own.Items) != 1 || own.Items[0].Name != "red-user" || !near(own.Total.Used["vcore"], 2) {
			t.Errorf("%+v", own)
		}
		r.expect("red", "/api/v1/usage?namespace=blue", 200, `"items":[]`)
		r.expect("stranger", "/api/v1/usage", 200, `"total":{"name":"total"}`)
		r.expect("unlucky", "/api/v1/usage?format=csv", 503, "did not say")
		r.expect("admin", "/api/v1/usage?queue=root.pro", 200, `"items":[]`)
		r.expect("admin", "/api/v1/usage?by=user&format=csv", 200, "lost vcore,cost EUR\n2000-01-01,2000-01-02,'=1+1,16.")
		r.expect("admin", "/api/v1/usage?from=yesterday", 400, "neither a day")
		r.expect("admin", "/api/v1/usage?from=2000-01-02&to=2000-01-01", 400, "which is after")
		r.expect("admin", "/api/v1/usage?from=1999-03-15", 400, "the whole of 1999-03")
		r.expect("admin", "/api/v1/usage?to=1990-01", 400, "kept from 1998-01-01")
		r.expect("admin", "/metrics", 200, `allot_queue_resource_hours_total{kind="used",pool="default",queue="root.prod",resource="vcore"} 32.`)
	})
}
