package permit

import (
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"yoi/internal/files"
)

const (
	// maxMentionWork bounds the folder entries and the words that are looked at for one script.
	maxMentionWork = 50_000
	maxFolders     = 32
	// unknownValue stands for the value of a variable or the output of a command.
	unknownValue = "_unknown_"
)

// A Mention is a path that a script may use, although no argument spells it out.
type Mention struct {
	// Path is absolute, and need not exist.
	Path string
	// Word is where it comes from, as it was written.
	Word string
	// Sweeping says that a bare * matched it, together with everything beside it.
	Sweeping bool
}

// An operand is a word that may lead to a file.
type operand struct {
	word *syntax.Word
	// listed says that the program does not open it, so its wildcards do no harm.
	listed bool
}

func (s *Script) addOperands(listed bool, words ...*syntax.Word) {
	for _, w := range words {
		if w != nil {
			s.operands = append(s.operands, operand{w, listed})
		}
	}
}

func onlyLists(w word) bool {
	return slices.Contains([]string{"ls", "du", "stat", "tree", "echo", "printf"}, program(w))
}

// Mentions expands the script's words as a shell would, in cwd and in each folder that it changes to.
// It runs nothing, and reads only the names in folders.
func (s Script) Mentions(cwd string) iter.Seq[Mention] {
	return func(yield func(Mention) bool) {
		scripts, e := s.withNested(), &expander{work: maxMentionWork}
		for _, dir := range e.folders(scripts, cwd) {
			for _, script := range scripts {
				for _, o := range script.operands {
					if !e.mention(dir, o, yield) {
						return
					}
				}
			}
		}
	}
}

// An expander expands words until its allowance of work runs out.
type expander struct{ work int }

func (e *expander) mention(dir string, o operand, yield func(Mention) bool) bool {
	var printed strings.Builder
	_ = syntax.NewPrinter().Print(&printed, o.word) // a Builder takes every write
	written := printed.String()
	literal := e.fields(dir, o.word, false)
	for _, field := range literal {
		for _, name := range pathsIn(field) {
			if !yield(Mention{Path: files.Abs(dir, name), Word: written}) {
				return false
			}
		}
	}
	if o.listed || !strings.ContainsAny(written, "*?[") {
		return e.work > 0
	}
	sweeping := strings.HasSuffix("/"+strings.TrimSuffix(written, "/"), "/*")
	for _, field := range e.fields(dir, o.word, true) {
		if !yield(Mention{Path: files.Abs(dir, field), Word: written, Sweeping: sweeping}) {
			return false
		}
	}
	return e.work > 0
}

// pathsIn returns a field and the paths that may be inside it, as in --file=PATH, -fPATH, @PATH and HEAD:PATH.
func pathsIn(field string) []string {
	name, value, assigns := strings.Cut(field, "=")
	_, afterColon, _ := strings.Cut(field, ":")
	paths := []string{field}
	switch {
	case assigns && (strings.Contains(name, "exclude") || strings.Contains(name, "ignore")):
		// The command keeps away from this path, as the rule asks.
	case assigns:
		paths = append(paths, strings.TrimPrefix(value, "@"))
	case isShortOption(field):
		paths = append(paths, field[2:])
	default:
		paths = append(paths, strings.TrimPrefix(field, "@"), afterColon)
	}
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// folders lists where the scripts may run. It does not follow subshells and branches, so each change of folder
// is tried from every folder before it.
func (e *expander) folders(scripts []Script, cwd string) []string {
	dirs := []string{cwd}
	for _, script := range scripts {
		for _, target := range script.folders {
			for _, from := range dirs {
				for _, field := range e.fields(from, target, true) {
					dir := files.Abs(from, field)
					if info, err := os.Stat(dir); err == nil && info.IsDir() && len(dirs) < maxFolders && !slices.Contains(dirs, dir) {
						dirs = append(dirs, dir)
					}
				}
			}
		}
	}
	return dirs
}

// changesFolder reports whether the word that follows this one names the folder to work in.
func changesFolder(call []word, i int) bool {
	if name := program(call[0]); name == "cd" || name == "pushd" {
		return true
	}
	return call[i].text == "-C" || call[i].text == "--directory"
}

func (e *expander) fields(dir string, w *syntax.Word, wildcards bool) []string {
	config := &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return variable(name, dir) }),
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknownValue, nil },
		CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
			name := ""
			if len(c.Stmts) == 1 {
				if call, ok := c.Stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Args) == 1 && call.Args[0].Lit() == "pwd" {
					name = "PWD"
				}
			}
			_, err := io.WriteString(out, variable(name, dir))
			return err
		},
	}
	if wildcards {
		config.ReadDir2 = e.readDir
	}
	var fields []string
	for field, err := range expand.FieldsSeq(config, w) {
		if e.work--; err != nil || e.work < 0 || len(fields) == maxMentionWork/10 {
			break
		}
		fields = append(fields, field)
	}
	return fields
}

func (e *expander) readDir(dir string) ([]fs.DirEntry, error) {
	if e.work <= 0 {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	e.work -= len(entries)
	return entries, err
}

func variable(name, dir string) string {
	switch name {
	case "PWD":
		return dir
	case "HOME":
		return files.Abs(dir, "~")
	case "IFS":
		return "\n"
	}
	return unknownValue
}
