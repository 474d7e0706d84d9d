package openairesponses

import (
	"bytes"
	"slices"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// A source is what a body was made from, apart from its settings. Encoding a long history takes longer than all the
// rest of a send, so the next request is written onto the end of that body if it has the same start.
type source struct {
	scheme   *scheme
	messages int
	pieces   []piece
}

// A piece is the start of a message, or all that input reads of a block. Comparing shared strings reads no text.
type piece struct {
	role                                                   llm.Role
	typ                                                    llm.BlockType
	text, opaque, toolCallID, name, input, mediaType, data string
	isError                                                bool
	inner                                                  int
}

func (s *scheme) post(req *llm.Request, body *request, tools offer) (llm.Encoded, error) {
	const path = "/responses"
	last, _ := req.Memo.(*source)
	if last != nil && last.scheme == s && last.starts(req.Messages) {
		rest := input(req.Messages[last.messages:], tools)
		encoded, err := wire.Post(path, &llm.Request{}, body) // with no input yet
		if err == nil && len(rest) > 0 && bytes.HasPrefix(req.Buffer, append(bytes.TrimSuffix(encoded.Body, []byte("]}")), '{')) {
			items := wire.Marshal(rest)
			items[0] = ','
			encoded.Body = append(append(req.Buffer[:len(req.Buffer)-len("]}")], items...), '}')
			encoded.Memo = last.add(req.Messages[last.messages:])
			return encoded, nil
		}
	}
	body.Input = input(req.Messages, tools)
	encoded, err := wire.Post(path, req, body)
	encoded.Memo = (&source{scheme: s}).add(req.Messages)
	return encoded, err
}

func (s *source) add(messages []llm.Message) *source {
	s.messages += len(messages)
	s.pieces = slices.Grow(s.pieces, 2*len(messages))
	walk(messages, func(p piece) { s.pieces = append(s.pieces, p) })
	return s
}

// starts reports whether messages go on from the source's. A tool's result cannot be encoded without its call.
func (s *source) starts(messages []llm.Message) bool {
	if len(messages) <= s.messages {
		return false
	}
	rest := messages[s.messages:]
	if i := slices.IndexFunc(rest, func(m llm.Message) bool { return m.Role != llm.RoleUser }); i >= 0 && rest[i].Role == llm.RoleTool {
		return false
	}
	same, i := true, 0
	walk(messages[:s.messages], func(p piece) {
		same = same && i < len(s.pieces) && s.pieces[i] == p
		i++
	})
	return same && i == len(s.pieces)
}

func walk(messages []llm.Message, visit func(piece)) {
	for _, m := range messages {
		visit(piece{role: m.Role})
		walkBlocks(m.Content, visit)
	}
}

func walkBlocks(blocks []llm.Block, visit func(piece)) {
	for i := range blocks {
		b := &blocks[i]
		visit(piece{"", b.Type, b.Text, b.Opaque, b.ToolCallID, b.Name, b.Input, b.MediaType, b.Data, b.IsError, len(b.Content)})
		walkBlocks(b.Content, visit)
	}
}
