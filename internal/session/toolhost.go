package session

import (
	"cmp"
	"context"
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

// Changes implements tools.Host.
func (s *session) Changes() tools.ChangeLog { return changeLog{s} }

// Turn implements tools.Host.
func (s *session) Turn() string { return s.journal.TurnID() }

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
