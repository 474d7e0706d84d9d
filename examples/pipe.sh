#!/usr/bin/env bash
# Streams an answer with nothing but jq:  examples/pipe.sh 'How tall is Mount Fuji?'
set -euo pipefail

jq --null-input --compact-output --arg question "${1:?give a question}" '
  {id: 1, method: "session/create", params: {sessionId: "pipe", ephemeral: true}},
  {id: 2, method: "session/send", params: {sessionId: "pipe", content: $question}}
  | .jsonrpc = "2.0"' |
	yoi-server |
	jq --unbuffered --join-output --null-input 'inputs |
    if .error then .error.message + "\n" | halt_error(1)
    elif .method == "block/delta" and .params.type == "text" then .params.delta
    elif .method == "call/retry" or .method == "turn/end" then "\n"
    else empty end'
