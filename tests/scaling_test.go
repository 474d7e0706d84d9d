package tests

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestALargeImageIsScaledWhereverItComesFrom(t *testing.T) {
	w := newWorld(t)
	var wide bytes.Buffer
	png.Encode(&wide, image.NewGray(image.Rect(0, 0, 16000, 10)))
	w.write("project/wide.png", wide.String())
	w.script(use("read", `{"path":"wide.png"}`, "lookup", `{}`), say("Seen"))
	s := w.editor(obj{}, obj{"tools": lookup})
	s.on("tool/call", func(gjson.Result) any { return obj{"content": []obj{imagePart(wide.Bytes())}} })
	s.send([]obj{imagePart(wide.Bytes()), {"type": "file", "path": "wide.png"}})
	equal(t, strings.Count(w.last().Body, `"image/png"`), 4)
	equal(t, strings.Count(w.last().Body, "scaled from 16000x10 to 8000x5"), 4)
}

func TestACPScalesALinkedImage(t *testing.T) {
	w := newWorld(t)
	var wide bytes.Buffer
	png.Encode(&wide, image.NewGray(image.Rect(0, 0, 16000, 10)))
	w.write("project/wide.png", wide.String())
	e := w.acp(nil)
	e.newSession(nil)
	e.prompt("Look", obj{"type": "resource_link", "name": "link", "uri": "file://" + w.path("project/wide.png")})
	contains(t, w.last().Body, "scaled from 16000x10")
}
