package tests

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

func zipped(pairs ...string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for i := 0; i < len(pairs); i += 2 {
		file, _ := archive.Create(pairs[i])
		io.WriteString(file, pairs[i+1])
	}
	archive.Close()
	return out.Bytes()
}

func tarred(pairs ...string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for i := 0; i < len(pairs); i += 2 {
		archive.WriteHeader(&tar.Header{Name: pairs[i], Mode: 0o644, Size: int64(len(pairs[i+1]))})
		io.WriteString(archive, pairs[i+1])
	}
	archive.Close()
	compressed.Close()
	return out.Bytes()
}

// registries serves one package, greet, as the registries of Go, npm and Python would.
func registries(w http.ResponseWriter, r *http.Request) {
	const module, wheel = "module example.test/greet\n", "greet-1.0-py3-none-any.whl"
	body, found := map[string][]byte{
		"/example.test/greet/@v/v1.0.0.info": []byte(`{"Version":"v1.0.0"}`),
		"/example.test/greet/@v/v1.0.0.mod":  []byte(module),
		"/example.test/greet/@v/v1.0.0.zip": zipped("example.test/greet@v1.0.0/go.mod", module,
			"example.test/greet@v1.0.0/greet.go", "package greet\n\nconst Word = \"hello\"\n"),
		"/greet": fmt.Appendf(nil, `{"name":"greet","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"greet","version":"1.0.0",`+
			`"dist":{"tarball":"https://%s/greet.tgz"}}}}`, r.Host),
		"/greet.tgz":     tarred("package/package.json", `{"name":"greet","version":"1.0.0"}`, "package/index.js", `module.exports = "hello"`),
		"/simple/greet/": []byte(`<html><a href="/` + wheel + `">` + wheel + `</a></html>`),
		"/" + wheel: zipped("greet.py", `word = "hello"`, "greet-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "greet-1.0.dist-info/RECORD", ""),
	}[r.URL.Path]
	if !found {
		w.WriteHeader(http.StatusNotFound)
	}
	w.Write(body)
}

func TestTaskFixTestAndCommit(t *testing.T) {
	w := newWorld(t)
	w.internet(registries)
	w.env = append(w.env, "GOPROXY=http://go.test", "GOSUMDB=off", "GOFLAGS=-modcacherw", "CGO_ENABLED=0")
	w.write("project/server/go.mod", "module server\n\ngo 1.22\n")
	w.write("project/server/server.go", `package server

import "net/http"

func Handle(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("helo")) }
`)
	w.write("project/server/server_test.go", `package server

import ("io"; "net/http"; "net/http/httptest"; "testing")

func TestHandle(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(Handle))
	defer s.Close()
	r, err := http.Get(s.URL)
	if err != nil { t.Fatal(err) }
	if body, _ := io.ReadAll(r.Body); string(body) != "hello" { t.Fatalf("got %s", body) }
}
`)
	w.asOrdinaryUser().needsSandbox("go", "git").sh(commitAll)
	w.slow = true // the standard library is compiled anew for this user
	s := w.worker("workspace", allow, obj{"cwd": "server"})
	test := shell("go test -vet=off ./...", obj{"timeout_seconds": 900})
	failure := s.do("error", test)
	contains(t, failure, "got helo")
	lacks(t, failure, "sandbox")
	s.succeed(shell("go get example.test/greet@v1.0.0"), edit("server.go", `import "net/http"`, `import ("net/http"; "example.test/greet")`),
		edit("server.go", `"helo"`, "greet.Word"), test, shell("git add -A && git commit -qm 'Fix the greeting'"))
	equal(t, w.sh("git status --short; git log -1 --format=%s; ls ~/go/pkg/mod/example.test"), "Fix the greeting\ngreet@v1.0.0\n")
	has(t, s.seen("tool/approve"), "#.options.0.label", `["Allow go.test"]`)
}

func TestTaskChangeStartAndCurl(t *testing.T) {
	w := newWorld(t)
	w.internet(registries)
	w.write("home/.npmrc", "registry=https://npm.test/\nstrict-ssl=false\naudit=false\nupdate-notifier=false\n")
	w.write("project/.gitignore", "node_modules\n")
	w.write("project/package.json", `{"scripts":{"start":"node app.js"}}`)
	w.write("project/app.js", `const s = require("http").createServer((_, r) => r.end("old")).listen(0, () => console.log("ready"))`)
	s := w.asOrdinaryUser().needsSandbox("npm", "curl").worker("workspace", allow)
	s.succeed(shell("npm install greet"), edit("app.js", `"old"`, `require("greet")`))
	_, port := s.startServer("npm start")
	contains(t, s.do("ok", tool("job", obj{"id": "1", "wait_seconds": 0})), "listens on port")
	inside := strings.Fields(strings.NewReplacer(",", " ", ".", " ").Replace(strings.Split(s.seen("tool/end").Get("3.content.0.text").Str, "on port ")[1]))[0]
	equal(t, s.do("ok", shell("curl -sS localhost:"+inside)), "hello")
	equal(t, get(t, "http://127.0.0.1:"+port), "hello")
	s.succeed(shell("rm -r node_modules && npm install --offline"))
	has(t, s.seen("tool/approve"), "#.options.0.label", `["Allow npm.test"]`)
}

func TestTaskRenameDeleteMoveAndUndo(t *testing.T) {
	t.Parallel()
	for name, git := range map[string]string{"with git": "git ", "without git": ""} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).asOrdinaryUser().needsSandbox("git")
			w.sh("mkdir -p pkg/old cmd; for i in $(seq 12); do echo OldName $i > pkg/f$i.go; done; echo OldName | tee a.go b.go pkg/old/x.go cmd/run; chmod +x cmd/run")
			if git != "" {
				w.sh(commitAll)
			}
			before := w.tree()
			s := w.worker("workspace", deny)
			s.succeed(edit("a.go", "OldName", "NewName"), edit("b.go", "OldName", "NewName"), write("docs/new/rename.md", "Renamed"),
				shell("sed -i s/OldName/NewName/ pkg/*.go a.go"), shell(git+"rm -r pkg/old"), shell(git+"mv cmd tools"), edit("tools/run", "OldName", "NewName"))
			has(t, s.call("session/changes", about()), "diffs.#", "18")
			has(t, s.rewind(withCommands), "restored.#", "18", "conflicts", "[]", "left", "[]", "uncovered", "[]")
			equal(t, w.tree(), before)
			has(t, s.seen("tool/approve"), "#", "0")
		})
	}
}

func TestPipInstallsFromARegistryOnThisMachine(t *testing.T) {
	w := newWorld(t).needsSandbox("python3")
	registry := w.serve(registries)
	w.configure(fmt.Sprintf("sandbox.allow_hosts = [%q]\n", registry))
	s := w.worker("workspace", deny)
	s.succeed(shell("python3 -m venv .venv && .venv/bin/pip --isolated install --disable-pip-version-check --index-url http://" + registry + "/simple greet"))
	equal(t, s.do("ok", shell(".venv/bin/python -c 'import greet; print(greet.word)'")), "hello\n")
}
