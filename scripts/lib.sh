# shellcheck shell=bash
# Shared by the scripts: pinned programs and one small model, each installed once into a cache folder.
# An install_* function takes the folder to fill; `cached` calls it only when that folder is not complete.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/yoi

ollama_version=0.24.0
model_name=smollm2
model_repo=HuggingFaceTB/SmolLM2-135M-Instruct
model_revision=12fd25f77366fa6b3b4b768ec3050bf629380bac
# shellcheck disable=SC2034 # for the scripts that source this file
model_dir=$cache/model-${model_revision:0:12}

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
trap 'stop_ollama; rm -rf "$scratch"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

say() { printf '%s\n' "$*" >&2; }

die() {
	say "error: $*"
	exit 1
}

have() { command -v "$1" >/dev/null; }

# need PROGRAM FIX
need() { have "$1" || die "$1 is not on PATH; $2"; }

# with_more_memory COMMAND...: Go's compiler and linters are quicker when they collect garbage less often.
with_more_memory() { GOGC=400 GOMEMLIMIT=4GiB "$@"; }

# cached DIR COMMAND...: runs COMMAND DIR, unless an earlier run finished.
cached() {
	local dir=$1
	shift
	[ -e "$dir/.complete" ] && return
	mkdir -p "$cache"
	"$@" "$dir" >&2
	touch "$dir/.complete"
}

sha256() {
	if have sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# download URL SHA256 FILE
download() {
	[ -f "$3" ] && [ "$(sha256 "$3")" = "$2" ] && return
	need curl "install it with your system's package manager"
	say "Downloading $1"
	curl --fail --location --retry 3 --progress-bar --create-dirs --output "$3" "$1" ||
		die "could not download $1; check the network and run this again"
	[ "$(sha256 "$3")" = "$2" ] || die "$1 does not have the checksum $2; run this again"
}

install_micromamba() {
	local platform sum
	case $(uname -sm) in
	"Linux x86_64") platform=linux-64 sum=8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd ;;
	"Linux aarch64") platform=linux-aarch64 sum=e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f ;;
	*) die "micromamba is not on PATH; install it (on macOS: brew install micromamba)" ;;
	esac
	need bzip2 "install it with your system's package manager"
	download "https://conda.anaconda.org/conda-forge/$platform/micromamba-2.9.0-0.tar.bz2" "$sum" "$1/archive.tar.bz2"
	tar -xjf "$1/archive.tar.bz2" -C "$1" bin/micromamba
}

# install_conda SPEC DIR
install_conda() {
	if ! have micromamba; then
		cached "$cache/micromamba-2.9.0" install_micromamba
		PATH=$cache/micromamba-2.9.0/bin:$PATH
	fi
	say "Installing $1 from conda-forge"
	rm -rf "$2"
	micromamba create --yes --quiet --root-prefix "$cache/mamba" --prefix "$2" --override-channels --channel conda-forge "$1"
}

# use_conda NAME VERSION [BUILD]: puts a conda-forge package's programs first on PATH.
use_conda() {
	cached "$cache/$1-$2" install_conda "$1=$2=${3:-*}"
	PATH=$cache/$1-$2/bin:$PATH
}

# use_chromium names a browser in YOI_TEST_CHROMIUM, unless the user has.
use_chromium() {
	if [ -z "${YOI_TEST_CHROMIUM:-}" ]; then
		# conda-forge has no Chromium, and only root can install Debian's.
		if ! have chromium && have apt-get && [ "$(id -u)" = 0 ]; then
			apt-get update -qq >&2
			apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core >/dev/null
		fi
		need chromium "install it with your system's package manager, or name Chrome in YOI_TEST_CHROMIUM"
		YOI_TEST_CHROMIUM=$(command -v chromium)
	fi
	export YOI_TEST_CHROMIUM
}

use_ollama() { use_conda ollama "$ollama_version" 'cpu*'; }

