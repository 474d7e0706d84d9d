package llm

import "unicode/utf8"

// Estimates err on the high side: a count that is too low overflows a window or a budget.
const (
	sixteenths    = 16
	imageTokens   = 1600
	framingTokens = 4 // around each message and block
)

// weights gives each byte its share of a token, in sixteenths. A character's whole weight is on its first
// byte, so that Japanese, at about a token a character, is not counted like English, at four.
var weights = func() (w [256]uint8) {
	for b := range w {
		switch {
		case b == ' ' || 'a' <= b && b <= 'z':
			w[b] = 4
		case 'A' <= b && b <= 'Z' || b < ' ':
			w[b] = 8
		case '0' <= b && b <= '9':
			w[b] = 14
		case b < utf8.RuneSelf:
			w[b] = 10
		case b >= 0xF0:
			w[b] = 40
		case b >= 0xE0:
			w[b] = 18
		case b >= 0xC0:
			w[b] = 10
		}
	}
	return w
}()

// TextTokens estimates the tokens of a text.
func TextTokens(text string) int {
	sum := 0
	for i := range len(text) {
		sum += int(weights[text[i]])
	}
	return (sum + sixteenths - 1) / sixteenths
}

// Head returns the longest beginning of a text that has at most so many tokens. It ends between characters.
func Head(text string, tokens int) string {
	left := max(tokens, 0) * sixteenths
	for i := range len(text) {
		if left -= int(weights[text[i]]); left < 0 {
			return text[:i]
		}
	}
	return text
}

// Weigh notes in blocks the estimate of their text, so that a history is not read through before each call.
func Weigh(blocks []Block) {
	for i := range blocks {
		if b := &blocks[i]; b.weighed != b.Text {
			b.weighed, b.tokens = b.Text, TextTokens(b.Text)
		}
		Weigh(blocks[i].Content)
	}
}

// BlockTokens estimates the tokens of blocks.
func BlockTokens(blocks []Block) int {
	sum := 0
	for i := range blocks {
		b := &blocks[i]
		if b.weighed == b.Text {
			sum += b.tokens
		} else {
			sum += TextTokens(b.Text)
		}
		sum += framingTokens + TextTokens(b.Name) + TextTokens(b.Input) + BlockTokens(b.Content)
		if b.Deferred != nil {
			sum += b.Deferred.Tokens
		}
		if b.Type == BlockImage {
			sum += imageTokens
		}
	}
	return sum
}

// Tokens estimates the request's input tokens.
func (r *Request) Tokens() int {
	sum := TextTokens(r.System)
	for _, tool := range r.Tools {
		sum += 2*framingTokens + TextTokens(tool.Name) + TextTokens(tool.Description) + TextTokens(tool.InputSchema) + TextTokens(tool.Grammar)
	}
	if r.Format != nil {
		sum += TextTokens(r.Format.Schema)
	}
	for i := range r.Messages {
		sum += framingTokens + BlockTokens(r.Messages[i].Content)
	}
	return sum
}
