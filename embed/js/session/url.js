// URL is parsed in Go, by the WHATWG rules.

/** @param {string} text */
function decodeQuery(text) {
  return text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

/** @param {string} text */
function encodeQuery(text) {
  return encodeURIComponent(text.toWellFormed())
    .replace(/[!'()~]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");
}

class URLSearchParams {
  /** @type {[string, string][]} */
  #own = [];
  /** @type {URL | undefined} */
  #url;

  /** @param {any} [init] @param {URL} [url] whose query this is */
  constructor(init = "", url = undefined) {
    this.#url = url;
    if (typeof init !== "object") this.#own = URLSearchParams.#parse(String(init));
    else for (const [key, value] of init[Symbol.iterator] ? init : Object.entries(init)) this.append(key, value);
  }

  /** @param {string} query @returns {[string, string][]} */
  static #parse(query) {
    const pairs = query.replace(/^\?/, "").split("&").filter(Boolean);
    return pairs.map((pair) => pair.split("=")).map(([key, ...value]) => [decodeQuery(key), decodeQuery(value.join("="))]);
  }

  /** @param {[string, string][]} pairs */
  static #print(pairs) {
    return pairs.map((pair) => pair.map(encodeQuery).join("=")).join("&");
  }

  get #pairs() {
    return this.#url ? URLSearchParams.#parse(this.#url.search) : this.#own;
  }

  set #pairs(pairs) {
    if (this.#url) this.#url.search = URLSearchParams.#print(pairs);
    else this.#own = pairs;
  }

  get size() {
    return this.#pairs.length;
  }
  /** @param {string} key @param {unknown} value */
  append(key, value) {
    this.#pairs = [...this.#pairs, [String(key), String(value)]];
  }
  /** @param {string} key */
  delete(key) {
    this.#pairs = this.#pairs.filter(([other]) => other !== key);
  }
  /** @param {string} key */
  getAll(key) {
    return this.#pairs.filter(([other]) => other === key).map(([, value]) => value);
  }
  /** @param {string} key */
  get(key) {
    return this.getAll(key)[0] ?? null;
  }
  /** @param {string} key */
  has(key) {
    return this.get(key) !== null;
  }
  /** @param {string} key @param {unknown} value */
  set(key, value) {
    const at = this.#pairs.findIndex(([other]) => other === key);
    this.delete(key);
    this.#pairs = this.#pairs.toSpliced(at < 0 ? Infinity : at, 0, [String(key), String(value)]);
  }
  sort() {
    this.#pairs = this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b));
  }
  /** @param {(value: string, key: string) => void} visit */
  forEach(visit) {
    for (const [key, value] of this.#pairs) visit(value, key);
  }
  entries() {
    return this.#pairs.values();
  }
  keys() {
    return this.entries().map(([key]) => key);
  }
  values() {
    return this.entries().map(([, value]) => value);
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  toString() {
    return URLSearchParams.#print(this.#pairs);
  }
}

class URL {
  /** @type {Record<string, string>} */
  #parts;

  /** @param {unknown} href @param {unknown} [base] */
  constructor(href, base) {
    this.#parts = callSync("url", { href: String(href), base: base === undefined ? base : String(base) });
    if (!this.#parts) throw new TypeError(`Invalid URL: ${href}`);
  }

  static {
    for (const part of ["protocol", "username", "password", "host", "hostname", "port", "pathname", "hash"]) {
      Object.defineProperty(URL.prototype, part, {
        /** @this {URL} */
        get() {
          return this.#parts[part];
        },
        /** @this {URL} */
        set(value) {
          this.#set(part, value);
        },
      });
    }
  }

  /** @param {string} part @param {unknown} value */
  #set(part, value) {
    this.#parts = callSync("url", { href: this.href, part, value: String(value) });
  }

  /** @param {unknown} href @param {unknown} [base] */
  static parse(href, base) {
    try {
      return new URL(href, base);
    } catch {
      return null;
    }
  }
  /** @param {unknown} href @param {unknown} [base] */
  static canParse(href, base) {
    return URL.parse(href, base) !== null;
  }
  get href() {
    return this.#parts.href;
  }
  set href(value) {
    this.#parts = new URL(value).#parts;
  }
  get search() {
    return this.#parts.search;
  }
  set search(value) {
    this.#set("search", value);
  }
  get origin() {
    const { protocol, host } = this.#parts;
    return /^(https?|wss?|ftp):$/.test(protocol) ? `${protocol}//${host}` : "null";
  }
  get searchParams() {
    return new URLSearchParams("", this);
  }
  toString() {
    return this.href;
  }
  toJSON() {
    return this.href;
  }
}

expose({ URL, URLSearchParams });
