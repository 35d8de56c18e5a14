// Makes pipelines of WGSL files with Dawn, whose compiler, Tint, is Chrome's. A warning is a failure.
// `webgpu` is looked for in the working folder.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { create } = await import(pathToFileURL(createRequire(`${process.cwd()}/`).resolve("webgpu")));
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();

for (const path of process.argv.slice(2)) {
  const module = device.createShaderModule({ code: readFileSync(path, "utf8") });
  const { messages } = await module.getCompilationInfo();
  if (messages.length > 0) {
    throw new Error(messages.map(({ lineNum, message }) => `${path}:${lineNum}: ${message}`).join("\n"));
  }
  for (const entryPoint of ["compute", "bvh_raycast_batch", "bvh_occluded_batch"]) {
    await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint } });
  }
  const fragment = { module, targets: [{ format: "rgba8unorm" }] };
  await device.createRenderPipelineAsync({ layout: "auto", vertex: { module }, fragment });
}
// Dawn would keep the process alive.
process.exit(0);
