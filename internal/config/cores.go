package config

import (
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// cpuName is Kubernetes' name for the resource that queues.yaml calls vcore.
const cpuName = "cpu"

// cpuAsVCore renames cpu, in any case, in a map of resources. A map counts its
// cores once: by vcore if it has that, and else by the first cpu.
func (r reader) cpuAsVCore(f field, entries fields) fields {
	if r.cpuApart {
		return entries
	}
	counted := entries.get(resource.VCoreName)
	renamed := entries[:0]
	for _, entry := range entries {
		if strings.EqualFold(entry.key, cpuName) {
			r.sawCPU = true
			if counted.node != nil {
				r.warnf(entry.line, "%s lists both %s and %s, which are one resource; %[3]s is ignored", f.key, counted.key, entry.key)
				continue
			}
			counted = entry
			entry.key = resource.VCoreName
		}
		renamed = append(renamed, entry)
	}
	return renamed
}

// excuseCPU turns the errors into warnings if they all come from counting cpu
// as vcore. To YuniKorn the two are unrelated, so a file that is valid there
// may have a max of cpu 2 above one of vcore 4. The core copes with any such
// conflict: every max holds, and guarantees shrink to fit.
func (r reader) excuseCPU(text []byte) {
	if r.errors.count == 0 || !r.sawCPU {
		return
	}
	apart := reader{findings: &findings{}, cpuApart: true}
	apart.chosenPartition(text, 0)
	if apart.errors.count > 0 {
		return
	}
	for _, problem := range r.errors.kept {
		r.at(problem.Where).warnf(problem.Line, "since cpu means vcore, %s", problem.Message)
	}
	r.errors = problemList{}
}
