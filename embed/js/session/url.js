// URL and URLSearchParams. Go parses and edits an address by the WHATWG rules; only its query is taken apart here.

/** @typedef {[key: string, value: string]} QueryPair */

/** @param {string} text */
function decodeQueryPart(text) {
  // A run of escapes is decoded as a whole, since one character may take several bytes.
  const spaced = text.replaceAll("+", " ");
  return spaced.replace(/(%[0-9a-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
}

/** @param {string} text */
function encodeQueryPart(text) {
  return encodeURIComponent(text.toWellFormed())
    .replace(/[!'()~]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");
}

/**
 * Splits a query, with or without its question mark, into decoded pairs.
 * @param {string} query
 * @returns {QueryPair[]}
 */
function parseQuery(query) {
  const pairs = query.replace(/^\?/, "").split("&").filter(Boolean);
  return pairs.map((pair) => {
    const [key, ...value] = pair.split("=");
    return [decodeQueryPart(key), decodeQueryPart(value.join("="))];
  });
}

/** @param {QueryPair[]} pairs */
function formatQuery(pairs) {
  return pairs.map((pair) => pair.map(encodeQueryPart).join("=")).join("&");
}

/** A list of pairs. One that belongs to a URL keeps nothing itself: it reads and writes that URL's query. */
class URLSearchParams {
  /** @type {QueryPair[]} */
  #ownPairs = [];
  /** @type {URL | undefined} */
  #url;

  /**
   * Makes the list of a query, of pairs, or of an object's properties.
   * @param {any} [init]
   * @param {URL} [url] the URL whose query this is
   */
  constructor(init = "", url = undefined) {
    this.#url = url;
    if (typeof init !== "object") {
      this.#ownPairs = parseQuery(String(init));
      return;
    }
    const pairs = init[Symbol.iterator] ? init : Object.entries(init);
    for (const [key, value] of pairs) this.append(key, value);
  }

  get #pairs() {
    return this.#url ? parseQuery(this.#url.search) : this.#ownPairs;
  }

  set #pairs(pairs) {
    if (this.#url) this.#url.search = formatQuery(pairs);
    else this.#ownPairs = pairs;
  }

  get size() {
    return this.#pairs.length;
  }

  /**
   * Adds a pair at the end.
   * @param {string} key
   * @param {unknown} value
   */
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

  /**
   * Replaces all pairs with this key by one, in the place of the first, or adds it at the end.
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    const first = this.#pairs.findIndex(([other]) => other === key);
    this.delete(key);
    if (first < 0) this.append(key, value);
    else this.#pairs = this.#pairs.toSpliced(first, 0, [String(key), String(value)]);
  }

  sort() {
    this.#pairs = this.#pairs.toSorted(([a], [b]) => {
      if (a === b) return 0;
      return a < b ? -1 : 1;
    });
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
    return formatQuery(this.#pairs);
  }
}

class URL {
  /** @type {Record<string, string>} */
  #parts;

  /**
   * Parses an address, and throws if it is not valid.
   * @param {unknown} href
   * @param {unknown} [base]
   */
  constructor(href, base) {
    this.#parts = callSync("url", { href: String(href), base: base === undefined ? undefined : String(base) });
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
          this.#setPart(part, value);
        },
      });
    }
  }

  /**
   * Has Go change one part, and takes all parts anew, since a change to one may affect others.
   * @param {string} part
   * @param {unknown} value
   */
  #setPart(part, value) {
    this.#parts = callSync("url", { href: this.href, part, value: String(value) });
  }

  /**
   * Parses an address, and returns null if it is not valid.
   * @param {unknown} href
   * @param {unknown} [base]
   */
  static parse(href, base) {
    try {
      return new URL(href, base);
    } catch {
      return null;
    }
  }

  /**
   * Reports whether an address is valid.
   * @param {unknown} href
   * @param {unknown} [base]
   */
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
    this.#setPart("search", value);
  }

  get origin() {
    const { protocol, host: hostAndPort } = this.#parts;
    return /^(https?|wss?|ftp):$/.test(protocol) ? `${protocol}//${hostAndPort}` : "null";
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
