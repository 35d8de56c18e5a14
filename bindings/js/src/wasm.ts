// The WebAssembly, and the arrays through which it is called. `../wasm/` says what each function does.

/** An address in the WebAssembly's memory, or 0 for none. @internal */
export type Handle = number;

/** @internal */
export interface Exports {
  memory: WebAssembly.Memory;
  bvh_exchange_new(): Handle;
  bvh_exchange_array(exchange: Handle, index: number): number;
  bvh_text_bytes(exchange: Handle): number;
  bvh_text_resize(exchange: Handle, bytes: number): void;
  bvh_room_new(exchange: Handle, bytes: number): Handle;
  bvh_room_start(room: Handle): number;
  bvh_open(exchange: Handle, room: Handle, lazy: boolean): Handle;
  bvh_view_copy(view: Handle): Handle;
  bvh_view_free(view: Handle): void;
  bvh_set_layers(view: Handle, mask: number): void;
  bvh_set_cull(view: Handle, cull: number): void;
  bvh_set_alpha(view: Handle, hasHoles: boolean): void;
  bvh_set_skipped(view: Handle, part: number, isSkipped: boolean): void;
  bvh_set_pose(view: Handle, exchange: Handle, part: number): void;
  bvh_describe(view: Handle, exchange: Handle): void;
  bvh_text(view: Handle, exchange: Handle, kind: number, index: number): number;
  bvh_parent(view: Handle, node: number): number;
  bvh_pose(view: Handle, exchange: Handle, index: number, isPart: boolean): number;
  bvh_attributes(view: Handle, exchange: Handle): void;
  bvh_source(view: Handle, id: number, field: number): number;
  bvh_normal(view: Handle, exchange: Handle): void;
  bvh_hull_new(exchange: Handle): Handle;
  bvh_hull_free(hull: Handle): void;
  bvh_raycast(view: Handle, exchange: Handle, count: number): void;
  bvh_occluded(view: Handle, exchange: Handle, count: number): void;
  bvh_closest(view: Handle, exchange: Handle): void;
  bvh_overlaps(view: Handle, exchange: Handle, kind: number, hull: Handle): number;
  bvh_contacts(view: Handle, exchange: Handle, kind: number, hull: Handle): number;
  bvh_sweep(view: Handle, exchange: Handle, kind: number, hull: Handle, count: number): void;
  bvh_move(view: Handle, exchange: Handle, kind: number, hull: Handle, count: number): number;
  bvh_gpu_new(view: Handle, exchange: Handle, bindingBytes: number, bindings: number): Handle;
  bvh_gpu_next_binding(gpu: Handle, exchange: Handle): number;
  bvh_gpu_wgsl(gpu: Handle, exchange: Handle, group: number, batchGroup: number): void;
  bvh_gpu_free(gpu: Handle): void;
}

/** The most queries in one call. @internal */
export const BATCH = 1024;
/** The words of a query. @internal */
export const QUERY = 8;
/** The words of an answer. @internal */
export const ANSWER = 14;

/** The bytes are not a whole level, or the level lacks what was asked of it. */
export class LevelError extends Error {
  override name = "LevelError";
}

/** @internal */
export class Exchange {
  readonly handle: Handle;
  queries = new Float32Array();
  answers = new Int32Array();
  numbers = new Float32Array();
  words = new Int32Array();
  occluded = new Uint8Array();

  constructor(readonly wasm: Exports) {
    this.handle = wasm.bvh_exchange_new();
  }

  /** When the memory grows, which any call may make it do, the arrays over it become empty. */
  fresh(): this {
    if (this.queries.length === 0) this.#renew();
    return this;
  }

  /** The bytes of `text`, until the next call. */
  bytes(): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.wasm.memory.buffer, this.#address(5), this.wasm.bvh_text_bytes(this.handle) >>> 0);
  }

  setBytes(bytes: Uint8Array): void {
    this.wasm.bvh_text_resize(this.handle, bytes.length);
    this.bytes().set(bytes);
  }

  get text(): string {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.bytes());
  }

  set text(text: string) {
    this.setBytes(new TextEncoder().encode(text));
  }

  /** Throws the cause if a function has failed. */
  checked(handle: Handle, kind: new (message: string) => Error = LevelError): Handle {
    if (handle === 0) throw new kind(this.text);
    return handle;
  }

  #address(index: number): number {
    return this.wasm.bvh_exchange_array(this.handle, index) >>> 0;
  }

  #renew(): void {
    const { buffer } = this.wasm.memory;
    this.queries = new Float32Array(buffer, this.#address(0), BATCH * QUERY);
    this.answers = new Int32Array(buffer, this.#address(1), 2 * BATCH * ANSWER);
    this.numbers = new Float32Array(buffer, this.#address(2), 17);
    this.words = new Int32Array(buffer, this.#address(3), 8);
    this.occluded = new Uint8Array(buffer, this.#address(4), BATCH);
  }
}

let loading: Promise<void> | undefined;
let loaded: Exchange | undefined;

/** @internal */
export function exchange(): Exchange {
  if (!loaded) throw new Error("the WebAssembly is not loaded: await open() or init() first");
  return loaded.fresh();
}

/**
 * Loads the WebAssembly, once. `open` does this by itself: call it to start sooner, or to say where `bvhcook.wasm` is.
 */
export function init(source?: URL | string | BufferSource | WebAssembly.Module): Promise<void> {
  loading ??= load(source ?? new URL("./bvhcook.wasm", import.meta.url)).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(source: URL | string | BufferSource | WebAssembly.Module): Promise<void> {
  const code = source instanceof URL || typeof source === "string" ? await download(source) : source;
  const module = code instanceof WebAssembly.Module ? code : await WebAssembly.compile(code as BufferSource);
  loaded = new Exchange((await WebAssembly.instantiate(module)).exports as unknown as Exports);
}

async function download(url: URL | string): Promise<BufferSource> {
  // Node's `fetch` reads no files, and bundlers would follow an `import`.
  if (url instanceof URL && url.protocol === "file:" && globalThis.process) {
    return process.getBuiltinModule("node:fs").readFileSync(url) as BufferSource;
  }
  return bodyOf(await fetch(url));
}

/** @internal */
export function bodyOf(response: Response): Promise<ArrayBuffer> {
  if (!response.ok) throw new Error(`cannot fetch ${response.url}: status ${response.status}`);
  return response.arrayBuffer();
}

/** Frees what belonged to an object that has been collected. @internal */
export const finalizers = new FinalizationRegistry<() => void>((free) => free());

/** Frees `handle` once `owner` has been collected. Here, the closure cannot hold on to the owner. @internal */
export function own(owner: object, handle: Handle, free: (handle: Handle) => void): Handle {
  finalizers.register(owner, () => free(handle), owner);
  return handle;
}
