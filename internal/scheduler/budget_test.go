package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/usage"
)

// Pods come and go over the end of a year, while the scheduler crashes and the budgets are set, changed and removed.
func TestABudgetAndAReportAlwaysAgree(t *testing.T) {
	queues := func(period string) string {
		budget := "budget: {period: " + period + ", hours: {vcore: 4}}"
		if period == "" {
			budget = "maxapplications: 100"
		}
		return `partitions: [{usage: {timezone: Atlantic/Azores}, queues: [{name: root, submitacl: "*", ` + budget + `,
			queues: [{name: a, ` + budget + `, limits: [{users: ["*"], ` + budget + `}]}, {name: b, maxapplications: 100}]}]}]`
	}
	onMock(t, mockcluster.Options{}, func(r rig) {
		random := rand.New(rand.NewPCG(1, 0))
		r.configure(queues(""))
		r.addNode("node", 64)
		s := r.start(false)
		compared := 0
		for i := range 60 {
			switch random.IntN(6) {
			case 0:
				crash(s)
				s = r.start(false)
			case 1:
				text := queues([]string{"", "day", "week", "quarter"}[random.IntN(4)])
				r.must(mockcluster.Update(r.Cluster, "yunikorn", "allot", func(c *v1.ConfigMap) { c.Data["queues.yaml"] = text }))
			case 2, 3:
				r.addIn([]string{"root.a", "root.b"}[random.IntN(2)], fmt.Sprint("job", i), 1, nil)
			default:
				_ = mockcluster.Delete[v1.Pod](r.Cluster, "default", fmt.Sprint("job", random.IntN(i+1), "-0")) // It may not exist.
			}
			time.Sleep(2*time.Second + time.Duration(random.Int64N(int64(3*time.Minute))))
			books, err := s.Views().Usage(r.t.Context())
			r.must(err)
			balances, err := scheduler.Inspect(r.t.Context(), s.Scheduler, func(e *core.Engine) []reason.Balance { return e.Inspect().Balances() })
			r.must(err)
			for _, b := range balances {
				span, err := books.Span(b.Period.First(books.Today), books.Today)
				r.must(err)
				report := span.Report(usage.Dimensions["queue"], func(k usage.Key) bool {
					return (b.Queue == "root" || k.Queue == b.Queue) && (b.User == "" || k.User == b.User)
				})
				if got := report.Total.Hours(usage.Used)["vcore"]; got != b.Spent {
					r.t.Fatalf("step %d: the report has %v, and the budget %+v", i, got, b)
				}
				if b.Spent > 0 {
					compared++
				}
			}
		}
		if compared < 50 || time.Now().UTC().Hour() < 1 {
			r.t.Errorf("only %d balances were compared", compared)
		}
	})
}
