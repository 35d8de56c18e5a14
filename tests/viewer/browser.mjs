// Drives the viewer's page as an artist would, and looks at its pixels.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chooseInstances } from "../../cook/src/inspect/viewer/page/choose.mjs";

const HOSTILE = `</script><img src=x onerror="document.title='owned'"><!-- \u2028é`;
const folder = mkdtempSync(join(tmpdir(), "viewer"));
const { chromium } = createRequire(import.meta.url)("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--enable-unsafe-swiftshader"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Mirrored tiles around a hole at 100,0,0, under a sheet that faces down. */
function level() {
  const tile = Buffer.from(new Float32Array([-1, 0, -1, -1, 0, 1, 1, 0, 1, -1, 0, -1, 1, 0, 1, 1, 0, -1]).buffer);
  const tiles = [...Array(49).keys()].filter((at) => at !== 24).map((at) => (
    { name: HOSTILE, mesh: 0, translation: [94 + 2 * (at % 7), 0, 2 * Math.floor(at / 7) - 6], scale: [-1, 1, 1] }
  ));
  const roof = { name: "Roof", mesh: 0, translation: [100, 4, 0], rotation: [1, 0, 0, 0], scale: [4, 1, 4] };
  return {
    asset: { version: "2.0" },
    scenes: [{ nodes: [...Array(49).keys()] }],
    nodes: [...tiles, roof],
    materials: [{ name: "Stone" }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, material: 0 }] }],
    accessors: [{ bufferView: 0, componentType: 5126, type: "VEC3", count: 6, min: [-1, 0, -1], max: [1, 0, 1] }],
    bufferViews: [{ buffer: 0, byteLength: 72 }],
    buffers: [{ byteLength: 72, uri: `data:application/octet-stream;base64,${tile.toString("base64")}` }],
  };
}

const bvhcook = (...words) => execFileSync(process.env.BVHCOOK, words, { cwd: folder });

async function open(file, context) {
  bvhcook("view", file, "-o", "page.html");
  const page = await browser.newPage({ viewport: { width: 620, height: 480 }, reducedMotion: "reduce" });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error));
  page.on("console", (message) => /INVALID|Content Security/.test(message.text()) && trouble.push(message.text()));
  page.on("request", (request) => request.url().startsWith("file:") || trouble.push(request.url()));
  await page.goto(pathToFileURL(join(folder, "page.html")).href);
  await page.waitForFunction(() => document.getElementById("status").textContent !== "Loading…");
  assert.equal(await page.textContent("#status"), "");
  context.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  return page;
}

/** The colours along the middle row of a fresh frame. */
const row = (page) => page.evaluate(() => new Promise((resolve) => {
  dispatchEvent(new Event("resize"));
  requestAnimationFrame(() => {
    const canvas = document.getElementById("canvas");
    const context = new OffscreenCanvas(canvas.width, 1).getContext("2d");
    context.drawImage(canvas, 0, -canvas.height / 2);
    const { data } = context.getImageData(0, 0, canvas.width, 1);
    resolve(Array.from({ length: canvas.width }, (_, x) => [...data.subarray(4 * x, 4 * x + 3)]));
  });
}));
const middle = async (page) => (await row(page))[161];
const isPink = ([r, g, b]) => r > 3 * g && b > 2 * g;

/** What a click says. The picture's middle is the default. */
async function pick(page, x = 161, y = 240) {
  await page.mouse.click(x, y);
  const texts = await page.locator("#picked > *").allTextContents();
  return Object.fromEntries(texts.flatMap((text, at) => (at % 2 ? [] : [[text, texts[at + 1]]])));
}
const numbers = (facts) => facts.Position.split(",").map(Number);

writeFileSync(join(folder, "level.gltf"), JSON.stringify(level()));

for (const [options, height] of [["--instances keep", 1], ["--instances flatten --axes unreal", 2]]) {
  test(`it shows, hides and names what is in a level: ${options}`, async (context) => {
    bvhcook("level.gltf", "--layer", "top=Roof", "--separate", "Roof", ...options.split(" "));
    const page = await open("level.bvh", context);
    assert.equal(await page.textContent("#totals"), "98 triangles, 1 finding");
    assert.ok(isPink(await middle(page)));
    const roof = await pick(page);
    assert.deepEqual([roof.Node, roof.Material, roof.Layers, roof.Part], ["Roof", "Stone", "top", "Roof"]);
    assert.equal(numbers(roof)[height], 4);

    await page.click("summary:text('Layers')");
    await page.click("summary:text('Parts')");
    for (const [hide, show] of [
      [() => page.selectOption("#backs", "hidden"), () => page.selectOption("#backs", "marked")],
      [() => page.fill("#cut", "0.5"), () => page.fill("#cut", "1")],
      [() => page.uncheck("#layers label:has-text('top') input"), () => page.check("#layers label:has-text('top') input")],
      [() => page.uncheck("#parts input"), () => page.check("#parts input")],
    ]) {
      await hide();
      assert.ok(!isPink(await middle(page)));
      const floor = await pick(page);
      assert.deepEqual([floor.Node, numbers(floor)[height]], [HOSTILE, 0]);
      await show();
      assert.ok(isPink(await middle(page)));
    }
    assert.deepEqual([await page.title(), await page.locator("img").count()], ["level.bvh", 0]);

    await page.selectOption("#backs", "hidden");
    const looks = new Set();
    for (const mode of ["node", "material", "slope", "cost"]) {
      await page.selectOption("#mode", mode);
      looks.add(`${await row(page)}`);
    }
    await page.check("#wireframe");
    assert.equal(looks.add(`${await row(page)}`).size, 5);
    await page.selectOption("#mode", "layer");
    assert.deepEqual(await page.locator("#key li").allTextContents(), ["default", "top"]);
  });
}

