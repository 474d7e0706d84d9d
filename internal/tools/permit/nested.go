package permit

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNested bounds the search through commands that run commands.
const maxNested = 100

// A command is one call, with its braces expanded.
type command struct {
	words []word
	// input is the here-document or here-string that it reads, if any.
	input *syntax.Redirect
}

// starts yields the command from each word that may name a program.
func (c command) starts(yield func(call []word) bool) {
	n := 1
	if runsItsArguments(c.words[0]) {
		n = len(c.words) // its options vary, so any word may be the program
	}
	for i := 0; i < n && yield(c.words[i:]); {
		i++
	}
}

// withNested returns the script and those that it hands to a shell, at any depth. One that only running the
// command would reveal is the zero Script.
func (s Script) withNested() []Script {
	scripts := []Script{s}
	for i := 0; i < len(scripts); i++ {
		for _, c := range scripts[i].commands {
			for call := range c.starts {
				if scripts = append(scripts, handedOn(call, c.input)...); len(scripts) > maxNested {
					return append(scripts, Script{})
				}
			}
		}
	}
	return scripts
}

// handedOn returns the scripts that a call gives to a shell.
func handedOn(call []word, input *syntax.Redirect) []Script {
	args := call[1:]
	switch program(call[0]) {
	case "sh", "bash", "dash", "ash", "zsh", "ksh":
		return shellScript(args, input)
	case "eval":
		if slices.Contains(args, word{}) {
			return []Script{{}}
		}
		return []Script{Parse(strings.Join(texts(args), " "))}
	case "source", ".":
		if len(args) > 0 && isStandardInput(args[0].text) {
			return []Script{inputScript(input)}
		}
	case "trap", "watch", "su", "flock", "script":
		return quotedScripts(args)
	case "env":
		if i := slices.Index(texts(args), "-S"); i >= 0 {
			return quotedScripts(args[i:])
		}
	}
	return nil
}

// shellScript reads a shell's arguments to find what it runs. It does not look into a script file.
func shellScript(args []word, input *syntax.Redirect) []Script {
	letters := ""
	for len(args) > 0 && len(args[0].text) > 1 && strings.ContainsAny(args[0].text[:1], "-+") {
		option, values := args[0].text, 0
		switch {
		case option == "--version", option == "--help":
			return nil
		case option == "--rcfile", option == "--init-file":
			values = 1
		case option[1] != '-':
			letters, values = letters+option, strings.Count(strings.ToLower(option), "o") // as in -euo pipefail
		}
		args = args[min(1+values, len(args)):]
	}
	switch {
	case len(args) > 0 && !args[0].known:
		return []Script{{}}
	case len(args) > 0 && strings.Contains(letters, "c"):
		return []Script{Parse(args[0].text)}
	case len(args) == 0, strings.Contains(letters, "s"), isStandardInput(args[0].text):
		return []Script{inputScript(input)}
	}
	return nil
}

func isStandardInput(name string) bool {
	return name == "-" || name == "/dev/stdin" || name == "/dev/fd/0"
}

// inputScript parses a here-document or a here-string. What the outer shell fills in becomes an unknown word.
func inputScript(input *syntax.Redirect) Script {
	if input == nil {
		return Script{}
	}
	if input.Op == syntax.WordHdoc {
		if w := evaluate(input.Word); w.known {
			return Parse(w.text)
		}
		return Script{}
	}
	if input.Hdoc == nil {
		return Parse("")
	}
	delimiter := input.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	var body strings.Builder
	for _, part := range input.Hdoc.Parts {
		switch literal, ok := part.(*syntax.Lit); {
		case !ok:
			body.WriteString("${_}")
		case quoted:
			body.WriteString(literal.Value)
		default:
			body.WriteString(unescape(literal.Value, func(c byte) bool { return strings.IndexByte("$`\\", c) >= 0 }))
		}
	}
	return Parse(body.String())
}

// quotedScripts returns the arguments that read as a command, for a program that takes one among other things.
func quotedScripts(args []word) []Script {
	var scripts []Script
	for _, arg := range args {
		if script := Parse(arg.text); script.parsed && strings.Contains(arg.text, " ") {
			script.guessed = true
			scripts = append(scripts, script)
		}
	}
	return scripts
}

func texts(words []word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		all[i] = w.text
	}
	return all
}

func program(w word) string { return strings.TrimSuffix(strings.ToLower(path.Base(w.text)), ".exe") }

// wrappers run the program that their arguments name.
const wrappers = "builtin busybox toybox command exec env cross-env dotenv sudo doas runuser pkexec chroot unshare nsenter fakeroot xargs parallel find fd " +
	"watch time timeout nice ionice chrt taskset numactl prlimit setpriv nohup setsid stdbuf unbuffer flock strace ltrace valgrind xvfb-run caffeinate"

func runsItsArguments(w word) bool { return listed(wrappers, program(w)) }
