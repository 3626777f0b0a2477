package main

import (
	"bytes"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// checkFonts asks fontconfig, through which a browser on Linux finds its fonts. It only warns, since the tree needs
// no font.
func (d *doctor) checkFonts() finding {
	if d.config.Browser.CDPURL != "" {
		return finding{Status: healthSkip, Detail: "the browser at cdp_url may have fonts of its own"}
	}
	var printed bytes.Buffer
	cmd := exec.Command("fc-list", "--format", "%{charset}\n")
	cmd.Env = inheritEnv(accountVars) // what the browser gets
	cmd.Stdout = &printed
	if err := runWithin(childStartAllowance, cmd); err != nil {
		return finding{Status: healthSkip, Detail: "fontconfig's fc-list cannot list them: " + err.Error()}
	}
	missing := systemsOutside(printed.String())
	if len(missing) == 0 {
		return okFinding("the common scripts and emoji each have one")
	}
	return warnFinding("screenshots show boxes for "+namesOfSystems(missing), d.machine.fontInstallAdvice(missing))
}

// systemsOutside returns the writing systems that are in none of fontconfig's ranges, such as "20-7e a0 4e00-9fa5".
func systemsOutside(ranges string) []writingSystem {
	missing := slices.Clone(writingSystems)
	for span := range strings.FieldsSeq(ranges) {
		from, to, _ := strings.Cut(span, "-")
		first, _ := strconv.ParseInt(from, 16, 32)
		last, _ := strconv.ParseInt(to, 16, 32)
		missing = slices.DeleteFunc(missing, func(system writingSystem) bool {
			sample, _ := utf8.DecodeRuneInString(system.Sample)
			return first <= int64(sample) && int64(sample) <= max(first, last)
		})
	}
	return missing
}
