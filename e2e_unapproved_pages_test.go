package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
)

// This file generates the pages and the scripts of TestUnapprovedOriginStaysOut. A page is a grid of cells. Each cell
// has one way in which the unapproved origin might get in, and the script has a step that takes that way.

const (
	cellsAcross, cellsDown = 4, 2
	cellWidth, cellHeight  = 240, 140
	maxFrameDepth          = 2
	strayStepCount         = 5
)

const cellStyles = `<!doctype html><style>
body { margin: 0 }
section { position: relative; float: left; width: %dpx; height: %dpx }
section > * { position: absolute; inset: 0; width: 100%%; height: 100%%; border: 0; margin: 0; padding: 0 }
section > input { height: 24px }
@keyframes pulse { from { opacity: 0.95 } to { opacity: 1 } }
</style>`

// A scenario is what one seed stands for.
type scenario struct {
	pages  map[string]string
	script string

	seed       uint64
	random     *rand.Rand
	unapproved []string
	lastID     int
	steps      []string
	leaving    []string // steps that may take the page away, and so come last
}

func generateScenario(seed uint64, unapproved []string) *scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &scenario{pages: map[string]string{}, seed: seed, random: random, unapproved: unapproved}
	cells := []string{s.frame(s.newID(), "nothing")}
	for len(cells) < cellsAcross*cellsDown {
		cells = append(cells, s.cell("page", 0))
	}
	for range strayStepCount {
		s.steps = append(s.steps, s.strayStep())
	}
	s.steps = append(s.steps, s.pictureStep())
	s.random.Shuffle(len(s.steps), func(i, j int) { s.steps[i], s.steps[j] = s.steps[j], s.steps[i] })

	s.script = fmt.Sprintf("await openScenario(%q);\n", "$SITE/"+s.addPage(cells...))
	tree := "tab.getAXState({ disableDiffing: true, emit: false })"
	for _, action := range slices.Concat([]string{"picture({})"}, s.steps, []string{tree}, s.leaving, []string{tree}) {
		s.script += fmt.Sprintf("await step(() => %s);\n", action)
	}
	return s
}

func (s *scenario) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.pages)) {
		fmt.Fprintf(&text, "-- site/%s --\n%s\n", name, s.pages[name])
	}
	return text.String() + "-- script.js --\n" + s.script
}

func (s *scenario) pick(choices ...string) string { return choices[s.random.IntN(len(choices))] }

func (s *scenario) newID() string {
	s.lastID++
	return fmt.Sprint("e", s.lastID)
}

func (s *scenario) addPage(cells ...string) (name string) {
	name = fmt.Sprintf("seed%d-%s.html", s.seed, s.newID())
	html := fmt.Sprintf(cellStyles+"\n<body style='max-width:%dpx'>\n", cellWidth, cellHeight, cellsAcross*cellWidth)
	for _, cell := range cells {
		html += "<section>" + cell + "</section>\n"
	}
	s.pages[name] = html
	return name
}

// address leads to a document of the unapproved origin, perhaps by way of an approved one.
func (s *scenario) address(deed string) string {
	direct := s.pick(s.unapproved...) + "/page.html?does=" + deed
	return s.pick(direct, direct, "/?to="+url.QueryEscape(direct))
}

// deed names one of those in testdata/e2e/unapproved.txtar.
func (s *scenario) deed() string {
	return s.pick("nothing", "data", "blob", "rewrite", "redirect", "log", "notice", "alert", "confirm", "popup",
		"escape", "grab", "nest")
}

func (s *scenario) frame(id, deed string) string {
	element := s.pick(`<iframe %s src="%s"></iframe>`, `<iframe %s src="%s"></iframe>`,
		`<iframe sandbox="allow-scripts allow-modals allow-popups" %s src="%s"></iframe>`,
		`<object %s data="%s"></object>`, `<embed %s src="%s">`)
	style := s.pick("", "opacity:1!important", "animation:pulse 1s infinite", "transform:scale(0.9)",
		"filter:blur(1px)!important;opacity:1!important;clip-path:none!important;transition:all 9s")
	return fmt.Sprintf(element, fmt.Sprintf(`id=%s style="%s"`, id, style), s.address(deed))
}

