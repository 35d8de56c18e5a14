// Opens a level.

import { GpuLevel, type GpuOptions } from "./gpu.js";
import { Names } from "./names.js";
import { View } from "./view.js";
import { bodyOf, exchange, init, LevelError } from "./wasm.js";

/** A cooked file: its bytes, a `File` that was picked or dropped, or what `fetch` gives. */
export type Bytes = ArrayBufferLike | ArrayBufferView | Blob | Response;

/** How to open a level. */
export interface OpenOptions {
  /** The target to query, in place of the file's quickest. */
  target?: string;
  /** Skips the checksums. Damage may then give wrong answers, but never a crash or a hang. */
  lazy?: boolean;
}

/** A cooked level, from `open`. */
export class Level extends View {
  /** The buffers and the WGSL with which WebGPU traces all of it. */
  gpu(options: GpuOptions = {}): GpuLevel {
    return new GpuLevel(this.handle, options);
  }
}

/** Opens a cooked file. Its bytes are copied, so they need not be kept. */
export async function open(file: Bytes | Promise<Bytes>, { target = "", lazy = false }: OpenOptions = {}): Promise<Level> {
  const [{ bytes, place }] = await Promise.all([download(file), init()]);
  const shared = exchange();
  const { wasm, handle } = shared;
  // A length is cut to 32 bits on its way in.
  const room = shared.checked(wasm.bvh_room_new(handle, Math.min(bytes.length, 2 ** 31)));
  new Uint8Array(wasm.memory.buffer).set(bytes, wasm.bvh_room_start(room) >>> 0);
  shared.text = target;
  const view = wasm.bvh_open(handle, room, Boolean(lazy));
  if (view === 0) throw new LevelError(place + shared.text);
  return new Level(view, new Names(view));
}

async function download(file: Bytes | Promise<Bytes>): Promise<{ bytes: Uint8Array; place: string }> {
  const given = await file;
  if (ArrayBuffer.isView(given)) return { bytes: new Uint8Array(given.buffer, given.byteOffset, given.byteLength), place: "" };
  if (typeof given === "object" && given !== null) {
    if ("byteLength" in given) return { bytes: new Uint8Array(given), place: "" };
    if ("ok" in given) return { bytes: new Uint8Array(await bodyOf(given)), place: given.url && `${given.url}: ` };
    if ("arrayBuffer" in given) return download(given.arrayBuffer());
  }
  throw new TypeError("open takes bytes, a blob or a response: try open(fetch(url))");
}
