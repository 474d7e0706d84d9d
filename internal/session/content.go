package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/text"
	"yoi/internal/tools/mcp"
	"yoi/llm"
)

// readFunc returns the bytes of an attached file.
type readFunc func(ctx context.Context, path string) ([]byte, error)

var userParts = []protocol.PartType{protocol.PartText, protocol.PartImage, protocol.PartFile, protocol.PartCommand}

// userBlocks checks what a user sent, reads the files that it names, and expands its commands.
func (p *prompt) userBlocks(ctx context.Context, content protocol.Content, offers func() []mcp.Offer) ([]llm.Block, error) {
	blocks, err := blocksOf(ctx, content, p.toolbox.workspace.ReadAttachment, userParts...)
	for i, part := range content {
		if part.Type == protocol.PartCommand && err == nil {
			var expanded []llm.Block
			expanded, err = p.expand(ctx, part, offers)
			at := slices.IndexFunc(blocks, func(b llm.Block) bool { return b.Type == llm.BlockType(protocol.PartCommand) })
			blocks, err = slices.Replace(blocks, at, at+1, expanded...), strictjson.Under(err, i)
		}
	}
	return blocks, strictjson.Under(cmp.Or(err, checkSaid(blocks)), "content")
}

func checkSaid(blocks []llm.Block) error {
	if slices.ContainsFunc(blocks, func(b llm.Block) bool {
		return b.Type != llm.BlockText || b.File != nil || strings.TrimSpace(b.Text) != ""
	}) {
		return nil
	}
	return &strictjson.Mistake{Problem: "is empty"}
}

func blocksOf(ctx context.Context, content protocol.Content, read readFunc, allowed ...protocol.PartType) ([]llm.Block, error) {
	blocks, images := make([]llm.Block, 0, len(content)), 0
	for i, part := range content {
		if err := strictjson.OneOf("type", part.Type, allowed...); err != nil {
			return nil, strictjson.Under(err, i)
		}
		b, note, err := blockOf(ctx, part, read)
		if err != nil {
			return nil, strictjson.Under(err, i)
		}
		if b.Type == llm.BlockImage {
			if images++; images > llm.MaxImages {
				return nil, &strictjson.Mistake{Problem: fmt.Sprintf("may have %d images at most", llm.MaxImages)}
			}
		}
		if blocks = append(blocks, b); note != "" {
			blocks = append(blocks, llm.Note(note))
		}
	}
	return blocks, nil
}

// blockOf also returns a note for the model, if the part is an image that had to be scaled.
func blockOf(ctx context.Context, part protocol.Part, read readFunc) (b llm.Block, note string, err error) {
	b = llm.Block{Type: llm.BlockType(part.Type), ToolCallID: part.ToolCallID}
	switch part.Type {
	case protocol.PartImage:
		data, err := base64.StdEncoding.DecodeString(part.Data)
		if err != nil {
			return b, "", strictjson.Mistakef("data", "must be base64, without a data: prefix")
		}
		return llm.FitImage(data)
	case protocol.PartFile:
		return fileBlock(ctx, part, read)
	case protocol.PartCommand: // which userBlocks replaces
		return b, "", require(part.Name != "", "name", "is required")
	case protocol.PartToolUse:
		b.Name, b.Input = part.Name, string(cmp.Or(part.Input, "{}"))
		return b, "", cmp.Or(require(b.ToolCallID != "", "toolCallId", "is required"), require(b.Name != "", "name", "is required"))
	case protocol.PartToolResult:
		b.Content, err = blocksOf(ctx, part.Content, read, protocol.PartText, protocol.PartImage)
		b.IsError, b.Diff = part.IsError != nil && *part.IsError, part.Diff
		return b, "", cmp.Or(require(b.ToolCallID != "", "toolCallId", "is required"), strictjson.Under(err, "content"))
	default:
		b.Text, b.Synthetic = *cmp.Or(part.Text, new("")), part.Synthetic
		return b, "", require(part.Text != nil, "text", "is required")
	}
}

func fileBlock(ctx context.Context, part protocol.Part, read readFunc) (b llm.Block, note string, err error) {
	file := &llm.FileRange{Path: part.Path, StartLine: part.StartLine, EndLine: part.EndLine}
	if file.EndLine > 0 {
		file.StartLine = cmp.Or(file.StartLine, 1)
	}
	err = cmp.Or(require(file.Path != "", "path", "is required"), require(file.StartLine >= 0, "startLine", "counts from 1"),
		require(file.EndLine == 0 || file.EndLine >= file.StartLine, "endLine", "must not be before startLine"))
	if err != nil || part.Text != nil {
		return llm.Block{Type: llm.BlockText, Text: *cmp.Or(part.Text, new("")), File: file}, "", err
	}
	data, err := read(ctx, file.Path)
	if err != nil {
		return llm.Block{}, "", strictjson.Under(err, "path")
	}
	content, isText := text.Decode(data)
	if !isText {
		if b, note, err = llm.FitImage(data); err != nil {
			err = strictjson.Under(fmt.Errorf("%s is not UTF-8 text, and %w", file.Path, err), "path")
		}
		return b, note, err
	}
	if file.StartLine > 0 {
		lines := slices.Collect(strings.Lines(content))
		if file.StartLine > len(lines) {
			return llm.Block{}, "", strictjson.Mistakef("startLine", "is past the end of %s, which has %d lines", file.Path, len(lines))
		}
		file.EndLine = min(cmp.Or(file.EndLine, len(lines)), len(lines))
		content = strings.Join(lines[file.StartLine-1:file.EndLine], "")
	}
	return llm.Block{Type: llm.BlockText, Text: content, File: file}, "", nil
}

func noFiles(context.Context, string) ([]byte, error) {
	return nil, errors.New("a file cannot be read by its path here; include its text")
}
