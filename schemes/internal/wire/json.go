package wire

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// lenient lets through what providers and tools really produce: broken Unicode and repeated names.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Unmarshal reads JSON leniently.
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, lenient) }

// Marshal writes a value of the program's own making, which cannot fail.
func Marshal(v any) []byte {
	data, _ := json.Marshal(v, lenient)
	return data
}

// Present reports whether a member was there and not null.
func Present(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }

// Post returns the streaming request whose body was made from req.
func Post(path string, req *llm.Request, body any) (llm.Encoded, error) {
	buf := bytes.NewBuffer(req.Buffer[:0])
	buf.Grow(bodySize(req))
	if err := json.MarshalWrite(buf, body, lenient); err != nil {
		return llm.Encoded{}, llm.Errorf(llm.KindRejected, "the request cannot be encoded: %w", err)
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	return llm.Encoded{Path: path, Header: header, Body: buf.Bytes()}, nil
}

// Get returns a request for a page of JSON.
func Get(path string) llm.Encoded {
	return llm.Encoded{Path: path, Header: http.Header{"Accept": {"application/json"}}}
}

// UnmarshalModels reads a page of models.
func UnmarshalModels(body []byte, page any) error {
	if found := errorMember(body); found != nil {
		return Failure(found)
	}
	if err := Unmarshal(body, page); err != nil {
		return &llm.Error{Kind: llm.KindConfig, Cause: err,
			Message: fmt.Sprintf("the answer is not a list of models; check the base URL: %s", excerpt(string(body)))}
	}
	return nil
}

// bodySize is room enough for the body to be allocated once. The encoder grows a buffer unless a fifth
// of it stays free, and escapes take a little more.
func bodySize(req *llm.Request) int {
	size := 1024 + len(req.System)
	for _, tool := range req.Tools {
		size += 128 + len(tool.Description) + len(tool.InputSchema) + len(tool.Grammar)
	}
	for i := range req.Messages {
		size += blocksSize(req.Messages[i].Content)
	}
	return size + size*3/8
}

func blocksSize(blocks []llm.Block) (size int) {
	for i := range blocks {
		b := &blocks[i]
		size += 96 + len(b.Text) + len(b.Data) + len(b.Input) + len(b.Opaque) + blocksSize(b.Content)
	}
	return size
}

// A DataURL is written as an image's data: URL, with no copy of the image on the way.
type DataURL struct{ Image *llm.Block }

// AppendText implements encoding.TextAppender.
func (u DataURL) AppendText(b []byte) ([]byte, error) {
	b = append(b, "data:"+u.Image.MediaType+";base64,"...)
	return append(b, u.Image.Data...), nil
}
