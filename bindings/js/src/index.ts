// Opens a level that `bvhcook` has cooked, and answers queries from its bytes.

export type { GpuLevel, GpuOptions } from "./gpu.js";
export { Hit, Hits } from "./hit.js";
export { type Bytes, Level, open, type OpenOptions } from "./level.js";
export { Mover, type MoverOptions } from "./mover.js";
export type { Material, Node, Part, Source } from "./names.js";
export { Box, Capsule, Cylinder, Hull, type Shape, Sphere } from "./shapes.js";
export type { Numbers, Quaternion, Vector } from "./vectors.js";
export { type Cull, type Filter, View } from "./view.js";
export { init, LevelError } from "./wasm.js";
