// Conversions between bytes and text: Buffer, TextEncoder, TextDecoder, atob and btoa.

const LATIN1_ENCODINGS = ["latin1", "binary", "ascii"];

/** @param {string} text */
const latin1Bytes = (text) => Uint8Array.from(text.split(""), (character) => character.charCodeAt(0));

/** @param {Uint8Array} bytes */
const latin1Text = (bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");

/**
 * Returns the bytes that a text stands for in an encoding.
 * @param {string} text
 * @param {string} encoding
 */
function encodeText(text, encoding) {
  if (encoding.startsWith("base64")) return Uint8Array.fromBase64(text.replaceAll("-", "+").replaceAll("_", "/"));
  if (encoding === "hex") return Uint8Array.fromHex(text);
  if (LATIN1_ENCODINGS.includes(encoding)) return latin1Bytes(text);
  if (/^utf-?8$/i.test(encoding)) return Uint8Array.fromBase64(callSync("encode", text));
  throw new TypeError(`the encoding "${encoding}" is not offered; use utf8, base64, hex or latin1`);
}

/**
 * Returns the text that bytes stand for in an encoding. Go decodes the Unicode encodings, and refuses unknown ones.
 * @param {Uint8Array} bytes
 * @param {string} encoding
 * @returns {string}
 */
function decodeBytes(bytes, encoding) {
  if (encoding === "base64") return bytes.toBase64();
  if (encoding === "base64url") return bytes.toBase64({ alphabet: "base64url", omitPadding: true });
  if (encoding === "hex") return bytes.toHex();
  if (LATIN1_ENCODINGS.includes(encoding)) return latin1Text(bytes);
  return callSync("decode", { bytes: bytes.toBase64(), encoding });
}

/** The part of Node's Buffer that converts between bytes and text. */
class Buffer extends Uint8Array {
  /**
   * Makes a buffer of a text, or of anything that a Uint8Array can be made of.
   * @param {any} source
   * @param {any} [encoding]
   */
  static from(source, encoding = "utf8") {
    return new Buffer(typeof source === "string" ? encodeText(source, encoding) : source);
  }

  /** @param {number} size */
  static alloc(size) {
    return new Buffer(size);
  }

  /** @param {Uint8Array[]} parts */
  static concat(parts) {
    const joined = new Buffer(parts.reduce((size, part) => size + part.length, 0));
    let offset = 0;
    for (const part of parts) {
      joined.set(part, offset);
      offset += part.length;
    }
    return joined;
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
    return decodeBytes(this.subarray(start, end), encoding);
  }
}

class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return encodeText(String(text), this.encoding);
  }
}

class TextDecoder {
  constructor(encoding = "utf-8") {
    this.encoding = encoding;
  }

  /**
   * Returns the text without its byte order mark.
   * @param {unknown} [bytes]
   */
  decode(bytes = new Uint8Array()) {
    return decodeBytes(bytesOf(bytes), this.encoding).replace(/^\uFEFF/, "");
  }
}

expose({
  Buffer,
  TextEncoder,
  TextDecoder,

  /** @param {unknown} base64 */
  atob(base64) {
    return latin1Text(Uint8Array.fromBase64(String(base64)));
  },

  /** @param {unknown} text */
  btoa(text) {
    if (/[^\0-\xff]/.test(String(text))) {
      throw new Error('btoa takes only Latin-1 text; use Buffer.from(text).toString("base64")');
    }
    return latin1Bytes(String(text)).toBase64();
  },
});
