// The frozen files give their recorded answers, to the bit. tests/frozen/README.md names the columns.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Hit, Hits, open } from "bvhcook";

import { list, ROOT, vector } from "./support.mjs";

const frozen = (name) => readFileSync(join(ROOT, "tests/frozen", name));
const floats = (words) => new Float32Array(Uint32Array.from(words).buffer);

function words(hit) {
  const bits = new Uint32Array(Float32Array.of(hit.t, hit.u, hit.v).buffer);
  const source = [hit.node?.index, hit.instance, hit.primitive, hit.triangle, hit.material?.index ?? 0xffffffff];
  const attributes = hit.shadingNormal ? [list(hit.shadingNormal), hit.uv0, hit.uv1, hit.color, hit.baseColor] : [];
  const more = new Uint32Array(Float32Array.from(attributes.flatMap((values) => [...(values ?? [0, 0])])).buffer);
  return hit.found ? [hit.id, ...bits, Number(hit.frontFace), ...source, ...more] : [];
}

for (const [file, targets, answers] of [
  ["v1/level.bvh", ["soa", "q16", "gpu"], "v1/level.txt"],
  ["v1/bake.bvh", ["gpu-bake", "q16"], "v1/bake.txt"],
  ["v1.1/gpu8.bvh", ["gpu8"], "v1.1/gpu8.txt"],
  ["v1.1/packed.bvh", ["packed"], "v1.1/gpu8.txt"],
  ["v1.1/short.bvh", ["packed"], "v1.1/short.txt"],
  ["v1.1/surfaces.bvh", ["packed"], "v1.1/surfaces.txt"],
]) {
  const lines = `${frozen(answers)}`.trim().split("\n").map((line) => line.split(" ").map((word) => parseInt(word, 16)));
  const filterOf = (line) => `${line.slice(8, 11)}`;
  for (const target of targets) {
    test(`${file}, ${target}`, async () => {
      const level = await open(frozen(file), { target });
      assert.equal(level.target, target);
      for (const filter of new Set(lines.map(filterOf))) {
        const alike = lines.filter((line) => filterOf(line) === filter);
        const [layers, cull, skipped] = alike[0].slice(8);
        const view = level.view({ layers, cull: ["none", "back", "front"][cull], skip: level.parts.slice(skipped, skipped + 1) });
        const [origins, min, directions, max] = [[0, 3], [3, 4], [4, 7], [7, 8]].map((range) => (
          floats(alike.flatMap((line) => line.slice(...range)))
        ));
        const [hit, hits, flags] = [new Hit(), new Hits(alike.length), new Uint8Array(alike.length)];
        view.raycastBatch(origins, directions, hits, max, min);
        view.occludedBatch(origins, directions, flags, max, min);
        alike.forEach((line, at) => {
          const ray = [origins, directions].map((numbers) => vector(...numbers.subarray(3 * at, 3 * at + 3)));
          const found = view.raycast(...ray, hit, max[at], min[at]);
          assert.deepEqual([words(hit), words(hits.at(at))], [line.slice(11), line.slice(11)]);
          assert.deepEqual([hits.t[at], hits.id[at]], [hit.t, hit.id]);
          assert.deepEqual([found, flags[at] === 1, view.occluded(...ray, max[at], min[at])], Array(3).fill(line.length > 11));
        });
      }
    });
  }
}

test("a compressed file is refused, with the remedy", async () => {
  await assert.rejects(open(frozen("v1/level-compressed.bvh")), { name: "LevelError", message: /cook without `--compress`/ });
});
