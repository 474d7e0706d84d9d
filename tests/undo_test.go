//go:build unix

package tests

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

var withCommands = obj{"commands": true}

func TestUndoAndRedoEveryKindOfChange(t *testing.T) {
	t.Parallel()
	const setUp = `mkdir -p d/sub empty locked; echo a > a; echo b > d/b; echo c > d/sub/c; printf '\0\377' > bin; echo l > locked/l
		printf 'x\r\n' > crlf; echo run > run; chmod 755 run; echo ro > ro; chmod 444 ro; ln -s a link; ln -s d dirlink; : > zero`
	for _, command := range []string{
		`sed -i s/a/z/ a; echo more >> d/b`, `touch -r a t; echo z > a; touch -r t a; rm t`, `rm -rf d empty run ro bin link zero`,
		`mv d e; mv run a`, `mkdir -p n/m/o; echo n > n/m/n; ln -s nowhere n/l`, `chmod 600 run; chmod +x a; chmod 700 d`,
		`ln -sfn d/b link; rm dirlink; echo f > dirlink`, `rm a; mkdir a; echo in > a/in`, `rm -r d; echo file > d`,
		`mkdir ../away; echo theirs > ../away/b; rm -r d; ln -s ../away d`, `printf 'x\n' > crlf`, `rm -f ro; echo new > ro`,
		`echo z > locked/l; touch locked/new; chmod 555 locked`, `echo x > 'a b'; echo y > $'new\nline'; echo z > $'\xff'; echo - > ./-rf`, `rm -rf ./*`,
	} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t).asOrdinaryUser()
			w.sh(setUp)
			before := w.tree()
			s := w.worker("full", deny)
			s.succeed(shell(command))
			after := w.tree()
			if after == before {
				t.Fatal("the command changed nothing")
			}
			dry := s.rewind(obj{"commands": true, "dryRun": true})
			equal(t, w.tree(), after)
			for range 2 {
				s = s.restart()
				result := s.rewind(withCommands)
				equal(t, result.Raw, dry.Raw)
				has(t, result, "conflicts", "[]", "left", "[]", "uncovered", "[]", "content.#.text", `["Go"]`)
				equal(t, w.tree(), before)
				has(t, s.get(), "messages.#", "0")
				s = s.restart()
				has(t, s.redo(), "conflicts", "[]", "turnId", result.Get("turnId").Raw)
				equal(t, w.tree(), after)
				has(t, s.get(), "messages.#", "4")
			}
			equal(t, w.sh("chmod -R u+w .; cat ../away/b 2>/dev/null || echo theirs"), "theirs\n")
		})
	}
}

func TestUndoOfRandomTurns(t *testing.T) {
	w := newWorld(t)
	random := rand.New(rand.NewPCG(15, 1))
	name := func() string { return []string{"a", "b", "d", "d/a", "d/e", "d/e/f", "g/h"}[random.IntN(7)] }
	s := w.worker("full", deny)
	var trees []string
	for turn := range rounds(12, 200) {
		trees = append(trees, w.tree())
		var calls [][]string
		for step := range 5 {
			a, b, text := name(), name(), fmt.Sprint(turn, step)
			calls = append(calls, [][]string{
				shell("rm -rf " + a + "; echo " + text + " > " + a), shell("rm -rf " + a), shell("mkdir -p " + a), shell("mv -T " + a + " " + b),
				shell("ln -sfT nowhere/" + text + " " + a), shell(fmt.Sprintf("chmod 7%d0 %s", step, a)), shell("echo " + text + " >> " + a),
				write(a, text), patch("*** Delete File: " + a), patch("*** Update File: " + a + "\n*** Move to: " + b),
			}[random.IntN(10)])
		}
		s.work(calls...)
	}
	last := w.tree()
	for _, tree := range slices.Backward(trees) {
		has(t, s.rewind(withCommands), "conflicts", "[]", "left", "[]")
		equal(t, w.tree(), tree)
	}
	for range trees {
		has(t, s.redo(), "conflicts", "[]")
	}
	equal(t, w.tree(), last)
	s.fail("", "session/redo", about())
}

func TestWithoutCommandsTheirChangesAreListed(t *testing.T) {
	w := newWorld(t)
	w.sh("echo 1 | tee edited sedded both back")
	s := w.worker("full", deny)
	s.succeed(edit("edited", "1", "2"), edit("both", "1", "2"), shell("sed -i 's/$/!/' sedded both back; mkdir d; touch d/new"), shell("echo 1 > back"))
	has(t, s.rewind(obj{"dryRun": true}), "restored", "[]", "left", `["both","d/new","sedded"]`)
	has(t, s.rewind(obj{"files": true}), "restored", `["edited"]`, "conflicts", `["both"]`, "left", `["both","d/new","sedded"]`)
	equal(t, w.sh("cat edited sedded both"), "1\n1!\n2!\n")
}

