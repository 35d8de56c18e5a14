// Each query gives the bits that `bvhcook query` gives natively, and makes no garbage.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { getHeapStatistics } from "node:v8";
import { gzipSync } from "node:zlib";

import { Box, Capsule, Cylinder, Hit, Hits, Hull, Mover, open, Sphere } from "bvhcook";

import { command, cookSample, flat, list, somehow, somewhere, vector } from "./support.mjs";

const { file, bytes } = cookSample("--targets", "soa", "--separate", "Door", "--layer", "fence=Fence", "--alpha", "--attributes", "normal,uv0,color,base-color");
const level = await open(bytes);
// More than one call of the WebAssembly takes.
const points = Array.from({ length: 1100 }, somewhere);
const vectors = points.map(somehow);
const [hit, hits, zero] = [new Hit(), new Hits(points.length), vector(0, 0, 0)];

/** The command's answer to a query for each point, with its numbers rounded as ours are. */
function ask(query, body, filter) {
  const lines = points.map((point, at) => `${JSON.stringify({ [query]: body(point, list(vectors[at])), ...filter })}\n`);
  const round = (_, value) => (typeof value === "number" ? Math.fround(value) + 0 : value);
  return command(["query", file], lines.join("")).trim().split("\n").map((line) => JSON.parse(line, round));
}

function agree(ours, theirs) {
  if (!theirs?.hit) return assert.deepEqual([ours.found, ours.t, ours.node], [false, Infinity, undefined]);
  const numbers = (values) => values.map((value) => value + 0);
  assert.deepEqual(
    [numbers([ours.t, ...[ours.point, ours.normal, ours.faceNormal].flatMap(list), ours.u, ours.v]), ours.frontFace],
    [[theirs.t ?? theirs.distance ?? theirs.depth, theirs.point, theirs.normal, theirs.face_normal ?? theirs.normal, theirs.barycentric].flat(), theirs.front_face],
  );
  assert.deepEqual(
    [ours.node.name, ours.instance, ours.primitive, ours.triangle, ours.material.name],
    [theirs.node, theirs.instance, theirs.primitive, theirs.triangle, theirs.material],
  );
  const attributes = [list(ours.shadingNormal), ours.uv0, ours.uv1, ours.color, ours.baseColor];
  assert.deepEqual(
    attributes.map((values) => values && numbers([...values])),
    [theirs.shading_normal, theirs.uv0, theirs.uv1, theirs.color, theirs.base_color],
  );
}

function agreeAll(ours, theirs) {
  assert.equal(ours.count, theirs.length);
  theirs.forEach((answer, at) => agree(ours.at(at), answer));
}

test("rays and closest points, under filters", () => {
  for (const filter of [{}, { layers: ["fence"] }, { cull: "front", skip: ["Door"] }, { cull: "material" }]) {
    const view = level.view(filter).view();
    view.raycastBatch(flat(points), Float64Array.from(flat(vectors)), hits, 9);
    agreeAll(hits, ask("ray", (origin, direction) => ({ origin: list(origin), direction, max: 9 }), filter));
    ask("closest", (point) => ({ point: list(point), max: 1 }), filter).forEach((answer, at) => {
      assert.equal(view.closest(points[at], hit, 1), answer.hit);
      agree(hit, answer);
    });
  }
});

const [a, b, half, turn] = [vector(0, 0.25, 0), vector(0.25, 1, 0), vector(0.5, 0.25, 0.125), { x: 1, y: 2, z: 3, w: 4 }];
const plus = (p, q) => list(p).map((value, axis) => Math.fround(value + list(q)[axis]));
const corners = [0, 0, 0, 0.5, 0, 0, 0, 1, 0, 0, 0, 0.5];
const SHAPES = [
  [new Sphere(0.5, a), (at) => ({ sphere: { center: plus(a, at), radius: 0.5 } })],
  [new Capsule(a, b, 0.25), (at) => ({ capsule: { a: plus(a, at), b: plus(b, at), radius: 0.25 } })],
  [new Cylinder(a, b, 0.25), (at) => ({ cylinder: { a: plus(a, at), b: plus(b, at), radius: 0.25 } })],
  [new Box(half, turn, a), (at) => ({ box: { center: plus(a, at), half_extents: list(half), rotation: [1, 2, 3, 4] } })],
];
const HULL = [new Hull(corners, 0.125), () => ({ hull: { points: [0, 3, 6, 9].map((at) => corners.slice(at, at + 3)), radius: 0.125 } })];

