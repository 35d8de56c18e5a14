// Prints the milliseconds from bytes in memory to the first ray's answer, in a new process: start.mjs FOLDER [STRATEGY LEAF]

import { Hit, open } from "bvhcook";
import { DoubleSide, Ray, Vector3 } from "three";

import { build, geometry, read } from "./scene.mjs";

const [folder, strategy, leaf] = process.argv.slice(2);
const numbers = read(folder, "diffuse", Float32Array);
const ray = new Ray(new Vector3().fromArray(numbers), new Vector3().fromArray(numbers, 4));
const [bytes, triangles] = [read(folder, "level.bvh", Uint8Array), geometry(folder)];

// Ours includes reading and compiling the WebAssembly, and the checksums.
const started = performance.now();
if (strategy) build(folder, strategy, Number(leaf), triangles).raycastFirst(ray, DoubleSide);
else (await open(bytes)).raycast(ray.origin, ray.direction, new Hit());
console.log(performance.now() - started);
