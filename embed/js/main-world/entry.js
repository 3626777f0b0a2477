watchListeners();

// What Go can call in the page's world. Its name is a plain string, since a page may replace Symbol.

Object.defineProperty(window, "__cuad__", { value: Object.freeze({ evaluate, answerPrompt, deliver }) });
