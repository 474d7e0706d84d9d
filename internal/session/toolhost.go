package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
)

// Mode implements tools.Host.
func (s *session) Mode() protocol.PermissionMode {
	return cmp.Or(s.settings.Load().PermissionMode, s.limits().Mode)
}

// Rules implements tools.Host.
func (s *session) Rules() tools.Rules { return s.limits().Rules }

// Warn implements tools.Host.
func (s *session) Warn(code, message string) { s.journal.Warn(code, message) }

// Approve implements tools.Host.
func (s *session) Approve(ctx context.Context, a tools.Approval) error {
	if _, granted := s.grants.Load(a.Grant); granted && a.Grant != "" {
		return nil
	}
	answer, err := protocol.ApproveResult{}, errors.New("this client cannot ask for approval; choose another permission mode, or use a client with the approvals capability")
	if s.client.Capabilities().Approvals {
		answer, err = s.client.Approve(ctx, protocol.ApproveParams{ToolCallParams: s.callParams(a.Call), Title: a.Title, Diff: a.Diff})
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("the turn was cancelled before the user answered")
	case err != nil:
		s.Warn("approval_denied", "denied without asking: "+a.Title+": "+err.Error())
		return errors.New("denied: this needs the user's approval, and the user cannot be asked")
	case answer.Decision == protocol.AllowSession:
		s.grants.Store(a.Grant, true)
	case answer.Decision != protocol.Allow && answer.Message != "":
		return errors.New(history.UserSays + answer.Message)
	case answer.Decision != protocol.Allow:
		return errors.New("the user denied this")
	}
	if answer.Message != "" {
		s.journal.Steer([]llm.Block{llm.Text(answer.Message)})
	}
	return nil
}

// ReadBuffer implements tools.Host.
func (s *session) ReadBuffer(ctx context.Context, path string) (string, bool, error) {
	if !s.client.Capabilities().FS {
		return "", false, nil
	}
	answer, err := s.client.ReadFile(ctx, protocol.ReadParams{SessionID: s.id, Path: path})
	return *cmp.Or(answer.Text, new("")), answer.Text != nil, err
}

// WriteBuffer implements tools.Host.
func (s *session) WriteBuffer(ctx context.Context, path, text string) (bool, error) {
	if !s.client.Capabilities().FS {
		return false, nil
	}
	answer, err := s.client.WriteFile(ctx, protocol.WriteParams{SessionID: s.id, Path: path, Text: text})
	return answer.Written, err
}

// Checkpoint implements tools.Host.
func (s *session) Checkpoint(change tools.Change) (drop func(), err error) {
	log, err := s.journal.Snapshot()
	if err != nil {
		return nil, err
	}
	key, err := s.store.AddChange(s.key, log.Length, change)
	return func() { _ = s.store.DropChange(key) }, err // Undo sees through most of those that stay
}

// Mark implements tools.Host.
func (s *session) Mark() int {
	log, err := s.journal.Snapshot()
	if err != nil {
		return -1
	}
	return log.Length - 1
}

// InSight implements tools.Host.
func (s *session) InSight(mark int) bool {
	log, err := s.journal.Snapshot()
	return err == nil && log.InSight(mark)
}

// Window implements tools.Host.
func (s *session) Window() int {
	log, err := s.journal.Snapshot()
	if err != nil {
		return 0
	}
	return log.Measure().Context.WindowTokens
}

// Recall implements tools.Host.
func (s *session) Recall(path string) (content []llm.Block, isStub bool, err error) {
	if path = strings.TrimSpace(path); !strings.HasPrefix(path, history.StubPrefix) {
		return nil, false, nil
	}
	log, err := s.journal.Snapshot()
	if err != nil {
		return nil, true, err
	}
	content, found, err := log.Recall(path)
	if !found {
		err = fmt.Errorf("nothing was pruned under the name %.100s; copy the name from its stub", path)
	}
	return content, true, err
}
