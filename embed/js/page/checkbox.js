// Reading a control that a click turns on or off.

/**
 * Says whether a control is checked. It only reads, so it may run while an action is under way.
 * @param {Target} target
 */
function checkboxState(target) {
  const { el, describe } = resolveControl(target);
  if (!isCheckable(el, roleOf(el))) throw new Refusal(`${describe()} is not a checkbox, a radio button or a switch`);
  return { name: describe(), checked: checkedState(el) === true, radio: builtIns(el).matches("input[type=radio]") };
}

/** Reports whether the element that was just clicked is checked, or returns null if it is gone. */
function stillChecked() {
  const el = controlOfLabelAround(actionElement) ?? actionElement;
  return el && builtIns(el).isConnected ? checkedState(el) === true : null;
}

/** @type {{el: Element, state: boolean | "mixed"} | undefined} The control under the last press, as it was then. */
let pressedCheckbox;

/**
 * Takes note of the control that a press is on, if a click should change it.
 * @param {PointerEvent} press
 */
function rememberPressedCheckbox({ clientX, clientY }) {
  const receiver = receiverOfClickOn(elementAt(clientX, clientY));
  const el = receiver instanceof HTMLLabelElement ? receiver.control : receiver;
  pressedCheckbox = undefined;
  if (!el || !CHECKABLE_ROLES.has(roleOf(el)) || !builtIns(el).matches("input, [aria-checked]")) return;
  const state = checkedState(el);
  const staysOn = state === true && roleOf(el).endsWith("radio");
  if (!staysOn) pressedCheckbox = { el, state };
}

/** Describes the control under the last press if it is as it was, and else returns "". */
function unchangedCheckbox() {
  if (!pressedCheckbox) return "";
  const { el, state } = pressedCheckbox;
  if (![el, ...labelsOf(el)].some(isVisible) || checkedState(el) !== state) return "";
  return `${describeElement(el)} is still ${{ true: "checked", false: "unchecked", mixed: "mixed" }[`${state}`]}`;
}

const checkboxRequests = { checkboxState, stillChecked, unchangedCheckbox };
