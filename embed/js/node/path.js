export * as default from "node:path";

const { nodeRepl } = __cuadKernel.originalGlobals();

export const sep = "/";

/** @param {string} path */
const segmentsOf = (path) => path.split(sep).filter(Boolean);

/** @param {string} path */
export function isAbsolute(path) {
  return path.startsWith(sep);
}

/** @param {string} path */
export function normalize(path) {
  const kept = [];
  for (const segment of segmentsOf(path)) {
    if (segment === ".") continue;
    if (segment !== "..") kept.push(segment);
    else if (kept.length && kept.at(-1) !== "..") kept.pop();
    else if (!isAbsolute(path)) kept.push(segment);
  }
  if (isAbsolute(path)) return sep + kept.join(sep);
  return kept.join(sep) || ".";
}

/** @param {string[]} paths */
export function join(...paths) {
  return normalize(paths.filter(Boolean).join(sep));
}

/** @param {string[]} paths */
export function resolve(...paths) {
  const all = [nodeRepl.cwd, ...paths];
  return join(...all.slice(all.findLastIndex(isAbsolute)));
}

/**
 * Returns the path that leads from one place to another.
 * @param {string} from
 * @param {string} to
 */
export function relative(from, to) {
  const up = segmentsOf(resolve(from));
  const down = segmentsOf(resolve(to));
  while (up.length && up[0] === down[0]) {
    up.shift();
    down.shift();
  }
  return [...up.map(() => ".."), ...down].join(sep);
}

/** @param {string} path */
export function dirname(path) {
  const parent = path.replace(/\/*[^/]*\/*$/, "");
  return parent || (isAbsolute(path) ? sep : ".");
}

/**
 * Returns the last segment of a path, without the suffix if it ends in that.
 * @param {string} path
 * @param {string} [suffix]
 */
export function basename(path, suffix = "") {
  const name = segmentsOf(path).at(-1) ?? "";
  return suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

/** @param {string} path */
export function extname(path) {
  return /.(\.[^.]*)$/.exec(basename(path))?.[1] ?? "";
}
