// Between bytes and text.

/** @param {string} text */
const latin1Bytes = (text) => Uint8Array.from(text.split(""), (c) => c.charCodeAt(0));
/** @param {Uint8Array} bytes */
const latin1Text = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/** @param {string} text @param {string} encoding */
function encode(text, encoding) {
  if (encoding.startsWith("base64")) return Uint8Array.fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  if (encoding === "hex") return Uint8Array.fromHex(text);
  if (["latin1", "binary", "ascii"].includes(encoding)) return latin1Bytes(text);
  if (/^utf-?8$/i.test(encoding)) return Uint8Array.fromBase64(callSync("encode", text));
  throw new TypeError(`the encoding "${encoding}" is not offered; use utf8, base64, hex or latin1`);
}

/** @param {Uint8Array} bytes @param {string} encoding @returns {string} */
function decode(bytes, encoding) {
  if (encoding === "base64") return bytes.toBase64();
  if (encoding === "base64url") return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
  if (encoding === "hex") return bytes.toHex();
  if (["latin1", "binary", "ascii"].includes(encoding)) return latin1Text(bytes);
  return callSync("decode", { bytes: bytes.toBase64(), encoding });
}

/** The part of Node's Buffer that converts. */
class Buffer extends Uint8Array {
  /** @param {any} source @param {any} [encoding] */
  static from(source, encoding = "utf8") {
    return new Buffer(typeof source === "string" ? encode(source, encoding) : source);
  }
  /** @param {number} size */
  static alloc(size) {
    return new Buffer(size);
  }
  /** @param {Uint8Array[]} parts */
  static concat(parts) {
    const all = new Buffer(parts.reduce((size, part) => size + part.length, 0));
    parts.reduce((at, part) => (all.set(part, at), at + part.length), 0);
    return all;
  }
  /** @param {unknown} source */
  static byteLength(source) {
    return Buffer.from(source).length;
  }
  /** @param {unknown} value */
  static isBuffer(value) {
    return value instanceof Buffer;
  }
  /** @param {Uint8Array} other */
  equals(other) {
    return this.toHex() === other.toHex();
  }
  toString(encoding = "utf8", start = 0, end = this.length) {
    return decode(this.subarray(start, end), encoding);
  }
}

class TextEncoder {
  encoding = "utf-8";
  encode(text = "") {
    return encode(String(text), this.encoding);
  }
}

class TextDecoder {
  constructor(encoding = "utf-8") {
    this.encoding = encoding;
  }
  /** @param {unknown} [bytes] */
  decode(bytes = new Uint8Array()) {
    return decode(bytesOf(bytes), this.encoding).replace(/^\uFEFF/, "");
  }
}

expose({
  Buffer,
  TextEncoder,
  TextDecoder,
  atob: (/** @type {unknown} */ text) => latin1Text(Uint8Array.fromBase64(String(text))),
  btoa(/** @type {unknown} */ text) {
    if (/[^\0-\xff]/.test(String(text))) throw new Error('btoa takes only Latin-1 text; use Buffer.from(text).toString("base64")');
    return latin1Bytes(String(text)).toBase64();
  },
});
