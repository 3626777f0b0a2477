// This runs in the page's own world, before its scripts, for what cannot be seen
// from outside: its timers, its clipboard calls, and the values of evaluate.
// The page can tamper with all of it, so nothing here grants anything.

(() => {
  const KEY = Symbol.for("cuad");
  if (KEY in window) return;
  const { setTimeout: delay, clearTimeout: cancelDelay, Promise, MessageChannel } = window;
  const { stringify } = JSON;
  const now = performance.now.bind(performance);

  /** Wraps a function of the page's world. @param {any} owner @param {string} name @param {(call: (...args: any[]) => any, args: any[]) => unknown} wrapper */
  function hook(owner, name, wrapper) {
    owner[name] = new Proxy(owner[name], { apply: (target, self, args) => wrapper((...changed) => Reflect.apply(target, self, changed), args) });
  }

  // A data: or blank page that a script opened needs no approval, so it gets no network.
  if (origin === "null" && /^(data|about):/.test(location.protocol)) {
    for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);
    if (window === top) {
      const make = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/1999/xhtml", tag); // also in SVG and XML
      const head = document.head ?? make("head");
      const content = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'";
      const policy = Object.assign(make("meta"), { httpEquiv: "Content-Security-Policy", content });
      const added = head.isConnected ? policy : head;
      head.append(policy);
      if (added === head) (document.documentElement ?? document).append(head);
      added.remove(); // the policy stays
    }
  }

  // An observation waits for the timers that the last action, or the load, set
  // off. `cause` is how many timers lie between that and the running code, or
  // Infinity for the page's own pulse.
  const SHORT = 1000;
  const MAX_CHAIN = 3;
  let cause = 0;
  /** @type {Set<string>} */
  const pending = new Set();
  /** @type {WeakSet<Animation>} */
  const givenUp = new WeakSet();
  let wake = () => {};
  const stir = () => void (cause = 0);
  for (const type of ["pointerdown", "pointermove", "pointerup", "keydown", "input", "change", "wheel", "paste"]) {
    addEventListener(type, stir, { capture: true, passive: true });
  }

  for (const [set, clear, kind] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
  ]) {
    hook(window, set, (call, [callback, ...rest]) => {
      if (typeof callback !== "function") return call(callback, ...rest);
      const tracked = set !== "setInterval" && cause < MAX_CHAIN && !(rest[0] >= SHORT);
      const next = tracked ? cause + 1 : Infinity;
      /** @this {unknown} @param {unknown[]} args */
      function run(...args) {
        cause = pending.delete(kind + id) ? next : Infinity;
        wake();
        return callback.apply(this, args);
      }
      const id = call(run, ...rest);
      if (tracked) pending.add(kind + id);
      return id;
    });
    hook(window, clear, (call, args) => (pending.delete(kind + args[0]) && wake(), call(...args)));
  }

  function transitions() {
    return document.getAnimations().filter((animation) => {
      const left = Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
      const onlyPaint = animation instanceof CSSTransition && /color|shadow|outline/.test(animation.transitionProperty);
      return animation.playState === "running" && left <= SHORT && !onlyPaint && !givenUp.has(animation);
    });
  }

  // The browser reports a download only once its first bytes are there.
  let downloads = 0;
  Reflect.get(window, "navigation")?.addEventListener("navigate", (/** @type {any} */ event) => event.downloadRequest !== null && downloads++);

  /** In a sandbox without scripts no listener or timer ever runs. */
  function callsBack() {
    const target = new EventTarget();
    target.addEventListener("probe", (event) => event.preventDefault());
    return !target.dispatchEvent(new Event("probe", { cancelable: true }));
  }

  /** @param {number} ms */
  async function waitForQuiet(ms) {
    const report = { busy: callsBack() ? await stillBusy(ms) : "", downloads };
    downloads = 0;
    return report;
  }

  /** Resolves to what was still going on after ms, or to "". @param {number} ms */
  async function stillBusy(ms) {
    for (const end = now() + ms; ; ) {
      // Frameworks render in a task of their own, which this one queues behind.
      const { port1, port2 } = new MessageChannel();
      await new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(0)));
      port1.close();
      const moving = transitions();
      if (!pending.size && !moving.length) return "";
      if (now() >= end) {
        for (const animation of moving) givenUp.add(animation);
        pending.clear();
        return moving.length ? "animations" : "timers";
      }
      let timer = 0;
      await new Promise((resolve) => {
        wake = () => resolve(0);
        timer = delay(resolve, end - now());
        moving[0]?.finished.then(resolve, resolve);
      });
      cancelDelay(timer);
    }
  }

  /** Makes JSON of what evaluate returned. @param {unknown} value */
  function serialise(value) {
    /** @type {unknown[]} */
    const path = [];
    /** @this {any} @param {string} _ @param {any} item */
    function replace(_, item) {
      if (typeof item === "bigint") return String(item);
      if (typeof item !== "object" || item === null) return item;
      while (path.length && path.at(-1) !== this) path.pop();
      if (item === window || path.includes(item)) return "[Circular]";
      if (item instanceof Node) item = { id: Reflect.get(item, "id"), tagName: item.nodeName, textContent: item.textContent };
      else if (item instanceof Error) item = { name: item.name, message: item.message };
      else if (!Array.isArray(item) && Symbol.iterator in item) item = [...item];
      path.push(item);
      return item;
    }
    return stringify({ value }, replace);
  }

  // The clipboard is the runtime's own, so no page reads or overwrites the desktop's.
  /** @typedef {{mimeType: string, text?: string, base64?: string}} Entry */
  const tell = Reflect.get(window, "cuadClipboard");
  Reflect.deleteProperty(window, "cuadClipboard");
  /** @type {((entries: Entry[] | null) => void)[]} */
  const readers = [];
  /** @param {Entry[]} entries */
  const write = async (entries) => void tell?.(stringify(entries));
  /** @returns {Promise<Entry[]>} */
  const read = () =>
    new Promise((resolve, reject) => {
      readers.push((entries) => (entries ? resolve(entries) : reject(new DOMException("Read permission denied.", "NotAllowedError"))));
      tell("null");
    });
  if (window.Clipboard) {
    const clipboard = Clipboard.prototype;
    hook(clipboard, "writeText", (_, [text]) => write([{ mimeType: "text/plain", text: String(text) }]));
    hook(clipboard, "readText", async () => (await read()).find((entry) => entry.mimeType === "text/plain")?.text ?? "");
    hook(clipboard, "write", async (_, [[item]]) => {
      const entries = [];
      for (const mimeType of item.types) {
        const blob = await item.getType(mimeType);
        const bytes = new Uint8Array(await blob.arrayBuffer());
        entries.push(mimeType.startsWith("text/") ? { mimeType, text: await blob.text() } : { mimeType, base64: btoa(Array.from(bytes, (b) => String.fromCharCode(b)).join("")) });
      }
      await write(entries);
    });
    hook(clipboard, "read", async () => {
      const blob = (/** @type {Entry} */ e) => new Blob([e.text ?? Uint8Array.from(atob(e.base64 ?? ""), (c) => c.charCodeAt(0))], { type: e.mimeType });
      const entries = await read();
      return entries.length ? [new ClipboardItem(Object.fromEntries(entries.map((entry) => [entry.mimeType, blob(entry)])))] : [];
    });
  }
  hook(Document.prototype, "execCommand", (call, args) => {
    if (!/^(copy|cut)$/i.test(args[0])) return call(...args);
    const clipboardData = new DataTransfer();
    const selected = String(getSelection());
    const event = new ClipboardEvent(args[0].toLowerCase(), { clipboardData, bubbles: true, cancelable: true, composed: true });
    if ((document.activeElement ?? document).dispatchEvent(event)) {
      clipboardData.setData("text/plain", selected);
      if (event.type === "cut") call("delete");
    }
    write(clipboardData.types.map((mimeType) => ({ mimeType, text: clipboardData.getData(mimeType) })));
    return true;
  });

  /** @param {() => unknown} run */
  const evaluate = async (run) => (stir(), serialise(await run()));
  /** @param {Entry[] | null} entries */
  const deliver = (entries) => readers.shift()?.(entries);
  Object.defineProperty(window, KEY, { value: Object.freeze({ waitForQuiet, evaluate, deliver }) });
})();
