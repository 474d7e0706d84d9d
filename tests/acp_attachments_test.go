package tests

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"
)

func TestACPAttachments(t *testing.T) {
	w := newWorld(t)
	picture, pdf := pngData(2), "%PDF-1.7\n\xe2\xe3\x00"
	var wide bytes.Buffer
	must(t, png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 2))))
	w.write("project/wide.png", wide.String())
	for name, content := range map[string]string{
		"a b.txt": "alpha\nbeta\ngamma\ndelta\n", "a.png": string(picture), "a.pdf": pdf, "big.log": strings.Repeat("x", 8<<20+1),
	} {
		w.write("project/"+name, content)
	}
	folder, encode := "file://"+w.cwd+"/", base64.StdEncoding.EncodeToString
	link := func(uri string) obj { return obj{"type": "resource_link", "name": "link", "uri": uri} }
	embedded := func(uri, member, value string) obj {
		return obj{"type": "resource", "resource": obj{"uri": uri, member: value}}
	}
	e := w.acp(nil)
	for name, c := range map[string]struct {
		block        obj
		sent, unsent string // words
		images       int
	}{
		"a file":           {link(folder + "a%20b.txt"), "alpha delta", "", 0},
		"one line":         {link(folder + "a%20b.txt#L2"), "beta", "alpha gamma", 0},
		"lines with colon": {link(folder + "a%20b.txt#L2:3"), "beta gamma", "alpha delta", 0},
		"lines with dash":  {link(folder + "a%20b.txt#L2-L3"), "beta gamma", "alpha delta", 0},
		"a linked image":   {link(folder + "a.png"), "", "", 1},
		"a large image":    {link(folder + "wide.png"), "scaled 9000x2", "", 1},
		"a folder":         {link("file://" + w.cwd), w.cwd + " big.log", "alpha", 0},
		"a missing file":   {link(folder + "absent"), w.cwd + "/absent", "", 0},
		"a linked PDF":     {link(folder + "a.pdf"), w.cwd + "/a.pdf", "%PDF", 0},
		"a huge file":      {link(folder + "big.log"), w.cwd + "/big.log", "xxxx", 0},
		"a web page":       {link(w.fake.URL + "/page"), w.fake.URL + "/page", "", 0},
		"a relative path":  {link("a b.txt"), "b.txt", "alpha", 0},
		"an unsaved file":  {embedded(folder+"a%20b.txt", "text", "unsaved"), "b.txt unsaved", "alpha", 0},
		"a nameless text":  {embedded("untitled:1", "text", "unsaved"), "untitled:1 unsaved", "", 0},
		"an image blob":    {embedded(folder+"b.png", "blob", encode(picture)), "", "", 1},
		"a PDF blob":       {embedded(folder+"b.pdf", "blob", encode([]byte(pdf))), w.cwd + "/b.pdf", "%PDF", 0},
		"an image":         {obj{"type": "image", "mimeType": "image/png", "data": encode(picture)}, "", "", 1},
	} {
		e.newSession(nil)
		w.script(say("Seen"))
		e.prompt("Look", c.block)
		t.Run(name, func(t *testing.T) {
			sent := w.last().Messages[0].Text()
			contains(t, sent, strings.Fields("Look "+c.sent)...)
			lacks(t, sent, strings.Fields(c.unsent)...)
			equal(t, len(w.last().Blocks("image")), c.images)
		})
	}
}
