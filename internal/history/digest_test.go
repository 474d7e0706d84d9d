package history

import (
	"testing"

	"yoi/llm"
)

// The digests are those of release 0.1.0. With any other, every stored session would lose its reasoning.
func TestThePrefixDigestNeverChanges(t *testing.T) {
	two := []llm.Tool{{Name: "a", InputSchema: "{}"}, {Name: "b", Description: "Does b.", InputSchema: `{"type":"object"}`}}
	for want, got := range map[string]string{
		"4f53cda18c2baa0c": PrefixDigest("", nil),
		"cf6856cada735efd": PrefixDigest("Be brief.", nil),
		"426d9292093cc992": PrefixDigest("Be brief.", two),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAGrammarIsPartOfThePrefix(t *testing.T) {
	if PrefixDigest("", []llm.Tool{{Name: "a"}}) == PrefixDigest("", []llm.Tool{{Name: "a", Grammar: `start: "a"`}}) {
		t.Error("the digest ignores the grammar")
	}
}
