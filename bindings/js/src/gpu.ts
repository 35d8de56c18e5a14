// What WebGPU needs to trace a level.

import { exchange, type Handle, own } from "./wasm.js";

/** How to prepare a level for a GPU. */
export interface GpuOptions {
  /** The default is the first that the level has of `gpu8`, `gpu`, `q16` and `gpu-bake`. */
  target?: string;
  /** A device's `limits`. The defaults are WebGPU's. Two storage buffers are left for rays and answers. */
  limits?: { maxStorageBufferBindingSize: number; maxBufferSize: number; maxStorageBuffersPerShaderStage: number };
}

const WEBGPU = { maxStorageBufferBindingSize: 2 ** 27, maxBufferSize: 2 ** 28, maxStorageBuffersPerShaderStage: 8 };

/** A level's bytes for a GPU, and the shader that is fitted to them. */
export class GpuLevel {
  /** The name of the target. */
  readonly target: string;
  /** The contents of the storage buffers, in the order of their bindings. Most levels have one. */
  readonly buffers: Uint8Array<ArrayBuffer>[] = [];
  readonly #handle: Handle;

  /** @internal */
  constructor(view: Handle, { target = "", limits = WEBGPU }: GpuOptions) {
    const shared = exchange();
    const { wasm, handle } = shared;
    const bytes = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
    shared.text = target;
    const prepared = wasm.bvh_gpu_new(view, handle, bytes, Math.max(limits.maxStorageBuffersPerShaderStage - 2, 1));
    this.#handle = own(this, shared.checked(prepared), wasm.bvh_gpu_free);
    this.target = shared.text;
    while (wasm.bvh_gpu_next_binding(prepared, handle)) this.buffers.push(shared.bytes().slice());
  }

  /** WGSL to put in front of your own, with the buffers at this bind group: `bvh_raycast`, `bvh_occluded` and more. */
  wgsl(group = 0): string {
    return this.wgslWithEntryPoints(group, -1);
  }

  /**
   * As `wgsl`, with the compute entry points `bvh_raycast_batch` and `bvh_occluded_batch`.
   * `batchGroup` has a uniform `BvhFilter` at binding 0, the rays at 1, and hits at 2 or occlusion flags at 3.
   */
  wgslWithEntryPoints(group = 0, batchGroup = 1): string {
    const shared = exchange();
    shared.wasm.bvh_gpu_wgsl(this.#handle, shared.handle, group, batchGroup);
    return shared.text;
  }
}
