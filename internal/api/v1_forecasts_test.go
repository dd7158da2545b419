package api

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
)

func lasting(most string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Annotations["allot.dev/max-runtime"] = most }
}

func TestWaitingWorkIsToldWhenItShouldStart(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		r.addNode("n1", 2)
		began := time.Now()
		r.addPods("blue-running", "root.borrow", 1, 2, lasting("1h"))
		r.addPods("blue-next", "root.borrow", 1, 2, lasting("30m"))
		r.addPods("red-mine", "root.borrow", 2, 2)
		r.addPods("red-picky", "root.borrow", 1, 1, func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"a": "b"} })
		for _, path := range []string{"applications/red-mine", "applications/red-mine/why", "pods/red-mine-0/why", "controllers/Job/red-mine/why"} {
			f := get[v1.Why](r, "red", "/api/v1/namespaces/red/"+path).Forecast
			if f == nil || f.Place != 2 || f.InLine != 3 || f.FirstOf != 2 || f.Likely.Sub(began).Round(time.Minute) != 90*time.Minute || f.Latest.Before(f.Likely) {
				t.Errorf("%s: %+v", path, f)
			}
		}
		r.expect("red", "/api/v1/applications?search=picky", 200, `"forecast":{"place":3,"inLine":3,"unknown":"NeverFits"`)
		if f := get[v1.Application](r, "blue", "/api/v1/namespaces/blue/applications/blue-running").Forecast; f != nil {
			t.Errorf("one that runs has %+v", f)
		}

		first, _ := r.scheduler.Views().Forecast(r.t.Context())
		second, _ := r.scheduler.Views().Forecast(r.t.Context())
		if first == nil || first != second {
			t.Error("readers do not share a forecast")
		}
	})
}

func TestAllReservationsAreShownAndNoLapsedPromise(t *testing.T) {
	onMock(t, queuesText, func(r *rig) {
		r.addNode("n1", 8)
		r.addPods("red-running", "root.research", 1, 3, lasting("10m"))
		r.addPods("blue-running", "root.borrow", 1, 4, lasting("10m"))
		r.addPods("red-capped", "root.research", 1, 2)
		r.addPods("red-later", "root.research", 1, 1) // It would take the quota.
		r.addPods("blue-large", "root.borrow", 1, 2)
		list := get[v1.ReservationList](r, "red", "/api/v1/reservations").Items
		if len(list) != 2 || list[0].Quota != "root.research" || list[0].Pod == nil || list[1].Nodes != 1 || list[1].Pod != nil || list[1].Start.IsZero() {
			t.Fatalf("%+v", list)
		}
		r.expect("admin", "/metrics", 200, `allot_reservations{of="quota"} 1`)
		r.expect("admin", "/metrics", 200, `allot_reservations{of="nodes"} 1`)
		r.expect("blue", "/api/v1/namespaces/blue/pods/blue-large-0/why", 200, "promised")

		time.Sleep(10 * time.Minute) // The pods overrun.
		for _, path := range []string{"reservations", "namespaces/blue/pods/blue-large-0/why"} {
			if body := r.send("admin", "/api/v1/"+path, "").Body.String(); strings.Contains(body, `"start"`) || strings.Contains(body, "promised") {
				t.Errorf("%s: %s", path, body)
			}
		}
	})
}
