package store

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/history"
	"yoi/llm"
)

const (
	// maxInline is the size of the largest value that a record holds itself.
	maxInline = 4096
	// A record is written in one step. Once it has crowdedRecord bytes, it holds no value above maxCrowdedInline.
	crowdedRecord, maxCrowdedInline = 1 << 20, 256
)

// storedLarge says where a block's large value is. For a diff, that is the new text, and Old is the old one.
type storedLarge struct {
	Bytes  int       `json:"bytes"`
	Tokens int       `json:"tokens,omitzero"`
	Chunks chunkList `json:"chunks"`
	Old    chunkList `json:"old,omitzero"`
}

// storedData is an image's base64, or for a block of any type an object that says where its large value is. The two
// share one member so that a server of format 1 fails to read such a record, and does not take it for an empty one.
type storedData struct {
	inline string
	large  *storedLarge
}

func (d storedData) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if d.large != nil {
		return json.MarshalEncode(encoder, d.large)
	}
	return json.MarshalEncode(encoder, d.inline)
}

func (d *storedData) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() == '{' {
		return json.UnmarshalDecode(decoder, &d.large)
	}
	return json.UnmarshalDecode(decoder, &d.inline)
}

// valueOf returns the member that may be large in a block of its type.
func valueOf(b *llm.Block) *string {
	switch {
	case b.Type == llm.BlockImage:
		return &b.Data
	case b.Type == llm.BlockToolUse:
		return &b.Input
	case b.Diff != nil:
		return &b.Diff.NewText
	}
	return &b.Text
}

// takeValue empties a block of its large value, and returns that with the old text of a diff.
func takeValue(b *llm.Block) (value, old string, large storedLarge) {
	large.Bytes = b.Size()
	if value = *valueOf(b); b.Diff != nil {
		diff := llm.Diff{Path: b.Diff.Path, Deleted: b.Diff.Deleted, Note: b.Diff.Note}
		if b.Diff.OldText != nil {
			old, diff.OldText = *b.Diff.OldText, new("")
		}
		b.Diff = &diff
	} else if b.Type != llm.BlockImage {
		large.Tokens = llm.TextTokens(value)
	}
	*valueOf(b) = ""
	return value, old, large
}

func setValue(b *llm.Block, value, old string) {
	if b.Diff != nil {
		if b.Diff = new(*b.Diff); b.Diff.OldText != nil {
			b.Diff.OldText = &old
		}
	}
	*valueOf(b) = value
}

// packBlocks stores the blocks' large values, and returns the blocks without them.
func (p *packer) packBlocks(blocks []llm.Block) ([]storedBlock, error) {
	if blocks == nil {
		return nil, nil
	}
	packed := make([]storedBlock, len(blocks))
	for i, b := range blocks {
		content, err := p.packBlocks(b.Content)
		if err != nil {
			return nil, err
		}
		var large *storedLarge
		if b.Content = nil; b.Size() > maxInline || p.inline > crowdedRecord && b.Size() > maxCrowdedInline || b.Deferred != nil {
			if large, err = p.putLarge(&b); err != nil {
				return nil, err
			}
		}
		if large == nil {
			p.inline += b.Size()
		}
		packed[i] = storeBlock(b)
		packed[i].Content, packed[i].Data.large = content, large
	}
	return packed, nil
}

func (p *packer) putLarge(b *llm.Block) (*storedLarge, error) {
	filled, err := llm.Filled([]llm.Block{*b}, llm.AnyValue) // a fork's come from another session
	if err != nil {
		return nil, err
	}
	*b = filled[0]
	value, old, large := takeValue(b)
	cut := cutPlain
	if b.Diff != nil {
		cut = cutByContent
	}
	if large.Chunks, err = p.put(value, cut); err == nil && old != "" {
		large.Old, err = p.put(old, cut)
	}
	return &large, err
}

// pack returns a record's body, and the record as it stays in memory. It must not be called in a transaction.
func (p *packer) pack(record history.Record) (body []byte, kept history.Record, err error) {
	message := record.Message
	record.Message, p.inline = nil, 0
	stored := storeRecord(record)
	if message != nil {
		stored.Message = &storedMessage{Role: message.Role, Issuer: message.Issuer}
		if stored.Message.Content, err = p.packBlocks(message.Content); err != nil {
			return nil, record, err
		}
		record.Message = new(stored.Message.load())
		p.store.deferLarge(record.Message.Content, stored.Message.Content, nil, nil)
	}
	body, err = encode(stored)
	return body, record, p.store.explain(err)
}

func (p *packer) packAll(records []history.Record) (bodies [][]byte, kept []history.Record, err error) {
	bodies, kept = make([][]byte, len(records)), make([]history.Record, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		bodies[i], kept[i], err = p.pack(records[i])
	}
	return bodies, kept, err
}

// A place is a block's index in its message, and in its tool result if it is in one.
type place []int

// unpack reads a record, and leaves its large values in the store.
func (s *Store) unpack(session, key int64, body []byte) (history.Record, error) {
	stored, err := decodeStored[storedRecord](body)
	record := stored.load()
	if err == nil && record.Message != nil {
		s.deferLarge(record.Message.Content, stored.Message.Content, nil, func(at place, b *llm.Block) error { return s.fillFromRecord(session, key, at, b) })
	}
	return record, err
}

// deferLarge gives each block with a large value the means to read it. Format 1 has such values in the record itself.
func (s *Store) deferLarge(blocks []llm.Block, stored []storedBlock, parent place, fromRecord func(place, *llm.Block) error) {
	for i := range blocks {
		b := &blocks[i]
		if len(b.Content) > 0 {
			s.deferLarge(b.Content, stored[i].Content, append(slices.Clip(parent), i), fromRecord)
		}
		if large := stored[i].Data.large; large != nil {
			b.Deferred = &llm.Deferred{Bytes: large.Bytes, Tokens: large.Tokens, Fill: func(b *llm.Block) error {
				value, valueErr := s.value(large.Chunks, large.Bytes)
				old, oldErr := s.value(large.Old, 0)
				setValue(b, value, old)
				return cmp.Or(valueErr, oldErr)
			}}
		} else if b.Size() > maxInline {
			at := append(slices.Clip(parent), i)
			_, _, large := takeValue(b)
			b.Deferred = &llm.Deferred{Bytes: large.Bytes, Tokens: large.Tokens, Fill: func(b *llm.Block) error { return fromRecord(at, b) }}
		}
	}
}

func (s *Store) fillFromRecord(session, key int64, at place, b *llm.Block) error {
	return s.read(func() error {
		var record history.Record
		err := s.query(`SELECT body FROM records WHERE key = ? AND session = ?`, []any{key, session}, func(rows *sql.Rows) error {
			var body sql.RawBytes
			err := rows.Scan(&body)
			if err == nil {
				record, err = decode[storedRecord](body)
			}
			return err
		})
		if err != nil || record.Message == nil {
			return cmp.Or(err, errGone)
		}
		whole := &llm.Block{Content: record.Message.Content}
		for _, i := range at {
			whole = &whole.Content[i]
		}
		b.Text, b.Data, b.Input, b.Diff = whole.Text, whole.Data, whole.Input, whole.Diff
		return nil
	})
}
