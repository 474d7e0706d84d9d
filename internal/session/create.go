package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/strictjson"
	"yoi/llm"
	"yoi/worker"
)

const maxIDBytes = 256

func checkID(path, id string) error {
	return require(len(id) <= maxIDBytes && !strings.ContainsRune(id, 0), path, "may have 256 bytes at most, and no NUL")
}

// Create starts a session, and settles its model.
func (m *Manager) Create(ctx context.Context, p protocol.CreateParams) (protocol.CreateResult, error) {
	cwd, cwdErr := folder(p.Cwd)
	records, importErr := importMessages(ctx, &p)
	if err := cmp.Or(checkID("sessionId", p.SessionID), strictjson.Under(cwdErr, "cwd"), importErr, checkSettings(p.Settings, cwd)); err != nil {
		return protocol.CreateResult{}, err
	}
	// In a new process, opening the store and reading the configuration each take milliseconds.
	var opening errgroup.Group
	if !p.Ephemeral {
		opening.Go(func() (err error) {
			defer worker.Recover(&err)
			return m.disk.Check()
		})
	}
	setup, err := m.config.Current()
	if err != nil {
		return protocol.CreateResult{}, err
	}
	choice, err := setup.Registry.Choose(ctx, cmp.Or(p.Model, setup.Model))
	if err == nil {
		err = nameFallbacks(ctx, setup, p.Fallback)
	}
	if err == nil {
		err = opening.Wait()
	}
	if err != nil {
		return protocol.CreateResult{}, err
	}
	p.Model = choice.ID
	stored := &store.Session{ID: cmp.Or(p.SessionID, NewID()), UUID: uuid.NewString(), Cwd: cwd, Settings: p.Settings}
	return protocol.CreateResult{SessionID: stored.ID, Model: choice.ID, Billing: choice.Billing}, m.add(stored, records, p.Ephemeral, nil)
}

// folder returns the absolute path of a folder that exists, or "" for none.
func folder(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", path)
	}
	return path, err
}

// importMessages turns a client's history into ended turns. It sets the system prompt and the title from it.
func importMessages(ctx context.Context, p *protocol.CreateParams) ([]history.Record, error) {
	var records []history.Record
	turn := ""
	endTurn := func() {
		if turn != "" {
			records = append(records, history.Record{Turn: turn, End: &history.End{StopReason: worker.StopDone, CostUSD: new(0.0)}})
		}
	}
	for i, message := range p.Messages {
		blocks, err := importBlocks(ctx, message, i == 0 && p.System == "")
		if err != nil {
			return nil, strictjson.Under(err, "messages", i)
		}
		if message.Role == protocol.RoleSystem {
			p.System = llm.JoinText(blocks, "\n\n")
			continue
		}
		start := turn == "" || message.TurnID != turn && (message.TurnID != "" || message.Role == llm.RoleUser && blocks[0].Type != llm.BlockToolResult)
		if start {
			endTurn()
			turn = cmp.Or(message.TurnID, NewID())
		}
		if message.Role == llm.RoleUser {
			p.Title = cmp.Or(p.Title, titleOf(blocks))
		}
		record := history.Said(turn, message.Role, blocks...)
		record.Start, record.At, record.Author = start, message.CreatedAt.UTC(), message.Model
		records = append(records, record)
	}
	endTurn()
	return records, nil
}

func importBlocks(ctx context.Context, m protocol.Message, maySetSystem bool) ([]llm.Block, error) {
	allowed := map[llm.Role][]protocol.PartType{
		protocol.RoleSystem: {protocol.PartText},
		llm.RoleUser:        {protocol.PartText, protocol.PartImage, protocol.PartFile, protocol.PartToolResult},
		llm.RoleAssistant:   {protocol.PartText, protocol.PartThinking, protocol.PartToolUse},
		llm.RoleTool:        {protocol.PartToolResult},
	}
	blocks, err := blocksOf(ctx, m.Content, noFiles, allowed[m.Role]...)
	return blocks, cmp.Or(
		strictjson.OneOf("role", m.Role, llm.RoleUser, llm.RoleAssistant, llm.RoleTool, protocol.RoleSystem),
		require(m.Role != protocol.RoleSystem || maySetSystem, "role", "may be system only in the first message, and only if the setting system is not given"),
		require(len(m.Content) > 0, "content", "is required"),
		checkID("turnId", m.TurnID), checkID("model", m.Model),
		require(m.Model == "" || m.Role == llm.RoleAssistant, "model", "is only for the role assistant"),
		strictjson.Under(err, "content"))
}
