// This script runs in the page's own world, before the page's scripts. It is there for what cannot be seen from
// outside: the page's timers, its clipboard calls, and the values of evaluate. The page can tamper with all of it, so
// nothing here grants anything.

(() => {
  const KEY = Symbol.for("cuad");
  if (KEY in window) return;

  // These are taken before the page, or a hook below, can replace them.
  const { setTimeout: nativeSetTimeout, clearTimeout: nativeClearTimeout, Promise, MessageChannel } = window;
  const { stringify } = JSON;
  const now = performance.now.bind(performance);

  /**
   * Wraps a function of the page's world in a proxy, which keeps the function's name and its native look.
   * @param {any} owner
   * @param {string} name
   * @param {(original: (...args: any[]) => any, args: any[]) => unknown} wrapper
   */
  function hook(owner, name, wrapper) {
    owner[name] = new Proxy(owner[name], {
      apply(target, receiver, args) {
        return wrapper((...passed) => Reflect.apply(target, receiver, passed), args);
      },
    });
  }

  // A data: or blank page that a script opened needs no approval, so it gets no network.

  function blockNetwork() {
    // No content security policy covers WebRTC.
    Reflect.deleteProperty(window, "RTCPeerConnection");
    Reflect.deleteProperty(window, "webkitRTCPeerConnection");
    if (window !== window.top) return;

    // With the namespace named, these are HTML elements in an SVG or XML document too.
    const XHTML = "http://www.w3.org/1999/xhtml";
    const policy = /** @type {HTMLMetaElement} */ (document.createElementNS(XHTML, "meta"));
    policy.httpEquiv = "Content-Security-Policy";
    policy.content = "default-src data: blob: 'unsafe-inline' 'unsafe-eval'";
    // A policy takes effect when its element enters a head, and stays when the element is removed.
    if (document.head) {
      document.head.append(policy);
      policy.remove();
      return;
    }
    const head = document.createElementNS(XHTML, "head");
    head.append(policy);
    (document.documentElement ?? document).append(head);
    head.remove();
  }

  if (origin === "null" && /^(data|about):/.test(location.protocol)) blockNetwork();

  // An observation waits for the timers and the animations that the last action, or the load, set off. It does not
  // wait for what the page does all the time, such as a clock or a poll.

  /** A timer that is this long, or an animation with more than this to go, is not waited for. */
  const LONG_WAIT_MS = 1000;
  /** A chain of timers that each start the next is followed this far. */
  const MAX_CHAIN_LENGTH = 3;
  const INPUT_EVENTS = ["pointerdown", "pointermove", "pointerup", "keydown", "input", "change", "wheel", "paste"];

  /** How many timers lie between the last activity and the running code. It is Infinity in background work. */
  let chainLength = 0;
  /** @type {Set<string>} The timers that are waited for, each as its kind and its id. */
  const pendingTimers = new Set();
  /** @type {WeakSet<Animation>} The animations that outlasted one wait, and are not waited for again. */
  const abandonedAnimations = new WeakSet();
  /** Makes a wait that is under way look again. */
  let wakeWaiter = () => {};

  function markActivity() {
    chainLength = 0;
  }

  for (const type of INPUT_EVENTS) addEventListener(type, markActivity, { capture: true, passive: true });

  /**
   * Hooks the two functions that start and cancel one sort of timer.
   * @param {string} start
   * @param {string} cancel
   * @param {"timer" | "frame"} kind which numbering the ids are from; timeouts and intervals share one
   */
  function trackTimers(start, cancel, kind) {
    const repeats = start === "setInterval";
    hook(window, start, (original, [callback, ...rest]) => {
      if (typeof callback !== "function") return original(callback, ...rest);
      const isLong = rest[0] >= LONG_WAIT_MS;
      const tracked = !repeats && !isLong && chainLength < MAX_CHAIN_LENGTH;
      const lengthInCallback = chainLength + 1;
      /** @type {(this: unknown, ...args: unknown[]) => unknown} */
      const run = function (...args) {
        const wasPending = pendingTimers.delete(kind + id);
        chainLength = wasPending ? lengthInCallback : Infinity;
        wakeWaiter();
        return callback.apply(this, args);
      };
      const id = original(run, ...rest);
      if (tracked) pendingTimers.add(kind + id);
      return id;
    });
    hook(window, cancel, (original, args) => {
      const wasPending = pendingTimers.delete(kind + args[0]);
      if (wasPending) wakeWaiter();
      return original(...args);
    });
  }

  trackTimers("setTimeout", "clearTimeout", "timer");
  trackTimers("setInterval", "clearInterval", "timer");
  trackTimers("requestAnimationFrame", "cancelAnimationFrame", "frame");

  /** Returns the animations that end soon, and that may move, show or hide something. */
  function pendingAnimations() {
    return document.getAnimations().filter((animation) => {
      if (animation.playState !== "running" || abandonedAnimations.has(animation)) return false;
      const remaining = Number(animation.effect?.getComputedTiming().endTime) - Number(animation.currentTime);
      const onlyPaint = animation instanceof CSSTransition && /color|shadow|outline/.test(animation.transitionProperty);
      return remaining <= LONG_WAIT_MS && !onlyPaint;
    });
  }

  // The browser reports a download only once its first bytes are there, so the page counts those that it starts.
  let startedDownloads = 0;
  Reflect.get(window, "navigation")?.addEventListener("navigate", (/** @type {any} */ event) => {
    if (event.downloadRequest !== null) startedDownloads++;
  });

  /** Reports whether listeners and timers run at all. In a sandbox without scripts, none ever does. */
  function callbacksRun() {
    const target = new EventTarget();
    target.addEventListener("probe", (event) => event.preventDefault());
    return !target.dispatchEvent(new Event("probe", { cancelable: true }));
  }

  /**
   * Waits until the page is quiet. It says what was still going on at the limit, and how many downloads have started.
   * @param {number} limitMs
   */
  async function waitForQuiet(limitMs) {
    const busy = callbacksRun() ? await waitForTimersAndAnimations(now() + limitMs) : "";
    const downloads = startedDownloads;
    startedDownloads = 0;
    return { busy, downloads };
  }

  /**
   * Resolves to "" once nothing is pending, or at the deadline to what still is. That is not waited for again.
   * @param {number} deadline
   */
  async function waitForTimersAndAnimations(deadline) {
    while (true) {
      await nextTask(); // Frameworks render in a task of their own, which this one queues behind.
      const animations = pendingAnimations();
      if (!pendingTimers.size && !animations.length) return "";
      if (now() >= deadline) {
        for (const animation of animations) abandonedAnimations.add(animation);
        pendingTimers.clear();
        return animations.length ? "animations" : "timers";
      }
      await nextChange(animations[0], deadline);
    }
  }

  async function nextTask() {
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(0);
    });
    port1.close();
  }

  /**
   * Waits until a timer runs or is cancelled, the animation ends, or the deadline comes.
   * @param {Animation | undefined} animation
   * @param {number} deadline
   */
  async function nextChange(animation, deadline) {
    let timer = 0;
    await new Promise((resolve) => {
      wakeWaiter = () => resolve(undefined);
      timer = nativeSetTimeout(resolve, deadline - now());
      animation?.finished.then(resolve, resolve);
    });
    nativeClearTimeout(timer);
  }

  // The values of evaluate.

  /**
   * Runs a script's function, and returns the JSON of an object whose `value` is the result.
   * @param {() => unknown} run
   */
  async function evaluate(run) {
    markActivity();
    return serialise(await run());
  }

  /** @param {unknown} value */
  function serialise(value) {
    /** @type {unknown[]} The objects that enclose the item at hand, the outermost first. */
    const ancestors = [];
    /** @type {(this: unknown, key: string, item: any) => unknown} */
    const replacer = function (_, item) {
      if (typeof item === "bigint") return String(item);
      if (typeof item !== "object" || item === null) return item;
      // A replacer is not told when an object ends, but `this` is always the item's parent.
      while (ancestors.length && ancestors.at(-1) !== this) ancestors.pop();
      if (item === window || ancestors.includes(item)) return "[Circular]";
      const plain = plainFormOf(item);
      ancestors.push(plain);
      return plain;
    };
    return stringify({ value }, replacer);
  }

  /**
   * Returns a stand-in for an object of which JSON would keep nothing, and any other object as it is.
   * @param {any} item
   */
  function plainFormOf(item) {
    if (item instanceof Node) {
      return { id: Reflect.get(item, "id"), tagName: item.nodeName, textContent: item.textContent };
    }
    if (item instanceof Error) return { name: item.name, message: item.message };
    if (!Array.isArray(item) && Symbol.iterator in item) return [...item];
    return item;
  }

  // The clipboard is the runtime's own, so that no page reads or overwrites the desktop's.

  /** @typedef {{mimeType: string, text?: string, base64?: string}} ClipboardEntry */

  /** Go's binding takes JSON: a list of entries to write, or null to ask for a read. The page must not find it. */
  const sendToRuntime = Reflect.get(window, "cuadClipboard");
  Reflect.deleteProperty(window, "cuadClipboard");

  /** @type {((entries: ClipboardEntry[] | null) => void)[]} The reads that Go has not answered, the oldest first. */
  const pendingReads = [];

  /** @param {ClipboardEntry[]} entries */
  async function writeClipboard(entries) {
    sendToRuntime?.(stringify(entries));
  }

  /** @returns {Promise<ClipboardEntry[]>} */
  function readClipboard() {
    return new Promise((resolve, reject) => {
      pendingReads.push((entries) => {
        if (entries) resolve(entries);
        else reject(new DOMException("Read permission denied.", "NotAllowedError"));
      });
      sendToRuntime("null");
    });
  }

  /**
   * Takes Go's answer to the oldest read.
   * @param {ClipboardEntry[] | null} entries null if the page may not read the clipboard
   */
  function deliver(entries) {
    pendingReads.shift()?.(entries);
  }

  /**
   * Returns a blob as an entry: as text if its type is one of text, and else as bytes.
   * @param {string} mimeType
   * @param {Blob} blob
   * @returns {Promise<ClipboardEntry>}
   */
  async function entryOfBlob(mimeType, blob) {
    if (mimeType.startsWith("text/")) return { mimeType, text: await blob.text() };
    const bytes = new Uint8Array(await blob.arrayBuffer());
    const latin1 = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
    return { mimeType, base64: btoa(latin1) };
  }

  /** @param {ClipboardEntry} entry */
  function blobOfEntry({ mimeType, text, base64 }) {
    const contents = text ?? Uint8Array.from(atob(base64 ?? ""), (character) => character.charCodeAt(0));
    return new Blob([contents], { type: mimeType });
  }

  // Only a secure context has this interface.
  if (window.Clipboard) {
    hook(Clipboard.prototype, "writeText", (_, [text]) => {
      return writeClipboard([{ mimeType: "text/plain", text: String(text) }]);
    });
    hook(Clipboard.prototype, "readText", async () => {
      const entries = await readClipboard();
      return entries.find((entry) => entry.mimeType === "text/plain")?.text ?? "";
    });
    hook(Clipboard.prototype, "write", async (_, [items]) => {
      const [item] = items;
      const entries = [];
      for (const mimeType of item.types) entries.push(await entryOfBlob(mimeType, await item.getType(mimeType)));
      await writeClipboard(entries);
    });
    hook(Clipboard.prototype, "read", async () => {
      const entries = await readClipboard();
      if (!entries.length) return [];
      const blobs = Object.fromEntries(entries.map((entry) => [entry.mimeType, blobOfEntry(entry)]));
      return [new ClipboardItem(blobs)];
    });
  }

  hook(Document.prototype, "execCommand", (original, args) => {
    const [command] = args;
    if (!/^(copy|cut)$/i.test(command)) return original(...args);
    const type = command.toLowerCase();
    const clipboardData = new DataTransfer();
    const selected = String(getSelection());
    const event = new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true });
    const handledByPage = !(document.activeElement ?? document).dispatchEvent(event);
    if (!handledByPage) {
      clipboardData.setData("text/plain", selected);
      if (type === "cut") original("delete");
    }
    writeClipboard(clipboardData.types.map((mimeType) => ({ mimeType, text: clipboardData.getData(mimeType) })));
    return true;
  });

  Object.defineProperty(window, KEY, { value: Object.freeze({ waitForQuiet, evaluate, deliver }) });
})();
