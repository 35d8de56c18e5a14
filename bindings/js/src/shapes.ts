// The shapes that queries take. Their coordinates are relative to a query's position, and their fields may be changed.

import { type Numbers, type Quaternion, type Vector, write } from "./vectors.js";
import { exchange, type Handle, own } from "./wasm.js";

/** Any convex shape. */
export type Shape = Sphere | Capsule | Cylinder | Box | Hull;

const zero = (): Vector => ({ x: 0, y: 0, z: 0 });
const unturned = (): Quaternion => ({ x: 0, y: 0, z: 0, w: 1 });

function writeRotation(numbers: Float32Array, rotation: Quaternion): void {
  if (!("w" in rotation)) throw new TypeError("a rotation must have x, y, z and w");
  numbers[6] = rotation.x;
  numbers[7] = rotation.y;
  numbers[8] = rotation.z;
  numbers[9] = rotation.w;
}

/** The points within `radius` of `center`. */
export class Sphere {
  /** @internal */
  readonly hull: Handle = 0;

  constructor(
    public radius: number,
    public center: Vector = zero(),
  ) {}

  /** Writes its fields, and returns its kind. @internal */
  write(numbers: Float32Array): number {
    write(numbers, 0, this.center);
    numbers[6] = this.radius;
    return 0;
  }
}

/** The points within `radius` of the segment from `a` to `b`. */
export class Capsule {
  /** @internal */
  readonly hull: Handle = 0;

  constructor(
    public a: Vector,
    public b: Vector,
    public radius: number,
  ) {}

  /** @internal */
  write(numbers: Float32Array): number {
    write(numbers, 0, this.a);
    write(numbers, 3, this.b);
    numbers[6] = this.radius;
    return 1;
  }
}

/** A cylinder whose flat ends have their middles at `a` and `b`. */
export class Cylinder {
  /** @internal */
  readonly hull: Handle = 0;

  constructor(
    public a: Vector,
    public b: Vector,
    public radius: number,
  ) {}

  /** @internal */
  write(numbers: Float32Array): number {
    Capsule.prototype.write.call(this, numbers);
    return 2;
  }
}

/** A box, turned about its centre. */
export class Box {
  /** @internal */
  readonly hull: Handle = 0;

  constructor(
    public halfExtents: Vector,
    public rotation: Quaternion = unturned(),
    public center: Vector = zero(),
  ) {}

  /** @internal */
  write(numbers: Float32Array): number {
    write(numbers, 0, this.center);
    write(numbers, 3, this.halfExtents);
    writeRotation(numbers, this.rotation);
    return 3;
  }
}

/** The points within `radius` of the convex hull of `points`. Make it once, after `open` or `init`. */
export class Hull {
  /** How it is turned about the origin of its points. */
  rotation: Quaternion = unturned();
  /** Where that origin then is. */
  translation: Vector = zero();
  /** @internal */
  readonly hull: Handle;

  constructor(points: Numbers | readonly number[], radius = 0) {
    if (points.length % 3 !== 0) throw new RangeError(`points has ${points.length} numbers, which is not 3 for each`);
    const shared = exchange();
    shared.numbers[0] = radius;
    shared.setBytes(new Uint8Array(Float32Array.from(points).buffer));
    this.hull = own(this, shared.checked(shared.wasm.bvh_hull_new(shared.handle), RangeError), shared.wasm.bvh_hull_free);
  }

  /** @internal */
  write(numbers: Float32Array): number {
    write(numbers, 0, this.translation);
    writeRotation(numbers, this.rotation);
    return 4;
  }
}
