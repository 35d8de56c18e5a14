// Drives the viewer's page as an artist would, and looks at its pixels.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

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
