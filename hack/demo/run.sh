#!/usr/bin/env bash
# Fetches and builds what the demo needs, and runs it.
set -euo pipefail
cd "$(dirname "$0")/../.."

bin=$PWD/bin

# progress reads the packages that "go build -v" names, and reports every ten seconds.
progress() {
	local line built=0 next=10
	SECONDS=0
	while :; do
		if IFS= read -r -t 2 line; then
			case $line in
			"go: downloading "*) ;;
			*[[:space:]]*) echo "$line" >&2 ;; # a compiler's message
			*) built=$((built + 1)) ;;
			esac
		elif (($? <= 128)); then
			return 0
		fi
		if ((SECONDS >= next)); then
			if ((built)); then
				echo "    ${SECONDS}s: packages compiled so far: $built"
			else
				echo "    ${SECONDS}s: fetching modules or linking"
			fi
			next=$((SECONDS + 10))
		fi
	done
}

echo "==> Finding kube-apiserver and etcd"
hack/tools.sh apiserver

echo "==> Building (the first time, over 1,000 packages take several minutes)"
go build -v -o "$bin/" ./cmd/merge-controller ./cmd/laminate ./hack/demo 2>&1 | progress

exec "$bin/demo" -bin "$bin"
