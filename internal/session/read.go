package session

import (
	"cmp"
	"context"
	"math"
	"path/filepath"
	"strconv"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
)

const (
	defaultPageMessages = 200
	defaultPageSessions = 50
)

// Get returns a page of a session. It works with a broken configuration too, so that nothing is locked away.
func (m *Manager) Get(ctx context.Context, p protocol.GetParams) (protocol.GetResult, error) {
	before, cursorErr := strconv.Atoi(cmp.Or(p.Cursor, strconv.Itoa(math.MaxInt)))
	err := cmp.Or(require(cursorErr == nil, "cursor", "must be a nextCursor of session/get"), require(p.Limit >= 0, "limit", "must not be negative"))
	if err != nil {
		return protocol.GetResult{}, err
	}
	s, state, done, err := m.peek(p.SessionID)
	if err != nil {
		return protocol.GetResult{}, err
	}
	defer done()
	log, spent := state.Log, state.Spent
	result := protocol.GetResult{SessionID: s.id, Cwd: s.cwd, ParentID: s.parentID, Plan: log.Plan(), Running: state.Running, Seq: state.Seq}
	result.Usage, result.CostUSD, result.Spending = spent.Usage, spent.Cost(), spent.Spending
	// Settings change before their notification is numbered, so those read now are at least as new as Seq.
	result.Settings = redact(s.chosen())
	page, err := log.Page(before, cmp.Or(p.Limit, defaultPageMessages))
	if err != nil {
		return protocol.GetResult{}, err
	}
	if result.Messages, result.Turns = page.Messages, page.Turns; page.Next > 0 {
		result.NextCursor = strconv.Itoa(page.Next)
	}
	titleTools(result.Messages)
	measure := log.Measure()
	if result.Context = measure.Context; measure.Model == "" {
		result.Context.UsedTokens = (&llm.Request{System: result.System, Messages: log.Messages()}).Tokens()
	}
	if setup, err := m.config.Current(); err == nil {
		result.Settings = withDefaults(result.Settings, s.cwd, setup)
		if measure.Model != result.Model {
			choice, _ := setup.Registry.Choose(ctx, result.Model) // a provider that is gone has no window
			result.Context.WindowTokens = choice.Window
		}
	}
	return result, nil
}

// titleTools gives each tool use the title that its tool/start had.
func titleTools(messages []protocol.Message) {
	for _, message := range messages {
		for i, part := range message.Content {
			if part.Type == protocol.PartToolUse {
				message.Content[i].Title = tools.Describe(part.Name, string(part.Input)).Title
			}
		}
	}
}

// GetAll returns a session with all its pages.
func (m *Manager) GetAll(ctx context.Context, id string) (protocol.GetResult, error) {
	p := protocol.GetParams{SessionParams: protocol.SessionParams{SessionID: id}, Limit: math.MaxInt}
	whole, err := m.Get(ctx, p)
	for err == nil && whole.NextCursor != "" {
		var older protocol.GetResult
		p.Cursor = whole.NextCursor
		older, err = m.Get(ctx, p)
		whole.Messages, whole.Turns = append(older.Messages, whole.Messages...), append(older.Turns, whole.Turns...)
		whole.NextCursor = older.NextCursor
	}
	return whole, err
}

// EachPage passes a whole session to show, oldest page first, and holds only one page at a time.
func (m *Manager) EachPage(ctx context.Context, id string, show func([]protocol.Message)) error {
	p := protocol.GetParams{SessionParams: protocol.SessionParams{SessionID: id}}
	// Cursors lead only to older pages, so each page but the oldest is read twice.
	var newer []string
	page, err := m.Get(ctx, p)
	for ; err == nil && page.NextCursor != ""; page, err = m.Get(ctx, p) {
		newer, p.Cursor = append(newer, p.Cursor), page.NextCursor
	}
	for ; err == nil; page, err = m.Get(ctx, p) {
		if show(page.Messages); len(newer) == 0 {
			break
		}
		p.Cursor, newer = newer[len(newer)-1], newer[:len(newer)-1]
	}
	return err
}

// List returns a page of the stored sessions.
func (m *Manager) List(_ context.Context, p protocol.ListParams) (protocol.ListResult, error) {
	if err := require(p.Limit >= 0 && p.Limit < math.MaxInt32, "limit", "must be a count of sessions"); err != nil {
		return protocol.ListResult{}, err
	}
	if p.Limit = cmp.Or(p.Limit, defaultPageSessions); p.Cwd != "" {
		p.Cwd, _ = filepath.Abs(p.Cwd) // as at creation
	}
	result, err := m.disk.List(p, m.client.Capabilities().Subagents)
	running := m.running()
	for i, info := range result.Sessions {
		if running[info.SessionID] {
			result.Sessions[i].State = protocol.StateRunning
		}
	}
	return result, err
}
