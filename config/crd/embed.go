// Package crd embeds the CRDs, so that files can be checked as the API server would check them.
package crd

import "embed"

// Bases holds bases/*.yaml.
//
//go:embed bases/*.yaml
var Bases embed.FS
