// Joins the level, the renderer and the panel. A frame is drawn only when something has changed.

import { Camera } from "./camera.mjs";
import { chooseInstances } from "./choose.mjs";
import { Controls } from "./controls.mjs";
import { describe, element, readLevel } from "./level.mjs";
import { drawMark, listFindings, listSwitches, showFacts, showKey } from "./panel.mjs";
import { Renderer } from "./renderer.mjs";
/** @import { Class, Level, Mark, Swatch, Vector } from "./level.mjs" */

const KEY_LINES = 10;
/** The triangles of shared meshes that a frame draws. */
const BUDGET = 8e6;
/** They are chosen again once the camera has stood still for this many milliseconds. */
const REST = 250;

/** @param {number} number @param {string} noun */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** The swatch of each of a mode's classes, and those for its key. @param {Level} level @param {string} mode */
function swatches(level, mode) {
  const largest = (/** @type {Class[]} */ all) => [all, all.toSorted((a, b) => b.area - a.area).slice(0, KEY_LINES)];
  const band = (/** @type {number} */ degrees) => level.slopes.find(({ up_to }) => degrees <= up_to);
  const steps = new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * (level.costs.length - 1)) / 4)));
  const byMode = {
    node: () => largest(level.nodes),
    material: () => largest(level.materials),
    layer: () => largest(level.layer_sets),
    slope: () => [Array.from({ length: 182 }, (_, degrees) => band(Math.min(degrees, 180))), level.slopes],
    cost: () => [
      Array.from({ length: 256 }, (_, at) => level.costs[at] ?? level.costs.at(-1)),
      [...steps].map((at) => level.costs[at]),
    ],
  };
  return /** @type {Swatch[][]} */ (byMode[/** @type {keyof typeof byMode} */ (mode)]());
}

/** @param {Level} level */
function start(level) {
  const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("canvas"));
  const mode = /** @type {HTMLSelectElement} */ (document.getElementById("mode"));
  const [renderer, camera] = [new Renderer(canvas, level), new Camera()];
  /** @type {Omit<Mark, "eye"> | undefined} */
  let mark;
  let [isQueued, lastFrame, restTimer] = [false, 0, 0];
  /** The eye from which instances were left out, if any were. @type {Vector | undefined} */
  let chosenFrom;

  const look = () => {
    const [[, floor], [, roof]] = level.bounds;
    const share = element("cut").valueAsNumber;
    const cut = share < 1 ? floor + (roof - floor) * share : Infinity;
    return { mode: mode.selectedIndex, backs: element("backs").value, wireframe: element("wireframe").checked, cut };
  };
  const redraw = () => {
    if (isQueued) return;
    [isQueued, lastFrame] = [true, performance.now()];
    requestAnimationFrame(() => {
      isQueued = false;
      if (controls.advance((performance.now() - lastFrame) / 1000)) redraw();
      renderer.draw(camera, look());
      drawMark(camera, mark);
      clearTimeout(restTimer);
      if (chosenFrom && chosenFrom !== camera.eye) restTimer = setTimeout(filter, REST);
    });
  };
  const controls = new Controls(canvas, camera, redraw, (event) => {
    const pick = renderer.pick(camera, look(), event.offsetX, event.offsetY);
    const found = pick && describe(level, pick);
    mark = found && { position: found.point, outline: [] };
    showFacts(found?.facts ?? []);
    if (found && event.detail === 2) controls.glideTo(camera.eye, found.point);
    redraw();
  });
  const recolour = () => {
    const [all, key] = swatches(level, mode.value);
    renderer.setColours(all.map(({ colour }) => colour));
    showKey(key);
  };
  const filter = () => {
    const sets = level.layers_in_sets.map((set) => set.some((layer) => layers[layer].checked));
    const chosen = chooseInstances(level, (set, part) => sets[set] && (parts[part]?.checked ?? true), camera.eye, BUDGET);
    chosenFrom = chosen.leftOut > 0 ? camera.eye : undefined;
    element("left-out").textContent = chosenFrom ? `Not drawn from here: ${count(chosen.leftOut, "distant instance")}` : "";
    renderer.show(chosen);
    redraw();
  };
  const layers = listSwitches("layers", level.layers, filter);
  const parts = listSwitches("parts", level.parts, filter);
  listFindings(level.findings, (place, facts) => {
    mark = place;
    showFacts(facts);
    camera.fov = new Camera().fov;
    controls.glideTo(place.eye, place.position);
  });

  mode.addEventListener("input", recolour);
  addEventListener("input", redraw);
  addEventListener("resize", redraw);
  element("home").addEventListener("click", () => {
    camera.fov = level.camera.fov;
    controls.glideTo(level.camera.eye, level.camera.target);
  });
  canvas.addEventListener("webglcontextlost", () => {
    element("status").textContent = "The browser has taken the GPU away. Reload the page.";
  });

  const placed = level.meshes.reduce((sum, mesh) => sum + mesh.triangles * mesh.instances, 0);
  element("totals").textContent = `${count(placed, "triangle")}, ${count(level.all_findings, "finding")}`;
  const unlisted = level.all_findings - level.findings.length;
  if (unlisted > 0) element("findings").append(`${count(unlisted, "lesser finding")} not listed`);
  document.title = element("title").textContent = level.title;
  camera.fov = level.camera.fov;
  camera.look(level.camera.eye, level.camera.target);
  recolour();
  filter();
}

try {
  start(await readLevel());
  element("status").textContent = "";
} catch (error) {
  element("status").textContent = `${error}`;
  throw error;
}
