package demo

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/allot-scheduler/allot/internal/api"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func shows[T any](t *testing.T, server http.Handler, route string, wanted func(T) bool) bool {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/api/v1/"+route, nil))
	var list struct{ Items []T }
	if err := json.Unmarshal(answer.Body.Bytes(), &list); err != nil || answer.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", route, answer.Code, answer.Body)
	}
	return slices.ContainsFunc(list.Items, wanted)
}

func TestTheFirstMinuteShowsBorrowingAReservationBackfillAndAReclaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loaded, err := config.Load(Queues())
		if err != nil {
			t.Fatal(err)
		}
		d, err := New(Queues(), loaded.Config)
		s, newErr := scheduler.New(scheduler.Options{
			Cluster: d.Cluster(), Namespace: Namespace, SchedulerNames: []string{SchedulerName}, Log: slog.New(slog.DiscardHandler),
		})
		if err := errors.Join(err, newErr); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		defer time.Sleep(2 * time.Minute) // for all timers to run out
		defer stop()
		go func() { _ = s.Run(ctx) }()
		go func() { _ = d.Submit(ctx) }()
		go s.Views().Run(ctx)
		server := api.Handler(s, nil, api.Options{})
		backfilled := func(p v1.Pod) bool { return p.Backfilled }
		sights := map[string]func() bool{
			"borrowing": func() bool {
				return shows(t, server, "queues", func(q v1.Queue) bool { return q.Leaf && q.Used["vcore"] > q.Guarantee["vcore"] })
			},
			"a gang's reservation": func() bool {
				return shows(t, server, "reservations", func(r v1.Reservation) bool { return r.Members > 1 && !r.Start.IsZero() })
			},
			"backfill": func() bool {
				return shows(t, server, "nodes", func(n v1.Node) bool { return shows(t, server, "nodes/"+n.Name+"/pods", backfilled) })
			},
			"a fraction of a GPU": func() bool {
				return shows(t, server, "nodes/node-12/pods", func(p v1.Pod) bool { return p.State == "Running" && p.Request[gpuName] == 250 })
			},
			"a mended gang, for hours": func() bool {
				mended := func(s v1.Span) bool {
					return len(s.Gangs) > 0 && s.Gangs[0].Lost > 0 && s.Gangs[0].State == "Formed" && s.Pods == s.Gangs[0].Minimum && time.Until(s.DeclaredEnd) > time.Hour
				}
				return shows(t, server, "timeline", func(l v1.Lane) bool { return slices.ContainsFunc(l.Running, mended) })
			},
			"a budget": func() bool { return shows(t, server, "budgets", func(b v1.Budget) bool { return b.Spent > 0 }) },
			"a window": func() bool {
				return shows(t, server, "windows", func(w v1.Window) bool { return w.Nodes == 1 && time.Until(w.Start) <= 2*time.Hour })
			},
			"a reclaim": func() bool {
				return shows(t, server, "evictions", func(e v1.Eviction) bool { return e.Reason.Kind == "Preempted" && !e.Spared })
			},
		}
		for second := 1; second < 60 && len(sights) > 0; second++ {
			time.Sleep(time.Second)
			for name, seen := range sights {
				if seen() {
					t.Logf("%s at %ds", name, second)
					delete(sights, name)
				}
			}
		}
		for name := range sights {
			t.Errorf("%s never showed", name)
		}
	})
}
