package patch

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const usage = "send a command that is only apply_patch <<'EOF', the patch and EOF, each on lines of its own. " +
	"It may start with cd DIR &&. Run anything else in another call"

var (
	errBare     = errors.New("a patch is not a command, so nothing was run; " + usage)
	errNotAlone = errors.New("apply_patch is not a program, so it cannot be combined with other commands, redirections or expansions, and nothing was run; " + usage)

	programName = lazyPattern(`apply_?patch`)
	// opening matches the start of a command that is meant as a patch, up to a delimiter that has no quotes.
	opening = lazyPattern(`^\s*(?:cd\s[^\n&]*&&\s*)?apply_?patch(?:[ \t]*<<-?[ \t]*(\w+)\s|[\s<])`)
)

// FromCommand recognises a shell command that is wholly apply_patch or applypatch with a here-document or one
// argument, after an optional "cd DIR &&". It returns the patch, in which nothing is expanded, and that folder.
// For any other command ok is false, and an error means that it is a failed attempt at a patch and must not be run.
func FromCommand(command string) (text, dir string, ok bool, err error) {
	if strings.HasPrefix(strings.TrimSpace(command), beginMarker) {
		return "", "", false, errBare
	}
	if !programName().MatchString(command) {
		return "", "", false, nil
	}
	// With quotes around the delimiter, the parser does not read the patch's dollar signs and backticks as code.
	match := opening().FindStringSubmatchIndex(command)
	if match != nil && match[2] >= 0 {
		command = command[:match[2]] + "'" + command[match[2]:match[3]] + "'" + command[match[3]:]
	}
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	switch {
	case err != nil && match != nil:
		return "", "", false, fmt.Errorf("the command cannot be read (%w), so nothing was run; %s", err, usage)
	case err != nil || !callsProgram(script):
		return "", "", false, nil
	}
	if len(script.Stmts) == 1 {
		if dir, rest, ok := cutFolder(script.Stmts[0]); ok {
			if text, ok := patchOf(rest); ok {
				return text, dir, true, nil
			}
		}
	}
	return "", "", false, errNotAlone
}

func isProgram(name string) bool { return name == "apply_patch" || name == "applypatch" }

// callsProgram is false for a script that has its own function of that name.
func callsProgram(script *syntax.File) bool {
	calls, defines := false, false
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			calls = calls || len(node.Args) > 0 && isProgram(node.Args[0].Lit())
		case *syntax.FuncDecl:
			defines = defines || node.Name != nil && isProgram(node.Name.Value)
		}
		return true
	})
	return calls && !defines
}

func isPlain(s *syntax.Stmt) bool { return !s.Negated && !s.Background && !s.Coprocess }

// wordsOf returns the words of a simple command, or nil for any other statement.
func wordsOf(s *syntax.Stmt) []*syntax.Word {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok && isPlain(s) && len(call.Assigns) == 0 {
		return call.Args
	}
	return nil
}

// cutFolder takes "cd DIR &&" off a statement that has it. It fails if the statement is joined in any other way.
func cutFolder(s *syntax.Stmt) (dir string, rest *syntax.Stmt, ok bool) {
	both, joined := s.Cmd.(*syntax.BinaryCmd)
	if !joined {
		return "", s, true
	}
	words := wordsOf(both.X)
	if both.Op != syntax.AndStmt || !isPlain(s) || len(s.Redirs)+len(both.X.Redirs) > 0 || len(words) != 2 || words[0].Lit() != "cd" {
		return "", nil, false
	}
	dir, ok = literal(words[1])
	return dir, both.Y, ok && !strings.HasPrefix(dir, "-")
}

func patchOf(s *syntax.Stmt) (string, bool) {
	words := wordsOf(s)
	switch {
	case len(words) == 0 || !isProgram(words[0].Lit()):
	case len(words) == 2 && len(s.Redirs) == 0:
		return literal(words[1])
	case len(words) == 1 && len(s.Redirs) == 1:
		return hereText(s.Redirs[0])
	}
	return "", false
}

func hereText(r *syntax.Redirect) (string, bool) {
	if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc || r.N != nil {
		return "", false
	}
	if r.Hdoc == nil {
		return "", true
	}
	text := r.Hdoc.Lit()
	if r.Op == syntax.Hdoc {
		return text, text != ""
	}
	var unindented strings.Builder
	for l := range strings.Lines(text) {
		unindented.WriteString(strings.TrimLeft(l, "\t"))
	}
	return unindented.String(), text != ""
}

// literal returns a word without its quotes, unless only a shell can tell its value.
func literal(word *syntax.Word) (string, bool) {
	fixed := true
	for i, part := range word.Parts {
		if bare, ok := part.(*syntax.Lit); ok && (strings.ContainsAny(bare.Value, "*?[{") || i == 0 && strings.HasPrefix(bare.Value, "~")) {
			fixed = false
		}
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			fixed = false
		}
		return fixed
	})
	if !fixed {
		return "", false
	}
	fields, err := expand.Fields(&expand.Config{}, word)
	return strings.Join(fields, ""), err == nil
}
