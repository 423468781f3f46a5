// Builds elements. Strings only ever become text, so a model's names and labels cannot add markup to the page.

/** @param {string} id */
export const byId = (id) => document.getElementById(id);

/**
 * Escapes control characters, and those that reorder text.
 * @param {string} text
 */
export const printable = (text) =>
  text.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @typedef {Node | string | false | undefined} Child */

/**
 * Replaces an element's children. Those that are false or undefined are left out.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function fill(parent, ...children) {
  const present = children.flat().filter(Boolean);
  parent.replaceChildren(...present.map((child) => (typeof child === "string" ? printable(child) : child)));
  return parent;
}

/**
 * @param {string} selector a tag and its classes, as in "ul.plain.bars"
 * @param {...(Child | Child[])} children
 * @returns {HTMLElement}
 */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const created = document.createElement(tag);
  created.classList.add(...classes);
  return fill(created, ...children);
}

/**
 * Gives a select these choices, and hides it if there is nothing to choose. If it has them already it is left as it
 * is, so that it can be used while the webcam runs.
 * @param {HTMLSelectElement} select
 * @param {string[]} choices
 */
export function offer(select, choices) {
  const texts = choices.map(printable);
  if (texts.length !== select.length || texts.some((text, index) => select[index].textContent !== text)) {
    fill(
      select,
      texts.map((text) => element("option", text)),
    );
  }
  select.parentElement.hidden = choices.length < 2;
}
