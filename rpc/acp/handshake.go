package acp

import (
	"context"
	"os"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/version"
	"yoi/llm"
)

const (
	protocolVersion = 1

	authExisting = "existing"
	authLogin    = "login"
	authChatGPT  = "chatgpt" // also the provider's id
	// terminalAuth is the key in _meta by which older editors take a login in a terminal.
	terminalAuth = "terminal-auth"
)

func (s *server) initialize(r *jsonrpc.Request, p sdk.InitializeRequest) {
	s.fs.Store(&p.ClientCapabilities.Fs)
	s.showsForms.Store(p.ClientCapabilities.Elicitation != nil && p.ClientCapabilities.Elicitation.Form != nil)
	s.opensPages.Store(p.ClientCapabilities.Elicitation != nil && p.ClientCapabilities.Elicitation.Url != nil)
	methods, err := authMethods(p.ClientCapabilities)
	reply(r, sdk.InitializeResponse{
		ProtocolVersion: protocolVersion,
		AgentInfo:       &sdk.Implementation{Name: "yoi-server", Title: new("Yoi"), Version: version.Number},
		AuthMethods:     methods,
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, err)
}

// authMethods puts first the one that asks nothing, because some editors try the first at every start.
func authMethods(client sdk.ClientCapabilities) ([]sdk.AuthMethod, error) {
	methods := []sdk.AuthMethod{{Agent: &sdk.AuthMethodAgent{
		Id: authExisting, Name: "Use the current setup", Description: new("A ChatGPT sign-in, the Codex login, a local Ollama, or the model named in config.toml"),
	}}}
	browser := sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{
		Id: authChatGPT, Name: "Continue with ChatGPT", Description: new("Sign in with the browser, to use your ChatGPT plan"),
	}}
	var older bool
	_ = client.Meta.Get(terminalAuth, &older) // absent is false
	if !client.Auth.Terminal && !older {
		return append(methods, browser), nil
	}
	login := &sdk.AuthMethodTerminalInline{Id: authLogin, Name: "Sign in or store an API key in a terminal", Args: []string{"login"}}
	program, err := os.Executable()
	if err == nil && older {
		err = login.Meta.Set(terminalAuth, map[string]any{"command": program, "args": login.Args, "label": login.Name})
	}
	return append(methods, sdk.AuthMethod{Terminal: login}, browser), err
}

// authenticate succeeds if a session could start, unless it is asked for a sign-in. It calls no model.
func (s *server) authenticate(r *jsonrpc.Request, p sdk.AuthenticateRequest) {
	if p.MethodId == authChatGPT {
		s.signIn(r)
		return
	}
	s.enqueue(r, "", queue.Global, func(ctx context.Context) (any, error) {
		if p.MethodId != authExisting && p.MethodId != authLogin {
			return nil, invalid("methodId must be %q, %q or %q", authExisting, authLogin, authChatGPT)
		}
		trial, err := s.core.Sessions.Create(ctx, protocol.CreateParams{Ephemeral: true})
		if err != nil {
			return nil, orLoginNeeded(err)
		}
		return sdk.AuthenticateResponse{}, s.core.Sessions.Close(trial.SessionID)
	})
}

// orLoginNeeded has the editor offer a login when there is no default model. The message has the fix.
func orLoginNeeded(err error) error {
	if llm.KindOf(err) == llm.KindModelNotFound {
		return jsonrpc.Errorf(codeLoginNeeded, "%v", err)
	}
	return err
}
