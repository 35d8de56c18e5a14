// Moves the camera with the mouse and the keyboard.

/** @import { Camera } from "./camera.mjs" */
/** @import { Vector } from "./level.mjs" */

/** By the key's place, whatever the layout. @type {Record<string, Vector>} */
const FLIGHT = { KeyW: [0, 0, -1], KeyS: [0, 0, 1], KeyA: [-1, 0, 0], KeyD: [1, 0, 0], KeyQ: [0, -1, 0], KeyE: [0, 1, 0] };
const RADIANS_A_PIXEL = 0.006;
/** A press that moves fewer pixels is a click. */
const DRAG = 4;
const GLIDE_SECONDS = 0.6;

export class Controls {
  /** @type {Set<string>} */
  held = new Set();
  isHurrying = false;
  /** @type {{eye: Vector, target: Vector, left: number} | undefined} */
  glide;

  /**
   * @param {HTMLElement} canvas @param {Camera} camera @param {() => void} redraw
   * @param {(event: MouseEvent) => void} click
   */
  constructor(canvas, camera, redraw, click) {
    this.camera = camera;
    this.redraw = redraw;
    let [dragged, last] = [0, [0, 0]];
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      [dragged, last] = [0, [event.clientX, event.clientY]];
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const [x, y] = [event.clientX - last[0], event.clientY - last[1]];
      [dragged, last] = [dragged + Math.hypot(x, y), [event.clientX, event.clientY]];
      const pixel = (2 * camera.spread * camera.distance) / canvas.clientHeight;
      if (event.buttons & 2) camera.turn((-x * RADIANS_A_PIXEL) / 2, (y * RADIANS_A_PIXEL) / 2);
      else if (event.shiftKey || event.buttons & 4) camera.move([-x * pixel, y * pixel, 0]);
      else camera.orbit(-x * RADIANS_A_PIXEL, y * RADIANS_A_PIXEL, 1);
      this.takeOver();
    });
    canvas.addEventListener("click", (event) => dragged < DRAG && click(event));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      camera.orbit(0, 0, Math.exp(event.deltaY / 600));
      this.takeOver();
    });
    addEventListener("keydown", (event) => {
      this.isHurrying = event.shiftKey;
      if (!(event.code in FLIGHT) || event.ctrlKey || event.metaKey || event.altKey) return;
      // A menu that has the focus would take the letter for a choice.
      event.preventDefault();
      this.held.add(event.code);
      this.takeOver();
    });
    addEventListener("keyup", (event) => {
      this.isHurrying = event.shiftKey;
      this.held.delete(event.code);
    });
    addEventListener("blur", () => this.held.clear());
  }

  takeOver() {
    this.glide = undefined;
    this.redraw();
  }

  /** @param {Vector} eye @param {Vector} target */
  glideTo(eye, target) {
    this.glide = { eye, target, left: matchMedia("(prefers-reduced-motion)").matches ? 0 : GLIDE_SECONDS };
    this.redraw();
  }

  /** Returns whether the camera is still moving. @param {number} seconds Since the last frame. */
  advance(seconds) {
    const { camera, glide } = this;
    const stride = camera.distance * seconds * (this.isHurrying ? 2 : 0.5);
    for (const key of this.held) camera.move(/** @type {Vector} */ (FLIGHT[key].map((part) => part * stride)));
    if (glide) {
      const left = Math.max(glide.left - seconds, 0);
      camera.approach(glide.eye, glide.target, left === 0 ? 1 : 1 - (left / glide.left) ** 3);
      this.glide = left === 0 ? undefined : { ...glide, left };
    }
    return this.held.size > 0 || this.glide !== undefined;
  }
}
