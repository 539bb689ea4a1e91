#!/usr/bin/env bash
# Builds the opm that hack/opm.mod pins, once for each machine, and links it into bin/.
# It has a module file of its own because it needs cgo, build tags and sixty more modules.
set -euo pipefail
cd "$(dirname "$0")/.."

bin=${BIN:-$PWD/bin}
modfile=hack/opm.mod
registry=github.com/operator-framework/operator-registry
version=$(go list -m -modfile=$modfile -f '{{.Version}}' $registry)
built=${XDG_CACHE_HOME:-$HOME/.cache}/laminate/opm-$version/opm

if [[ ! -x $built ]]; then
	echo "tools: building opm $version, which takes some minutes" >&2
	# `opm index` needs SQLite, and so cgo. On Linux the link is static, so that
	# the program can be the only file of a catalog's base image.
	tags=json1,sqlite_omit_load_extension,containers_image_openpgp,exclude_graphdriver_btrfs,netgo,osusergo
	ldflags="-s -w -X $registry/cmd/opm/version.opmVersion=$version"
	[[ $(go env GOOS) != linux ]] || ldflags+=" -extldflags=-static"
	CGO_ENABLED=1 CGO_CFLAGS=-O0 go build -modfile=$modfile -buildvcs=false -trimpath -tags=$tags \
		-ldflags="$ldflags" -o "$built.$$" $registry/cmd/opm
	mv "$built.$$" "$built"
fi
mkdir -p "$bin"
ln -sf "$built" "$bin/opm"
