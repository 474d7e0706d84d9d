package mcp

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestALargeImageIsScaled(t *testing.T) {
	var wide bytes.Buffer
	png.Encode(&wide, image.NewGray(image.Rect(0, 0, 16000, 10)))
	got := convert(&sdk.CallToolResult{Content: []sdk.Content{&sdk.ImageContent{Data: wide.Bytes()}}}, strings.Clone).Content
	if len(got) != 2 || !strings.Contains(got[0].Text, "scaled from 16000x10") || got[1].MediaType != "image/png" {
		t.Error(got)
	}
}
