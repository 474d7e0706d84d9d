package permit

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Script is what can be known of a shell command without running it. The zero Script is one of which
// nothing is known.
type Script struct {
	parsed bool
	// plain says that the script only runs its calls: it sets no variable and redirects to no file.
	plain bool
	calls [][]word
	// Targets are the files named in redirections.
	Targets []string
}

// A word is an argument. If it is not known, the shell works it out as it runs.
type word struct {
	text  string
	known bool
}

// Parse analyses a command for a POSIX shell.
func Parse(command string) Script {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return Script{}
	}
	// The parser takes a carriage return for a space, and a shell does not.
	script := Script{parsed: true, plain: !strings.Contains(command, "\r")}
	for node := range syntax.Preorder(file) {
		script.add(node)
	}
	return script
}

func (s *Script) add(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		var call []word
		for _, arg := range node.Args {
			call = append(call, evaluate(arg))
		}
		if call != nil {
			s.calls = append(s.calls, call)
		}
	case *syntax.Redirect:
		target := evaluate(node.Word).text
		if harmless(node, target) {
			return
		}
		s.plain = false
		if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc && node.Op != syntax.WordHdoc {
			s.Targets = append(s.Targets, target)
		}
	case *syntax.SglQuoted:
		s.plain = s.plain && !node.Dollar // shells disagree on where $'...' ends
	case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
	default:
		s.plain = false
	}
}

// harmless reports a redirection that only joins or discards output, in every shell.
func harmless(r *syntax.Redirect, target string) bool {
	standard := func(fd string) bool { return fd == "1" || fd == "2" }
	return (r.N == nil || standard(r.N.Value)) &&
		(r.Op == syntax.DplOut && standard(target) || r.Op == syntax.RdrOut && target == "/dev/null")
}

// evaluate removes a word's quotes.
func evaluate(w *syntax.Word) word {
	var text strings.Builder
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if part.Value != "[" && part.Value != "{}" && strings.ContainsAny(part.Value, "*?[{") {
				return word{}
			}
			text.WriteString(unescape(part.Value, func(byte) bool { return true }))
		case *syntax.SglQuoted:
			if part.Dollar {
				return word{}
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				literal, ok := inner.(*syntax.Lit)
				if !ok {
					return word{}
				}
				text.WriteString(unescape(literal.Value, func(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 }))
			}
		default:
			return word{}
		}
	}
	return word{text.String(), true}
}

func unescape(s string, escapable func(byte) bool) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && escapable(s[i+1]) {
			i++
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// Arguments lists the known words that might name a file.
func (s Script) Arguments() []string {
	words := append([]string(nil), s.Targets...)
	for _, call := range s.calls {
		for _, w := range call[1:] {
			if w.known {
				words = append(words, w.text)
			}
		}
	}
	return words
}
