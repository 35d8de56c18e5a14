// The queries, and the filters that narrow them.

import { countOf, readStarts, writeBatch } from "./batch.js";
import type { Hit, Hits } from "./hit.js";
import type { Mover } from "./mover.js";
import type { Material, Names, Node, Part, Source } from "./names.js";
import type { Shape } from "./shapes.js";
import type { Numbers, Vector } from "./vectors.js";
import { BATCH, type Exchange, exchange, finalizers, type Handle, own } from "./wasm.js";

const CULLS = ["none", "back", "front", "material"] as const;

/** The side of the triangles to ignore. `"material"` is the backs, unless they are double-sided. */
export type Cull = (typeof CULLS)[number];

/** The geometry that a view sees. */
export interface Filter {
  /** Only what is in one of these layers: their names, or a mask. */
  layers?: readonly string[] | number;
  cull?: Cull;
  /** With `false`, rays hit cut-outs as if they had no holes, as shapes always do. */
  alpha?: boolean;
  /** Separate parts to leave out. */
  skip?: readonly (string | Part)[];
}

/** It reads the vectors itself: a load that has seen more than four kinds of object makes garbage. */
function ask(start: Vector, direction: Vector, max: number, min: number): Exchange {
  // An array would otherwise be taken for NaNs, and miss everything in silence.
  if (!("x" in start && "x" in direction)) throw new TypeError("a vector must have x, y and z");
  if (typeof max !== "number" || typeof min !== "number") throw new TypeError("max and min must be numbers");
  const shared = exchange();
  const { queries } = shared;
  queries[0] = start.x;
  queries[1] = start.y;
  queries[2] = start.z;
  queries[3] = min;
  queries[4] = direction.x;
  queries[5] = direction.y;
  queries[6] = direction.z;
  queries[7] = max;
  return shared;
}

/**
 * Answers queries. A `Level` is a view of all its geometry, and `view` makes narrower ones.
 *
 * `t` is in lengths of a direction, which need not be a unit vector. A query with a NaN, a negative size or a zero
 * direction misses.
 */
export class View {
  #handle: Handle;
  readonly #names: Names;

  /** @internal */
  constructor(handle: Handle, names: Names) {
    this.#handle = own(this, handle, exchange().wasm.bvh_view_free);
    this.#names = names;
  }

