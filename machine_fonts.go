package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A browser draws boxes for text in a script that the machine has no font for. A bare server has few fonts.

// A writingSystem is a script whose fonts are often missing.
type writingSystem struct {
	Name string `json:"name"`
	// Property is the Unicode property of its characters, as a regular expression names it.
	Property string `json:"property"`
	// Sample is a character that every font for it has.
	Sample string `json:"sample"`

	fonts fontGroup
}

// A fontGroup is a part of the Noto fonts that systems have a package for.
type fontGroup int

const (
	coreFonts fontGroup = iota
	cjkFonts
	emojiFonts
)

var writingSystems = []writingSystem{
	{"Chinese characters", "Script=Han", "中", cjkFonts},
	{"Japanese hiragana", "Script=Hiragana", "の", cjkFonts},
	{"Japanese katakana", "Script=Katakana", "ン", cjkFonts},
	{"Korean", "Script=Hangul", "한", cjkFonts},
	{"Arabic", "Script=Arabic", "ع", coreFonts},
	{"Armenian", "Script=Armenian", "ա", coreFonts},
	{"Bengali", "Script=Bengali", "ক", coreFonts},
	{"Cyrillic", "Script=Cyrillic", "ж", coreFonts},
	{"Devanagari", "Script=Devanagari", "क", coreFonts},
	{"Ethiopic", "Script=Ethiopic", "አ", coreFonts},
	{"Georgian", "Script=Georgian", "ა", coreFonts},
	{"Greek", "Script=Greek", "λ", coreFonts},
	{"Gujarati", "Script=Gujarati", "ક", coreFonts},
	{"Gurmukhi", "Script=Gurmukhi", "ਕ", coreFonts},
	{"Hebrew", "Script=Hebrew", "ש", coreFonts},
	{"Kannada", "Script=Kannada", "ಕ", coreFonts},
	{"Khmer", "Script=Khmer", "ក", coreFonts},
	{"Lao", "Script=Lao", "ກ", coreFonts},
	{"Malayalam", "Script=Malayalam", "ക", coreFonts},
	{"Myanmar", "Script=Myanmar", "က", coreFonts},
	{"Odia", "Script=Oriya", "କ", coreFonts},
	{"Sinhala", "Script=Sinhala", "ක", coreFonts},
	{"Tamil", "Script=Tamil", "க", coreFonts},
	{"Telugu", "Script=Telugu", "క", coreFonts},
	{"Thai", "Script=Thai", "ก", coreFonts},
	{"Tibetan", "Script=Tibetan", "ཀ", coreFonts},
	{"emoji", "Emoji_Presentation", "🚀", emojiFonts},
}

func namesOfSystems(systems []writingSystem) string {
	var names []string
	for _, system := range systems {
		names = append(names, system.Name)
	}
	return strings.Join(names, ", ")
}

// fontInstallAdvice says how the fonts for some writing systems are installed here.
func (m machine) fontInstallAdvice(missing []writingSystem) string {
	managers := []struct {
		file, installCommand string
		packages             [3]string // by fontGroup
	}{
		{"usr/bin/apt-get", "sudo apt-get install",
			[3]string{"fonts-noto-core", "fonts-noto-cjk", "fonts-noto-color-emoji"}},
		{"usr/bin/dnf", "sudo dnf install",
			[3]string{"default-fonts-other-sans", "default-fonts-cjk-sans", "default-fonts-core-emoji"}},
		{"usr/bin/pacman", "sudo pacman -S", [3]string{"noto-fonts", "noto-fonts-cjk", "noto-fonts-emoji"}},
		{"sbin/apk", "apk add", [3]string{"font-noto-all", "font-noto-cjk", "font-noto-emoji"}},
	}
	// A browser that is running may not notice new fonts.
	const restart = ", and then run `cuad stop`"
	for _, manager := range managers {
		if !exists(filepath.Join(m.root, manager.file)) {
			continue
		}
		packages := map[string]bool{}
		for _, system := range missing {
			packages[manager.packages[system.fonts]] = true
		}
		names := strings.Join(slices.Sorted(maps.Keys(packages)), " ")
		return "install fonts with `" + manager.installCommand + " " + names + "`" + restart
	}
	return "install the Noto fonts for them" + restart
}
