package yunikorn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"log/slog"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/view"
)

// stacks is text under the type of JSON, as YuniKorn has it.
func (c *call) stacks() (any, error) {
	var text bytes.Buffer
	err := pprof.Lookup("goroutine").WriteTo(&text, 2)
	return route.Encoded(text.Bytes()), err
}

func (c *call) logLevel() string {
	level := slog.LevelDebug
	for level < slog.LevelError && !c.log.Enabled(c.Context(), level) {
		level++
	}
	return strings.ToLower(level.String())
}

// stateDump has what the other routes would give the caller.
func (c *call) stateDump() (any, error) {
	var failed error
	part := func(value any, err error) any {
		failed = cmp.Or(failed, err)
		return value
	}
	apps, containers := historiesOf(c.Views.Minutes())
	dump := map[string]any{
		"timestamp": time.Now().UnixNano(), "clusterInfo": clustersOf(c.Views.Started), "appHistory": apps, "containerHistory": containers,
		"partitions": part(c.getPartitions()), "queues": []any{part(c.getTree())},
		"applications": part(c.describeApplications(func(*view.Application) bool { return true })),
		"logLevel":     c.logLevel(), "rmDiagnostics": c.diagnostics(),
	}
	if c.SeesNodes() {
		dump["nodes"] = []any{map[string]any{"partitionName": partitionName, "nodesInfo": part(c.getNodes())}}
	}
	if c.SeesConfig() {
		dump["config"] = part(configOf(c.Views.Config()))
		dump["placementRules"] = []any{map[string]any{"partition": partitionName, "rules": part(c.getRules())}}
	}
	text, err := json.MarshalIndent(dump, "", "  ")
	return route.Encoded(text), cmp.Or(failed, err)
}

// diagnostics has only counts, since the nodes and pods that YuniKorn's shim would add are in the dump already.
func (c *call) diagnostics() any {
	s := c.Moment.Counts
	statistics := map[string]int{"nodes": s.Nodes, "pods": s.Waiting + s.Placed, "podsAssigned": s.Placed}
	return map[string]any{"cache": map[string]any{"statistics": statistics}}
}
