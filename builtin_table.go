package main

import "slices"

// The kinds of object in the script API.
const (
	kindOfCua           objectKind = "cua"
	kindOfComputer      objectKind = "cua.computer"
	kindOfBrowsers      objectKind = "cua.browsers"
	kindOfAgent         objectKind = "agent"
	kindOfDocumentation objectKind = "agent.documentation"

	kindOfBrowser             objectKind = "browser"
	kindOfBrowserTabs         objectKind = "browser.tabs"
	kindOfBrowserUser         objectKind = "browser.user"
	kindOfBrowserCapabilities objectKind = "browser.capabilities"
	kindOfViewport            objectKind = "viewport"
	kindOfVisibility          objectKind = "visibility"

	kindOfApp             objectKind = "app"
	kindOfTab             objectKind = "tab"
	kindOfTabDev          objectKind = "tab.dev"
	kindOfTabClipboard    objectKind = "tab.clipboard"
	kindOfTabCapabilities objectKind = "tab.capabilities"
	kindOfJSDialog        objectKind = "jsDialog"

	kindOfPage         objectKind = "page"
	kindOfLocator      objectKind = "locator"
	kindOfFrameLocator objectKind = "frameLocator"
	kindOfDialog       objectKind = "dialog"
	kindOfFileChooser  objectKind = "fileChooser"
	kindOfDownload     objectKind = "download"
)

// operationTable is all that a script can ask of a tab or an app. The script's objects are made from it,
// and a test holds embed/skill/references/api.md to it.
func operationTable() []row {
	return slices.Concat(cuaRows(), browserRows(), surfaceRows(), tabRows(), pageRows(), locatorRows())
}

func of(kinds ...objectKind) []objectKind { return kinds }

// part is the function of a property that holds more methods for the same tab, as tab.dev does.
func part(kind objectKind) rowFunction {
	return returning(func(_ *call, whole reference, _ none) (handle, error) {
		return handle{Kind: kind, Ref: whole}, nil
	})
}

func cuaRows() []row {
	cua, computer, browsers := of(kindOfCua), of(kindOfComputer), of(kindOfBrowsers)
	return []row{
		{cua, acts, "createBrowserTab(browserId, url?, {emit, visible, sessionName})", returning(createBrowserTab)},
		{cua, observes, "getTab(tab, {browser, emit})", returning(getTab)},
		{cua, reads, "listTabs({browser, emit})", returning(printTabs)},
		{cua, reads, "getBrowser(id? or {id, url, extensionInstanceId})", returning(getBrowser)},
		{cua, reads, "listBrowsers({emit})", returning(printBrowsers)},
		{cua, acts, "requestAccess(url)", doing(requestAccess)},
		{cua, acts, "getApp(app or {app, windowId}, {emit})", returning(getApp)},
		{cua, reads, "listApps({emit})", returning(listApps)},
		{cua, reads, "listWindows({emit})", returning(listWindows)},
		{cua, reads, "getState({emit})", returning(getState)},
		{cua, reads, "initialize({emit})", returning(getState)},
		{cua, reads, "rewriteDocumentation()", doing(printManual)},
		{cua, builds, "lastUsed", returning(lastUsedSurface)},

		{cua, builds, "computer", part(kindOfComputer)},
		{computer, acts, "launch_app({app})", doing(launchApp)},
		{computer, builds, "target", returning(computerTarget)},

		{of(kindOfCua, kindOfAgent), builds, "browsers", part(kindOfBrowsers)},
		{browsers, reads, "list()", returning(listBrowsers)},
		{browsers, reads, "get(id?)", returning(getBrowser)},

		{of(kindOfAgent), builds, "documentation", part(kindOfDocumentation)},
		{of(kindOfDocumentation), reads, "get(topic?)", returning(readManual)},
	}
}

func browserRows() []row {
	browser, tabs, user := of(kindOfBrowser), of(kindOfBrowserTabs), of(kindOfBrowserUser)
	capabilities, viewport, visibility := of(kindOfBrowserCapabilities), of(kindOfViewport), of(kindOfVisibility)
	return []row{
		{browser, reads, "history({from, to, queries, limit})", returning(listVisits)},
		{browser, reads, "documentation()", returning(readManual)},
		{browser, reads, "nameSession(name)", doing(nameSession)},

		{browser, builds, "tabs", part(kindOfBrowserTabs)},
		{tabs, acts, "new()", returning(newBlankTab)},
		{tabs, reads, "get(tab)", returning(claimTab)},
		{tabs, reads, "list()", returning(listTabs)},
		{tabs, reads, "selected()", returning(selectedTab)},
		{tabs, acts, "finalize({keep})", doing(finalizeTabs)},

		{browser, builds, "user", part(kindOfBrowserUser)},
		{user, reads, "openTabs()", returning(listTabs)},
		{user, reads, "claimTab(tab)", returning(claimTab)},

		{browser, builds, "capabilities", part(kindOfBrowserCapabilities)},
		{capabilities, reads, "list()", returning(listCapabilities)},
		{capabilities, reads, "get(id)", returning(getCapability)},
		{viewport, acts, "set({width, height})", doing(setViewport)},
		{viewport, acts, "reset()", doing(resetViewport)},
		{visibility, reads, "get()", returning(getVisibility)},
		{visibility, reads, "set(visible)", returning(setVisibility)},
	}
}

