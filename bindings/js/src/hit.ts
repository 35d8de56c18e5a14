// Room for answers. Make it once and pass it to each query, so that no query makes garbage.

import { type Material, meshExtras, type Node, type Source } from "./names.js";
import type { Vector } from "./vectors.js";
import { ANSWER, exchange, type Handle } from "./wasm.js";

/** The view that gave an answer. @internal */
export interface Asked {
  readonly handle: Handle;
  node(index: number): Node | undefined;
  readonly materials: readonly Material[];
}

// Where the fields of `Answer` start, in `../wasm/exchange.rs`.
const MEASURE = 4;
const BARYCENTRIC = 5;
const FRONT_FACE = 7;
const POINT = 8;
const NORMAL = 11;

/** A class with its own code: a store that has seen many kinds of vector makes garbage. */
class Point implements Vector {
  x = NaN;
  y = NaN;
  z = NaN;

  read(from: Float32Array, at: number): this {
    this.x = from[at];
    this.y = from[at + 1];
    this.z = from[at + 2];
    return this;
  }
}

/** A place on a triangle, or a miss. The next query that is given it overwrites it and its vectors. */
export class Hit implements Source {
  /** @internal */
  asked: Asked | undefined;
  /** @internal */
  words = new Int32Array(ANSWER).fill(-1);
  /** @internal */
  floats = new Float32Array(this.words.buffer).fill(Infinity, MEASURE, MEASURE + 1);
  /** @internal */
  start = 0;
  readonly #point = new Point();
  readonly #normal = new Point();
  readonly #faceNormal = new Point();
  readonly #shadingNormal = new Point();
  readonly #attributes = new Float32Array(14);
  readonly #uv0 = this.#attributes.subarray(3, 5);
  readonly #uv1 = this.#attributes.subarray(5, 7);
  readonly #color = this.#attributes.subarray(7, 11);
  readonly #baseColor = this.#attributes.subarray(11, 14);

  /** Whether the query found anything. */
  get found(): boolean {
    return this.id !== -1;
  }

  /** The triangle's number among all those of the level, or -1. */
  get id(): number {
    return this.words[this.start];
  }

  /** How far a ray or a shape gets, in lengths of its direction. It is infinite for a miss. */
  get t(): number {
    return this.floats[this.start + MEASURE];
  }

  /** From `closest`: how far the point is. */
  get distance(): number {
    return this.t;
  }

  /** From `contacts`: how far to move the shape along `normal` to free it from this surface. */
  get depth(): number {
    return this.t;
  }

  /** The weight of the triangle's second corner. */
  get u(): number {
    return this.floats[this.start + BARYCENTRIC];
  }

  /** The weight of its third. */
  get v(): number {
    return this.floats[this.start + BARYCENTRIC + 1];
  }

  /** Whether the query is on the side of the triangle's front. */
  get frontFace(): boolean {
    return this.words[this.start + FRONT_FACE] === 1;
  }

  /** Where it is. */
  get point(): Readonly<Vector> {
    return this.#point.read(this.floats, this.start + POINT);
  }

  /** For a shape, the unit direction that pushes it out. For a ray or a point, the unit normal of the triangle's front. */
  get normal(): Readonly<Vector> {
    const normal = this.#normal.read(this.floats, this.start + NORMAL);
    return normal.x === 0 && normal.y === 0 && normal.z === 0 ? this.#lookUpNormal(normal) : normal;
  }

  /** The triangle's own unit normal, on the side of `normal`. The two differ where a shape meets an edge or a corner. */
  get faceNormal(): Readonly<Vector> {
    return this.found ? this.#lookUpNormal(this.#faceNormal) : this.normal;
  }

  /** The interpolated unit normal of the front. Like the next four, it is there only if `--attributes` stored it. */
  get shadingNormal(): Readonly<Vector> | undefined {
    return this.#lookUp(this.#attributes) && this.#shadingNormal.read(this.#attributes, 0);
  }

  get uv0(): Float32Array | undefined {
    return this.#lookUp(this.#uv0);
  }

  get uv1(): Float32Array | undefined {
    return this.#lookUp(this.#uv1);
  }

  /** The vertex colour, linear and with alpha. */
  get color(): Float32Array | undefined {
    return this.#lookUp(this.#color);
  }

