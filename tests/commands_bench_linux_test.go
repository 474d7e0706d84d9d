package tests

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkCommandTurn times a turn of one command through the real binary, in an empty folder and in a copy of Go's
// source. The difference is what the snapshots cost.
func BenchmarkCommandTurn(b *testing.B) {
	for _, folder := range [][2]string{{"empty", "mkdir src; touch src/go.mod"}, {"go", `cp -rL "$(go env GOROOT)"/{src,test,api,doc,lib,misc} .; chmod -R u+w .`}} {
		w := newWorld(b)
		size := w.sh(folder[1] + "; sync; echo $(find . -type f | wc -l) files, $(du -sh | cut -f1)")
		s := w.worker("workspace", allow)
		turn := func(call []string) {
			w.script(use(call...))
			s.send("Go")
		}
		turn(tool("read", obj{"path": "src/go.mod"}))
		began := time.Now()
		turn(shell("true"))
		fmt.Printf("The first command took %v in %s", time.Since(began), size)
		for _, call := range [][]string{tool("read", obj{"path": "src/go.mod"}), shell("true"), shell("echo >> src/go.mod")} {
			b.Run(fmt.Sprint(folder[0], "/", call), func(b *testing.B) {
				for b.Loop() {
					turn(call)
				}
			})
		}
	}
}
