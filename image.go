package main

import (
	"bytes"
	"image"
	"image/jpeg"
	_ "image/png" // A runtime's screenshot may be a PNG.

	"golang.org/x/image/draw"
)

// A screenshot is shrunk to a size that every model and every agent host takes.

const (
	// maxShotSide is in pixels. No model is sent an image with a longer side, and agent hosts refuse one.
	maxShotSide = 2000
	// shotQuality is on JPEG's scale from 1 to 100.
	shotQuality = 80
	// maxDecodedPixels is beyond any screen. A larger image is not worth the memory to decode it.
	maxDecodedPixels = 100 << 20
)

// shotScale returns the factor by which a screenshot of the given size has to shrink, or 1 if it fits.
func shotScale(width, height float64) float64 {
	longerSide := max(width, height)
	if longerSide <= maxShotSide {
		return 1
	}
	return maxShotSide / longerSide
}

// encodeShot returns a JPEG that fits, and the factor by which it was shrunk.
func encodeShot(picture image.Image) (data []byte, scale float64, err error) {
	width := float64(picture.Bounds().Dx())
	height := float64(picture.Bounds().Dy())
	scale = shotScale(width, height)
	if scale < 1 {
		small := image.NewRGBA(image.Rect(0, 0, max(1, int(width*scale)), max(1, int(height*scale))))
		draw.BiLinear.Scale(small, small.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = small
	}
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: shotQuality})
	return encoded.Bytes(), scale, err
}

// fitImage shrinks an encoded image that is too large. One that fits, or cannot be shrunk, comes back as it is.
func fitImage(data []byte) (fitted []byte, scale float64) {
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || max(header.Width, header.Height) <= maxShotSide || header.Width*header.Height > maxDecodedPixels {
		return data, 1
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return data, 1
	}
	fitted, scale, err = encodeShot(picture)
	if err != nil {
		return data, 1
	}
	return fitted, scale
}
