// The form of the kernel, C and the other settings.

import { byId } from "../shared/dom.js";
import { SETTINGS } from "./problem.js";

const shortened = (value, digits) => Number(value.toPrecision(digits));

/** Gives the function that brings the form up to date, with the γ that the service chose if it has. */
export function connectSettings(editor) {
  const form = byId("settings");
  const { elements } = form;
  const sliders = form.querySelectorAll("[type=range]");
  let gesture = Symbol();
  let typingIn = null;

  form.oninput = ({ target }) => {
    if (target.type === "number") typingIn = target;
    if (target.type === "range") editor.change({ [target.dataset.for]: shortened(10 ** target.value, 2) }, { gesture });
  };

  form.onchange = ({ target }) => {
    [gesture, typingIn] = [Symbol(), null];
    if (target.name === "automatic") {
      editor.change({ gamma: target.checked ? "scale" : Math.abs(elements.gamma.valueAsNumber) || 1 });
    } else if (target.name) {
      const value = { checkbox: target.checked, number: target.valueAsNumber }[target.type] ?? target.value;
      const [allows, wanted] = SETTINGS[target.name];
      target.setCustomValidity(allows(value) ? "" : `Enter ${wanted}.`);
      if (target.reportValidity()) editor.change({ [target.name]: value });
    }
  };

  return (chosenGamma) => {
    const { problem } = editor;
    const automatic = problem.gamma === "scale";
    const values = { ...problem, gamma: automatic ? chosenGamma && shortened(chosenGamma, 4) : problem.gamma };
    for (const name in SETTINGS) {
      const control = elements[name];
      if (control.type === "checkbox") control.checked = values[name];
      else if (control !== typingIn || control !== document.activeElement) control.value = values[name] ?? "";
      control.setCustomValidity?.("");
    }
    elements.automatic.checked = automatic;
    elements.C.disabled = problem.hard_margin;
    for (const slider of sliders) {
      const value = values[slider.dataset.for];
      slider.disabled = elements[slider.dataset.for].disabled;
      if (value) Object.assign(slider, { value: Math.log10(value), ariaValueText: value });
    }
    for (const group of form.querySelectorAll("[data-kernels]")) {
      group.hidden = !group.dataset.kernels.includes(problem.kernel);
    }
  };
}
