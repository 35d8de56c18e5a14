// Races rays and capsules against three-mesh-bvh, over a folder that ../../bench/scene.py wrote: race.mjs FOLDER

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

import { Capsule, Hit, Hits, Mover, open } from "bvhcook";
import { Box3, DoubleSide, Line3, Ray, Vector3 } from "three";

import { build, read } from "./scene.mjs";

const [RAYS, CAPSULES, ROUNDS] = [20_000, 3000, 5];
const [RADIUS, HEIGHT, SUNK] = [0.3, 1.8, 0.005];
const folder = process.argv[2];
const level = await open(read(folder, "level.bvh", Uint8Array));
const peers = [["SAH", 1], ["SAH", 4], ["SAH", 10], ["CENTER", 4]].map(([strategy, leaf]) => (
  { name: `${strategy}, ${leaf} a leaf`, bvh: build(folder, strategy, leaf) }
));

/** Each side does `count` queries, and returns a total that the others' must be near. */
function race(name, count, ours, theirs) {
  const sides = [{ name: "ours", run: ours }, ...peers.map((peer) => ({ name: peer.name, run: () => theirs(peer.bvh) }))];
  const results = sides.map((side) => ({ ...side, micros: Infinity, total: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of results) {
      const started = performance.now();
      side.total = side.run();
      side.micros = Math.min(side.micros, (1000 * (performance.now() - started)) / count);
    }
  }
  const [own, best] = [results[0], results.slice(1).sort((a, b) => a.micros - b.micros)[0]];
  assert.ok(Math.abs(own.total - best.total) <= 0.02 * Math.abs(own.total), `${name}: ${own.total}, ${best.total}`);
  console.log(`${name}: ${(best.micros / own.micros).toFixed(1)}× (${own.micros.toFixed(2)} / ${best.micros.toFixed(2)} µs; ${best.name})`);
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const numbers = read(folder, "diffuse", Float32Array);
const rays = Array.from({ length: RAYS }, (_, at) => (
  new Ray(new Vector3().fromArray(numbers, 8 * at), new Vector3().fromArray(numbers, 8 * at + 4))
));
const [origins, directions] = ["origin", "direction"].map((key) => Float32Array.from(rays.flatMap((ray) => ray[key].toArray())));
const [hit, hits] = [new Hit(), new Hits(RAYS)];
const theirRays = (bvh) => sum(rays, (ray) => bvh.raycastFirst(ray, DoubleSide)?.distance ?? 0);
race("rays", RAYS, () => sum(rays, (ray) => (level.raycast(ray.origin, ray.direction, hit) ? hit.t : 0)), theirRays);
race("rays in a batch", RAYS, () => {
  level.raycastBatch(origins, directions, hits);
  return sum(hits.t, (t) => (t < Infinity ? t : 0));
}, theirRays);

// A character's capsule, dropped from each clear place near the surface, and sunk a little in what it lands on.
const capsule = new Capsule(new Vector3(0, RADIUS, 0), new Vector3(0, HEIGHT - RADIUS, 0), RADIUS);
const places = rays.flatMap((ray) => {
  const start = ray.at(1, new Vector3());
  if (level.overlaps(capsule, start) || !level.sweep(capsule, start, { x: 0, y: -1, z: 0 }, hit) || hit.normal.y < 0.8) return [];
  return [start.setY(start.y - hit.t - SUNK)];
}).slice(0, CAPSULES);

// The peer has no capsule query. This is the shapecast of its example of a character.
const [segment, box, onTriangle, onSegment] = [new Line3(), new Box3(), new Vector3(), new Vector3()];
const intersectsBounds = (bounds) => bounds.intersectsBox(box);
const depthIn = (triangle) => RADIUS - triangle.closestPointToSegment(segment, onTriangle, onSegment);
function cast(bvh, place, callbacks) {
  segment.start.addVectors(capsule.a, place);
  segment.end.addVectors(capsule.b, place);
  box.makeEmpty().expandByPoint(segment.start).expandByPoint(segment.end).expandByScalar(RADIUS);
  return bvh.shapecast(callbacks);
}

if (places.length >= 100) {
  const touch = { intersectsBounds, intersectsTriangle: (triangle) => depthIn(triangle) > 0 };
  const around = places.map((place, at) => place.clone().setY(place.y + (at % 2) * 0.05));
  race("capsule overlaps", around.length,
    () => sum(around, (place) => Number(level.overlaps(capsule, place))),
    (bvh) => sum(around, (place) => Number(cast(bvh, place, touch))));

  let deepest = 0;
  const deepen = { intersectsBounds, intersectsTriangle: (triangle) => void (deepest = Math.max(deepest, depthIn(triangle))) };
  race("capsule contacts", places.length,
    () => sum(places, (place) => (level.contacts(capsule, place, hits) ? hits.at(0).depth : 0)),
    (bvh) => sum(places, (place) => {
      deepest = 0;
      cast(bvh, place, deepen);
      return deepest;
    }));

  // A frame of walking. The peer's example moves and pushes out five times a frame, since it does not sweep.
  const [mover, position, by] = [new Mover(capsule), new Vector3(), new Vector3(0.05, -0.01, 0.02)];
  const push = {
    intersectsBounds,
    intersectsTriangle(triangle) {
      const depth = depthIn(triangle);
      if (depth <= 0) return;
      onSegment.sub(onTriangle).normalize();
      segment.start.addScaledVector(onSegment, depth);
      segment.end.addScaledVector(onSegment, depth);
    },
  };
  const resting = places.map((place) => (level.move(mover, position.copy(place), by), position.clone()));
  race("capsule moves", places.length,
    () => sum(resting, (place) => (level.move(mover, position.copy(place), by), Number(position.distanceTo(place) < 0.1))),
    (bvh) => sum(resting, (place) => {
      position.copy(place);
      for (let step = 0; step < 5; step++) {
        cast(bvh, position.addScaledVector(by, 1 / 5), push);
        position.subVectors(segment.start, capsule.a);
      }
      return Number(position.distanceTo(place) < 0.1);
    }));
}

const start = (...side) => Math.min(...[1, 2, 3].map(() => (
  Number(execFileSync(process.execPath, [fileURLToPath(new URL("start.mjs", import.meta.url)), folder, ...side]))
)));
const [ours, quickest, best] = [start(), start("CENTER", "10"), start("SAH", "4")];
console.log(`first answer: ${ours.toFixed(1)} ms; ${(best / ours).toFixed(1)}× SAH, ${(quickest / ours).toFixed(1)}× the default build`);
