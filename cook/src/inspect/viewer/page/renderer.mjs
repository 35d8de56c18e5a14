// Draws a level with WebGL 2, each mesh once for all its instances, and finds what is under a pixel.

import { floats } from "./level.mjs";
import { PICK, ROW, SHADE, VERTEX } from "./shaders.mjs";
/** @import { Camera } from "./camera.mjs" */
/** @import { Level, Pick, Vector } from "./level.mjs" */

/** @typedef {{mode: number, backs: string, wireframe: boolean, cut: number}} Look */

const TABLES = ["vertices", "triangles", "surfaces", "instances", "order", "colours"];
/** Nothing is drawn within this share of the distance to the target. */
export const NEAR = 1 / 200;

export class Renderer {
  /** The instances to draw of each mesh. @type {number[]} */
  counts = [];

  /** @param {HTMLCanvasElement} canvas @param {Level} level */
  constructor(canvas, level) {
    const gl = canvas.getContext("webgl2", { alpha: false });
    if (!gl) throw new Error("This browser has no WebGL 2.");
    this.gl = gl;
    this.canvas = canvas;
    this.level = level;
    this.textures = TABLES.map(() => gl.createTexture());
    this.shading = this.link(SHADE);
    this.picking = this.link(PICK);
    this.upload("vertices", level.vertices, 3);
    this.upload("triangles", level.triangles, 4);
    this.upload("surfaces", level.surfaces, 2);
    this.upload("instances", level.instances, 4);

    this.onePixel = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.onePixel);
    for (const [format, slot] of [[gl.RGBA32UI, gl.COLOR_ATTACHMENT0], [gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT]]) {
      const buffer = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, 1, 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, slot, gl.RENDERBUFFER, buffer);
    }
    gl.enable(gl.DEPTH_TEST);
  }

  /** @param {string} fragment */
  link(fragment) {
    const gl = this.gl;
    const program = gl.createProgram();
    for (const [at, source] of [VERTEX, fragment].entries()) {
      const shader = /** @type {WebGLShader} */ (gl.createShader([gl.VERTEX_SHADER, gl.FRAGMENT_SHADER][at]));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
    gl.useProgram(program);
    TABLES.forEach((name, unit) => gl.uniform1i(gl.getUniformLocation(program, name), unit));
    return program;
  }

  /** @param {string} table @param {Uint32Array} words @param {number} stride The words of a texel. */
  upload(table, words, stride) {
    const gl = this.gl;
    const rows = Math.max(1, Math.ceil(words.length / stride / ROW));
    if (rows > gl.getParameter(gl.MAX_TEXTURE_SIZE)) throw new Error(`This GPU cannot hold so many ${table}.`);
    const padded = new Uint32Array(ROW * rows * stride);
    padded.set(words);
    const stored = [gl.R32UI, gl.RG32UI, gl.RGB32UI, gl.RGBA32UI][stride - 1];
    const given = [gl.RED_INTEGER, gl.RG_INTEGER, gl.RGB_INTEGER, gl.RGBA_INTEGER][stride - 1];
    gl.activeTexture(gl.TEXTURE0 + TABLES.indexOf(table));
    gl.bindTexture(gl.TEXTURE_2D, this.textures[TABLES.indexOf(table)]);
    gl.texImage2D(gl.TEXTURE_2D, 0, stored, ROW, rows, 0, given, gl.UNSIGNED_INT, padded);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  }

  /** @param {Vector[]} colours Of each class of the look's mode. */
  setColours(colours) {
    this.upload("colours", Uint32Array.from(colours, ([r, g, b]) => r | (g << 8) | (b << 16)), 1);
  }

  /** @param {{order: Uint32Array, counts: number[]}} chosen See `chooseInstances`. */
  show({ order, counts }) {
    this.counts = counts;
    this.upload("order", order, 1);
  }

  /** @param {Camera} camera @param {Look} look */
  draw(camera, look) {
    const { gl, canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(0.05, 0.06, 0.08, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.drawMeshes(this.shading, camera, look, [height / width / camera.spread, 1 / camera.spread, 0, 0]);
  }

  /**
   * @param {Camera} camera @param {Look} look @param {number} x @param {number} y In CSS pixels.
   * @returns {Pick | undefined}
   */
  pick(camera, look, x, y) {
    const { gl, canvas: { clientWidth: width, clientHeight: height } } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.onePixel);
    gl.viewport(0, 0, 1, 1);
    const words = new Uint32Array(4);
    gl.clearBufferuiv(gl.COLOR, 0, words);
    gl.clearBufferfv(gl.DEPTH, 0, [1]);
    const scale = height / camera.spread;
    this.drawMeshes(this.picking, camera, look, [scale, scale, width - 2 * x, 2 * y - height]);
    gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
    const [second, third] = floats(words, 2, 2);
    if (words[0] === 0) return undefined;
    return { instance: words[0] - 1, triangle: words[1], weights: [1 - second - third, second, third] };
  }

  /** @param {WebGLProgram} program @param {Camera} camera @param {Look} look @param {number[]} lens */
  drawMeshes(program, camera, look, lens) {
    const gl = this.gl;
    const uniform = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
    gl.useProgram(program);
    gl.uniform3fv(uniform("eye"), camera.eye);
    gl.uniformMatrix3fv(uniform("axes"), false, camera.axes.flat());
    gl.uniform4fv(uniform("lens"), lens);
    gl.uniform1f(uniform("near"), camera.distance * NEAR);
    gl.uniform1f(uniform("cut"), Math.min(look.cut - camera.eye[1], 1e38));
    gl.uniform1i(uniform("mode"), look.mode);
    gl.uniform1i(uniform("wireframe"), Number(look.wireframe));
    gl.uniform1i(uniform("marks_backs"), Number(look.backs === "marked"));
    gl.uniform3fv(uniform("back"), this.level.back.map((channel) => channel / 255));
    gl[look.backs === "hidden" ? "enable" : "disable"](gl.CULL_FACE);
    const firstInstance = uniform("first_instance");
    for (const [at, mesh] of this.level.meshes.entries()) {
      if (this.counts[at] === 0) continue;
      gl.uniform1ui(firstInstance, mesh.first_instance);
      gl.drawArraysInstanced(gl.TRIANGLES, 3 * mesh.first_triangle, 3 * mesh.triangles, this.counts[at]);
    }
  }
}
