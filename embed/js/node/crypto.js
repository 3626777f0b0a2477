import { Buffer } from "node:buffer";

export * as default from "node:crypto";

export const { getRandomValues, randomUUID } = __cuadKernel.originalGlobals().crypto;

/** @param {number} size */
export function randomBytes(size) {
  return getRandomValues(Buffer.alloc(size));
}
