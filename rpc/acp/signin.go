package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/auth/loopback"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/session"
)

// signInLane queues the sign-ins. No session can have this id.
const signInLane = "\x00sign-in"

// signIn signs in to ChatGPT in the browser. It takes the place of a sign-in that is still waiting.
func (s *server) signIn(r *jsonrpc.Request) {
	s.core.Queue.Cancel(signInLane)
	s.signInID = string(r.ID)
	s.enqueue(r, signInLane, queue.Work, func(job context.Context) (any, error) {
		ctx, end := s.conn.WhileOpen(job)
		defer end(nil)
		pageID := sdk.ElicitationId(session.NewID())
		_, err := s.core.Account.Login(ctx, protocol.LoginParams{Provider: authChatGPT}, func(page protocol.AuthOpen) {
			go func() {
				if err := s.openPage(ctx, r, pageID, page.URL); err != nil {
					end(err)
				}
			}()
		})
		if err == nil && s.opensPages.Load() {
			s.conn.Notify("elicitation/complete", standard{sdk.CompleteElicitationNotification{ElicitationId: pageID}})
		}
		return sdk.AuthenticateResponse{}, err
	})
}

// cancelRequest ends a waiting sign-in. A prompt is ended by session/cancel.
func (s *server) cancelRequest(r *jsonrpc.Request, p struct{ RequestID json.RawMessage }) {
	if string(p.RequestID) == s.signInID {
		s.core.Queue.Cancel(signInLane)
	}
	reply(r, protocol.Empty{}, nil)
}

// openPage leaves the page to an editor that can open it, and otherwise starts the system's browser.
func (s *server) openPage(ctx context.Context, r *jsonrpc.Request, id sdk.ElicitationId, url string) error {
	if !s.opensPages.Load() {
		if err := loopback.Browser(url).Run(); err != nil {
			return fmt.Errorf("no browser could be started (%w); run `yoi-server login chatgpt` in a terminal", err)
		}
		return nil
	}
	page := &sdk.CreateElicitationUrl{Mode: "url", ElicitationId: id, Message: "Sign in with ChatGPT", Url: url, Request: &sdk.ElicitationRequestScope{}}
	if err := json.Unmarshal(r.ID, &page.Request.RequestId); err != nil {
		return err
	}
	answer, err := ask[sdk.CreateElicitationResponse](ctx, s.conn, "elicitation/create", sdk.CreateElicitationRequest{Url: page})
	if err == nil && answer.Accept == nil {
		return errors.New("the user declined to open the page")
	}
	return err
}
