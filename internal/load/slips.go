package load

import (
	"fmt"
	"regexp"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"go.yaml.in/yaml/v3"

	"github.com/laminate-operator/laminate/api/v1alpha1"
)

var (
	// octalWithoutZero matches 644 and 755, but not the 420 and 493 that the server prints for them.
	octalWithoutZero = regexp.MustCompile(`^[5-7][04-7][04-7]$`)
	// joinedInstruction matches an instruction that starts in the middle of a line.
	joinedInstruction = regexp.MustCompile(`\S (RUN|COPY|ADD|FROM|ENV|ARG|WORKDIR|USER|LABEL) `)
)

// slips warns of what the server accepts, though it is hardly ever meant.
func (d *decoder) slips(o object) (warnings Problems) {
	warnf := func(path, format string, args ...any) {
		warnings = append(warnings, Problem{d.place(path), fmt.Sprintf(format, args...)})
	}
	const asWritten = yaml.LiteralStyle | yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	if path := contentPath(o); d.nodes[path] != nil && d.nodes[path].Style&asWritten == 0 && joinedInstruction.MatchString(d.nodes[path].Value) {
		warnf(path, "YAML joins the lines of %s into one instruction; start it with \"|\"", path)
	}
	switch o := o.(type) {
	case *v1alpha1.ContainerfileSnippet:
		for i, file := range o.Spec.Files {
			path := fmt.Sprintf("spec.files[%d].mode", i)
			if text := textOf(d.nodes[path]); file.Mode != nil && octalWithoutZero.MatchString(text) && *file.Mode > 0o777 {
				warnf(path, "%s is %s in decimal, which is %#o; write 0%[2]s in YAML, or its decimal value in JSON", path, text, *file.Mode)
			}
		}
	case *mcfgv1.MachineOSConfig:
		for i, entry := range o.Spec.Containerfile {
			if entry.ContainerfileArch != mcfgv1.NoArch && strings.TrimSpace(entry.Content) != "" {
				warnf(fmt.Sprintf("spec.containerFile[%d]", i),
					"the Machine Config Operator builds only the NoArch entry, and not the one for %s; move its steps there", entry.ContainerfileArch)
			}
		}
	}
	return warnings
}
