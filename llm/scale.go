package llm

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math"
	"sync"

	"github.com/disintegration/imaging"
)

const (
	// scaledPixels is about the most that providers show to a model.
	scaledPixels = 4_000_000
	// maxDecodedPixels bounds memory, and admits the photos of a 50-megapixel camera.
	maxDecodedPixels = 52_000_000
	// maxDecodedSide bounds the filter's tables, which grow with the length of a side.
	maxDecodedSide = 65_535
)

// scaling lets one image at a time take up memory.
var scaling sync.Mutex

// FitImage is like Image, but scales down an image that is over the limits. It then also returns a note, which
// tells the model so. An image within the limits is returned as it is, with an empty note.
func FitImage(data []byte) (block Block, note string, err error) {
	block, refusal := Image(data)
	config, format, err := imageHeader(data)
	if refusal == nil || err != nil {
		return block, "", refusal
	}
	if limit := pixelLimit(data, config, format); config.Width > limit/config.Height || max(config.Width, config.Height) > maxDecodedSide {
		return Block{}, "", fmt.Errorf("%w (that is done for you only up to %d megapixels and %d pixels a side)", refusal, limit/1e6, maxDecodedSide)
	}
	scaling.Lock()
	defer scaling.Unlock()
	// The orientation must be applied, since the tag that holds it is not written again.
	original, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return Block{}, "", fmt.Errorf("the image is too large to send, and cannot be scaled: %w", err)
	}
	from := original.Bounds().Size()
	width, height := float64(from.X), float64(from.Y)
	for scale := min(1, math.Sqrt(scaledPixels/(width*height)), MaxImageSide/max(width, height)); ; scale *= 0.75 {
		to := image.Pt(max(int(width*scale), 1), max(int(height*scale), 1))
		encoded, err := encodeImage(imaging.Resize(original, to.X, to.Y, imaging.CatmullRom), format)
		if err != nil {
			return Block{}, "", err
		}
		if len(encoded) > MaxImageBytes {
			continue
		}
		block, err := Image(encoded)
		if to == from {
			return block, "[The image was too large to send, so it was compressed again, as one still picture.]", err
		}
		return block, fmt.Sprintf("[The image was too large to send, so it was scaled from %dx%d to %dx%d.]", from.X, from.Y, to.X, to.Y), err
	}
}

// pixelLimit is lower for the kinds of image that take more memory to decode.
func pixelLimit(data []byte, config image.Config, format string) int {
	const progressiveFrame = "\xff\xc2\x00"
	switch {
	case format == "jpeg" && bytes.Contains(data, []byte(progressiveFrame)):
		return maxDecodedPixels / 3
	case config.ColorModel == color.RGBA64Model, config.ColorModel == color.NRGBA64Model, config.ColorModel == color.CMYKModel:
		return maxDecodedPixels / 2
	}
	return maxDecodedPixels
}

// encodeImage prefers PNG, which keeps text sharp, unless the picture was a JPEG or is too large that way.
func encodeImage(picture *image.NRGBA, formerFormat string) ([]byte, error) {
	var out bytes.Buffer
	if formerFormat != "jpeg" {
		if err := imaging.Encode(&out, picture, imaging.PNG); err != nil || out.Len() <= MaxImageBytes {
			return out.Bytes(), err
		}
		out.Reset()
		// JPEG would make what is transparent black, and so hide black text.
		picture = imaging.Overlay(imaging.New(picture.Rect.Dx(), picture.Rect.Dy(), color.White), picture, image.Point{}, 1)
	}
	err := imaging.Encode(&out, picture, imaging.JPEG, imaging.JPEGQuality(85))
	return out.Bytes(), err
}
