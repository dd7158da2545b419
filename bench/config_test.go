package bench

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/allot-scheduler/allot/internal/config"
)

// BenchmarkConfigCheck loads 10,000 queues: root, 99 departments and their teams.
func BenchmarkConfigCheck(b *testing.B) {
	const (
		capacities = `      - name: team%[1]d
        resources: {guaranteed: {vcore: 10, memory: 40Gi}, max: {vcore: 50, memory: 200Gi}}
`
		tenancy = `        submitacl: ' team%[1]d'
        properties: {priority.offset: '%[1]d'}
        limits:
        - {users: [user%[1]d], maxapplications: 10, maxresources: {vcore: 20}}
`
	)
	b.Run("capacities", func(b *testing.B) { benchmarkConfigCheck(b, capacities) })
	b.Run("everything", func(b *testing.B) { benchmarkConfigCheck(b, capacities+tenancy) })
}

func benchmarkConfigCheck(b *testing.B, teamFormat string) {
	const departments, teams = 99, 100
	var text bytes.Buffer
	text.WriteString("partitions:\n- name: default\n  queues:\n  - name: root\n    limits:\n    - {users: ['*'], maxapplications: 100}\n    queues:\n")
	for department := range departments {
		fmt.Fprintf(&text, `    - name: department%d
      resources: {guaranteed: {vcore: 1000, memory: 4Ti}, max: {vcore: 2000, memory: 8Ti}}
      adminacl: ' heads'
      properties: {application.sort.policy: fair}
      limits:
      - {users: ['*'], maxapplications: 50, maxresources: {vcore: 100}}
      queues:
`, department)
		for team := range teams {
			fmt.Fprintf(&text, teamFormat, team)
		}
	}
	defer watchMemory(b)()
	for b.Loop() {
		loaded, err := config.Load(text.Bytes())
		if err != nil {
			b.Fatal(err)
		}
		if loaded.Queues != 10_000 || len(loaded.Warnings) > 0 {
			b.Fatalf("%d queues, warnings %v", loaded.Queues, loaded.Warnings)
		}
	}
	reportRate(b, 1, "checks/s")
}
