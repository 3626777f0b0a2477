// Values are printed much as Node prints them, but whole: an agent cannot unfold "[Object]".

const INSPECT_DEPTH = 8;
const INSPECT_WIDTH = 76;

/** @param {string} text */
function quote(text) {
  return `'${stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

/** @param {any} value @param {object[]} [within] the values that enclose it @returns {string} */
function inspect(value, within = []) {
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
  if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
  if (value instanceof RegExp || value instanceof Error) return String(value);
  if (value instanceof Promise) return "Promise { <await it for its value> }";
  if (within.includes(value)) return "[Circular]";
  const type = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
  if (within.length > INSPECT_DEPTH) return `[${type}]`;

  /** @param {unknown} item */
  const show = (item) => inspect(item, [...within, value]);
  if (Array.isArray(value)) return enclose("[", Array.from(value, show), "]");
  if (value instanceof Set) return enclose(`Set(${value.size}) {`, Array.from(value, show), "}");
  if (value instanceof Map) return enclose(`Map(${value.size}) {`, Array.from(value, ([k, v]) => `${show(k)} => ${show(v)}`), "}");
  if (value instanceof Uint8Array) {
    const more = value.length > 16 ? [`... ${value.length - 16} more items`] : [];
    return enclose(`${type}(${value.length}) [`, [...Array.from(value.subarray(0, 16), String), ...more], "]");
  }
  const fields = Object.entries(value instanceof URL ? { href: value.href } : value);
  const items = fields.map(([key, item]) => `${/^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key)}: ${show(item)}`);
  return enclose(type === "Object" ? "{" : `${type} {`, items, "}");
}

/** @param {string} open @param {string[]} items @param {string} close */
function enclose(open, items, close) {
  if (!items.length) return open + close;
  const line = `${open} ${items.join(", ")} ${close}`;
  if (line.length <= INSPECT_WIDTH && !line.includes("\n")) return line;
  return `${open}\n  ${items.join(",\n").replaceAll("\n", "\n  ")}\n${close}`;
}

/** @param {unknown} value */
function textOf(value) {
  return typeof value === "string" ? value : inspect(value);
}

/** Joins console arguments, with Node's % placeholders. @param {unknown[]} args */
function format(...args) {
  if (typeof args[0] === "string" && args.length > 1) {
    args[0] = args[0].replace(/%([sdifjoO%])/g, (placeholder, kind) => {
      if (kind === "%") return "%";
      if (args.length < 2) return placeholder;
      const [value] = args.splice(1, 1);
      if (kind === "j") return stringify(value);
      return "dif".includes(kind) ? String(kind === "i" ? Math.trunc(Number(value)) : Number(value)) : textOf(value);
    });
  }
  return args.map(textOf).join(" ");
}
