package main

import "fmt"

// The browser's warnings, such as that of a certificate, are error pages, with buttons and keys that lead past them.
// So an error page can be read, but gets no input and runs no script of an agent's.

// checkActionLocked fails if a frame shows an error page.
func (f *frame) checkActionLocked(t *tab) error {
	if !f.isErrorPage {
		return nil
	}
	return fmt.Errorf("tab %s shows an error or a warning of the browser's own in place of %s, and only a person may "+
		"act on that; leave it with goto(), back() or reload(). If it warns of a certificate, %s",
		t.id, shownAddress(f.site, false), certificateAdvice)
}

const certificateAdvice = "have the user trust its issuer, " +
	"or for a test server add its key with --ignore-certificate-errors-spki-list to browser.args"