func surfaceRows() []row {
	const (
		treeOptions  = "emit, disableDiffing, root, interactive"
		imageOptions = "annotate, fullPage, clip"
		bothOptions  = treeOptions + ", " + imageOptions
		clickOptions = "mouseButton, button, clickCount, key, modifiers, durationMs"
	)
	both, tab, app := of(kindOfTab, kindOfApp), of(kindOfTab), of(kindOfApp)
	return []row{
		{both, observes, "getAXState({" + treeOptions + ", keepBaseline})", returning(getAXState)},
		{both, observes, "find(pattern, {emit, limit})", returning(findLines)},
		{both, observes, "_search(pattern, {limit, name})", returning(searchForHelpers)},
		{app, observes, "getScreenshot({emit, annotate})", returning(getScreenshot)},
		{tab, observes, "getScreenshot({emit, " + imageOptions + "})", returning(getScreenshot)},
		{app, observes, "getAXStateAndScreenshot({" + treeOptions + "})", returning(getAXStateAndScreenshot)},
		{tab, observes, "getAXStateAndScreenshot({" + bothOptions + "})", returning(getAXStateAndScreenshot)},

		{both, acts, "click(target, {" + clickOptions + "})", doing(clickTarget)},
		{both, acts, "drag(from, to)", doing(dragBetween)},
		{both, acts, "scroll(target, direction, pages? or {pages, pixels})", returning(scrollTarget)},
		{both, acts, "performSecondaryAction(index, name)", doing(performSecondaryAction)},
		{both, acts, "setValue(index, value)", returning(setValue)},
		{both, acts, "typeText(index?, text)", returning(typeText)},
		{both, acts, "pressKey(index?, key, {durationMs})", doing(pressKey)},
		{both, acts, "paste(index?, text, {format})", returning(pasteInto)},
		{both, acts, "selectText(index, text, {prefix, suffix, selectionType})", doing(selectText)},
		{app, acts, "typeCharacters(text)", returning(typeCharacters)},
	}
}

func tabRows() []row {
	tab, dev, clipboard := of(kindOfTab), of(kindOfTabDev), of(kindOfTabClipboard)
	dialogs := of(kindOfJSDialog, kindOfDialog)
	return []row{
		{tab, navigates, "goto(url, {waitUntil, timeout})", doing(gotoURL)},
		{tab, navigates, "back({waitUntil, timeout})", doing(goBack)},
		{tab, navigates, "forward({waitUntil, timeout})", doing(goForward)},
		{tab, navigates, "reload({waitUntil, timeout, resubmit})", doing(reloadPage)},
		{tab, navigates, "close()", doing(closeTab)},
		{tab, observes, "url()", returning(readURL)},
		{tab, observes, "title()", returning(readTitle)},
		{tab, observes, "screenshot({annotate, fullPage, clip})", returning(takeScreenshot)},
		{tab, acts, "hover(target)", doing(hoverTarget)},
		{tab, acts, "setInputFiles(index, files)", doing(setInputFiles)},
		{tab, reads, "markHandoff()", doing(markTab)},
		{tab, reads, "markDeliverable()", doing(markTab)},

		{tab, observes, "getJsDialog()", returning(getJSDialog)},
		{dialogs, answers, "accept(text?)", doing(acceptDialog)},
		{dialogs, answers, "dismiss()", doing(dismissDialog)},

		{tab, builds, "dev", part(kindOfTabDev)},
		{dev, observes, "logs({levels, filter, limit})", returning(listLogs)},
		{dev, observes, "requests({filter, limit})", returning(listRequests)},

		{tab, builds, "clipboard", part(kindOfTabClipboard)},
		{clipboard, observes, "read()", returning(readClipboard)},
		{clipboard, observes, "readText()", returning(readClipboardText)},
		{clipboard, acts, "write(items)", doing(writeClipboard)},
		{clipboard, acts, "writeText(text)", doing(writeClipboardText)},

		{tab, builds, "capabilities", part(kindOfTabCapabilities)},
		{of(kindOfTabCapabilities), reads, "list()", returning(listTabCapabilities)},
		{of(kindOfTabCapabilities), reads, "get(id)", doing(getTabCapability)},
	}
}

