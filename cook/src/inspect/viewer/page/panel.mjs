// Fills in the lists and the marks. A name only ever becomes a text node.

import { element } from "./level.mjs";
import { NEAR } from "./renderer.mjs";
/** @import { Camera } from "./camera.mjs" */
/** @import { Finding, Mark, Swatch, Vector } from "./level.mjs" */

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {(Node | string)[]} children */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {Swatch[]} swatches */
export function showKey(swatches) {
  const lines = swatches.map(({ name, colour }) => {
    const patch = make("i");
    patch.style.background = `rgb(${colour})`;
    return make("li", patch, name);
  });
  element("key").replaceChildren(...lines);
}

/** @param {[string, string][]} facts */
export function showFacts(facts) {
  element("picked").replaceChildren(...facts.flatMap(([term, value]) => [make("dt", term), make("dd", value)]));
}

/** Returns a box for each name, all ticked. @param {string} id @param {string[]} names @param {() => void} changed */
export function listSwitches(id, names, changed) {
  const list = element(id);
  list.addEventListener("change", changed);
  if (names.length === 0) list.append("None");
  return names.map((name) => {
    const box = Object.assign(make("input"), { type: "checkbox", checked: true });
    list.append(make("label", name, box));
    return box;
  });
}

/** @param {Finding[]} findings @param {(mark: Mark, facts: [string, string][]) => void} visit */
export function listFindings(findings, visit) {
  const list = element("findings");
  if (findings.length === 0) list.append("None");
  for (const { code, severity, message, place, remedy, mark } of findings) {
    const button = make("button", make("b", code), " ", message, make("small", place));
    Object.assign(button, { className: severity, title: remedy, disabled: !mark });
    button.addEventListener("click", () => {
      list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      button.ariaCurrent = "true";
      if (mark) visit(mark, [["Finding", code], ["Remedy", remedy]]);
    });
    list.append(button);
  }
}

/** Draws over the level, so that nothing hides the mark. @param {Camera} camera @param {Omit<Mark, "eye">} [mark] */
export function drawMark(camera, mark) {
  const { clientWidth: width, clientHeight: height } = element("canvas");
  const project = (/** @type {Vector} */ point) => {
    const [x, y, z] = camera.see(point);
    const scale = height / 2 / camera.spread / -z;
    return -z > camera.distance * NEAR ? [width / 2 + x * scale, height / 2 - y * scale] : undefined;
  };
  const lines = (mark?.outline ?? []).map((ends) => ends.map(project)).filter((ends) => ends.every(Boolean));
  element("outline").setAttribute("d", lines.map(([from, to]) => `M${from}L${to}`).join(""));
  const centre = mark && project(mark.position);
  const ring = { cx: centre?.[0] ?? 0, cy: centre?.[1] ?? 0, r: centre ? 9 : 0 };
  for (const [name, value] of Object.entries(ring)) element("ring").setAttribute(name, `${value}`);
}
