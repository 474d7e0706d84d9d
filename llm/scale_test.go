package llm

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
)

func asPNG(picture image.Image) []byte {
	var out bytes.Buffer
	(&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	return out.Bytes()
}

func fitted(t *testing.T, data []byte, mediaType, wantNote string) image.Image {
	t.Helper()
	block, note, err := FitImage(data)
	if err != nil || block.MediaType != mediaType || !strings.Contains(note, wantNote) {
		t.Fatalf("got %q, %q, %v", block.MediaType, note, err)
	}
	sent, _ := base64.StdEncoding.DecodeString(block.Data)
	picture, _, err := image.Decode(bytes.NewReader(sent))
	if err != nil || len(sent) > MaxImageBytes {
		t.Fatal(len(sent), err)
	}
	return picture
}

func isLight(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 200 }

func TestARetinaScreenshotIsScaled(t *testing.T) {
	screenshot := image.NewNRGBA(image.Rect(0, 0, 2880, 1800))
	rand.NewChaCha8([32]byte{}).Read(screenshot.Pix[len(screenshot.Pix)*2/3:])
	picture := fitted(t, asPNG(screenshot), "image/jpeg", "from 2880x1800 to 2529x1581")
	if !isLight(picture.At(0, 0)) {
		t.Error("what was transparent is not white")
	}
	fitted(t, asPNG(image.NewGray(image.Rect(0, 0, 1, 16000))), "image/png", "to 1x8000")
}

func TestAnImageWithinTheLimitsIsUntouched(t *testing.T) {
	data := asPNG(image.NewGray(image.Rect(0, 0, 3000, 2000)))
	if block, note, err := FitImage(data); err != nil || note != "" || block.Data != base64.StdEncoding.EncodeToString(data) {
		t.Error(note, err)
	}
}

func TestAScaledPhotoStaysUpright(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 16000, 40))
	draw.Draw(photo, image.Rect(0, 0, 8000, 40), image.White, image.Point{}, draw.Src)
	var out bytes.Buffer
	jpeg.Encode(&out, photo, nil)
	const turnClockwise = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	picture := fitted(t, slices.Insert(out.Bytes(), 2, []byte(turnClockwise)...), "image/jpeg", "from 40x16000 to 20x8000")
	if !isLight(picture.At(10, 100)) || isLight(picture.At(10, 7900)) {
		t.Error("the left of the photo is not at the top")
	}
}

func TestImagesThatCannotBeScaled(t *testing.T) {
	claiming := func(width, height uint32) []byte {
		data := asPNG(image.NewGray(image.Rect(0, 0, 1, 1)))
		binary.BigEndian.PutUint32(data[16:], width)
		binary.BigEndian.PutUint32(data[20:], height)
		binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
		return data
	}
	var bitmap bytes.Buffer
	bmp.Encode(&bitmap, image.NewGray(image.Rect(0, 0, 1, 1)))
	for want, data := range map[string][]byte{
		"is 30000x30000": claiming(30000, 30000), "is 50000000x1": claiming(50_000_000, 1), "cannot be scaled": claiming(9000, 9), "not a PNG": bitmap.Bytes(),
	} {
		if _, _, err := FitImage(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
