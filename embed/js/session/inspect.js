// Values are printed much as Node prints them, but to a greater depth, since an agent cannot unfold "[Object]".

const INSPECT_DEPTH = 8;
/** A container that would be wider than this gets one item to a line. */
const INSPECT_WIDTH = 76;
/** How many bytes of a Uint8Array are printed. */
const INSPECT_BYTES = 16;

/**
 * Returns a value as it is printed.
 * @param {any} value
 * @param {object[]} [ancestors] the values that enclose it
 * @returns {string}
 */
function inspect(value, ancestors = []) {
  if (typeof value === "string") return singleQuoted(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
  if (Object.is(value, -0)) return "-0";
  if (value === null || typeof value !== "object") return String(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp || value instanceof Error) return String(value);
  if (value instanceof Promise) return "Promise { <await it for its value> }";
  if (ancestors.includes(value)) return "[Circular]";
  return inspectContainer(value, ancestors);
}

/**
 * Prints an array, a collection or any other object with its contents.
 * @param {object} value
 * @param {object[]} ancestors
 */
function inspectContainer(value, ancestors) {
  const type = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  if (ancestors.length > INSPECT_DEPTH) return `[${type}]`;

  /** @param {unknown} item */
  const inspectItem = (item) => inspect(item, [...ancestors, value]);
  if (Array.isArray(value)) return layOutItems("[", Array.from(value, inspectItem), "]");
  if (value instanceof Set) return layOutItems(`Set(${value.size}) {`, Array.from(value, inspectItem), "}");
  if (value instanceof Map) {
    const entries = Array.from(value, ([key, item]) => `${inspectItem(key)} => ${inspectItem(item)}`);
    return layOutItems(`Map(${value.size}) {`, entries, "}");
  }
  if (value instanceof Uint8Array) {
    const bytes = Array.from(value.subarray(0, INSPECT_BYTES), String);
    if (value.length > INSPECT_BYTES) bytes.push(`... ${value.length - INSPECT_BYTES} more items`);
    return layOutItems(`${type}(${value.length}) [`, bytes, "]");
  }
  const properties = Object.entries(value instanceof URL ? { href: value.href } : value);
  const items = properties.map(([key, item]) => `${inspectKey(key)}: ${inspectItem(item)}`);
  return layOutItems(type === "Object" ? "{" : `${type} {`, items, "}");
}

/** @param {string} key */
function inspectKey(key) {
  const isIdentifier = /^[A-Za-z_$][\w$]*$/.test(key);
  return isIdentifier ? key : singleQuoted(key);
}

/** @param {string} text */
function singleQuoted(text) {
  const escaped = stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'");
  return `'${escaped}'`;
}

/**
 * Puts items between brackets: on one line if they fit, and else on a line each.
 * @param {string} open
 * @param {string[]} items
 * @param {string} close
 */
function layOutItems(open, items, close) {
  if (!items.length) return open + close;
  const line = `${open} ${items.join(", ")} ${close}`;
  if (line.length <= INSPECT_WIDTH && !line.includes("\n")) return line;
  const indented = items.join(",\n").replaceAll("\n", "\n  ");
  return `${open}\n  ${indented}\n${close}`;
}

/**
 * Returns a string as it is, and any other value as it is printed.
 * @param {unknown} value
 */
function textOf(value) {
  return typeof value === "string" ? value : inspect(value);
}

/**
 * Joins the arguments of a console method. The first may have Node's % placeholders for those that follow.
 * @param {unknown[]} args
 */
function format(...args) {
  const [template, ...values] = args;
  if (typeof template !== "string" || !values.length) return args.map(textOf).join(" ");
  const filled = template.replace(/%[sdifjoO%]/g, (placeholder) => {
    if (placeholder === "%%") return "%";
    return values.length ? fillPlaceholder(placeholder, values.shift()) : placeholder;
  });
  return [filled, ...values.map(textOf)].join(" ");
}

/**
 * Returns the text that takes the place of a placeholder such as %d.
 * @param {string} placeholder
 * @param {unknown} value
 */
function fillPlaceholder(placeholder, value) {
  switch (placeholder) {
    case "%j":
      return stringify(value);
    case "%i":
      return String(Math.trunc(Number(value)));
    case "%d":
    case "%f":
      return String(Number(value));
    default:
      return textOf(value);
  }
}
