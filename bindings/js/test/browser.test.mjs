// Plays the example in Chromium, and traces there through WebGPU. `CHROMIUM` names the browser.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { cookSample, flat, ROOT, somehow, somewhere } from "./support.mjs";

const { file } = cookSample("--targets", "soa,gpu8,q16", "--alpha");
const args = ["--enable-unsafe-swiftshader", "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
after(() => browser.close());

/** Every request is answered from the checkout, so there is no server. */
async function visit(path, context) {
  const page = await browser.newPage({ viewport: { width: 640, height: 400 } });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error));
  await page.route("**", (route) => {
    const { pathname } = new URL(route.request().url());
    if (pathname === "/") return route.fulfill({ contentType: "text/html", body: "" });
    return route.fulfill({ path: pathname.endsWith("/level.bvh") ? file : join(ROOT, pathname) });
  });
  await page.goto(`http://localhost${path}`);
  context.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  return page;
}

test("a click picks the fountain, and the character backs into a wall and jumps", async (context) => {
  const page = await visit("/bindings/js/example/index.html", context);
  await page.waitForSelector("#standing:text-matches('At 0.0, 0.0, 4.0, on Floor')");
  await page.mouse.click(170, 225);
  await page.waitForSelector("#picked:text-matches('Picked')");
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });
  assert.match(await page.textContent("#picked"), /Picked Fountain/);

  await page.keyboard.down("KeyS");
  await page.waitForSelector("#standing:text-matches(', 0.0, 8.7, on Floor')");
  await page.keyboard.down("Space");
  await page.waitForSelector("#standing:text-matches(', 8.7, in the air')");
});

for (const [target, bindingBytes] of [["gpu8", 2 ** 27], ["q16", 2 ** 17]]) {
  test(`WebGPU gives the CPU's answers on ${target}`, async (context) => {
    const page = await visit("/", context);
    const rays = [somewhere, somehow].map((make) => [...flat(Array.from({ length: 256 }, make))]);
    const { cpu, gpu, bindings } = await page.evaluate(traceBothWays, [target, bindingBytes, ...rays]);
    assert.equal(bindings > 1, target === "q16");
    assert.ok(cpu.filter(([id]) => id >= 0).length > 200);
    assert.deepEqual(gpu, cpu);
  });
}

/** Runs in the page. */
async function traceBothWays([target, maxStorageBufferBindingSize, origins, directions]) {
  const { Hits, open } = await import("/bindings/js/dist/index.js");
  const [level, count] = [await open(fetch("level.bvh")), origins.length / 3];
  const hits = new Hits(count);
  level.raycastBatch(Float32Array.from(origins), Float32Array.from(directions), hits);

  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const { maxBufferSize, maxStorageBuffersPerShaderStage } = device.limits;
  const prepared = level.gpu({ target, limits: { maxStorageBufferBindingSize, maxBufferSize, maxStorageBuffersPerShaderStage } });
  const { STORAGE, UNIFORM, COPY_DST, COPY_SRC, MAP_READ } = GPUBufferUsage;
  const upload = (data, usage) => {
    const buffer = device.createBuffer({ size: data.byteLength, usage: usage | COPY_DST });
    device.queue.writeBuffer(buffer, 0, data);
    return buffer;
  };
  const each = (item) => Array.from({ length: count }, (_, at) => item(at));
  const rays = Float32Array.from(each((at) => [origins.slice(3 * at, 3 * at + 3), 0, directions.slice(3 * at, 3 * at + 3), 1e30]).flat(2));
  const [answers, staging] = [upload(rays, STORAGE | COPY_SRC), upload(rays, MAP_READ)];
  const module = device.createShaderModule({ code: prepared.wgslWithEntryPoints() });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint: "bvh_raycast_batch" } });
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  [
    prepared.buffers.map((bytes) => upload(bytes, STORAGE)),
    [upload(Uint32Array.of(0xffffffff, 0, 0, 0), UNIFORM), upload(rays, STORAGE), answers],
  ].forEach((buffers, group) => {
    const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
    pass.setBindGroup(group, device.createBindGroup({ layout: pipeline.getBindGroupLayout(group), entries }));
  });
  pass.dispatchWorkgroups(count / 64);
  pass.end();
  encoder.copyBufferToBuffer(answers, 0, staging, 0, rays.byteLength);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const range = staging.getMappedRange();
  const [ids, floats] = [new Int32Array(range), new Float32Array(range)];
  return {
    cpu: each((at) => [hits.id[at], hits.t[at]]),
    gpu: each((at) => [ids[8 * at + 3], ids[8 * at + 3] < 0 ? Infinity : floats[8 * at + 2]]),
    bindings: prepared.buffers.length,
  };
}
