# shellcheck shell=bash
# Sourced from the repository's root: builds the client, installs the extension's packages, and goes to its folder.
source scripts/lib.sh

use_conda nodejs 26.10.0
cd clients/typescript || exit
use_npm_locked
npm run --silent build
cd ../vscode || exit
use_npm_locked
