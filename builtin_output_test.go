package main

import (
	"errors"
	"testing"
)

func TestImagesOfOneCallAreBounded(t *testing.T) {
	out := &transcript{}
	image := append([]byte("GIF89a"), make([]byte, maxMedia/2)...)
	must(t, out.attach(image))
	if err := out.attach(image); !errors.Is(err, errTooMuchMedia) {
		t.Errorf("the second image gives %v", err)
	}
	out.takeResult("", "", &masker{})
	must(t, out.attach(image))
}
