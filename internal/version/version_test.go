package version

import (
	"runtime/debug"
	"testing"
)

func TestDescribe(t *testing.T) {
	checkout := &debug.BuildInfo{Main: debug.Module{Version: "v0.0.0-20260102030405-abc+dirty"}, Settings: []debug.BuildSetting{
		{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.time", Value: "2026-01-02T03:04:05Z"}, {Key: "vcs.modified", Value: "true"},
	}}
	for name, c := range map[string]struct {
		stamped string
		build   *debug.BuildInfo
		want    Info
	}{
		"nothing recorded": {want: Info{Version: "(devel)"}},
		"go install":       {build: &debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}}, want: Info{Version: "v1.2.3"}},
		"checkout":         {build: checkout, want: Info{Version: checkout.Main.Version, Commit: "abc", Date: "2026-01-02T03:04:05Z", Modified: true}},
		"release":          {stamped: "v2.0.0", build: checkout, want: Info{Version: "v2.0.0", Commit: "abc", Date: "2026-01-02T03:04:05Z", Modified: true}},
	} {
		got := describe(c.stamped, c.build)
		got.GoVersion, got.Platform = "", ""
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
