// A form's fields hide the form's own members, in this world too: with <input name=matches>, form.matches is that
// input. So a member of an element that may be a form is used through builtIns.

/**
 * Returns the name of a node's class. No field can hide a symbol.
 * @param {any} node
 * @returns {string}
 */
const classOf = (node) => node[Symbol.toStringTag];

/** @type {ProxyHandler<any>} */
const PAST_FIELDS = {
  get(form, name) {
    const member = Reflect.get(Object.getPrototypeOf(form), name, form);
    return typeof member === "function" ? member.bind(form) : member;
  },
};

/**
 * Returns an object that has a node's built-in members. It is only for reading or calling one of them, since for a
 * form it is not the node itself.
 * @template {EventTarget} T
 * @param {T} node
 * @returns {T}
 */
const builtIns = (node) => (classOf(node) === "HTMLFormElement" ? new Proxy(node, PAST_FIELDS) : node);
