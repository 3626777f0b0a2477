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
	header, _, err := image.DecodeConfig(bytes.NewReader(fitted))
	must(t, err)
	if header.Width != 2000 || header.Height != 50 || scale != 0.5 {
		t.Errorf("got %v at %v", header, scale)
	}
}
