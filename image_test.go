package main

import (
	"bytes"
	"image"
	"image/png"
	"testing"
)

func TestOversizedImageIsShrunk(t *testing.T) {
	var large bytes.Buffer
	must(t, png.Encode(&large, image.NewGray(image.Rect(0, 0, 4000, 100))))
	fitted, scale := fitImage(large.Bytes())
	if size, _, err := image.DecodeConfig(bytes.NewReader(fitted)); err != nil || size.Width != 2000 || size.Height != 50 || scale != 0.5 {
		t.Errorf("got %v at %v: %v", size, scale, err)
	}
}
