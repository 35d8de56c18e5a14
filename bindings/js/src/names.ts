// What a level keeps of its glTF besides triangles.

import type { Vector } from "./vectors.js";
import { exchange, type Handle } from "./wasm.js";

/** A node of the glTF, with or without geometry. */
export interface Node {
  readonly index: number;
  readonly name: string | undefined;
  /** The index of the node above it, or -1. */
  readonly parent: number;
  readonly extras: unknown;
  /** The column-major matrix from its space to the level's. A file of format 1.0 has none. */
  readonly pose: Float32Array | undefined;
}

/** A material of the glTF. */
export interface Material {
  readonly index: number;
  readonly name: string | undefined;
  readonly extras: unknown;
}

/** A node that was cooked with `--separate`, so that a query can skip it or move it. */
export interface Part {
  readonly index: number;
  readonly name: string | undefined;
  /** The column-major matrix from its node's space to the level's, as cooked. */
  readonly pose: Float32Array;
}

/** Where a triangle came from. */
export interface Source {
  readonly node: Node | undefined;
  /** Which of the node's GPU instances it is; 0 for a plain node. */
  readonly instance: number;
  /** The primitive's index in its mesh. */
  readonly primitive: number;
  /** The triangle's number in its primitive. */
  readonly triangle: number;
  readonly material: Material | undefined;
}

const Text = { target: 0, layer: 1, node: 2, extras: 3, material: 4, materialExtras: 5, meshExtras: 6, part: 7 };

function text(view: Handle, kind: number, index: number): string | undefined {
  const shared = exchange();
  return shared.wasm.bvh_text(view, shared.handle, kind, index) ? shared.text : undefined;
}

const listed = <T>(length: number, item: (index: number) => T): T[] => Array.from({ length }, (_, index) => item(index));

/** The views of a level share this. Each list is read when it is first wanted, through the view that asks. @internal */
export class Names {
  readonly triangles: number;
  readonly bounds: { min: Vector; max: Vector };
  readonly up: Vector;
  readonly #counts: Int32Array;
  #layers?: string[];
  #nodes?: Node[];
  readonly #someNodes = new Map<number, Node>();
  #materials?: Material[];
  #parts?: Part[];
  #partsByKey?: Map<Key, Part[]>;

  constructor(view: Handle) {
    const shared = exchange();
    shared.wasm.bvh_describe(view, shared.handle);
    const [min, max, up] = [0, 3, 6].map((at) => shared.numbers.subarray(at)).map(([x, y, z]) => ({ x, y, z }));
    this.#counts = shared.words.slice();
    this.triangles = this.#counts[0] >>> 0;
    this.bounds = { min, max };
    this.up = up;
  }

  target(view: Handle): string {
    return text(view, Text.target, 0) ?? "";
  }

  layers(view: Handle): string[] {
    return (this.#layers ??= each(this.#counts[1], view, layer));
  }

  nodes(view: Handle): Node[] {
    return (this.#nodes ??= each(this.#counts[2], view, this.node.bind(this)));
  }

  /** One at a time, so that the first hit in a level of many nodes does not stall a frame. */
  node(view: Handle, index: number): Node {
    if (!this.#someNodes.has(index)) this.#someNodes.set(index, node(view, index));
    return this.#someNodes.get(index)!;
  }

  materials(view: Handle): Material[] {
    return (this.#materials ??= each(this.#counts[3], view, material));
  }

  parts(view: Handle): Part[] {
    return (this.#parts ??= each(this.#counts[4], view, part));
  }

  /** Every part with this name, or this part alone if it is one of the level's. */
  findParts(view: Handle, key: string | Part): readonly Part[] {
    const found = (this.#partsByKey ??= byKey(this.parts(view))).get(key);
    if (found) return found;
    if (typeof key !== "string") throw new RangeError(`"${key?.name}" is not one of this level's parts: give its name`);
    throw new RangeError(`there is no part "${key}"; cooking with --separate makes one`);
  }
}

type Key = Part | Part["name"];

function byKey(parts: readonly Part[]): Map<Key, Part[]> {
  const found = new Map<Key, Part[]>();
  for (const one of parts) {
    if (!found.has(one.name)) found.set(one.name, []);
    found.set(one, [one]).get(one.name)!.push(one);
  }
  found.delete(undefined);
  return found;
}

/** A closure in the callers would be garbage at each call. */
function each<T>(count: number, view: Handle, item: (view: Handle, index: number) => T): T[] {
  return listed(count, (index) => item(view, index));
}

function layer(view: Handle, index: number): string {
  return text(view, Text.layer, index) ?? "";
}

function extras(view: Handle, kind: number, index: number): unknown {
  const json = text(view, kind, index);
  return json && JSON.parse(json);
}

function pose(view: Handle, index: number, isPart: boolean): Float32Array | undefined {
  const { wasm, handle, numbers } = exchange();
  return wasm.bvh_pose(view, handle, index, isPart) ? numbers.slice(0, 16) : undefined;
}

function node(view: Handle, index: number): Node {
  const [name, parent] = [text(view, Text.node, index), exchange().wasm.bvh_parent(view, index)];
  return { index, name, parent, extras: extras(view, Text.extras, index), pose: pose(view, index, false) };
}

function material(view: Handle, index: number): Material {
  return { index, name: text(view, Text.material, index), extras: extras(view, Text.materialExtras, index) };
}

function part(view: Handle, index: number): Part {
  return { index, name: text(view, Text.part, index), pose: pose(view, index, true)! };
}

/** The `extras` of the mesh that has the triangle with this id. @internal */
export function meshExtras(view: Handle, id: number): unknown {
  return extras(view, Text.meshExtras, id);
}
