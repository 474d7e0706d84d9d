package tests

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func fetch(url string) []string { return tool("fetch", obj{"url": url}) }

func site(w http.ResponseWriter, r *http.Request) {
	send := func(kind, body string) {
		w.Header().Set("Content-Type", kind)
		io.WriteString(w, body)
	}
	switch r.URL.Path {
	case "/go":
		http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	case "/docs/page":
		send("text/html", `<title>T</title><style>p{}</style><script>alert(1)</script><nav>Menu</nav><h1>Title</h1><p>a_b &amp; 日本 <a href="next">more</a>
			<img src="data:image/png;base64,AAAA"><pre><code>if x &lt; 1 {}</code></pre><table><tr><th>k<th>v<tr><td>1<td>2</table>`)
	case "/sjis":
		send("text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b")
	case "/latin":
		send("text/plain; charset=iso-8859-1", "caf\xe9")
	case "/json":
		send("application/json", `{"a":"<b>é</b>"}`)
	case "/image":
		send("image/png", string(pngData(8)))
	case "/long":
		for i := range 4000 {
			fmt.Fprintln(w, "行", i)
		}
	case "/endless":
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain")
		for out, line := gzip.NewWriter(w), []byte(strings.Repeat("x\n", 1<<15)); r.Context().Err() == nil; {
			out.Write(line)
			out.Flush()
		}
	default:
		http.Error(w, "Nothing here", http.StatusNotFound)
	}
}

func TestFetchGivesAPageAsText(t *testing.T) {
	w := newWorld(t)
	url := "http://" + w.serve(site)
	s := w.worker("full", deny)
	page := s.do("ok", fetch(url+"/docs/page"))
	contains(t, page, "# Title", "a_b &", "[more]("+url+"/docs/next)", "```\nif x < 1 {}\n```", "| 1 | 2 |")
	lacks(t, page, "alert", "p{}", "Menu", "AAAA")
	equal(t, s.do("ok", fetch(url+"/sjis")), "日本")
	equal(t, s.do("ok", fetch(url+"/latin")), "café")
	equal(t, s.do("ok", fetch(url+"/json")), `{"a":"<b>é</b>"}`)
	for path, want := range map[string]string{"/image": "not text", "/other": "Nothing here\n[HTTP status 404.]", "/loop": "redirects", "/go?to=file:///a": "not an http"} {
		contains(t, s.do("error", fetch(url+path)), want)
	}
	contains(t, s.do("ok", fetch(url+"/endless")), "of 5242880.")
	contains(t, s.do("ok", tool("fetch", obj{"url": url + "/endless", "offset": 5242000})), "first 5 MiB")

	whole, more := "", regexp.MustCompile(`\[More follows; continue with offset (\d+), of \d+.\]$`)
	for offset := "0"; offset != ""; {
		part := s.do("ok", tool("fetch", obj{"url": url + "/long", "offset": gjson.Parse(offset).Int()}))
		whole, offset = whole+more.ReplaceAllString(part, ""), append(more.FindStringSubmatch(part), "", "")[1]
		equal(t, len(part) < 16000, true)
	}
	equal(t, whole, get(t, url+"/long"))
}

func TestFetchAppliesTheHostRulesAtEveryRedirect(t *testing.T) {
	w := newWorld(t)
	w.configure("sandbox.allow_hosts = [\"listed.test\"]\n")
	in := w.internet(site)
	local := w.serve(func(http.ResponseWriter, *http.Request) { t.Error("a service of this machine was reached") })
	s := w.worker("workspace", deny)
	contains(t, s.do("ok", fetch("http://listed.test/go?to=/json")), `"a"`, "This is http://listed.test/json")
	for _, url := range []string{"http://other.test/json", "http://listed.test/go?to=http://other.test/json", "http://listed.test/go?to=http://" + local, "http://listed.test@other.test/"} {
		s.do("denied", fetch(url))
	}
	lacks(t, in.reached(), "other.test")
	s.on("tool/approve", func(gjson.Result) any { return obj{"decision": "allow", "option": "host", "save": true} })
	s.succeed(fetch("http://listed.test/go?to=http://other.test/json"), fetch("http://other.test/latin"))
	has(t, s.seen("tool/approve"), "#", "5")
	contains(t, w.read("home/.config/yoi/config.toml"), `allow_hosts = ["other.test", "listed.test"]`)
}
