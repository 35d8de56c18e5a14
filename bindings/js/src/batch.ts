// Copies typed arrays to and from the WebAssembly's queries.

import type { Numbers } from "./vectors.js";
import { exchange, QUERY } from "./wasm.js";

/** The number of queries, which both arrays and any arrays of limits must agree on. @internal */
export function countOf(starts: Numbers, directions: Numbers, max: number | Numbers, min: number | Numbers): number {
  if (starts.length % 3 !== 0 || directions.length !== starts.length) {
    throw new RangeError(`the arrays have ${starts.length} and ${directions.length} numbers, but need 3 for each query`);
  }
  const count = starts.length / 3;
  if ((typeof max !== "number" && max.length !== count) || (typeof min !== "number" && min.length !== count)) {
    throw new RangeError(`an array of limits must have a number for each of the ${count} queries`);
  }
  return count;
}

/** @internal */
export function writeBatch(
  first: number,
  count: number,
  starts: Numbers,
  directions: Numbers,
  max: number | Numbers,
  min: number | Numbers,
): void {
  const { queries } = exchange();
  for (let index = first, to = 0; index < first + count; index++, to += QUERY) {
    for (let axis = 0; axis < 3; axis++) {
      queries[to + axis] = starts[3 * index + axis];
      queries[to + 4 + axis] = directions[3 * index + axis];
    }
    queries[to + 3] = typeof min === "number" ? min : min[index];
    queries[to + 7] = typeof max === "number" ? max : max[index];
  }
}

/** @internal */
export function readStarts(first: number, count: number, starts: Numbers): void {
  const { queries } = exchange();
  for (let index = 0; index < count; index++) {
    for (let axis = 0; axis < 3; axis++) starts[3 * (first + index) + axis] = queries[index * QUERY + axis];
  }
}