func TestUndoSparesWhatIsNotTheTurns(t *testing.T) {
	w := newWorld(t)
	w.sh(`mkdir build nested; echo 1 | tee since between mode deleted mine untouched build/out secret.log; printf 'build/\n*.log\n' > .gitignore
		(cd nested; git init -q; echo 1 > in); ` + strings.Replace(commitAll, "git add -A", "git add .gitignore", 1))
	s := w.worker("full", deny)
	s.succeed(shell("echo 2 | tee since between mode deleted mine build/out nested/in nested/.git/x .git/x; mkdir new; touch new/a; : > .gitignore"))
	first := s.seen("turn/start").Get("0.turnId").Str
	w.sh("echo user | tee since between untouched new/theirs; chmod 600 mode; rm deleted")
	s.succeed(shell("echo 3 >> between"))
	has(t, s.rewind(obj{"commands": true, "turnId": first}), "restored", `[".gitignore","mine","nested/in","new/a"]`,
		"conflicts", `["between","deleted","mode","since"]`, "left", `["between","deleted","mode","new","since"]`)
	equal(t, w.sh("cat since between untouched new/theirs mine build/out secret.log nested/in nested/.git/x .git/x | xargs"), "user user 3 user user 1 2 1 1 2 2\n")

	w.sh("echo later > mine")
	has(t, s.redo(), "conflicts", `["mine"]`)
	equal(t, w.sh("cat mine nested/in"), "later\n2\n")
}

func TestUndoSaysWhatItDoesNotCover(t *testing.T) {
	w := newWorld(t)
	w.sh(`mkdir build; echo only > build/out; echo only > a.log; head -c 9000000 /dev/zero | tee big > big2; printf 'build/\n*.log\n' > .gitignore`)
	s := w.worker("full", deny)
	s.succeed(shell("echo >> big; rm a.log big2"), shell("echo new > new"))
	result := s.rewind(withCommands)
	has(t, result, "restored", `["new"]`, "left", `["a.log","big","big2"]`, "uncovered.#.path", `["a.log","big","big2"]`)
	contains(t, result.Get("uncovered").Raw, "ignored files", "8 MiB")

	if w.sh("stat -c %W build/out") != "0\n" { // this file system knows when a file was born
		s.succeed(shell("mv build/out moved"))
		has(t, s.rewind(withCommands), "restored", "[]", "left", `["moved"]`)
		equal(t, w.read("project/moved"), "only\n")
	}
}

func TestUndoNeverDeletesAnOnlyCopy(t *testing.T) {
	t.Parallel()
	for commands, test := range map[string]struct{ user, files string }{
		"gzip a.log":                          {"", "a a.log.gz big data pkg"},
		"tar czf data.tgz data && rm -r data": {"", "a a.log big data.tgz pkg"},
		"mv a.log b.log\ngzip b.log":          {"", "a b.log.gz big data pkg"},
		"gzip -k big\nrm big":                 {"", "a a.log big.gz data pkg"},
		"mv a b":                              {"echo mine > a", "a a.log b big data pkg"},
		// These lose nothing.
		"rm big; mv a b":               {"", "a a.log data pkg"},
		"echo x > new; mv a.log b.log": {"", "a b.log big data pkg"},
		"echo x > new; rm -r pkg":      {"", "a a.log big data pkg"},
	} {
		t.Run(commands, func(t *testing.T) {
			w := newWorld(t)
			w.sh(`mkdir -p data pkg/__pycache__; echo a > a; echo only | tee a.log data/x; head -c 9000000 /dev/zero > big
				printf 'data/\n*.log\n__pycache__\n' > .gitignore`)
			s := w.worker("full", deny)
			var calls [][]string
			for command := range strings.Lines(commands) {
				calls = append(calls, shell(command))
			}
			s.succeed(calls...)
			w.sh(test.user)
			equal(t, len(s.rewind(withCommands).Get("uncovered").Array()) > 0, true)
			equal(t, w.sh("LC_ALL=C ls | xargs"), test.files+"\n")
		})
	}
}

