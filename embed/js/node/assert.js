// This is node:assert/strict, except that equal and notEqual compare loosely.

import * as self from "node:assert";
import { ok } from "node:assert/strict";
import { inspect } from "node:util";

export * from "node:assert/strict";

/** @type {(actual: unknown, expected: unknown, message?: string | Error) => void} */
export const equal = (actual, expected, message) => {
  ok(actual == expected, message ?? `expected ${inspect(actual)} to equal ${inspect(expected)}`);
};

/** @type {typeof equal} */
export const notEqual = (actual, expected, message) => {
  ok(actual != expected, message ?? `expected ${inspect(actual)} not to equal ${inspect(expected)}`);
};

/**
 * Does what ok does, and has every export of this module as a member.
 * @param {unknown} value
 * @param {string | Error} [message]
 */
export default function assert(value, message) {
  ok(value, message);
}

const { default: _, ...members } = self;
Object.assign(assert, members);