for (const [shape, json] of SHAPES) {
  test(`sweeps, contacts and overlaps of a ${shape.constructor.name}`, () => {
    const sweeps = ask("sweep", (point, direction) => ({ shape: json(point), direction, max: 3 }));
    level.sweepBatch(shape, flat(points), flat(vectors), hits, 3);
    agreeAll(hits, sweeps);
    ask("contacts", json).forEach((answer, at) => {
      assert.equal(level.overlaps(shape, points[at]), level.contacts(shape, points[at], hits) > 0);
      agreeAll(hits, answer.hits);
      level.sweep(shape, points[at], vectors[at], hit, 3);
      agree(hit, sweeps[at]);
    });
  });
}

for (const [shape, json] of [SHAPES[1], HULL]) {
  test(`moves of a ${shape.constructor.name}`, () => {
    const [mover, crowd] = [new Mover(shape, { skin: 0.02, maxSlope: 30, step: 0.25, snap: 0.5 }), flat(points)];
    const settings = { skin: 0.02, max_slope: 30, step: 0.25, snap: 0.5 };
    const moves = ask("move", (point, by) => ({ shape: json(zero), position: list(point), by, ...settings }));
    level.moveBatch(mover, crowd, flat(vectors), hits);
    assert.deepEqual([...crowd], moves.flatMap((answer) => answer.position));
    agreeAll(hits, moves.map((answer) => answer.ground));
    moves.forEach((answer, at) => {
      const position = vector(...list(points[at]));
      assert.deepEqual([level.move(mover, position, vectors[at]), list(position)], [answer.grounded, answer.position]);
      agree(mover.ground, answer.ground);
      agreeAll(mover.hits, answer.hits);
    });
  });
}

test("rays pass through the trellis's holes, unless they ask not to", () => {
  const under = points.map(({ x, z }) => vector(1.9 + 0.03 * x, 2, 3.2 + 0.05 * z));
  const stopped = (view) => under.filter((origin) => view.raycast(origin, vector(0, 1, 0), hit, 1)).length;
  assert.ok(stopped(level) < 0.9 * stopped(level.view({ alpha: false })));
  assert.equal(typeof level.materials.find(({ name }) => name === "Vine").extras, "object");
  assert.deepEqual([...level.nodes.find(({ name }) => name === "Spawn").pose.subarray(12)], [0, 0, 4, 1]);
});

test("a hull turns, and a door opens and moves", () => {
  const hull = Object.assign(new Hull(corners), { rotation: { x: 1, y: 0, z: 0, w: 0 }, translation: vector(0, 0.5, 0) });
  level.sweep(hull, vector(0, 1, 4), vector(0, -1, 0), hit);
  assert.equal(hit.t, 0.5);

  const [view, [door]] = [level.view(), level.parts];
  const seesDoor = (height) => view.raycast(vector(8.25, height, 5.9), vector(1, 0, 0), hit) && hit.node.name === "Door";
  view.setSkipped("Door", true);
  assert.ok(!seesDoor(1));
  view.setSkipped(door, false);
  assert.ok(seesDoor(1));
  view.setPose(door, door.pose.with(13, 20));
  assert.deepEqual([seesDoor(1), seesDoor(21), level.source(hit.id).node.name], [false, true, "Door"]);
});

test("it opens any form of bytes, and outlives the memory's growth", async () => {
  const before = new Hit();
  level.raycast(vector(0, 1, 4), vector(0, -1, 0), before);
  const shifted = Buffer.concat([Buffer.alloc(3), bytes]).subarray(3);
  for (const form of [shifted, new Uint8Array(bytes).buffer, new Blob([bytes]), Promise.resolve(new Response(bytes)), ...Array(20).fill(bytes)]) {
    assert.equal((await open(form)).triangleCount, level.triangleCount);
  }
  assert.deepEqual([before.t, list(before.normal), level.up], [1, [0, 1, 0], vector(0, 1, 0)]);
  assert.equal(typeof level.nodes.find((node) => node.name === "Spawn").extras, "object");
});

