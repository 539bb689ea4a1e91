// Package version tells which release of Laminate a program was built from.
package version

import (
	"runtime/debug"
	"strings"
)

// Version is the release, such as "0.1.0". Release builds set it with
//
//	-ldflags "-X github.com/laminate-operator/laminate/internal/version.Version=0.1.0"
//
// Other builds get the module's version as Go recorded it, or "devel".
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "devel"
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		Version = info.Main.Version[1:]
	}
}