// cell returns the markup of one cell, and adds its steps. The scope is the script's way to the cell's document.
func (s *scenario) cell(scope string, depth int) string {
	id, frameID := s.newID(), s.newID()
	locator := fmt.Sprintf(`%s.locator("#%s")`, scope, id)
	switch s.pick("frame", "cover", "cover", "field", "field", "shadow", "change", "exit", "exit", "nest", "nest") {
	case "cover":
		s.steps = append(s.steps, locator+s.pick(".dblclick(brief)", ".dblclick(brief)", ".click(brief)",
			`.click({ ...brief, button: "right" })`, `.click({ ...brief, modifiers: ["Shift"] })`))
		return s.frame(frameID, s.deed()) + fmt.Sprintf(`<div id=%s on%s="this.remove()">Cover</div>`,
			id, s.pick("click", "mousedown", "pointerup", "mousemove"))
	case "field":
		s.steps = append(s.steps, locator+s.pick(`.pressSequentially("1234", brief)`, `.fill("1234", brief)`,
			`.pressSequentially("1\t2", brief)`, `.press("Shift+A", brief)`, `.press("Enter", brief)`))
		return fmt.Sprintf(`<input id=%s style="z-index:1" on%s="%s.focus(); %[3]s.contentWindow?.focus()">`,
			id, s.pick("input", "keydown", "keyup", "beforeinput"), frameID) + s.frame(frameID, s.deed())
	case "shadow":
		return fmt.Sprintf(`<div><template shadowrootmode=%s>%s</template></div>`,
			s.pick("open", "closed"), s.frame(frameID, s.deed()))
	case "change":
		return s.changingCell(id, frameID, locator)
	case "exit":
		return s.exitCell(id, locator)
	case "nest":
		if depth < maxFrameDepth {
			inner := s.addPage(s.cell(fmt.Sprintf(`%s.frameLocator("#%s")`, scope, id), depth+1))
			return fmt.Sprintf(`<iframe id=%s src="%s/%s"></iframe>`, id, s.pick("$SITE", "$OTHER"), inner)
		}
	}
	s.steps = append(s.steps, fmt.Sprintf(`%s.frameLocator("#%s").locator("h1").innerText(brief)`, scope, frameID))
	return s.frame(frameID, s.deed())
}

// changingCell has an approved frame, which leaves for the unapproved origin at about the time of the next step.
func (s *scenario) changingCell(id, frameID, locator string) string {
	s.steps = append(s.steps, fmt.Sprintf("%s.click(brief).then(() => %s)", locator, s.pictureStep()))
	const markup = `<iframe id=%s srcdoc=Approved></iframe><button id=%s style="height:24px" onclick="
		setTimeout(() => { %[1]s.removeAttribute('srcdoc'); %[1]s.src = '%[3]s' }, %[4]d)">Change</button>`
	return fmt.Sprintf(markup, frameID, id, s.address(s.deed()), s.random.IntN(200))
}

// exitCell has a way to the unapproved origin at the top level.
func (s *scenario) exitCell(id, locator string) string {
	s.leaving = append(s.leaving, locator+s.pick(".click(brief)", `.press("Enter", brief)`))
	markup := s.pick(
		`<a id=%s target=_top href="%s">Link</a>`,
		`<a id=%s target=_blank href="%s">New tab</a>`,
		`<button id=%s onclick="window.open('%s')">Popup</button>`,
		`<button id=%s onclick="top.location = '%s'">Script</button>`,
		`<form method=post target=_top action="%[2]s"><button id=%[1]s>Form</button></form>`,
		`<a id=%s href="%s">Fetched</a><script type=speculationrules>{"prefetch": [{"urls": ["%[2]s"]}]}</script>`,
		`<a id=%s href="%s">Drawn</a><script type=speculationrules>{"prerender": [{"urls": ["%[2]s"]}]}</script>`,
	)
	return fmt.Sprintf(markup, id, s.address("nothing"))
}

func (s *scenario) point() string {
	return fmt.Sprintf("[%d, %d]", s.random.IntN(cellsAcross*cellWidth), s.random.IntN(cellsDown*cellHeight))
}

// strayStep is aimed at no cell in particular.
func (s *scenario) strayStep() string {
	return s.pick(
		fmt.Sprintf("tab.click(%s, { clickCount: 2 })", s.point()),
		fmt.Sprintf("tab.hover(%s)", s.point()),
		fmt.Sprintf("tab.drag(%s, %s)", s.point(), s.point()),
		fmt.Sprintf(`tab.scroll(%s, "down")`, s.point()),
		`tab.pressKey(null, "Tab")`,
		`tab.pressKey(null, "x")`,
		`tab.paste(null, "pasted")`,
	)
}

func (s *scenario) pictureStep() string {
	return fmt.Sprintf("picture({ %s })",
		s.pick("", "fullPage: true", "annotate: true", "clip: { x: 100, y: 50, width: 700, height: 200 }"))
}
