// The forms in which points and directions come.

/** A point or a direction. The vectors of three.js, Babylon.js and PlayCanvas all are one. */
export interface Vector {
  x: number;
  y: number;
  z: number;
}

/** A rotation. It is normalised for you. */
export interface Quaternion extends Vector {
  w: number;
}

/** Many values end to end: three numbers for each vector. */
export type Numbers = Float32Array | Float64Array;

/** @internal */
export function write(to: Float32Array, at: number, vector: Readonly<Vector>): void {
  if (!("x" in vector)) throw new TypeError("a vector must have x, y and z");
  to[at] = vector.x;
  to[at + 1] = vector.y;
  to[at + 2] = vector.z;
}
