package llm

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // three of the formats that models take
	_ "image/jpeg"
	_ "image/png"
	"slices"

	_ "golang.org/x/image/webp" // and the fourth
)

// The limits on an image, which every provider accepts.
const (
	MaxImageBytes = 5 << 20 * 3 / 4 // 5 MiB in base64
	MaxImageSide  = 8000
	// MaxImages is for one request. Past it, some providers take only small images.
	MaxImages = 20
)

// Image returns an image block, with the media type that the bytes really have. It refuses what a provider
// would, because one bad image in a history fails every later call.
func Image(data []byte) (Block, error) {
	if len(data) > MaxImageBytes {
		return Block{}, fmt.Errorf("the image has %d bytes and the limit is %d; scale it down", len(data), MaxImageBytes)
	}
	config, format, err := imageHeader(data)
	if err != nil {
		return Block{}, err
	}
	if max(config.Width, config.Height) > MaxImageSide {
		return Block{}, fmt.Errorf("the image is %dx%d and the limit is %d pixels a side; scale it down", config.Width, config.Height, MaxImageSide)
	}
	return Block{Type: BlockImage, MediaType: "image/" + format, Data: base64.StdEncoding.EncodeToString(data)}, nil
}

// imageHeader checks the format by name, since any package in the program may register others.
func imageHeader(data []byte) (image.Config, string, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || min(config.Width, config.Height) < 1 || !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format) {
		return config, "", errors.New("the data is not a PNG, JPEG, GIF or WebP image")
	}
	return config, format, nil
}