func TestUndoCoversTrackedFilesAndThoseThatTheTurnMadeElsewhere(t *testing.T) {
	w := newWorld(t)
	w.sh(`mkdir dist; echo 1 | tee a b dist/i.js dist/gone x.bak; ` + commitAll + `; printf 'dist\n*.bak\n' > .gitignore; echo 1 > dist/untracked`)
	before := w.tree()
	s := w.worker("full", deny)
	s.succeed(shell("sed -i s/1/2/ dist/* x.bak; git rm -qf dist/gone"), shell("echo 2 > $TMPDIR/n; sed -i.bak s/1/2/ b"), shell("mv $TMPDIR/n a; mv b.bak b; echo 3 >> b"))
	has(t, s.rewind(withCommands), "restored", `["dist/gone","dist/i.js","x.bak","b","a"]`, "left", "[]", "uncovered", "[]")
	equal(t, w.read("project/dist/untracked"), "2\n")
	w.sh("echo 1 > dist/untracked")
	equal(t, w.tree(), before)
}

func TestUndoSparesWhatAnotherSessionWroteDuringACommand(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo go")
	s := w.worker("full", deny)
	w.script(use(shell("echo ready; cat go; touch mine; echo more >> both")...), use(append(write("d/theirs", "x"), write("both", "x")...)...))
	id := s.begin("Go")
	s.await("tool/output")
	w.worker("full", deny, obj{"sessionId": "other"}).call("session/send", obj{"sessionId": "other", "content": "Write"})
	w.sh(": > go")
	s.result(id)
	has(t, s.rewind(withCommands), "restored", `["mine"]`, "left", `["both"]`)
	equal(t, w.sh("cat d/theirs both"), "xxmore\n")
}

// holding plays an editor that has a buffer with unsaved text, takes writes to it, and never saves or reloads it.
func (s *server) holding(buffer *atomic.Value) *server {
	s.call("initialize", obj{"capabilities": obj{"fs": true}})
	s.on("fs/read", func(gjson.Result) any { return obj{"text": buffer.Load()} })
	s.on("fs/write", func(p gjson.Result) any { buffer.Store(p.Get("text").Str); return obj{"written": true} })
	return s
}

func TestUndoAndRedoReachBothABufferAndTheDisk(t *testing.T) {
	t.Parallel()
	change, command := edit("f", "a=1", "a=2"), shell("sed -i s/b=1/b=2/ f")
	for name, calls := range map[string][][]string{"edit first": {change, command}, "command first": {command, change}} {
		t.Run(name, func(t *testing.T) {
			const first = "a=1\nb=1\n"
			w := newWorld(t)
			w.write("project/f", first)
			var buffer atomic.Value
			buffer.Store(first)
			s := w.worker("full", deny).holding(&buffer)
			s.succeed(calls...)
			edited := buffer.Load()
			has(t, s.rewind(withCommands), "restored", `["f"]`, "conflicts", "[]")
			equal(t, []any{buffer.Load(), w.read("project/f")}, []any{first, first})
			has(t, s.redo(), "restored", `["f"]`)
			equal(t, buffer.Load(), edited)
			contains(t, w.read("project/f"), "b=2")
		})
	}
}

func TestABufferThatWasNeverReadIsComparedWithTheCommandsChange(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"a=1\nb\n": "a=2\nc\n", "a=1\nb\nunsaved\n": "", "a=2\nb\nunsaved\n": "a=2\nc\nunsaved\n", "a=3\nb\n": "a=3\nc\n"} {
		t.Run(text, func(t *testing.T) {
			w := newWorld(t)
			w.write("project/f", "a=1\nb\n")
			s := w.worker("full", deny)
			s.succeed(shell("sed -i s/1/2/ f"))
			var buffer atomic.Value
			buffer.Store(text)
			if s = s.restart().holding(&buffer); want == "" {
				contains(t, s.do("error", edit("f", "b\n", "c\n")), "save or reload")
			} else {
				s.do("ok", edit("f", "b\n", "c\n"))
			}
			equal(t, buffer.Load(), any(cmp.Or(want, text)))
		})
	}
}

func TestUndoRefusesAHomeFolder(t *testing.T) {
	w := newWorld(t)
	s := w.worker("full", deny, obj{"cwd": w.path("home")})
	s.succeed(shell("touch a"), write("b", "b"))
	result := s.rewind(withCommands)
	has(t, result, "restored.#", "1", "uncovered.#", "1")
	contains(t, result.Get("uncovered.0.reason").Str, "home folder")
	equal(t, w.sh("ls ~"), "a\n")
}

