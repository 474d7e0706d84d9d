package hooks

import (
	"bufio"
	"errors"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// WriteTranscript puts messages in a new file in a folder, one line of JSON each, and returns its path. Images and
// thinking are left out.
func WriteTranscript(dir string, messages []llm.Message) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "transcript-*.jsonl")
	if err != nil {
		return "", err
	}
	buffer := bufio.NewWriter(file)
	encoder := jsontext.NewEncoder(buffer, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for _, m := range messages {
		role := m.Role
		if role == llm.RoleTool {
			role = llm.RoleUser
		}
		line := map[string]any{"type": role, "message": map[string]any{"role": role, "content": transcriptParts(m.Content)}}
		err = errors.Join(err, json.MarshalEncode(encoder, line, json.Deterministic(true)))
	}
	if err = errors.Join(err, buffer.Flush(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

func transcriptParts(blocks []llm.Block) (parts []map[string]any) {
	for _, b := range blocks {
		switch b.Type {
		case llm.BlockText:
			parts = append(parts, map[string]any{"type": b.Type, "text": b.Text})
		case llm.BlockToolUse:
			parts = append(parts, map[string]any{"type": b.Type, "id": b.ToolCallID, "name": b.Name, "input": jsontext.Value(b.Input)})
		case llm.BlockToolResult:
			parts = append(parts, map[string]any{"type": b.Type, "tool_use_id": b.ToolCallID, "content": llm.JoinText(b.Content, "\n"), "is_error": b.IsError})
		}
	}
	return parts
}
