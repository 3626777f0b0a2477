// A document from a prefetch or a service worker has come with no request that Go could hold. So it waits here, before
// any script of its own, until Go has checked its site. browser_arrival.go answers the dialog.

function needsArrivalCheck() {
  if (window !== window.top || document.documentElement || !location.protocol.startsWith("http")) return false;
  // Only a document of the same origin is named here, and that one has been checked.
  if (Reflect.get(window, "navigation")?.activation?.from) return false;
  const [timing] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (!timing) return false;
  const isFromWorker = timing.workerStart > 0 || Boolean(navigator.serviceWorker?.controller);
  return isFromWorker || Reflect.get(timing, "deliveryType") === "navigational-prefetch";
}

if (needsArrivalCheck() && !confirm("cuad is checking whether this site is approved.")) window.stop();
