package scale

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// mix is a full cluster in a steady state. For each gang that starts, another comes.
type mix struct {
	*cluster
	departments, users int
	tainted            bool // the nodes with GPUs are, as managed clusters have them
}

const teamsInDepartment = 50

// newMix has 5,000 nodes of which half have 8 GPUs, 500 leaves with guarantees and budgets, 2,000 users
// with limits and 10,000 waiting gangs. Each is multiplied by a scale.
func newMix(tb testing.TB, scale float64, tainted bool) *mix {
	tb.Helper()
	scaled := func(count int) int { return int(float64(count) * scale) }
	m := &mix{departments: scaled(10), users: scaled(2000), tainted: tainted}
	teams := list(teamsInDepartment, func(i int) string {
		return fmt.Sprintf("{name: t%d, resources: {guaranteed: 1w}, budget: {period: month, hours: {%s: 100000}}}", i, gpu)
	})
	departments := list(m.departments, func(i int) string {
		return fmt.Sprintf("{name: d%d, resources: {guaranteed: 1w}, queues: %s}", i, teams)
	})
	m.cluster = newCluster(tb, "", fmt.Sprintf(`limits: [{users: ["*"], maxresources: {vcore: 2000, %s: 128}}], queues: %s`, gpu, departments))
	m.addNodes(scaled(2500), 64, 8, nil)
	m.addNodes(scaled(2500), 64, 0, nil)
	m.jobStarted = m.submitGang
	for range scaled(10_000) {
		m.submitGang()
	}
	return m
}

// submitGang adds one of 2 to 16 pods that runs for 1 to 10 minutes. One in eight wants GPUs, and one
// in two declares a max runtime. The busy teams of each department change every few minutes, so that they take room from each other.
func (m *mix) submitGang() {
	shift := int(m.agenda.Now().Sub(epoch) / (3 * time.Minute))
	team := m.random.IntN(m.departments)*teamsInDepartment + (m.skewed(teamsInDepartment)+7*shift)%teamsInDepartment
	usersInTeam := m.users / m.departments / teamsInDepartment
	cores := 1 << m.random.IntN(4)
	j := job{
		queue: fmt.Sprintf("root.d%d.t%d", team/teamsInDepartment, team%teamsInDepartment),
		user:  fmt.Sprint("user", team*usersInTeam+m.random.IntN(usersInTeam)),
		pods:  m.between(2, 16), request: request(cores, cores*1024*m.between(2, 5), 0), lasts: m.seconds(60, 600), gang: true,
	}
	if m.random.IntN(8) == 0 {
		gpus := 1 << m.random.IntN(3)
		j.request = request(6*gpus, 24*1024*gpus, gpus)
	} else if m.tainted {
		j.class = intolerant
	}
	if m.random.IntN(2) == 0 {
		j.edit = func(pod *ledger.PodSpec) { pod.MaxRuntime = 15 * time.Minute }
	}
	m.submit(0, j)
}

func (m *mix) playFor(span time.Duration) {
	until := m.agenda.Now().Add(span)
	m.enough = func() bool { return m.agenda.Now().After(until) }
	m.play()
}

// BenchmarkMix times five minutes of the mix, after ten that fill the cluster and spread the ends.
// The time includes that of the cluster's stand-in.
func BenchmarkMix(b *testing.B) {
	for _, c := range []struct {
		name    string
		scale   float64
		tainted bool
	}{
		{"tainted/500", 0.1, true}, {"tainted/5000", 1, true}, {"tainted/50000", 10, true},
		{"untainted/500", 0.1, false}, {"untainted/5000", 1, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := newMix(b, c.scale, c.tainted)
			m.playFor(10 * time.Minute)
			bound := m.bound
			evicted := m.evicted
			m.longestStep = 0
			for b.Loop() {
				m.playFor(5 * time.Minute)
			}
			b.ReportMetric(float64(m.bound-bound)/b.Elapsed().Seconds(), "pods/s")
			b.ReportMetric(float64(m.evicted-evicted)/float64(m.bound-bound), "victims/pod")
			b.ReportMetric(m.longestStep.Seconds()*1000, "longest-step-ms")
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "live-MiB")
			m.audit()
			if m.evicted == evicted {
				b.Fatal("nothing was preempted")
			}
		})
	}
}
