package permit

import (
	"slices"
	"strings"
)

// maxPrefixes is about what a user can weigh in one answer.
const maxPrefixes = 3

// Prefixes returns the allow rules, each a program and its subcommand, that the script still needs. It returns none
// if no rules could allow the script, or if one of them would amount to allowing everything.
func (r Rules) Prefixes(script Script) (prefixes []string) {
	if !script.plain {
		return nil
	}
	for _, call := range script.calls {
		if !r.lacksAllowRule(call) {
			continue
		}
		prefix := prefixOf(call)
		if prefix == "" {
			return nil
		}
		if !slices.Contains(prefixes, prefix) {
			prefixes = append(prefixes, prefix)
		}
	}
	if len(prefixes) > maxPrefixes {
		return nil
	}
	return prefixes
}

const (
	letters = "abcdefghijklmnopqrstuvwxyz"
	// openEnded programs run whatever their arguments or their input say.
	openEnded = ". source eval exec command builtin trap alias export set enable sh bash dash ash zsh ksh fish csh tcsh nu pwsh powershell cmd wsl " +
		"python pypy py ipython node nodejs deno tsx ts-node ruby irb perl php lua luajit tclsh expect rscript r julia java jshell groovy scala " +
		"kotlin swift elixir erl ghci runghc osascript awk gawk mawk sed ed ex vi vim nvim emacs gdb lldb sqlite psql " +
		"npx pnpx bunx uvx su ssh tar rsync script screen tmux open xdg-open start at crontab systemd-run " + wrappers
	// subcommanded programs are too wide without a subcommand.
	subcommanded = "git go cargo rustup npm pnpm yarn bun pip pipx uv poetry pdm hatch conda mamba micromamba bundle gem composer mvn mvnw gradle gradlew " +
		"dotnet make just docker podman kubectl gh nix mise direnv"
	// openEndedSubcommands make any program open-ended.
	openEndedSubcommands = "run exec x dlx eval shell develop tool config bisect rebase submodule filter-branch difftool compose api"
	// takingNames programs have no subcommand, so a plain word after them is a file's name or a text.
	takingNames = "cat cd cp cut diff du echo file grep head ls mkdir mv printf pwd rg rm rmdir sort stat tail touch tree uniq wc which"
)

func listed(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

func prefixOf(call []word) string {
	first := call[0].text
	name := strings.TrimRight(program(call[0]), "0123456789.") // python3.12
	if !call[0].known || name == "" || strings.Trim(strings.ToLower(first), letters+"0123456789_-+./") != "" || listed(openEnded, name) {
		return ""
	}
	subcommand := ""
	if len(call) > 1 && isSubcommand(call[1].text) && !listed(takingNames, name) {
		subcommand = call[1].text
	}
	switch {
	case subcommand == "run" && listed("npm pnpm yarn", name) && len(call) > 2 && isSubcommand(call[2].text):
		return first + " run " + call[2].text
	case listed(openEndedSubcommands, subcommand), listed(openEnded, subcommand) && subcommand != "start",
		subcommand == "" && listed(subcommanded, name), name == "bun" && subcommand != "test":
		return ""
	}
	return strings.TrimSpace(first + " " + subcommand)
}

func isSubcommand(text string) bool {
	return text != "" && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789-:") == ""
}
