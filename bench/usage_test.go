package bench

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/api"
	apiv1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
)

// twoYears has each of 2,000 users run a pod on every day, in one of 200 queues. A tenth of the pods are evicted.
func twoYears(end time.Time) *usage.Books {
	random := rand.New(rand.NewPCG(1, 0))
	now := end.AddDate(-2, 0, -1)
	meter := usage.NewMeter(func(q *queue.Identity) string { return q.Path })
	meter.Open(now, time.UTC, &usage.Books{Today: calendar.DateOf(now, time.UTC)}, slices.Values([]ledger.Charge(nil)))
	pods := make([]ledger.Charge, 2000)
	for i := range pods {
		pods[i] = ledger.Charge{Pool: "default", Namespace: fmt.Sprint("team-", i%200), Account: ledger.Account{
			Queue: &queue.Identity{Path: fmt.Sprintf("root.division-%d.team-%d", i%10, i%200)}, User: fmt.Sprintf("user-%d@example.com", i),
		}}
	}
	for turn := 0; now.Before(end); turn++ {
		pod := &pods[turn%len(pods)]
		entry := ledger.PodEntry{Time: now.UnixMicro(), Before: *pod}
		if pod.Node != "" && random.IntN(10) == 0 {
			entry.Cause = &reason.Reason{Kind: reason.Preempted}
		}
		pod.Node = "node"
		pod.Began = entry.Time
		pod.Request = resource.ListOf(map[string]int64{
			"vcore": 100 + random.Int64N(64_000), "memory": (1 + random.Int64N(256_000)) << 20, "nvidia.com/gpu": random.Int64N(9), "pods": 1,
		})
		entry.After = *pod
		meter.Pod(entry)
		now = now.Add(time.Duration(random.Int64N(int64(2 * 24 * time.Hour / 2000))))
	}
	return meter.Books(end)
}

// BenchmarkUsageOfTwoYears stores two years, and asks a scheduler that has read them for the largest reports.
func BenchmarkUsageOfTwoYears(b *testing.B) {
	cluster := mockcluster.New(mockcluster.Options{})
	keeper := store.NewKeeper(kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1().ConfigMaps("default"), func(string, error) {})
	if err := keeper.Save(b.Context(), &store.Checkpoint{Books: twoYears(time.Now())}); err != nil {
		b.Fatal(err)
	}
	stored := 0
	for _, configMap := range mockcluster.List[v1.ConfigMap](cluster, "default") {
		stored += configMap.Size()
	}
	s, err := scheduler.New(scheduler.Options{Cluster: cluster.Config(), Namespace: "default", Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	go func() { _ = s.Run(b.Context()) }()
	handler := api.Handler(s, nil, api.Options{})
	ask := func(query string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/api/v1/usage?by=user&"+query, nil))
		return answer
	}
	for ask("").Code == http.StatusServiceUnavailable {
		time.Sleep(100 * time.Millisecond)
	}
	today := calendar.DateOf(time.Now(), time.UTC)
	for name, from := range map[string]calendar.Date{"90 days": today - usage.KeptDays, "24 months": 0} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var report apiv1.UsageReport
				answer := ask("from=" + from.String())
				if err := json.NewDecoder(answer.Body).Decode(&report); err != nil || len(report.Items) != 2000 {
					b.Fatalf("%d users are reported: %v", len(report.Items), err)
				}
			}
			b.ReportMetric(float64(stored)/1e6, "MB-stored")
		})
	}
}
