// `tab.playwright`. A locator is a list of steps, which the page resolves anew at each use.

/** @typedef {{kind: string, [field: string]: unknown}} Step */
/** @typedef {{has?: Locator, hasNot?: Locator, hasText?: string | RegExp, hasNotText?: string | RegExp, visible?: boolean}} Filter */
/** @typedef {string | RegExp} Text */

/** @param {unknown} code a function, or an expression @param {unknown} arg @param {Options} [options] */
function evaluation(code, arg, options) {
  return { ...options, source: String(code), isFunction: typeof code === "function", arg };
}

/** @param {{value?: unknown}} evaluated */
const valueOf = (evaluated) => evaluated.value;

/** What pages, frames and locators build locators with. */
class Scope {
  #tab;
  #steps;

  /** @param {Tab} tab @param {Step[]} steps */
  constructor(tab, steps = []) {
    this.#tab = tab;
    this.#steps = steps;
  }

  get _tab() {
    return this.#tab;
  }
  get _steps() {
    return this.#steps;
  }
  /** @param {Step[]} steps */
  _then(...steps) {
    return new Locator(this.#tab, [...this.#steps, ...steps]);
  }

  /** @param {string | Locator} selector @param {Filter} [filter] */
  locator(selector, filter) {
    return this._then(...(selector instanceof Locator ? selector._steps : callSync("selector", selector))).filter(filter);
  }
  /** @param {string} selector */
  frameLocator(selector) {
    return this.locator(selector).contentFrame();
  }
  /** @param {string} role @param {{name?: Text, exact?: boolean, [state: string]: unknown}} [options] */
  getByRole(role, { name, exact, ...states } = {}) {
    return this._then({ kind: "role", value: role, match: name === undefined ? name : patternOf(name, exact), states });
  }
  /** @param {Text} text @param {{exact?: boolean}} [options] */
  getByText(text, options) {
    return this._then({ kind: "text", match: patternOf(text, options?.exact) });
  }
  /** @param {Text} text @param {{exact?: boolean}} [options] */
  getByLabel(text, options) {
    return this._then({ kind: "label", match: patternOf(text, options?.exact) });
  }
  /** @param {Text} text @param {{exact?: boolean}} [options] */
  getByPlaceholder(text, options) {
    return this._then({ kind: "attribute", value: "placeholder", match: patternOf(text, options?.exact) });
  }
  /** @param {Text} id */
  getByTestId(id) {
    return this._then({ kind: "attribute", value: "data-testid", match: patternOf(id, true) });
  }
}

class FrameLocator extends Scope {
  first() {
    return this.nth(0);
  }
  last() {
    return this.nth(-1);
  }
  /** @param {number} n */
  nth(n) {
    return new Locator(this._tab, this._steps.slice(0, -1)).nth(n).contentFrame();
  }
}

class Locator extends Scope {
  /** @param {string} method @param {Options} [options] @param {object} [args] */
  #call(method, options, args) {
    return this._tab._call(method, { ...options, ...args, steps: this._steps });
  }
  /** @param {string} what @param {Options} [options] @param {string} [text] @returns {Promise<any>} */
  #read(what, options, text) {
    return this.#call("read", options, { what, text }).then(valueOf);
  }

  /** @param {Filter} [filter] @returns {Locator} */
  filter({ has, hasNot, hasText, hasNotText, visible } = {}) {
    /** @type {Step[]} */
    const steps = [];
    if (has) steps.push({ kind: "has", steps: has._steps });
    if (hasNot) steps.push({ kind: "has", steps: hasNot._steps, not: true });
    if (hasText !== undefined) steps.push({ kind: "hasText", match: patternOf(hasText) });
    if (hasNotText !== undefined) steps.push({ kind: "hasText", match: patternOf(hasNotText), not: true });
    if (visible !== undefined) steps.push({ kind: "visible", not: !visible });
    return this._then(...steps);
  }
  first() {
    return this.nth(0);
  }
  last() {
    return this.nth(-1);
  }
  /** @param {number} n */
  nth(n) {
    return this._then({ kind: "nth", n });
  }
  /** @param {Locator} other */
  and(other) {
    return this._then({ kind: "and", steps: other._steps });
  }
  /** @param {Locator} other */
  or(other) {
    return this._then({ kind: "or", steps: other._steps });
  }
  /** @returns {FrameLocator} */
  contentFrame() {
    return new FrameLocator(this._tab, [...this._steps, { kind: "frame" }]);
  }

  /** @param {Options} [options] */
  click(options) {
    return this.#call("click", options);
  }
  /** @param {Options} [options] */
  dblclick(options) {
    return this.#call("click", options, { clickCount: 2 });
  }
  /** @param {Options} [options] */
  hover(options) {
    return this.#call("hover", options);
  }
  /** @param {string} text @param {Options} [options] */
  async fill(text, options) {
    await this.#call("setValue", options, { text: required(text) });
  }
  /** @param {string} text @param {Options} [options] */
  type(text, options) {
    return this.pressSequentially(text, options);
  }
  /** @param {string} text @param {Options} [options] */
  async pressSequentially(text, options) {
    await this.#call("typeText", options, { text: required(text), keys: true });
  }
  /** @param {string} key @param {Options} [options] */
  async press(key, options) {
    await this.#call("pressKey", options, { text: required(key) });
  }
  /** @param {Options} [options] */
  check(options) {
    return this.setChecked(true, options);
  }
  /** @param {Options} [options] */
  uncheck(options) {
    return this.setChecked(false, options);
  }
  /** @param {boolean} checked @param {Options} [options] */
  setChecked(checked, options) {
    return this.#call("setChecked", options, { checked });
  }
  /** @param {unknown} wanted @param {Options} [options] */
  selectOption(wanted, options) {
    return this.#call("selectOption", options, { options: [wanted ?? []].flat().map((one) => (typeof one === "object" ? one : { text: String(one) })) });
  }
  /** @param {string | string[]} files @param {Options} [options] */
  setInputFiles(files, options) {
    return this.#call("setInputFiles", options, { files: [files].flat() });
  }
  /** @param {Options} [options] */
  downloadMedia(options) {
    return this.#call("downloadMedia", options);
  }

  /** @returns {Promise<number>} */
  count() {
    return this.#read("count");
  }
  async all() {
    return Array.from({ length: await this.count() }, (_, n) => this.nth(n));
  }
  allTextContents() {
    return this.#read("allTextContents");
  }
  isVisible() {
    return this.#read("isVisible");
  }
  /** @param {Options} [options] */
  innerText(options) {
    return this.#read("innerText", options);
  }
  /** @param {Options} [options] */
  textContent(options) {
    return this.#read("textContent", options);
  }
  /** @param {string} name @param {Options} [options] */
  getAttribute(name, options) {
    return this.#read("getAttribute", options, name);
  }
  /** @param {Options} [options] */
  isEnabled(options) {
    return this.#read("isEnabled", options);
  }
  /** @param {Options} [options] */
  isChecked(options) {
    return this.#read("isChecked", options);
  }
  /** @param {Options} [options] */
  inputValue(options) {
    return this.#read("inputValue", options);
  }
  /** @param {Options} [options] */
  boundingBox(options) {
    return this.#call("boundingBox", options);
  }
  /** @param {unknown} code @param {unknown} [arg] @param {Options} [options] */
  evaluate(code, arg, options) {
    return this.#call("evaluate", evaluation(code, arg, options)).then(valueOf);
  }
  /** @param {unknown} code @param {unknown} [arg] @param {Options} [options] */
  evaluateAll(code, arg, options) {
    return this.#call("evaluate", evaluation(code, arg, options), { all: true }).then(valueOf);
  }
  /** @param {Options} [options] */
  waitFor(options) {
    return this.#call("waitFor", options);
  }
}

