package sim

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/sim/measure"
)

// breakDeadlock gives up on jobs when no pod will end and no job will come.
// Drivers that wait for their tasks take room that others may need, so the
// youngest of their jobs go first, and the run goes on with the rest.
func (p *player) breakDeadlock() {
	p.engine.Explain()
	jobs := slices.SortedFunc(slices.Values(p.jobs), func(a, b *job) int { return cmp.Compare(a.serial, b.serial) })
	if started := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.alive == j.waiting }); len(started) > 0 {
		// A twentieth of them go at once. One at a time would take as many rounds as there are jobs.
		const share = 20
		jobs = started[len(started)-1-len(started)/share:]
		if len(started) > 1 {
			p.note("The run came to a standstill, with drivers whose tasks could not start, and their youngest jobs were given up on. " +
				"If the drivers took the room, limit them with the property driver.max.percent.")
		}
	}
	reasons := make([]string, len(jobs))
	for i, j := range jobs {
		reasons[i] = p.whyWaits(j)
	}
	for i, j := range jobs {
		p.end(j, measure.Stuck, reasons[i])
	}
}

func (p *player) whyWaits(j *job) string {
	for _, one := range j.living() {
		if record, _ := p.engine.Inspect().Pod(one.spec.UID); record.Reason != nil {
			return record.Reason.String()
		}
	}
	return "The scheduler did not start it, and gave no reason."
}
