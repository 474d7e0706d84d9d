package providers

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"yoi/llm"
)

// minCompressed is about one packet. Nothing is gained below it.
const minCompressed = 1 << 10

// compressors lets the collector free an encoder's tables when calls pause.
var compressors = sync.Pool{New: func() any {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20)) // the options are valid
	return encoder
}}

// compress returns the request in the smallest form that its provider takes.
func compress(request llm.Encoded) llm.Encoded {
	if !request.Zstd || len(request.Body) < minCompressed {
		return request
	}
	encoder := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(encoder)
	request.Body = encoder.EncodeAll(request.Body, make([]byte, 0, len(request.Body)/4))
	request.Header = request.Header.Clone()
	request.Header.Set("Content-Encoding", "zstd")
	return request
}