class Page extends Scope {
  /** @param {unknown} code @param {unknown} [arg] @param {Options} [options] */
  evaluate(code, arg, options) {
    return this._tab._call("evaluate", evaluation(code, arg, options)).then(valueOf);
  }
  domSnapshot() {
    return this._tab._call("domSnapshot");
  }
  /** @param {Options | string} [options] */
  waitForLoadState(options) {
    return this._tab._call("waitForLoadState", typeof options === "string" ? { state: options } : options);
  }
  /** @param {Text} url @param {Options} [options] */
  async waitForURL(url, options) {
    await this._tab._call("waitForURL", { ...options, url: patternOf(url) });
  }
  /** @param {number} ms */
  waitForTimeout(ms) {
    return new Promise((resolve) => addTimer(resolve, ms, [], false));
  }
  /** @param {() => unknown} action @param {Options} [options] */
  async expectNavigation(action, options) {
    const after = await this._tab._call("navigations");
    const result = await action();
    await this._tab._call("waitForURL", { ...options, url: options?.url === undefined ? undefined : patternOf(options.url), after });
    return result;
  }
  /** @param {"download" | "filechooser"} event @param {Options} [options] */
  async waitForEvent(event, options) {
    if (event === "download") {
      const { path, name } = await this._tab._call("waitForDownload", options);
      return { path: async () => path, suggestedFilename: () => name };
    }
    if (event !== "filechooser") throw new TypeError(`waitForEvent takes "download" or "filechooser", not ${inspect(event)}`);
    const { id, multiple } = await this._tab._call("waitForChooser", options);
    return {
      isMultiple: () => multiple,
      setFiles: (/** @type {string | string[]} */ files) => this._tab._call("setFiles", { id, files: [files].flat() }),
    };
  }
}