# start_ollama MODELS: runs a private daemon on a free loopback port and exports OLLAMA_HOST.
start_ollama() {
	local log=$scratch/ollama.log address=
	stop_ollama
	: >"$log"
	HOME=$scratch OLLAMA_MODELS=$1 OLLAMA_HOST=127.0.0.1:0 OLLAMA_NO_CLOUD=1 ollama serve >>"$log" 2>&1 &
	ollama_pid=$!
	until [ -n "$address" ]; do
		kill -0 "$ollama_pid" 2>/dev/null || die "Ollama did not start: $(tail -n 5 "$log")"
		sleep 0.1
		address=$(sed -n 's/.*Listening on \([0-9.:]*\).*/\1/p' "$log")
	done
	export OLLAMA_HOST=$address
	ollama list >/dev/null # returns once the daemon answers
}

stop_ollama() {
	[ -n "${ollama_pid:-}" ] || return 0
	kill "$ollama_pid" 2>/dev/null || true
	wait "$ollama_pid" || true
	ollama_pid=
}

# import_model DIR FLAG...: imports DIR/source into the store DIR/ollama, and leaves its daemon running.
import_model() {
	cp "$scripts/Modelfile" "$1/source"
	say "Importing the model into Ollama"
	start_ollama "$1/ollama"
	(cd "$1/source" && ollama create "$model_name" "${@:2}" >"$scratch/create.log" 2>&1) ||
		die "Ollama could not import the model: $(tail -n 1 "$scratch/create.log")"
}

# install_model DIR leaves the weights in DIR/source, an Ollama store in DIR/ollama, and DIR/model.gguf.
install_model() {
	local sum file weights
	while read -r sum file; do
		download "${HF_ENDPOINT:-https://huggingface.co}/$model_repo/resolve/$model_revision/$file" "$sum" "$1/source/$file"
	done <"$scripts/model.sha256"
	import_model "$1"
	weights=$(ollama show --modelfile "$model_name" | sed -n 's/^FROM //p')
	ln -f "$weights" "$1/model.gguf"
	stop_ollama
}

# install_large_model DIR leaves an Ollama store in DIR/ollama, with the smallest model that was seen to call a tool.
install_large_model() {
	local sum file
	while read -r sum file; do
		download "${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/SmolLM2-1.7B-Instruct/resolve/main/$file" "$sum" "$1/source/$file"
	done <"$scripts/large-model.sha256"
	import_model "$1" --quantize q4_K_M
	stop_ollama
	rm -r "$1/source"
}

# install_npm_locked DIR gives the package in the current folder the dependencies of its lock file.
install_npm_locked() {
	need npm "install Node.js 20 or later"
	npm ci --no-audit --no-fund --ignore-scripts --loglevel error
	mkdir -p "$1"
}

# use_npm_locked puts the programs of those dependencies first on PATH.
use_npm_locked() {
	cached "$PWD/node_modules/.lock-$(sha256 package-lock.json)" install_npm_locked
	PATH=$PWD/node_modules/.bin:$PATH
}

# install_venv REQUIREMENTS DIR
install_venv() {
	need python3 "install Python 3.10 or later"
	python3 -m venv --clear "$2"
	"$2/bin/pip" install --quiet --disable-pip-version-check --requirement "$1"
}

# use_venv REQUIREMENTS: puts a virtualenv with those packages first on PATH.
use_venv() {
	local dir
	dir=$cache/venv-$(sha256 "$1" | cut -c 1-12)
	cached "$dir" install_venv "$1"
	PATH=$dir/bin:$PATH
}

# use_built PACKAGE...: builds Go programs of this repository and puts them first on PATH.
use_built() {
	need go "install Go 1.26 or later from https://go.dev/dl"
	CGO_ENABLED=0 go -C "$scripts/.." build -o "$scratch/bin/" "$@"
	PATH=$scratch/bin:$PATH
	unset YOI_SERVER
}
