package protocol

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func TestADeltaIsWrittenAsReflectionWouldWriteIt(t *testing.T) {
	if reflect.TypeFor[BlockDelta]().NumField()+reflect.TypeFor[Envelope]().NumField() != 7 {
		t.Fatal("QuickJSON must write the new field")
	}
	quick := 0
	for _, text := range []string{"", "a", "\"\\\n\x00<富>\x7f", "\xff\xe5", "a\u2028", "\u2029"} {
		d := &BlockDelta{Envelope{text, text, 12}, "b", "text", text}
		want, _ := json.Marshal(d, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForJS(true))
		if got := d.QuickJSON(); got != nil {
			if quick++; string(got) != string(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	if quick != 3 {
		t.Errorf("%d were written quickly", quick)
	}
}
