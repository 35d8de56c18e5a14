// Reads the folder that ../../bench/scene.py wrote.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { BufferAttribute, BufferGeometry } from "three";
import { CENTER, MeshBVH, SAH } from "three-mesh-bvh";

export const read = (folder, name, Kind) => new Kind(new Uint8Array(readFileSync(join(folder, name))).buffer);

export function geometry(folder) {
  const positions = new BufferAttribute(read(folder, "vertices", Float32Array), 3);
  return new BufferGeometry().setAttribute("position", positions).setIndex(new BufferAttribute(read(folder, "faces", Uint32Array), 1));
}

export function build(folder, strategy, targetLeafSize, from = geometry(folder)) {
  return new MeshBVH(from, { strategy: { CENTER, SAH }[strategy], targetLeafSize });
}