  /** @internal */
  get handle(): Handle {
    if (this.#handle === 0) throw new Error("this level or view has been disposed of");
    return this.#handle;
  }

  /** Frees it now, and not when it is collected. A level's bytes go with the last of its views. */
  dispose(): void {
    if (finalizers.unregister(this)) exchange().wasm.bvh_view_free(this.#handle);
    this.#handle = 0;
  }

  /** The name of the target that answers. */
  get target(): string {
    return this.#names.target(this.handle);
  }

  /** How many triangles there are, whatever the filter. */
  get triangleCount(): number {
    return this.#names.triangles;
  }

  /** The box around them. */
  get bounds(): { readonly min: Readonly<Vector>; readonly max: Readonly<Vector> } {
    return this.#names.bounds;
  }

  /** The unit direction that is up in the source, as it was cooked. */
  get up(): Readonly<Vector> {
    return this.#names.up;
  }

  /** The layers, in the order of their bits. The first is `default`. */
  get layerNames(): readonly string[] {
    return this.#names.layers(this.handle);
  }

  /** Every node of the glTF, in its order. */
  get nodes(): readonly Node[] {
    return this.#names.nodes(this.handle);
  }

  /** The node with this index, if it is not -1. @internal */
  node(index: number): Node | undefined {
    return index < 0 ? undefined : this.#names.node(this.handle, index);
  }

  /** Every material of the glTF, in its order. */
  get materials(): readonly Material[] {
    return this.#names.materials(this.handle);
  }

  /** The separate parts. */
  get parts(): readonly Part[] {
    return this.#names.parts(this.handle);
  }

  /** Where the triangle with this id came from, as for a hit on the GPU. */
  source(id: number): Source {
    const field = (index: number) => exchange().wasm.bvh_source(this.handle, id, index);
    const [node, material] = [this.node(field(0)), this.materials[field(4)]];
    return { node, instance: field(1), primitive: field(2), triangle: field(3), material };
  }

  /** The mask of the layers with these names. */
  layerMask(names: readonly string[]): number {
    const known = this.layerNames;
    const missing = names.find((name) => !known.includes(name));
    if (missing !== undefined) throw new RangeError(`there is no layer "${missing}", only ${JSON.stringify(known)}`);
    return names.reduce((mask, name) => mask | (1 << known.indexOf(name)), 0) >>> 0;
  }

  /** The same geometry under a filter. What is not given stays as it is here, and `skip` adds to what is skipped. */
  view({ layers, cull, alpha, skip = [] }: Filter = {}): View {
    const { wasm } = exchange();
    if (cull !== undefined && !CULLS.includes(cull)) throw new RangeError(`cull is "${cull}", not one of ${CULLS}`);
    const mask = typeof layers === "object" ? this.layerMask(layers) : layers;
    if (typeof mask === "string") throw new TypeError("layers must be an array of names, or a mask");
    if (typeof skip === "string") throw new TypeError("skip must be an array of names or parts");
    const view = new View(wasm.bvh_view_copy(this.handle), this.#names);
    if (mask !== undefined) wasm.bvh_set_layers(view.handle, mask);
    if (cull !== undefined) wasm.bvh_set_cull(view.handle, CULLS.indexOf(cull));
    if (alpha !== undefined) wasm.bvh_set_alpha(view.handle, Boolean(alpha));
    for (const part of skip) view.setSkipped(part, true);
    return view;
  }

  /** Leaves a part out of this view, or puts it back: a door that opens and shuts. A name means every part with it. */
  setSkipped(part: string | Part, isSkipped: boolean): void {
    const parts = this.#names.findParts(this.handle, part);
    for (let at = 0; at < parts.length; at++) exchange().wasm.bvh_set_skipped(this.handle, parts[at].index, isSkipped);
  }

  /** From now on this view sees one part alone, at a column-major matrix in place of its `pose`: a door as it swings. */
  setPose(part: string | Part, matrix: ArrayLike<number>): void {
    if (matrix.length !== 16) throw new RangeError(`a matrix has 16 numbers, not ${matrix.length}`);
    const { index } = this.#names.findParts(this.handle, part)[0];
    const { wasm, handle, numbers } = exchange();
    numbers.set(matrix);
    wasm.bvh_set_pose(this.handle, handle, index);
  }

  /** Puts the nearest hit with `min ≤ t ≤ max` in `hit`, and returns whether there is one. */
  raycast(origin: Vector, direction: Vector, hit: Hit, max = Infinity, min = 0): boolean {
    const { wasm, handle } = ask(origin, direction, max, min);
    wasm.bvh_raycast(this.handle, handle, 1);
    return hit.take(this);
  }

  /** Whether a ray hits anything with `min ≤ t ≤ max`. Quicker than `raycast`. */
  occluded(origin: Vector, direction: Vector, max = Infinity, min = 0): boolean {
    const { wasm, handle, occluded } = ask(origin, direction, max, min);
    wasm.bvh_occluded(this.handle, handle, 1);
    return occluded[0] !== 0;
  }

  /** Puts the level's nearest point in `hit`, and returns whether there is one within `max`. */
  closest(point: Vector, hit: Hit, max = Infinity): boolean {
    const { wasm, handle } = ask(point, point, max, 0);
    wasm.bvh_closest(this.handle, handle);
    return hit.take(this);
  }

  /** Whether any triangle touches a shape. */
  overlaps(shape: Shape, position: Vector): boolean {
    const { wasm, handle, numbers } = ask(position, position, 0, 0);
    return wasm.bvh_overlaps(this.handle, handle, shape.write(numbers), shape.hull) !== 0;
  }

  /** Lists a contact for each surface that a shape touches, deepest first, and returns their count. There are at most 32. */
  contacts(shape: Shape, position: Vector, contacts: Hits): number {
    const { wasm, handle, numbers } = ask(position, position, 0, 0);
    contacts.count = 0;
    contacts.append(this, 0, wasm.bvh_contacts(this.handle, handle, shape.write(numbers), shape.hull));
    return contacts.count;
  }

  /** Puts the first triangle that a shape moves into in `hit`, and returns whether there is one with `t ≤ max`. */
  sweep(shape: Shape, position: Vector, direction: Vector, hit: Hit, max = Infinity): boolean {
    const { wasm, handle, numbers } = ask(position, direction, max, 0);
    wasm.bvh_sweep(this.handle, handle, shape.write(numbers), shape.hull, 1);
    return hit.take(this);
  }

  /**
   * Moves `position` as far as the character can go of `by`, and returns whether it then stands on the ground.
   * Gravity and jumps go in `by`. Keep the position as it is: it has been checked in this very rounding.
   */
  move(mover: Mover, position: Vector, by: Vector): boolean {
    const { wasm, handle, numbers } = ask(position, by, 0, 0);
    const hits = wasm.bvh_move(this.handle, handle, mover.write(numbers, this.up), mover.shape.hull, 1);
    const { queries } = exchange();
    position.x = queries[0];
    position.y = queries[1];
    position.z = queries[2];
    mover.hits.count = 0;
    mover.hits.append(this, 1, hits);
    return mover.ground.take(this);
  }

  /** `raycast` for each ray. A limit is one number, or one for each. */
  raycastBatch(
    origins: Numbers,
    directions: Numbers,
    hits: Hits,
    max: number | Numbers = Infinity,
    min: number | Numbers = 0,
  ): void {
    const { wasm, handle } = exchange();
    const total = countOf(origins, directions, max, min);
    hits.expect(total);
    for (let first = 0; first < total; first += BATCH) {
      const count = Math.min(BATCH, total - first);
      writeBatch(first, count, origins, directions, max, min);
      wasm.bvh_raycast(this.handle, handle, count);
      hits.append(this, 0, count);
    }
  }

  /** `occluded` for each ray, as 1 or 0. */
  occludedBatch(
    origins: Numbers,
    directions: Numbers,
    flags: Uint8Array,
    max: number | Numbers = Infinity,
    min: number | Numbers = 0,
  ): void {
    const { wasm, handle, occluded } = exchange();
    const total = countOf(origins, directions, max, min);
    if (total > flags.length) throw new RangeError(`the flags have room for ${flags.length} answers, not ${total}`);
    for (let first = 0; first < total; first += BATCH) {
      const count = Math.min(BATCH, total - first);
      writeBatch(first, count, origins, directions, max, min);
      wasm.bvh_occluded(this.handle, handle, count);
      for (let index = 0; index < count; index++) flags[first + index] = occluded[index];
    }
  }

  /** `sweep` of one shape from each position. */
  sweepBatch(shape: Shape, positions: Numbers, directions: Numbers, hits: Hits, max: number | Numbers = Infinity): void {
    const { wasm, handle, numbers } = exchange();
    const total = countOf(positions, directions, max, 0);
    const kind = shape.write(numbers);
    hits.expect(total);
    for (let first = 0; first < total; first += BATCH) {
      const count = Math.min(BATCH, total - first);
      writeBatch(first, count, positions, directions, max, 0);
      wasm.bvh_sweep(this.handle, handle, kind, shape.hull, count);
      hits.append(this, 0, count);
    }
  }

  /** `move` for a crowd that shares a mover. Each one's ground goes in `grounds`, and the mover is left as it is. */
  moveBatch(mover: Mover, positions: Numbers, by: Numbers, grounds: Hits): void {
    const { wasm, handle, numbers } = exchange();
    const total = countOf(positions, by, 0, 0);
    const kind = mover.write(numbers, this.up);
    grounds.expect(total);
    for (let first = 0; first < total; first += BATCH) {
      const count = Math.min(BATCH, total - first);
      writeBatch(first, count, positions, by, 0, 0);
      wasm.bvh_move(this.handle, handle, kind, mover.shape.hull, count);
      readStarts(first, count, positions);
      grounds.append(this, 0, count);
    }
  }
}
