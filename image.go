package main

import (
	"bytes"
	"image"
	"image/jpeg"
	_ "image/png" // for runtimes' screenshots

	"golang.org/x/image/draw"
)

// encodeShot returns a JPEG that no model or host refuses, and how much it was shrunk.
func encodeShot(picture image.Image) (data []byte, scale float64, err error) {
	width, height := float64(picture.Bounds().Dx()), float64(picture.Bounds().Dy())
	if scale = shotScale(width, height); scale < 1 {
		small := image.NewRGBA(image.Rect(0, 0, max(1, int(width*scale)), max(1, int(height*scale))))
		draw.BiLinear.Scale(small, small.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = small
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: shotQuality})
	return encoded.Bytes(), scale, err
}

// fitImage shrinks an encoded image that is too large, and leaves any other as it is.
func fitImage(data []byte) (fitted []byte, scale float64) {
	const maxPixels = 100 << 20 // beyond any screen, and more than is worth decoding
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(size.Width, size.Height) <= maxShotSide || size.Width*size.Height > maxPixels {
		return data, 1
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err == nil {
		if fitted, scale, err = encodeShot(picture); err == nil {
			return fitted, scale
		}
	}
	return data, 1
}

// Models are sent no image with a side above maxShotSide, and hosts refuse one.
const (
	maxShotSide = 2000
	shotQuality = 80
)

// shotScale is how much a screenshot of the given size has to shrink.
func shotScale(width, height float64) float64 { return min(1, maxShotSide/max(width, height, 1)) }