  /** The tint of a bounce, linear. */
  get baseColor(): Float32Array | undefined {
    return this.#lookUp(this.#baseColor);
  }

  /** The `extras` of the node's mesh. Each read parses them anew. */
  get meshExtras(): unknown {
    return this.asked && meshExtras(this.asked.handle, this.id);
  }

  get node(): Node | undefined {
    return this.asked?.node(this.#source(0));
  }

  get instance(): number {
    return this.#source(1);
  }

  get primitive(): number {
    return this.#source(2);
  }

  get triangle(): number {
    return this.#source(3);
  }

  get material(): Material | undefined {
    const index = this.#source(4);
    return index < 0 ? undefined : this.asked?.materials[index];
  }

  /** Takes the first of the answers, and returns whether it is a hit. @internal */
  take(asked: Asked): boolean {
    const { answers } = exchange();
    for (let word = 0; word < ANSWER; word++) this.words[this.start + word] = answers[word];
    this.asked = asked;
    return this.found;
  }

  #source(field: number): number {
    return this.asked ? exchange().wasm.bvh_source(this.asked.handle, this.id, field) : -1;
  }

  /** Fills in the attributes, and returns one of them if the level has it. */
  #lookUp(attribute: Float32Array): Float32Array | undefined {
    if (!this.asked || !this.found) return undefined;
    const { wasm, handle, words, numbers } = exchange();
    for (let word = 0; word < 4; word++) words[word] = this.words[this.start + word];
    numbers[0] = this.u;
    numbers[1] = this.v;
    wasm.bvh_attributes(this.asked.handle, handle);
    for (let at = 0; at < this.#attributes.length; at++) this.#attributes[at] = numbers[at];
    return Number.isNaN(attribute[0]) ? undefined : attribute;
  }

  #lookUpNormal(into: Point): Vector {
    if (!this.asked) return into;
    const { wasm, handle, words, numbers } = exchange();
    for (let word = 0; word < 4; word++) words[word] = this.words[this.start + word];
    for (let axis = 0; axis < 3; axis++) numbers[axis] = this.floats[this.start + NORMAL + axis];
    wasm.bvh_normal(this.asked.handle, handle);
    return into.read(numbers, 0);
  }
}

/** The answers of a batch, or a query's list. */
export class Hits {
  /** How many the last query gave. */
  count = 0;
  /** Each one's `t`, which is infinite for a miss. */
  readonly t: Float32Array;
  /** Each one's `id`, which is -1 for a miss. */
  readonly id: Int32Array;
  readonly #tWords: Int32Array;
  readonly #hit = new Hit();

  constructor(readonly capacity: number) {
    if (!Number.isInteger(capacity)) throw new RangeError(`the capacity is ${capacity}, but must be a whole number`);
    this.t = new Float32Array(capacity);
    this.id = new Int32Array(capacity);
    this.#tWords = new Int32Array(this.t.buffer);
    this.#hit.words = new Int32Array(capacity * ANSWER);
    this.#hit.floats = new Float32Array(this.#hit.words.buffer);
  }

  /** All of one answer. It is the same object each time, so it shows only the last that was asked for. */
  at(index: number): Hit {
    if (!(index >= 0 && index < this.count)) throw new RangeError(`there is no hit ${index}: the count is ${this.count}`);
    this.#hit.start = (index | 0) * ANSWER;
    return this.#hit;
  }

  /** Empties it for a batch. @internal */
  expect(count: number): void {
    if (count > this.capacity) throw new RangeError(`the hits have room for ${this.capacity} answers, not ${count}`);
    this.count = 0;
  }

  /** Appends as many as fit of `count` answers, from the answer `first` on. @internal */
  append(asked: Asked, first: number, count: number): void {
    const { answers } = exchange();
    const { words } = this.#hit;
    const end = Math.min(this.count + count, this.capacity);
    for (let index = this.count, from = first * ANSWER; index < end; index++, from += ANSWER) {
      for (let word = 0; word < ANSWER; word++) words[index * ANSWER + word] = answers[from + word];
      this.id[index] = answers[from];
      this.#tWords[index] = answers[from + MEASURE];
    }
    this.count = end;
    this.#hit.asked = asked;
  }
}