func TestACrashDuringACommandIsNotCoveredAndSaysSo(t *testing.T) {
	w := newWorld(t)
	s := w.worker("full", deny)
	s.succeed(shell("touch first"))
	first := s.seen("turn/start").Get("0.turnId").Str
	w.script(use(shell("touch second; echo ready; sleep 600")...))
	s.begin("Go")
	s.await("tool/output")
	s.kill()
	lacks(t, w.sh("ls "+w.state), "snapshot")
	result := w.start().rewind(obj{"commands": true, "turnId": first})
	has(t, result, "restored", `["first"]`)
	contains(t, result.Get("uncovered.0.reason").Str, "server stopped")
}

func TestACancelledCommandCanBeUndone(t *testing.T) {
	w := newWorld(t)
	s := w.worker("full", deny)
	w.script(use(shell("touch half; echo ready; sleep 600")...))
	id := s.begin("Go")
	s.await("tool/output")
	s.call("session/cancel", about())
	s.result(id)
	has(t, s.rewind(withCommands), "restored", `["half"]`, "uncovered", "[]")
}

func TestChangesOfATurn(t *testing.T) {
	w := newWorld(t)
	w.sh(`echo 1 | tee a gone same run; printf '\0' > bin`)
	s := w.worker("full", deny)
	s.succeed(edit("a", "1", "2"), shell(`sed -i s/2/3/ a; rm gone; echo 2 > same; chmod +x run; printf '\0\0' > bin; mkdir d; echo n > d/new`), shell("echo 1 > same"))
	first := s.seen("turn/start").Get("0.turnId").Str
	s.succeed(shell("echo 4 > a"))
	w.sh("echo user | tee a d/new")
	has(t, w.relative(s.call("session/changes", about())), "diffs", `[{"path":"a","oldText":"3\n","newText":"4\n"}]`)
	// Another process can read them.
	changes := w.relative(w.start().call("session/changes", about(obj{"turnId": first})))
	has(t, changes, "diffs.#.[path,oldText,newText]", `[["a","1\n","3\n"],["bin","",""],["d/new",null,"n\n"],["gone","1\n",""],["run","1\n","1\n"]]`,
		"diffs.#(deleted==true)#.path", `["gone"]`, "diffs.#(note)#.path", `["bin","run"]`)
	s.fail("", "session/changes", about(obj{"turnId": "other"}))
}

func TestRedoEndsAtTheNextSend(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	s.send("One")
	s.send("Two")
	s.rewind(nil)
	s.call("session/preview", about(obj{"content": "Not sent"}))
	s.redo()
	s.send("Three")
	contains(t, w.last().Body, "One", "Two")
	has(t, s.rewind(nil), "content.#.text", `["Three"]`)
	s.send("Four")
	contains(t, s.fail("", "session/redo", about()).Raw, "until the next send")
	lacks(t, w.last().Body, "Three")
}

func TestAStaleBufferNeverRevertsACommand(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		file  string
		first [][]string
	}{
		"not read before": {"a", nil},
		"ignored":         {"ignored", [][]string{tool("read", obj{"path": "ignored"})}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh(`printf 'a=1\r\nb=1\r\n' > ` + test.file + `; echo ignored > .gitignore`)
			s := w.editor(obj{"fs": true}, obj{"permissionMode": "full"})
			s.on("fs/read", func(gjson.Result) any { return obj{"text": "a=1\nb=1\n"} })
			s.on("fs/write", func(gjson.Result) any { return obj{"written": false} })
			s.succeed(append(test.first, shell("sed -i s/a=1/a=9/ "+test.file), shell("sed -i s/a=9/a=2/ "+test.file))...)
			contains(t, s.do("ok", tool("read", obj{"path": test.file})), "a=2")
			s.do("ok", edit(test.file, "b=1", "b=2"))
			equal(t, w.read("project/"+test.file), "a=2\r\nb=2\r\n")
		})
	}
}

func TestUnsavedWorkAndACommandsChangeAreBothKept(t *testing.T) {
	w := newWorld(t)
	w.write("project/a", "a=1\n")
	s := w.editor(obj{"fs": true}, obj{"permissionMode": "full"})
	s.on("fs/read", func(gjson.Result) any { return obj{"text": "a=1\nunsaved\n"} })
	s.succeed(tool("read", obj{"path": "a"}), shell("sed -i s/1/2/ a"))
	has(t, s.rewind(obj{"commands": true, "dryRun": true}), "conflicts", `["a"]`)
	contains(t, s.do("ok", tool("read", obj{"path": "a"})), "unsaved", "changed on disk")
	contains(t, s.do("error", edit("a", "unsaved", "x")), "save or reload")
	equal(t, w.read("project/a"), "a=2\n")
}
