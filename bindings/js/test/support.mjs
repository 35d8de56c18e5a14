// What the tests share. `BVHCOOK` names the command.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = process.env.BVHCOOK_CHECKOUT ?? fileURLToPath(new URL("../../..", import.meta.url));

export const command = (words, input) => execFileSync(process.env.BVHCOOK, words, { input, encoding: "utf8", maxBuffer: 1e8 });

/** Cooks the sample level, and returns the file's path and its bytes. */
export function cookSample(...options) {
  const folder = mkdtempSync(join(tmpdir(), "bvhcook"));
  const file = join(folder, "level.bvh");
  process.on("exit", () => rmSync(folder, { recursive: true }));
  command([join(ROOT, "sample-assets/level.gltf"), "-o", file, ...options]);
  return { file, bytes: readFileSync(file) };
}

let state = 1;
export function between(low, high) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.fround(low + ((high - low) * state) / 2 ** 32);
}
export const vector = (x, y, z) => ({ x, y, z });
export const list = ({ x, y, z }) => [x, y, z];
export const flat = (vectors) => Float32Array.from(vectors.flatMap(list));
export const somewhere = () => vector(between(-16, 18), between(0, 3), between(-9, 9));
export const somehow = () => vector(between(-1, 1), between(-1, 1), between(-1, 1));