func pageRows() []row {
	page, dialog, chooser, download := of(kindOfPage), of(kindOfDialog), of(kindOfFileChooser), of(kindOfDownload)
	return []row{
		{of(kindOfTab), builds, "playwright", part(kindOfPage)},
		{page, acts, "evaluate(fn, arg?, {timeout})", returning(evaluateInPage)},
		{page, observes, "domSnapshot()", returning(domSnapshot)},
		{page, waits, "waitForLoadState(state? or {state, timeout}, {timeout})", doing(waitForLoadState)},
		{page, waits, "waitForURL(url, {waitUntil, timeout})", doing(waitForURL)},
		{page, waits, "expectNavigation(action, {url, waitUntil, timeout})", returning(expectNavigation)},
		{page, waits, "waitForTimeout(ms)", doing(waitForTimeout)},

		{page, waits, "waitForEvent(event, {timeout})", returning(waitForEvent)},
		{chooser, builds, "isMultiple()", returning(chooserIsMultiple)},
		{chooser, acts, "setFiles(files, {timeout})", doing(setChooserFiles)},
		{download, builds, "path({timeout})", returning(downloadPath)},
		{download, builds, "suggestedFilename()", returning(downloadName)},

		{page, listens, "on(event, handler)", returning(addListener)},
		{page, listens, "once(event, handler)", returning(addListenerOnce)},
		{page, builds, "off(event, handler)", returning(removeListener)},
		{dialog, builds, "type()", returning(dialogType)},
		{dialog, builds, "message()", returning(dialogMessage)},
		{dialog, builds, "defaultValue()", returning(dialogDefaultValue)},
	}
}

func locatorRows() []row {
	const (
		filters      = "has, hasNot, hasText, hasNotText, visible"
		roleOptions  = "name, exact, checked, pressed, disabled, expanded, selected, level, includeHidden"
		clickOptions = "button, modifiers, force, timeout"
	)
	finders, locator := of(kindOfPage, kindOfLocator, kindOfFrameLocator), of(kindOfLocator)
	return []row{
		{finders, builds, "locator(selector, {" + filters + "})", returning(bySelector)},
		{finders, builds, "getByRole(role, {" + roleOptions + "})", returning(byRole)},
		{finders, builds, "getByText(text, {exact})", returning(byText)},
		{finders, builds, "getByLabel(text, {exact})", returning(byLabel)},
		{finders, builds, "getByPlaceholder(text, {exact})", returning(byPlaceholder)},
		{finders, builds, "getByTestId(text)", returning(byTestID)},
		{finders, builds, "frameLocator(selector)", returning(frameBySelector)},

		{locator, builds, "filter({" + filters + "})", returning(filterLocator)},
		{of(kindOfLocator, kindOfFrameLocator), builds, "first()", returning(firstMatch)},
		{of(kindOfLocator, kindOfFrameLocator), builds, "last()", returning(lastMatch)},
		{of(kindOfLocator, kindOfFrameLocator), builds, "nth(n)", returning(nthMatch)},
		{locator, builds, "and(other)", returning(bothLocators)},
		{locator, builds, "or(other)", returning(eitherLocator)},
		{locator, builds, "contentFrame()", returning(contentFrame)},

		{locator, acts, "click({clickCount, mouseButton, key, durationMs, " + clickOptions + "})", doing(clickTarget)},
		{locator, acts, "dblclick({" + clickOptions + "})", doing(doubleClickTarget)},
		{locator, acts, "hover({force, timeout})", doing(hoverTarget)},
		{locator, acts, "fill(value, {force, timeout})", returning(setValue)},
		{locator, acts, "type(text, {timeout})", returning(typeByKeys)},
		{locator, acts, "pressSequentially(text, {timeout})", returning(typeByKeys)},
		{locator, acts, "press(key, {durationMs, timeout})", doing(pressKey)},
		{locator, acts, "check({force, timeout})", returning(checkTarget)},
		{locator, acts, "uncheck({force, timeout})", returning(uncheckTarget)},
		{locator, acts, "setChecked(checked, {force, timeout})", returning(setChecked)},
		{locator, acts, "selectOption(values, {timeout})", returning(selectOption)},
		{locator, acts, "setInputFiles(files, {timeout})", doing(setInputFiles)},
		{locator, acts, "downloadMedia({timeout})", returning(downloadMedia)},
		{locator, acts, "evaluate(fn, arg?, {timeout})", returning(evaluateOnElement)},
		{locator, acts, "evaluateAll(fn, arg?, {timeout})", returning(evaluateOnAll)},

		{locator, reads, "count({timeout})", returning(readElement)},
		{locator, reads, "all()", returning(allMatches)},
		{locator, reads, "allTextContents({timeout})", returning(readElement)},
		{locator, reads, "innerText({timeout})", returning(readElement)},
		{locator, reads, "textContent({timeout})", returning(readElement)},
		{locator, reads, "inputValue({timeout})", returning(readElement)},
		{locator, reads, "getAttribute(name, {timeout})", returning(readElement)},
		{locator, reads, "isVisible({timeout})", returning(readElement)},
		{locator, reads, "isEnabled({timeout})", returning(readElement)},
		{locator, reads, "isChecked({timeout})", returning(readElement)},
		{locator, reads, "boundingBox({timeout})", returning(boundingBox)},
		{locator, waits, "waitFor({state, timeout})", doing(waitForElement)},
	}
}
