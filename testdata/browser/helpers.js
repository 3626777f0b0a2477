// The names that a test's script can use beside the product's own.

var say = console.log;
var once = { timeoutMs: 0 };
var patient = { timeoutMs: 30000 };

/** Closes the session's tabs and opens a new one, which becomes `tab`. Its locators are `page`. */
var visit = async (url) => {
  await (await cua.getBrowser()).tabs.finalize();
  globalThis.tab = await cua.createBrowserTab("1", url, { emit: false });
  globalThis.page = tab.playwright;
  if (!(await tab.getJsDialog())) await page.waitForLoadState(patient);
};

/** Returns the index of the nth line of the tab's tree that matches. */
var n = async (pattern, nth = 0) => {
  const found = await tab.find(pattern, { emit: false });
  if (found[nth]) return found[nth].n;
  const tree = await tab.getAXState({ emit: false, disableDiffing: true });
  throw new Error(`no line matches ${pattern} in\n${tree}`);
};

/**
 * Checks that an action fails with a message that matches, and prints the message. The errors that the engine throws
 * for a mistake in the test, such as a misspelt name, never count as a refusal.
 */
var refused = async (action, pattern) => {
  if (!(pattern instanceof RegExp) || pattern.test("")) throw new Error("refused needs a pattern for the message");
  const mistake = /^ReferenceError|^TypeError: (.*not a function|cannot (read|set) property|.*not iterable)/;
  try {
    await action;
  } catch (error) {
    if (mistake.test(String(error))) throw error;
    if (!pattern.test(error.message)) throw new Error(`want a refusal that matches ${pattern}, got: ${error.message}`);
    return say("refused: " + error.message);
  }
  throw new Error(`that was not refused with ${pattern}`);
};

/** Returns the name of the colour at a point of a screenshot or, without a point, the screenshot's size. */
var pixel = (shot, x, y) =>
  page.evaluate(
    async ([bytes, x, y]) => {
      const image = await createImageBitmap(new Blob([Uint8Array.fromBase64(bytes)]));
      if (x === null) return image.width + "x" + image.height;
      const pen = new OffscreenCanvas(1, 1).getContext("2d");
      pen.drawImage(image, -x, -y);
      const [red, green, blue] = pen.getImageData(0, 0, 1, 1).data;
      const colours = ["black", "blue", "green", "cyan", "red", "magenta", "yellow", "white"];
      return colours[(red >> 7) * 4 + (green >> 7) * 2 + (blue >> 7)];
    },
    [shot.toBase64(), x ?? null, y],
  );
