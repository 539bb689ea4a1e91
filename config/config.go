// Package config embeds the kustomize sources of the install without OLM.
package config

import "embed"

// Install holds the kustomize root "default" and all that it refers to.
//
//go:embed crd default operator
var Install embed.FS
