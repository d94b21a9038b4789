/** Showing things and waiting for presses. Text is only ever set as text. */

/** A shaking hand presses twice, and the second press would land on the next button. */
const SETTLING_MS = 700;
let lastPress = -Infinity;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

/** @param {string} id */
export function element(id) {
  return find(id, HTMLElement);
}

/**
 * Shows one section, and has a screen reader start at its heading.
 * @param {string} id
 */
export function show(id) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  element(id).querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/**
 * @param {string} id
 * @param {string[]} lines
 * @param {"" | "plain" | "good" | "warning" | "problem"} tone
 */
export function say(id, lines = [], tone = "") {
  const box = element(id);
  const tag = box instanceof HTMLUListElement ? "li" : "p";
  box.className = tone;
  box.replaceChildren(
    ...lines.map((textContent) => Object.assign(document.createElement(tag), { textContent })),
  );
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Whether a press is meant, and not the echo of the last. */
export function isDeliberate() {
  if (performance.now() - lastPress < SETTLING_MS) return false;
  lastPress = performance.now();
  return true;
}

/**
 * Shows only these buttons, and gives the one that is pressed.
 * @template {string} Id
 * @param {Id[]} ids
 * @returns {Promise<Id>}
 */
export function choose(...ids) {
  for (const button of document.querySelectorAll(".actions button")) {
    element(button.id).hidden = !ids.some((id) => id === button.id);
  }
  return new Promise((resolve) => {
    for (const id of ids) element(id).onclick = () => isDeliberate() && resolve(id);
  });
}

/** Shows no buttons, while work is under way. */
export function busy() {
  void choose();
}
