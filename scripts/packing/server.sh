# shellcheck shell=bash
# Builds the server for one platform, with its notices. The caller has sourced scripts/lib.sh.

# npm_platform OS/ARCH prints the name that Node.js and VS Code have for it.
npm_platform() {
	local name=${1/windows/win32}
	name=${name/amd64/x64}
	echo "${name/\//-}"
}

# build_server OS/ARCH DIR leaves the program and its NOTICE in DIR.
build_server() (
	local commit
	commit=$(git rev-parse HEAD)
	use_built ./scripts/notices
	export CGO_ENABLED=0 GOOS=${1%/*} GOARCH=${1#*/}
	go build -trimpath -ldflags "-s -w -X yoi/internal/version.commit=$commit" -o "$2/" ./cmd/yoi-server
	{
		cat NOTICE
		printf '\nyoi-server for %s also includes the code that is named below, under these licences.\n' "$1"
		notices go ./cmd/yoi-server
	} >"$2/NOTICE"
)
