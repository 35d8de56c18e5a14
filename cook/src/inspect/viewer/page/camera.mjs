// A camera that orbits a target, and flies by taking the target along.

/** @import { Vector } from "./level.mjs" */

/** @param {Vector} from @param {Vector} along @param {number} times @returns {Vector} */
function step(from, along, times) {
  return [from[0] + along[0] * times, from[1] + along[1] * times, from[2] + along[2] * times];
}

/** @param {Vector} a @param {Vector} b */
function dot(a, b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

export class Camera {
  /** @type {Vector} */
  eye = [0, 0, 0];
  /** To the target. */
  distance = 1;
  yaw = 0;
  pitch = 0;
  /** From the bottom of the picture to the top, in degrees. */
  fov = 50;

  /** @param {Vector} eye @param {Vector} target */
  look(eye, target) {
    const [x, y, z] = step(eye, target, -1);
    this.eye = eye;
    this.distance = Math.hypot(x, y, z);
    this.yaw = Math.atan2(x, z);
    this.pitch = Math.atan2(y, Math.hypot(x, z));
  }

  /** Right, up and back. @returns {[Vector, Vector, Vector]} */
  get axes() {
    const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [sy * cp, sp, cy * cp]];
  }

  get target() {
    return step(this.eye, this.axes[2], -this.distance);
  }

  /** Half the picture's height is this much of the depth. */
  get spread() {
    return Math.tan((this.fov * Math.PI) / 360);
  }

  /** @param {number} yaw @param {number} pitch */
  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = Math.max(-Math.PI / 2, Math.min(this.pitch + pitch, Math.PI / 2));
  }

  /** @param {number} yaw @param {number} pitch @param {number} zoom What the distance is multiplied by. */
  orbit(yaw, pitch, zoom) {
    const target = this.target;
    this.turn(yaw, pitch);
    this.distance *= zoom;
    this.eye = step(target, this.axes[2], this.distance);
  }

  /** @param {Vector} by Along its own axes. */
  move(by) {
    this.eye = this.axes.reduce((eye, axis, at) => step(eye, axis, by[at]), this.eye);
  }

  /** Goes a share of the way to another place. @param {Vector} eye @param {Vector} target @param {number} share */
  approach(eye, target, share) {
    const toward = (/** @type {Vector} */ from, /** @type {Vector} */ to) => step(from, step(to, from, -1), share);
    this.look(toward(this.eye, eye), toward(this.target, target));
  }

  /** A point along the camera's axes. @param {Vector} point */
  see(point) {
    return /** @type {Vector} */ (this.axes.map((axis) => dot(axis, step(point, this.eye, -1))));
  }
}
