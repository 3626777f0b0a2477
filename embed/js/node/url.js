import { resolve } from "node:path";

export * as default from "node:url";

export const { URL, URLSearchParams } = __cuadKernel.originalGlobals();

/** @param {unknown} url */
export function fileURLToPath(url) {
  return decodeURIComponent(new URL(url).pathname);
}

/** @param {string} path */
export function pathToFileURL(path) {
  const escaped = resolve(path).replace(/[%?#\\]/g, encodeURIComponent);
  return new URL(`file://${escaped}`);
}