test("mistakes are named", async () => {
  await assert.rejects(open(bytes.subarray(0, 1000)), { name: "LevelError" });
  await assert.rejects(open(bytes, { target: "q16" }), /no target "q16", only soa/);
  await assert.rejects(open(new Response("", { status: 404 })), /status 404/);
  for (const place of ["level.bvh", new URL(import.meta.url), null]) await assert.rejects(open(place), /open\(fetch\(url\)\)/);
  assert.throws(() => level.gpu(), /"soa" has no shader/);
  assert.throws(() => level.view({ layers: ["water"] }), /no layer "water"/);
  assert.throws(() => level.view({ skip: ["Gate"] }), /no part "Gate"/);
  assert.throws(() => level.view({ skip: "Door" }), /skip must be an array/);
  assert.throws(() => level.view({ skip: [level.nodes.find(({ name }) => name === "Door")] }), /"Door" is not one of/);
  assert.throws(() => level.occluded(a, b, hit), /max and min must be numbers/);
  assert.throws(() => level.overlaps(new Box(half, [0, 0, 0, 1]), a), /x, y, z and w/);
  assert.throws(() => level.raycast(a, b, hits), TypeError);
  assert.throws(() => level.contacts(new Sphere(1), a, hit), TypeError);
  assert.throws(() => new Hits(), /capacity is undefined/);
  assert.throws(() => level.raycast([0, 1, 4], zero, hit), /must have x, y and z/);
  assert.throws(() => level.raycastBatch(new Float32Array(6), new Float32Array(3), hits), /6 and 3 numbers/);
  assert.throws(() => level.raycastBatch(flat(points), flat(vectors), new Hits(2)), /room for 2/);
  assert.throws(() => new Hull([0, NaN, 0]), /point 0 of the hull/);
  const [doomed, view] = await open(bytes).then((other) => [other, other.view()]);
  assert.throws(() => view.setPose(level.parts[0], level.parts[0].pose), /"Door" is not one of/);
  doomed.dispose();
  doomed.dispose();
  assert.throws(() => doomed.occluded(zero, zero), /disposed/);
  assert.ok(view.occluded(vector(0, 1, 4), vector(0, -1, 0)));
});

test("once they are compiled, queries make no garbage", () => {
  const [[capsule], total] = [SHAPES[1], new Float64Array(1)];
  const [mover, position, flags] = [new Mover(capsule, { step: 0.25 }), vector(...list(a)), new Uint8Array(20)];
  const [origins, directions] = [flat(points.slice(0, 20)), flat(vectors.slice(0, 20))];
  const [door, matrix] = [level.view(), [...level.parts[0].pose]];
  for (const query of [
    () => door.setPose("Door", matrix),
    (at) => door.setSkipped("Door", at % 2 === 0),
    (at) => level.raycast(points[at], vectors[at], hit) && void (total[0] += hit.t + hit.normal.y + hit.point.x + hit.node.index),
    (at) => level.occluded(points[at], vectors[at], 3),
    (at) => level.sweep(capsule, points[at], vectors[at], hit, 1),
    (at) => level.contacts(capsule, points[at], hits),
    (at) => level.move(mover, position, vectors[at]),
    () => level.raycastBatch(origins, directions, hits),
    () => level.occludedBatch(origins, directions, flags),
  ]) {
    const grown = () => {
      const before = getHeapStatistics().used_heap_size;
      for (let at = 0; at < points.length; at++) query(at);
      return getHeapStatistics().used_heap_size - before;
    };
    // The least object has 16 bytes, and the measurement makes a few itself. The heap shrinks in a collection.
    let rounds = 0;
    for (let bytes = -1; rounds < 200 && (bytes < 0 || bytes > points.length); rounds++) bytes = grown();
    assert.ok(rounds < 200, `${query} makes ${grown() / points.length} bytes a call`);
  }
});

test("the download is at most 250 KiB", () => {
  const { length } = gzipSync(readFileSync(new URL(import.meta.resolve("bvhcook/bvhcook.wasm"))), { level: 9 });
  assert.ok(length <= 250 * 1024, `it is ${length} bytes`);
});
