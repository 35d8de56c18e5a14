// How a character moves, and what its last move met.

import { Hit, Hits } from "./hit.js";
import type { Shape } from "./shapes.js";
import { type Vector, write } from "./vectors.js";

/** The settings of a `Mover`. */
export type MoverOptions = Partial<Pick<Mover, "up" | "skin" | "maxSlope" | "step" | "snap">>;

/** A character, for `View.move`. Its shape's coordinates are relative to its position. */
export class Mover {
  /** The direction against gravity. The default is the level's own. */
  up: Vector | undefined;
  /** The gap that it keeps. The default is 1% of the shape's least half-width. */
  skin: number | undefined;
  /** The steepest ground, in degrees. */
  maxSlope: number;
  /** The highest step that it climbs. */
  step: number;
  /** The furthest that it follows the ground down. */
  snap: number;
  /** The ground within two skins below, after its last move. */
  readonly ground = new Hit();
  /** What its last move ran into, in order. */
  readonly hits = new Hits(32);

  constructor(
    public shape: Shape,
    { up, skin, maxSlope = 45, step = 0, snap = 0 }: MoverOptions = {},
  ) {
    this.up = up;
    this.skin = skin;
    this.maxSlope = maxSlope;
    this.step = step;
    this.snap = snap;
  }

  /** Writes its shape and its settings, and returns the shape's kind. @internal */
  write(numbers: Float32Array, levelsUp: Vector): number {
    write(numbers, 10, this.up ?? levelsUp);
    numbers[13] = this.skin ?? NaN;
    numbers[14] = this.maxSlope;
    numbers[15] = this.step;
    numbers[16] = this.snap;
    return this.shape.write(numbers);
  }
}
