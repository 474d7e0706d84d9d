package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/files"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/session"
)

// maxBufferBytes is the largest file that an editor is asked for, or that a link attaches.
const maxBufferBytes = 8 << 20

// editor is the session.Client at the other end of the connection.
type editor struct{ *server }

func (e editor) Notify(n protocol.Notification) { e.view(n.Head().SessionID).follow(n) }

func (e editor) Capabilities() protocol.Capabilities {
	return protocol.Capabilities{Approvals: true, FS: true, Questions: e.showsForms.Load()}
}

func (editor) CallTool(context.Context, protocol.ToolCallParams) (protocol.ToolCallResult, error) {
	return protocol.ToolCallResult{}, errors.New("this tool belongs to the program that began the session, and the editor cannot run it")
}

// Approve shows a subagent's call as one of its own, because a request for permission redraws the call that it names.
func (e editor) Approve(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	if p.Subagent == nil {
		return e.requestPermission(ctx, p)
	}
	p.ToolCallID = session.NewID()
	v, id := e.view(p.SessionID), sdk.ToolCallId(p.ToolCallID)
	v.send(sdk.StartToolCall(id, p.TitleBesideDiffs(), sdk.WithStartKind(kindOf(p.Name)), sdk.WithStartStatus(sdk.ToolCallStatusPending)))
	answer, err := e.requestPermission(ctx, p)
	// The status is that of the approval. How the call itself ends is the subagent's to report.
	allowed, outcome := err == nil && answer.Decision != protocol.Deny, "Denied. "
	if allowed {
		outcome = "Allowed. "
	}
	v.send(sdk.UpdateToolCall(id, sdk.WithUpdateTitle(outcome+p.TitleBesideDiffs()), sdk.WithUpdateStatus(statusOf(allowed))))
	return answer, err
}

func (e editor) requestPermission(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	call := sdk.ToolCallUpdate{
		ToolCallId: sdk.ToolCallId(p.ToolCallID), Title: sdk.PatchSet(p.TitleBesideDiffs()), Kind: sdk.PatchSet(kindOf(p.Name)),
		RawInput: sdk.PatchSet(json.RawMessage(p.Input)), Content: sdk.PatchSet(resultOf(nil, protocol.DiffsOf(p.Diff, p.Diffs)...)),
	}
	options := []sdk.PermissionOption{
		{OptionId: sdk.PermissionOptionId(protocol.Allow), Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce},
		{OptionId: sdk.PermissionOptionId(protocol.AllowSession), Name: "Allow for this session", Kind: sdk.PermissionOptionKindAllowAlways},
		{OptionId: sdk.PermissionOptionId(protocol.Deny), Name: "Deny", Kind: sdk.PermissionOptionKindRejectOnce},
	}
	// The wider answers come last, so that a program that picks by kind or by position never gets one by accident.
	for _, option := range p.Options {
		options = append(options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(option.ID), Name: option.Label, Kind: sdk.PermissionOptionKindAllowAlways})
	}
	answer, err := ask[sdk.RequestPermissionResponse](ctx, e.conn, "session/request_permission", sdk.RequestPermissionRequest{
		SessionId: sdk.SessionId(p.SessionID), ToolCall: call, Options: options,
	})
	selected := answer.Outcome.Selected
	if selected == nil {
		return protocol.ApproveResult{Decision: protocol.Deny}, err
	}
	if id := protocol.OptionID(selected.OptionId); slices.ContainsFunc(p.Options, func(o protocol.ApproveOption) bool { return o.ID == id }) {
		return protocol.ApproveResult{Decision: protocol.Allow, Option: id}, err
	}
	return protocol.ApproveResult{Decision: protocol.Decision(selected.OptionId)}, err
}

// ReadFile asks for text files only. ACP has no answer that means "use the disk", and editors would garble the rest.
func (e editor) ReadFile(ctx context.Context, p protocol.ReadParams) (protocol.ReadResult, error) {
	path, ours := e.projectPath(p.SessionID, p.Path)
	if !e.fs.Load().ReadTextFile || !ours {
		return protocol.ReadResult{}, nil
	}
	data, err := files.At(files.RealOrSame(p.Path)).Head(maxBufferBytes + 1)
	absent := errors.Is(err, fs.ErrNotExist)
	if !absent && (err != nil || len(data) > maxBufferBytes || !utf8.Valid(data)) {
		return protocol.ReadResult{}, nil
	}
	answer, err := ask[sdk.ReadTextFileResponse](ctx, e.conn, "fs/read_text_file", sdk.ReadTextFileRequest{SessionId: sdk.SessionId(p.SessionID), Path: path})
	// For a file that does not exist, some editors fail and some answer with no text.
	if err != nil && leftToDisk(err) || absent && answer.Content == "" {
		return protocol.ReadResult{}, nil
	}
	return protocol.ReadResult{Text: &answer.Content}, err
}

func (e editor) WriteFile(ctx context.Context, p protocol.WriteParams) (protocol.WriteResult, error) {
	path, ours := e.projectPath(p.SessionID, p.Path)
	if !e.fs.Load().WriteTextFile || !ours {
		return protocol.WriteResult{}, nil
	}
	_, err := e.conn.Call(ctx, "fs/write_text_file", standard{sdk.WriteTextFileRequest{SessionId: sdk.SessionId(p.SessionID), Path: path, Content: p.Text}})
	if leftToDisk(err) {
		return protocol.WriteResult{}, nil
	}
	return protocol.WriteResult{Written: true}, err
}

// projectPath spells a path as the editor does, whatever links lead to its folder. Editors refuse a path outside it.
func (e editor) projectPath(sessionID, path string) (spelled string, inside bool) {
	cwd := e.view(sessionID).cwd
	if files.Within(cwd, path) {
		return path, true
	}
	relative, err := filepath.Rel(files.RealOrSame(cwd), files.RealOrSame(path))
	return filepath.Join(cwd, relative), cwd != "" && err == nil && filepath.IsLocal(relative)
}

// leftToDisk reports whether the editor has gone, or does not know the file. Any other failure is its refusal.
func leftToDisk(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code == codeNotFound || errors.Is(err, jsonrpc.ErrClosed)
}

func ask[R any](ctx context.Context, conn *jsonrpc.Conn, method string, params any) (answer R, err error) {
	data, err := conn.Call(ctx, method, standard{params})
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		return *new(R), fmt.Errorf("the editor's answer to %s is invalid: %w", method, err)
	}
	return answer, nil
}
