// A call of document.open() removes all listeners of the window, and so may one of write(). The listeners that keep
// input from a frame that is not approved have to be back before the page can add its own.

function watchReopening() {
  const dispatch = performance.dispatchEvent.bind(performance);
  const announce = () => dispatch(new native.CustomEvent("cuad:reopened"));
  hook(Document.prototype, "open", (original, args) => {
    const result = original(args);
    announce();
    return result;
  });
  const write = unbound(Document.prototype.write);
  for (const name of ["write", "writeln"]) {
    hook(Document.prototype, name, (original, args, target) => {
      // The text may have a script, which runs at once. So the document is first opened by writing nothing.
      try {
        write(target);
      } catch {
        // The call itself says what is wrong.
      }
      announce();
      return original(args);
    });
  }
}

// The window of another origin shows no prototype.
if (!native.getPrototypeOf(window.top ?? window)) watchReopening();
