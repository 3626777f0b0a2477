import * as self from "node:assert/strict";
import { inspect, isDeepStrictEqual } from "node:util";

export class AssertionError extends Error {
  name = "AssertionError";
}

/**
 * Throws unless the value is truthy.
 * @param {unknown} value
 * @param {string | Error} [message]
 */
export function ok(value, message = `expected a truthy value, but got ${inspect(value)}`) {
  if (!value) throw message instanceof Error ? message : new AssertionError(message);
}

export function fail(message = "failed") {
  ok(false, message);
}

/**
 * Makes an assertion about two values.
 * @param {string} relation the words between the two in the default message
 * @param {(actual: any, expected: any) => boolean} holds
 * @returns {(actual: unknown, expected: unknown, message?: string | Error) => void}
 */
function comparison(relation, holds) {
  return (actual, expected, message) => {
    ok(holds(actual, expected), message ?? `expected ${inspect(actual)} ${relation} ${inspect(expected)}`);
  };
}

export const strictEqual = comparison("to be", Object.is);
export const notStrictEqual = comparison("not to be", (a, b) => !Object.is(a, b));
export const deepStrictEqual = comparison("to equal", isDeepStrictEqual);
export const notDeepStrictEqual = comparison("not to equal", (a, b) => !isDeepStrictEqual(a, b));
export const match = comparison("to match", (text, pattern) => pattern.test(text));
export const doesNotMatch = comparison("not to match", (text, pattern) => !pattern.test(text));
export { strictEqual as equal, notStrictEqual as notEqual, deepStrictEqual as deepEqual };

const NOTHING_THROWN = "expected an error, but there was none";

/**
 * Checks an error against a pattern, a class, a predicate, or an object that has some of its properties.
 * @param {any} error
 * @param {any} expected
 */
function checkError(error, expected) {
  if (expected instanceof RegExp) {
    ok(expected.test(String(error)), `expected ${error} to match ${expected}`);
  } else if (expected === Error || expected?.prototype instanceof Error) {
    ok(error instanceof expected, `expected ${error} to be a ${expected.name}`);
  } else if (typeof expected === "function") {
    ok(expected(error), `${error} is not the expected error`);
  } else if (typeof expected === "object") {
    for (const [key, value] of Object.entries(expected)) {
      if (value instanceof RegExp) match(error[key], value);
      else deepStrictEqual(error[key], value);
    }
  }
}

/**
 * Asserts that a function throws.
 * @param {() => unknown} run
 * @param {unknown} [expected]
 */
export function throws(run, expected) {
  try {
    run();
  } catch (error) {
    checkError(error, expected);
    return;
  }
  fail(NOTHING_THROWN);
}

/**
 * Asserts that a promise, or the one that a function returns, is rejected.
 * @param {unknown} source
 * @param {unknown} [expected]
 */
export async function rejects(source, expected) {
  const promise = typeof source === "function" ? source() : source;
  const [outcome] = await Promise.allSettled([promise]);
  if (outcome.status === "rejected") checkError(outcome.reason, expected);
  else fail(NOTHING_THROWN);
}

/**
 * Does what ok does, and has every export of this module as a member.
 * @param {unknown} value
 * @param {string | Error} [message]
 */
export function strict(value, message) {
  ok(value, message);
}

export { strict as default };

const { default: _, ...members } = self;
Object.assign(strict, members);
