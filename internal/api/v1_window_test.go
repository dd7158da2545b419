package api

import (
	"testing"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func TestAWindowIsListedAndExplained(t *testing.T) {
	const windowed = `partitions: [{queues: [{name: root, submitacl: "*", queues: [{name: a}]}], windows: [
		{name: past, selector: {}, start: 1999-01-01 00:00, duration: 1h},
		{name: fix, nodes: [n1], start: 2000-01-01 02:00, duration: 1h, lead: 110m, evict: true}]}]`
	onMock(t, windowed, func(r *rig) {
		r.addNode("n1", 4)
		r.addPods("red-first", "root.a", 1, 1)
		r.expect("red", "/api/v1/windows", 200, `"items":[{"name":"fix","state":"Planned","drains":"2000-01-01T00:10:00Z"`)
		time.Sleep(11 * time.Minute)
		r.addPods("red-next", "root.a", 1, 1)
		const why = "/api/v1/namespaces/red/pods/red-next-0/why"
		r.expect("red", why, 200, "Window fix sets the nodes that it needs aside for maintenance, from 2000-01-01T02:00:00Z")
		r.expect("red", why, 200, "if its allot.dev/max-runtime ends by 2000-01-01T02:00:00Z.")
		r.expect("red", why, 200, `"likely":"2000-01-01T03:00:0`)
		r.expect("admin", "/metrics", 200, `allot_window_other_pods{queue="",window="fix"} 1`)
		if w := get[v1.WindowList](r, "red", "/api/v1/windows").Items; w[0].State != "Draining" || w[0].Nodes != 1 || w[1].State != "Over" {
			t.Errorf("%+v", w)
		}
		time.Sleep(2 * time.Hour)
		r.expect("admin", "/metrics", 200, `allot_queue_evictions_total{queue="root.a",reason="WindowOpened"} 1`)
		r.expect("red", "/api/v1/windows", 200, `"state":"Open"`)
	})
}
