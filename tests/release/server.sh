# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/lib.sh, which is sourced first, has the folders
# For the tests of an upgrade, and the clients' tests of what an older server lacks.

# build_release COMMIT DIR
build_release() {
	mkdir "$scratch/release"
	git -C "$scripts/.." archive "$1" | tar -x -C "$scratch/release" ||
		die "this clone lacks the release $1; if it is shallow, run: git fetch --unshallow"
	CGO_ENABLED=0 go -C "$scratch/release" build -o "$2/yoi-server" ./cmd/yoi-server
}

# use_first_release names that release's server in YOI_TEST_RELEASE.
use_first_release() {
	local commit
	commit=$(awk '/^[0-9]/ { print $2; exit }' "$scripts/../tests/release/releases.txt")
	cached "$cache/release-$commit" build_release "$commit"
	export YOI_TEST_RELEASE=$cache/release-$commit/yoi-server
}
