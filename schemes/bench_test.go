package schemes_test

import (
	"fmt"
	"strings"
	"testing"

	"yoi/llm"
)

func BenchmarkDecode10000Deltas(b *testing.B) {
	for name, s := range schemes {
		delta := stream(text(s, " word"))
		if s == responses {
			delta = "event: response.output_text.delta\n" + stream(`{"type":"response.output_text.delta","sequence_number":12,`+
				`"item_id":"msg_0123456789abcdef","output_index":0,"content_index":0,"delta":" word"}`)
		}
		body := strings.Repeat(delta, 10000) + stream(say[s].end)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range s.Decode(200, nil, strings.NewReader(body)) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	prose := llm.Text(strings.Repeat("The quick brown fox jumps over \"the\" lazy dog, and then it does so once again.\n", 25))
	var history []llm.Message
	for i := range 100 {
		id := fmt.Sprint("call_", i)
		history = append(history, assistant(prose), user(prose), assistant(prose, call(id)), results(result(id, prose)))
	}
	for size, req := range map[string]*llm.Request{
		"400messages": request(history[1:]...),
		"20MB":        request(user(llm.Text(strings.Repeat(prose.Text, 10000)))),
	} {
		for name, s := range schemes {
			b.Run(size+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					b.SetBytes(int64(len(must(s.Encode(req)).Body)))
				}
			})
		}
	}
}
