/** A visit from its start to its result, for one participant after another. */

import * as api from "./api.js";
import { runTask } from "./task.js";
import { busy, choose, element, find, isDeliberate, messageOf, say, show } from "./view.js";

const form = find("details", HTMLFormElement);

/** @param {api.Session} session */
function introduce({ tasks, collects, screens, needs, simulated }) {
  const count = tasks.length === 1 ? "one short recording" : `${tasks.length} short recordings`;
  const fate = collects
    ? "What you record is saved for the study."
    : "Nothing that you record is kept.";
  element("purpose").textContent = `You will be asked for ${count}. ${fate}`;
  element("simulated").hidden = !simulated;
  const asked = {
    subject: collects,
    visit: collects,
    label: collects,
    age: collects || screens,
    sex: collects,
  };
  for (const [name, isAsked] of Object.entries(asked)) {
    const [field, isNeeded] = [element(`${name}-field`), needs.includes(name)];
    if (!isAsked && !isNeeded) field.remove();
    if (isNeeded) field.querySelector("small")?.remove();
    if (isNeeded) field.querySelector("input, select")?.setAttribute("required", "");
  }
}

/** @returns {Promise<api.Details>} */
function enteredDetails() {
  form.reset();
  show("start");
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      const entries = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
      if (isDeliberate()) resolve(Object.fromEntries(entries));
    };
  });
}

/** @param {api.Screening} screening */
function showResult({ summary, reasons, explanation, caveats, notice, score }) {
  /** @param {string} text */
  const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  // The study's own doubts stand with the result, never folded away.
  const lines = [summary, notice, ...reasons, ...caveats.filter((line) => line !== notice)];
  say("result", lines.map(capitalised), score === null ? "problem" : "plain");
  element("result").dataset.score = String(score);
  say("details-list", explanation);
  element("more").hidden = explanation.length === 0;
}

/**
 * @param {api.Session} session
 * @param {[api.Task, Blob][]} takes
 * @param {api.Details} details
 */
async function finish({ collects, tasks }, takes, details) {
  const done = `${takes.length} of ${tasks.length} recording${tasks.length === 1 ? "" : "s"}`;
  element("kept").textContent = collects
    ? `Saved for ${details.subject}: ${done}.`
    : "No recording was kept.";
  element("more").hidden = true;
  say("result");
  show("end");
  const screened = takes.filter(([task]) => task.screened);
  while (screened.length) {
    try {
      busy();
      say("result", ["Working out the result…"], "plain");
      showResult(await api.screen(screened, details));
      break;
    } catch (error) {
      say("result", ["There is no result.", messageOf(error)], "problem");
      if ((await choose("retry", "next")) === "next") return;
    }
  }
  await choose("next");
}

async function main() {
  const session = await api.session();
  introduce(session);
  for (;;) {
    const details = await enteredDetails();
    window.onbeforeunload = (event) => event.preventDefault();
    /** @type {[api.Task, Blob][]} */
    const takes = [];
    let news = "";
    for (const task of session.tasks) {
      const take = await runTask(session, task, details, news);
      if (take) takes.push([task, take]);
      news = take && session.collects ? "Saved." : "";
    }
    window.onbeforeunload = null;
    await finish(session, takes, details);
  }
}

// A new token in the address changes only its fragment, which does not load the page again.
window.onhashchange = () => location.reload();
main().catch((error) =>
  Object.assign(element("failure"), { hidden: false, textContent: messageOf(error) }),
);