test("a finding takes the camera to its place, and the camera orbits and flies", async (context) => {
  bvhcook("level.gltf");
  const page = await open("level.bvh", context);
  await page.click("#findings button:has-text('hole')");
  await row(page);
  assert.ok(Math.abs((await page.getAttribute("#ring", "cy")) - 240) < 1);
  assert.match(await page.getAttribute("#outline", "d"), /^(M[^M]+){4,}$/);
  assert.deepEqual(await pick(page), {}, "the middle of the picture is the hole");

  const beside = async () => numbers(await pick(page, 161, 60));
  const start = await beside();
  assert.ok(Math.hypot(start[0] - 100, start[2]) < 5, `${start}`);
  await page.mouse.move(100, 240);
  await page.mouse.down();
  await page.mouse.move(250, 240);
  await page.mouse.up();
  assert.deepEqual(await pick(page), {}, "an orbit keeps its target");
  assert.notDeepEqual(await beside(), start);
  // That click left a ring in the middle, which flying to the right takes to the left.
  await page.keyboard.down("KeyD");
  await page.waitForFunction(() => Number(document.getElementById("ring").getAttribute("cx")) < 150);
  await page.keyboard.up("KeyD");
});

test("a world's levels stand where its list puts them, and are named", async (context) => {
  bvhcook("level.gltf", "--exclude", "Roof", "-o", "floor.bvh");
  bvhcook("level.gltf", "--include", "Roof", "-o", "roof.bvh");
  const levels = [{ file: "floor.bvh" }, { file: "roof.bvh", translation: [0, -1, 0] }];
  writeFileSync(join(folder, "world.json"), JSON.stringify({ levels }));
  const page = await open("world.json", context);
  const roof = await pick(page);
  assert.deepEqual([roof.Level, roof.Node, numbers(roof)[1]], ["roof.bvh", "Roof", 3]);
  assert.match(await page.textContent("#findings"), /hole.*floor\.bvh/s);
});

test("a million triangles are drawn, and picked in the right place", async (context) => {
  const SIDE = 709;
  const height = (x, z) => 20 * Math.sin(x / 50) * Math.cos(z / 70);
  const points = Array.from({ length: SIDE * SIDE }, (_, at) => [at % SIDE, Math.floor(at / SIDE)]);
  const vertices = new Float32Array(points.flatMap(([x, z]) => [x, height(x, z), z]));
  const indices = new Uint32Array(points.flatMap(([x, z], at) => (
    Math.max(x, z) < SIDE - 1 ? [at, at + SIDE, at + 1, at + 1, at + SIDE, at + SIDE + 1] : []
  )));
  writeFileSync(join(folder, "hills.bin"), Buffer.concat([vertices, indices].map(({ buffer }) => Buffer.from(buffer))));
  writeFileSync(join(folder, "hills.gltf"), JSON.stringify({
    asset: { version: "2.0" },
    scenes: [{ nodes: [0] }],
    nodes: [{ name: "Hills", mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0 }, indices: 1 }] }],
    accessors: [
      { bufferView: 0, componentType: 5126, type: "VEC3", count: points.length },
      { bufferView: 0, byteOffset: vertices.byteLength, componentType: 5125, type: "SCALAR", count: indices.length },
    ],
    bufferViews: [{ buffer: 0, byteLength: vertices.byteLength + indices.byteLength }],
    buffers: [{ byteLength: vertices.byteLength + indices.byteLength, uri: "hills.bin" }],
  }));
  bvhcook("hills.gltf", "--targets", "soa", "--quality", "fast");
  const page = await open("hills.bvh", context);
  assert.equal(await page.textContent("#totals"), "1,002,528 triangles, 0 findings");
  const facts = await pick(page);
  const [x, y, z] = numbers(facts);
  assert.ok(facts.Node === "Hills" && Math.abs(y - height(x, z)) < 0.01 && Math.hypot(x - 354, z - 354) < 40, facts.Position);
  assert.notDeepEqual(await middle(page), (await row(page))[0]);
});

test("past the budget, the furthest copies of a shared mesh are left out", () => {
  const at = (x, scale = 1) => [scale, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0];
  const instances = new Uint32Array(new Float32Array([at(900), at(30), at(10, -1), at(20)].flat()).buffer);
  const meshes = [{ first_instance: 0, instances: 1, triangles: 500 }, { first_instance: 1, instances: 3, triangles: 100 }];
  const { order, counts, leftOut } = chooseInstances({ meshes, instances }, () => true, [0, 0, 0], 200);
  assert.deepEqual([[...order.subarray(0, 3)], counts, leftOut], [[0, 2 * 2 + 1, 2 * 3], [1, 2], 1]);
});
