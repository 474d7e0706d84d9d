package tests

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

func TestACPHandshakeNamesWhatIsServed(t *testing.T) {
	e := newWorld(t).acp(nil)
	has(t, e.call("initialize", obj{"protocolVersion": 2}), "protocolVersion", "1", "agentInfo.name", `"yoi-server"`,
		"agentCapabilities.loadSession", "true", "agentCapabilities.mcpCapabilities.http", "true",
		"agentCapabilities.promptCapabilities.[image,embeddedContext]", "[true,true]",
		"agentCapabilities.sessionCapabilities", `{"list":{},"resume":{},"close":{},"delete":{}}`)
}

func TestACPOffersATerminalLoginOnlyToEditorsThatHaveOne(t *testing.T) {
	e := newWorld(t).acp(nil)
	hello := func(capabilities obj, pairs ...string) {
		t.Helper()
		has(t, e.call("initialize", obj{"protocolVersion": 1, "clientCapabilities": capabilities}).Get("authMethods"), pairs...)
	}
	program, err := filepath.EvalSymlinks(binary)
	must(t, err)
	hello(obj{}, "#.id", `["existing","chatgpt"]`)
	hello(obj{"auth": obj{"terminal": true}}, "#.id", `["existing","login","chatgpt"]`, "1.type", `"terminal"`, "1.args", `["login"]`, "1._meta", "")
	hello(obj{"_meta": obj{"terminal-auth": true}}, "1._meta.terminal-auth.[command,args]", jsonOf([]any{program, []string{"login"}}))
}

func TestACPAuthenticationCallsNoModelAndStoresNothing(t *testing.T) {
	w := newWorld(t)
	e := w.acp(nil)
	e.call("authenticate", obj{"methodId": "existing"})
	e.call("authenticate", obj{"methodId": "login"})
	e.refused(acpInvalidParams, "authenticate", obj{"methodId": "other"})
	has(t, w.start().call("session/list", nil), "sessions", "[]")
	equal(t, len(w.fake.Requests()), 0)
}

func TestACPAsksForALoginUntilThereIsAModel(t *testing.T) {
	w := newWorld(t)
	noModels := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.Write([]byte(`{"models":[]}`)) }))
	t.Cleanup(noModels.Close)
	w.env = append(w.env, "OLLAMA_HOST="+noModels.URL)
	w.write("home/.config/yoi/config.toml", "")
	e := w.acp(nil)
	e.refused(acpLoginNeeded, "authenticate", obj{"methodId": "existing"})
	e.refused(acpLoginNeeded, "session/new", nil)
	w.configure("")
	e.call("authenticate", obj{"methodId": "existing"})
	has(t, e.newSession(nil), `configOptions.#(id=="model").currentValue`, `"t-anthropic/m"`)
}

func TestACPRefusesBadRequestsAndGoesOn(t *testing.T) {
	w := newWorld(t)
	e := w.acpSession(nil)
	absent := obj{"sessionId": "absent", "prompt": []obj{textPart("Hi")}, "modeId": "full", "configId": "mode", "value": "full"}
	for _, method := range []string{"prompt", "load", "resume", "close", "delete", "set_mode", "set_config_option"} {
		e.refused(acpNotFound, "session/"+method, absent)
	}
	for _, c := range []struct {
		method string
		params obj
		names  string
	}{
		{"session/new", obj{"cwd": "."}, "cwd"},
		{"session/new", obj{"cwd": 7}, "cwd"},
		{"session/new", obj{"cwd": w.path("absent")}, "cwd"},
		{"session/load", obj{"cwd": "."}, "cwd"},
		{"session/new", obj{"mcpServers": []obj{{"type": "sse", "name": "old", "url": "ftp://example.com", "headers": []obj{}}}}, "mcpServers[0]"},
		{"session/list", obj{"cursor": "nonsense"}, "cursor"},
		{"session/prompt", obj{"prompt": []obj{}}, ""},
		{"session/prompt", promptOf("Hear", obj{"type": "audio", "data": "", "mimeType": "audio/wav"}), "prompt[1]"},
		{"session/prompt", promptOf("See", obj{"type": "image", "data": "bm8=", "mimeType": "image/png"}), "[1]"},
		{"session/set_config_option", obj{"configId": "colour", "value": "red"}, "configId"},
		{"session/set_config_option", obj{"configId": "model", "value": ""}, "value"},
		{"session/set_config_option", obj{"configId": "mode", "type": "boolean", "value": true}, "value"},
		{"session/set_config_option", obj{"configId": "mode", "value": "reckless"}, "read_only"},
		{"session/set_mode", obj{"modeId": "reckless"}, "read_only"},
		{"session/set_mode", obj{"modeId": ""}, "modeId"},
	} {
		if message := e.refused(acpInvalidParams, c.method, c.params).Get("message").Str; c.names != "" {
			contains(t, message, c.names)
		}
	}
	e.refused(acpNoMethod, "session/send", nil)
	e.writeLine("{not JSON")
	has(t, e.reply("null"), "error.code", "-32700")
	equal(t, len(w.fake.Requests()), 0)
	w.script(say("Still here"))
	equal(t, e.prompt("Hi"), "Still here")
}
