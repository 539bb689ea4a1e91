#!/usr/bin/env bash
# Regenerates a copy of the tree and compares, so uncommitted work is safe.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/now"
tar -c --exclude=./.git --exclude=./bin --exclude=./dist . | tar -x -C "$work/now"
cp -a "$work/now" "$work/generated"
make -C "$work/generated" --no-print-directory generate BIN="$PWD/bin"
(cd "$work/generated" && go mod tidy)

if ! (cd "$work" && diff -ru --exclude=bin now generated); then
	echo "verify: the files above are out of date; run 'make generate' and 'go mod tidy'" >&2
	exit 1
fi
