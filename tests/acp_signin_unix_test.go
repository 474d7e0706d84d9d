//go:build unix

package tests

import (
	"os"
	"syscall"
	"testing"
)

var (
	opensPages  = obj{"elicitation": obj{"url": obj{}}}
	withChatGPT = obj{"methodId": "chatgpt"}
)

func TestACPSignsInThroughTheEditorsPage(t *testing.T) {
	w := newSignInWorld(t)
	e := w.acp(opensPages)
	id := e.post("authenticate", withChatGPT)
	page := e.await("elicitation/create")
	has(t, page, "params.mode", `"url"`, "params.requestId", jsonOf(id))
	e.answer(page, obj{"action": "accept"})
	visit(t, lastAddress(t, page.Get("params.url").Str))
	e.result(id)
	has(t, e.seen("elicitation/complete"), "0.elicitationId", page.Get("params.elicitationId").Raw)
	contains(t, e.newSession(nil).Get(`configOptions.#(id=="model").currentValue`).Str, "chatgpt/")
}

func TestACPStartsABrowserOrSaysWhatToDo(t *testing.T) {
	w := newSignInWorld(t)
	w.env = append(w.env, "PATH="+w.path("bin"))
	e := w.acp(nil)
	contains(t, e.refused(acpLoginNeeded, "authenticate", withChatGPT).Get("message").Str, "yoi-server login chatgpt")

	must(t, syscall.Mkfifo(w.path("page"), 0o600))
	for _, opener := range []string{"bin/xdg-open", "bin/open"} {
		w.write(opener, "#!/bin/sh\nprintf %s \"$1\" > '"+w.path("page")+"'\n")
		must(t, os.Chmod(w.path(opener), 0o700))
	}
	id := e.post("authenticate", withChatGPT)
	visit(t, lastAddress(t, w.read("page")))
	e.result(id)
	contains(t, e.newSession(nil).Get(`configOptions.#(id=="model").currentValue`).Str, "chatgpt/")
}

func TestACPEndsASignInThatNobodyWaitsFor(t *testing.T) {
	w := newSignInWorld(t)
	e := w.acp(opensPages)
	for _, end := range []func(id int){
		func(int) { e.answer(e.await("elicitation/create"), obj{"action": "decline"}) },
		func(id int) {
			e.answer(e.await("elicitation/create"), obj{"action": "accept"})
			e.writeJSON(obj{"jsonrpc": "2.0", "method": "$/cancel_request", "params": obj{"requestId": id}})
		},
		func(int) {
			e.answer(e.await("elicitation/create"), obj{"action": "accept"})
			e.stdin.Close()
		},
	} {
		id := e.post("authenticate", withChatGPT)
		end(id)
		has(t, e.reply(id), "error.code", jsonOf(acpLoginNeeded))
	}
}
