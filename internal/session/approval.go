package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
)

// grants are what the user has allowed for the whole session. They are read from the store when a tool first needs them.
type grants struct {
	mu     sync.Mutex
	loaded bool
	list   []tools.Grant
}

// Grants implements tools.Host.
func (s *session) Grants() []tools.Grant {
	s = s.root()
	s.grants.mu.Lock()
	defer s.grants.mu.Unlock()
	if !s.grants.loaded {
		stored, err := s.store.Grants(s.key) // without them, the user is only asked again
		s.grants.list, s.grants.loaded = append(s.grants.list, stored...), err == nil
	}
	return slices.Clip(s.grants.list)
}

func (s *session) grant(grants []tools.Grant) {
	s = s.root()
	s.grants.mu.Lock()
	s.grants.list = append(s.grants.list, grants...)
	s.grants.mu.Unlock()
	if err := s.store.AddGrants(s.key, grants); err != nil {
		s.Warn("grant_not_saved", "the approval holds only until the server restarts: "+err.Error())
	}
}

// Approve implements tools.Host.
func (s *session) Approve(ctx context.Context, a tools.Approval) error {
	answer, err := protocol.ApproveResult{}, errors.New("this client cannot ask for approval; choose another permission mode, or use a client with the approvals capability")
	if s.client.Capabilities().Approvals {
		params := protocol.ApproveParams{ToolCallParams: s.callParams(a.Call), Title: a.Title, Reason: a.Reason, Diff: a.Diff, Diffs: a.Diffs}
		for _, option := range a.Options {
			params.Options = append(params.Options, protocol.ApproveOption{ID: option.ID, Label: option.Label})
		}
		answer, err = s.client.Approve(ctx, params)
	}
	allowed := answer.Decision == protocol.Allow || answer.Decision == protocol.AllowSession
	switch {
	case ctx.Err() != nil:
		return errors.New("the turn was cancelled before the user answered")
	case err != nil:
		s.Warn("approval_denied", "denied without asking: "+a.Title+": "+err.Error())
		return errors.New("denied: this needs the user's approval, and the user cannot be asked")
	case !allowed && answer.Message != "":
		return errors.New(history.UserSays + answer.Message)
	case !allowed:
		return errors.New("the user denied this")
	case answer.Decision == protocol.AllowSession, a.Lasting:
		s.grant(a.Similar)
	}
	if answer.Option != "" || answer.Save {
		s.takeOption(a.Options, answer)
	}
	if answer.Message != "" {
		s.journal.Steer([]llm.Block{llm.Text(answer.Message)})
	}
	return nil
}

func (s *session) takeOption(options []tools.Option, answer protocol.ApproveResult) {
	at := slices.IndexFunc(options, func(option tools.Option) bool { return option.ID == answer.Option })
	if at < 0 {
		s.Warn("grant_not_saved", fmt.Sprintf("the call is allowed, but no rule was added, because the option %.40q was not offered", answer.Option))
		return
	}
	if s.grant(options[at].Grants); answer.Save {
		if err := s.manager.config.Dirs.SaveGrants(options[at].Grants); err != nil {
			s.Warn("grant_not_saved", "the approval holds for this session only: "+err.Error())
		}
	}
}
