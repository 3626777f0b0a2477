package main

import "embed"

//go:embed embed docs/*.md
var embedded embed.FS

// embeddedText joins the named files of embed/.
func embeddedText(names ...string) string {
	var text []byte
	for _, name := range names {
		data, err := embedded.ReadFile("embed/" + name)
		if err != nil {
			panic(err) // the names are constants
		}
		text = append(text, data...)
	}
	return string(text)
}
