// Chooses the instances to draw. A forest can place more triangles than any GPU draws in a frame.

import { floats } from "./level.mjs";
/** @import { Level, Vector } from "./level.mjs" */

/**
 * Leaves out copies of shared meshes, the furthest and finest first, until about `budget` triangles are left.
 *
 * `order` has each mesh's chosen instances from its `first_instance` on, doubled, and plus one if mirrored.
 * @param {Level} level @param {(layerSet: number, part: number) => boolean} isShown
 * @param {Vector} eye @param {number} budget
 */
export function chooseInstances({ meshes, instances }, isShown, eye, budget) {
  const matrices = floats(instances, 0, instances.length);
  /** @type {{at: number, mesh: number, waste: number}[]} */
  const shown = [];
  for (const [mesh, { first_instance: first, instances: count, triangles }] of meshes.entries()) {
    for (let at = first; at < first + count; at++) {
      if (!isShown(instances[16 * at + 13], instances[16 * at + 14])) continue;
      const [x, y, z] = eye.map((value, axis) => matrices[16 * at + 4 * axis + 3] - value);
      shown.push({ at, mesh, waste: count > 1 ? (x * x + y * y + z * z) * triangles : -1 });
    }
  }
  shown.sort((a, b) => a.waste - b.waste);
  const [order, counts] = [new Uint32Array(instances.length / 16), meshes.map(() => 0)];
  let [spent, leftOut] = [0, shown.length];
  for (const { at, mesh, waste } of shown) {
    if (spent >= budget) break;
    const [a, b, c, , d, e, f, , g, h, i] = floats(instances, 16 * at, 12);
    const isMirrored = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0;
    order[meshes[mesh].first_instance + counts[mesh]++] = 2 * at + Number(isMirrored);
    [spent, leftOut] = [spent + (waste < 0 ? 0 : meshes[mesh].triangles), leftOut - 1];
  }
  return { order, counts, leftOut };
}
