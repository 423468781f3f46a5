// The box that says what went wrong, and what to do next.
import { byId, element, fill } from "./dom.js";

const HEADLINES = {
  "fetch-failed": "The model could not be fetched",
  "invalid-model": "This is not a usable model",
  "unsupported-operator": "This model cannot run here",
  "invalid-input": "The model cannot use this input",
  "backend-unavailable": "The backend is not available",
  "backend-failed": "The backend failed",
  "limit-exceeded": "This is too large",
  "out-of-memory": "There is not enough memory",
};

/**
 * @typedef {object} Remedy
 * @property {string} [advice]
 * @property {[label: string, act: () => void]} [action] A button.
 */

/**
 * Makes an error of the page's own, which has a headline in place of a code.
 * @param {string} headline
 * @param {string} message
 */
export const failure = (headline, message) => Object.assign(new Error(message), { headline });

/**
 * Shows an error, or without arguments clears it.
 * @param {{ message: string, code?: string, headline?: string }} [error]
 * @param {Remedy} [remedy]
 */
export function showError(error, { advice, action } = {}) {
  const box = byId("error");
  // The focus would be lost with the button that has it.
  if (box.contains(document.activeElement)) byId("result").focus();
  if (!error) return void fill(box);
  fill(
    box,
    element("b", error.headline ?? HEADLINES[error.code] ?? "Something went wrong"),
    element("p", error.message),
    typeof error.code === "string" && element("p", element("code", error.code)),
    advice && element("p.advice", advice),
    action && Object.assign(element("button", action[0]), { onclick: action[1] }),
  );
}
