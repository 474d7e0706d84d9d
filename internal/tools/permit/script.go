package permit

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A Script is what can be known of a shell command without running it. The zero Script is one of which
// nothing is known.
type Script struct {
	parsed bool
	// plain says that the script only runs its calls: it sets no variable and redirects to no file.
	plain bool
	// guessed says that this is an argument which only looks like a script, so doubt about it is no reason to ask.
	guessed bool
	// calls are as they were written, which is how an allow rule must match them in every shell.
	calls [][]word
	// commands, operands and folders are for the deny rules, which look further.
	commands []command
	operands []operand
	folders  []*syntax.Word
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
	case *syntax.Stmt:
		if call, ok := node.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			s.addCall(call.Args, node.Redirs)
		}
	case *syntax.Assign:
		s.plain = false
		s.addOperands(false, node.Value)
	case *syntax.WordIter:
		s.plain = false
		s.addOperands(false, node.Items...)
	case *syntax.Redirect:
		target := evaluate(node.Word).text
		if harmless(node, target) {
			return
		}
		s.plain = false
		if node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc && node.Op != syntax.WordHdoc {
			s.Targets = append(s.Targets, target)
			s.addOperands(false, node.Word)
		}
	case *syntax.SglQuoted:
		s.plain = s.plain && !node.Dollar // shells disagree on where $'...' ends
	case *syntax.File, *syntax.CallExpr, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.DblQuoted:
	default:
		s.plain = false
	}
}

func (s *Script) addCall(args []*syntax.Word, redirects []*syntax.Redirect) {
	var call []word
	var c command
	for _, arg := range args {
		call, c.words = append(call, evaluate(arg)), append(c.words, expandBraces(arg)...)
	}
	for _, r := range redirects {
		switch {
		case r.N != nil && r.N.Value != "0":
		case r.Op == syntax.Hdoc, r.Op == syntax.DashHdoc, r.Op == syntax.WordHdoc:
			c.input = r
		case r.Op == syntax.RdrIn, r.Op == syntax.DplIn:
			c.input = nil
		}
	}
	s.calls, s.commands = append(s.calls, call), append(s.commands, c)

	if strings.Contains(call[0].text, "/") {
		s.addOperands(false, args[0])
	}
	s.addOperands(onlyLists(call[0]), args[1:]...)
	if program(call[0]) == "xargs" && c.input != nil && c.input.Op == syntax.WordHdoc {
		s.addOperands(false, c.input.Word)
	}
	for i, arg := range args[1:] {
		if changesFolder(call, i) {
			s.folders = append(s.folders, arg)
		}
	}
}

// expandBraces returns the words that bash makes of one such as -{r,f}.
func expandBraces(w *syntax.Word) []word {
	const maxWords = 64
	split := *w // SplitBraces changes its argument
	if !syntax.SplitBraces(&split) {
		return []word{evaluate(w)}
	}
	var words []word
	for one, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(words) == maxWords {
			return append(words, word{})
		}
		if expanded := evaluate(one); expanded != (word{known: true}) {
			words = append(words, expanded)
		}
	}
	if words == nil {
		return []word{{}}
	}
	return words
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
