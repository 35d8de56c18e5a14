// Reads the level that the page carries. `../contents.rs` writes it.
// Points are in glTF's axes and metres, about the middle of the level.

/** @typedef {[number, number, number]} Vector */
/** @typedef {{name: string, colour: Vector}} Swatch */
/** @typedef {Swatch & {area: number}} Class */
/** @typedef {{first_triangle: number, triangles: number, first_instance: number, instances: number}} Mesh */
/** @typedef {{position: Vector, eye: Vector, outline: [Vector, Vector][]}} Mark */
/** @typedef {{code: string, severity: string, message: string, place: string, remedy: string, mark: Mark | null}} Finding */
/**
 * @typedef {object} Contents
 * @property {string} title
 * @property {string[]} levels The files of a world, by index.
 * @property {Mesh[]} meshes
 * @property {number[]} words The lengths of the arrays of `Geometry`, in its order.
 * @property {Class[]} nodes
 * @property {Class[]} materials
 * @property {Class[]} layer_sets
 * @property {number[][]} layers_in_sets
 * @property {string[]} layers
 * @property {string[]} parts
 * @property {(Swatch & {up_to: number})[]} slopes
 * @property {Swatch[]} costs By steps.
 * @property {Vector} back
 * @property {number[]} to_level Three rows of four.
 * @property {[Vector, Vector]} bounds
 * @property {{eye: Vector, target: Vector, fov: number}} camera
 * @property {Finding[]} findings The worst of each kind.
 * @property {number} all_findings
 */
/**
 * @typedef {object} Geometry
 * @property {Uint32Array} vertices Three floats each.
 * @property {Uint32Array} triangles Three vertices, then the surface × 256 + the steps.
 * @property {Uint32Array} surfaces A node and a material.
 * @property {Uint32Array} instances Three rows of four floats, then a node or NONE, a set of layers, a part, a level.
 */
/** @typedef {Contents & Geometry} Level */
/** @typedef {{instance: number, triangle: number, weights: Vector}} Pick */

export const NONE = 0xffffffff;

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @returns {Promise<Level>} */
export async function readLevel() {
  /** @type {Contents} */
  const contents = JSON.parse(element("contents").textContent);
  const chunks = [...document.querySelectorAll(".geometry")].map((chunk) => {
    const text = atob(chunk.textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    chunk.remove();
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).blob();
  });
  const buffer = await new Blob(await Promise.all(chunks)).arrayBuffer();
  let end = 0;
  const [vertices, triangles, surfaces, instances] = contents.words.map(
    (words) => new Uint32Array(buffer, 4 * ((end += words) - words), words),
  );
  return { ...contents, vertices, triangles, surfaces, instances };
}

/** @param {Uint32Array} words @param {number} first @param {number} count */
export function floats(words, first, count) {
  return new Float32Array(words.buffer, words.byteOffset + 4 * first, count);
}

/** @param {ArrayLike<number>} rows @param {ArrayLike<number>} point */
export function transform(rows, point) {
  const row = (/** @type {number} */ at) =>
    rows[at] * point[0] + rows[at + 1] * point[1] + rows[at + 2] * point[2] + rows[at + 3];
  return /** @type {Vector} */ ([row(0), row(4), row(8)]);
}

/** What is known of a picked triangle. @param {Level} level @param {Pick} pick */
export function describe(level, { instance, triangle, weights }) {
  const [ownNode, layerSet, part, entry] = level.instances.subarray(16 * instance + 12);
  const details = level.triangles[4 * triangle + 3];
  const [node, material] = level.surfaces.subarray(2 * (details >>> 8));
  const corners = [0, 1, 2].map((corner) => floats(level.vertices, 3 * level.triangles[4 * triangle + corner], 3));
  const local = [0, 1, 2].map((axis) => corners.reduce((sum, corner, at) => sum + corner[axis] * weights[at], 0));
  const point = transform(floats(level.instances, 16 * instance, 12), local);
  const facts = {
    Level: level.levels[entry],
    Node: level.nodes[ownNode === NONE ? node : ownNode].name,
    Material: level.materials[material].name,
    Layers: level.layer_sets[layerSet].name,
    Part: level.parts[part],
    Position: transform(level.to_level, point).map((value) => Number(value.toFixed(3))).join(", "),
    Cost: `${details & 255} steps`,
  };
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  return { point, facts: /** @type {[string, string][]} */ (known) };
}
