// Package version says which build of allot this is.
package version

import (
	"runtime"
	"runtime/debug"
)

// version is set by a release build, with -ldflags=-X. All else comes from what the go command records.
var version string

// Info describes a build.
type Info struct {
	// Version is a tag or a pseudo-version, or "(devel)" if the build recorded none.
	Version string `json:"version"`
	// Commit and Date, which is the commit's and in RFC 3339, are empty unless the build was made in a checkout.
	Commit string `json:"commit,omitempty"`
	Date   string `json:"date,omitempty"`
	// Modified says that the checkout had uncommitted changes.
	Modified  bool   `json:"modified,omitempty"`
	GoVersion string `json:"goVersion"`
	// Platform is as in linux/amd64.
	Platform string `json:"platform"`
}

// Get describes the running program.
func Get() Info {
	build, _ := debug.ReadBuildInfo()
	return describe(version, build)
}

func describe(stamped string, build *debug.BuildInfo) Info {
	info := Info{Version: "(devel)", GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if build == nil {
		build = new(debug.BuildInfo)
	}
	if stamped != "" {
		info.Version = stamped
	} else if build.Main.Version != "" {
		info.Version = build.Main.Version
	}
	for _, setting := range build.Settings {
		switch setting.Key {
		case "vcs.revision":
			info.Commit = setting.Value
		case "vcs.time":
			info.Date = setting.Value
		case "vcs.modified":
			info.Modified = setting.Value == "true"
		}
	}
	return info
}

// String gives all that is known on one line.
func (i Info) String() string {
	text := i.Version + " " + i.Platform + " " + i.GoVersion
	if i.Commit != "" {
		text += ", commit " + i.Commit + " of " + i.Date
	}
	if i.Modified {
		text += ", with uncommitted changes"
	}
	return text
}
