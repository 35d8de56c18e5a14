// Compiles the WebAssembly into dist/. `npm run build` runs this, and then the TypeScript compiler.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

const here = new URL(".", import.meta.url);
const command = "build --locked --profile web --target wasm32-unknown-unknown --message-format json-render-diagnostics";
const messages = execFileSync("cargo", command.split(" "), {
  cwd: fileURLToPath(here),
  encoding: "utf8",
  stdio: ["ignore", "pipe", "inherit"],
  env: {
    ...process.env,
    // This overrides any other flags, such as target-cpu=native.
    CARGO_ENCODED_RUSTFLAGS: "-Ctarget-feature=+simd128",
    // The other targets share one copy of each query, which keeps the download small.
    BVHCOOK_INLINED: "soa",
  },
});
const files = messages.trim().split("\n").flatMap((line) => JSON.parse(line).filenames ?? []);

rmSync(new URL("dist", here), { recursive: true, force: true });
mkdirSync(new URL("dist", here));
copyFileSync(files.find((file) => file.endsWith(".wasm")), new URL("dist/bvhcook.wasm", here));
