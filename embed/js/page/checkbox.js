// Reading a control that a click turns on or off.

/**
 * Says whether a control is checked. It only reads, so it may run while an action is under way.
 * @param {Target} target
 */
function checkboxState(target) {
  const { el, describe } = resolveControl(target);
  if (!isCheckable(el, roleOf(el))) throw new Refusal(`${describe()} is not a checkbox, a radio button or a switch`);
  return { name: describe(), checked: checkedState(el) === true, radio: el.matches("input[type=radio]") };
}

/** Reports whether the element that was just clicked is checked, or returns null if it is gone. */
function stillChecked() {
  const el = controlOfLabelAround(actionElement) ?? actionElement;
  return el?.isConnected ? checkedState(el) === true : null;
}

const checkboxRequests = { checkboxState, stillChecked };
