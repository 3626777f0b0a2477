export * as default from "node:timers/promises";

const { setTimeout: startTimer } = __cuadKernel.originalGlobals();

/**
 * Resolves to the value after a delay.
 * @param {number} ms
 * @param {unknown} [value]
 */
export function setTimeout(ms, value) {
  return new Promise((resolve) => startTimer(resolve, ms, value));
}
