package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const widgets = `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        description: Widget is a part.
        properties:
          spec:
            type: object
            required: [size]
            x-kubernetes-validations: [{rule: self.size != 7, message: seven is unlucky}]
            properties:
              size: {type: integer, minimum: 1, maximum: 9}
              color: {type: string, enum: [Red, Blue], default: Red}
              labels: {type: object, additionalProperties: {type: string, maxLength: 63}}
              parts:
                type: array
                description: "parts go by <name>,\nin order."
                maxItems: 10
                x-kubernetes-list-type: atomic
                items:
                  type: object
                  properties:
                    name: {type: string, pattern: "^(a|b)$"}
                    note: {type: string}
`

func folder(t *testing.T, definition string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "widgets.yaml"), []byte(definition), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCheck(t *testing.T) {
	const note = "note: {type: string}"
	for _, c := range []struct{ name, old, new, want string }{
		{"new description", "is a part", "is a piece", ""},
		{"new message", "is unlucky", "is taken", ""},
		{"new optional field", "size: {", "shape: {type: string, maxLength: 3}\n              size: {", ""},
		{"required with a default", "required: [size]", "required: [size, color]", ""},
		{"no longer required", "required: [size]", "required: []", ""},
		{"wider bounds", "minimum: 1, maximum: 9", "minimum: 0, maximum: 10", ""},
		{"bound removed", ", maxLength: 63", "", ""},
		{"new enum value", "[Red, Blue]", "[Red, Green, Blue]", ""},
		{"new short name", "[wd]", "[wd, wdg]", ""},

		{"CRD removed", "widgets.example.com", "gadgets.example.com", "widgets.example.com: the CRD was removed"},
		{"scope", "Cluster", "Namespaced", "Widget: the scope changed"},
		{"short name removed", "[wd]", "[]", "Widget: the name wd was removed"},
		{"version renamed", "name: v1", "name: v2", "Widget/v1: the version is no longer served"},
		{"version not served", "served: true", "served: false", "Widget/v1: the version is no longer served"},
		{"status removed", "{status: {}}", "{}", "Widget/v1: the subresources changed"},
		{"field removed", note, "", "Widget/v1.spec.parts[].note: the field was removed"},
		{"type", note, "note: {type: integer}", "spec.parts[].note: type changed"},
		{"newly required", "[size]", "[size, parts]", "spec.parts: the field became required"},
		{"lower maximum", "maximum: 9", "maximum: 8", "spec.size: maximum may refuse"},
		{"higher minimum", "minimum: 1", "minimum: 2", "spec.size: minimum may refuse"},
		{"fewer items", "maxItems: 10", "maxItems: 9", "spec.parts: maxItems may refuse"},
		{"shorter map values", "maxLength: 63", "maxLength: 62", "spec.labels[]: maxLength may refuse"},
		{"untyped map", ", additionalProperties: {type: string, maxLength: 63}", "", "spec.labels: the type of its elements changed"},
		{"new bound", note, "note: {type: string, minLength: 1}", "note: minLength may refuse"},
		{"new enum", note, "note: {type: string, enum: [a]}", "note: enum may refuse"},
		{"enum value removed", "[Red, Blue]", "[Red]", "spec.color: enum may refuse"},
		{"pattern", "(a|b)", "a", "name: pattern may refuse"},
		{"default", "default: Red", "default: Blue", "spec.color: default changed"},
		{"list type", "atomic", "set", "spec.parts: x-kubernetes-list-type changed"},
		{"rule", "!= 7", "< 7", `spec: the rule "self.size < 7" is new`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !strings.Contains(widgets, c.old) {
				t.Fatalf("the CRD has no %q", c.old)
			}
			err := check(folder(t, widgets), folder(t, strings.Replace(widgets, c.old, c.new, 1)))
			switch {
			case c.want == "" && err != nil:
				t.Errorf("a safe change was refused: %v", err)
			case c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)):
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestCheckNeedsABaseline(t *testing.T) {
	if err := check(t.TempDir(), folder(t, widgets)); err == nil {
		t.Error("an empty baseline passed")
	}
}

func TestReference(t *testing.T) {
	crds, err := load(folder(t, widgets))
	if err != nil {
		t.Fatal(err)
	}
	page := reference(crds)
	for _, want := range []string{
		"| [Widget](#widget) | `widgets.example.com` | `wd` | Cluster |\n",
		"| [`spec`](#widgetspec) | object |  | seven is unlucky |\n",
		"| `color` | string |  | default `Red`; one of `Red`, `Blue` |\n",
		"| `labels` | map of string |  | each: at most 63 characters |\n",
		"| [`parts`](#widgetspecparts) | list of object | parts go by &lt;name>, in order. | at most 10 items |\n",
		"| `size` | integer |  | required; 1 to 9 |\n",
		"### Widget.spec.parts\n",
		"| `name` | string |  | matches `^(a\\|b)$` |\n",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in:\n%s", want, page)
		}
	}
}
