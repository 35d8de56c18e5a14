// Walks a character through the sample level, and picks with the mouse. three.js draws, and bvhcook collides.

import { Capsule, Hit, Mover, open, Sphere } from "bvhcook";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [RADIUS, HEIGHT, SPEED, JUMP, GRAVITY, TICK] = [0.3, 1.8, 4, 5, 15, 1 / 60];
const [level, gltf] = await Promise.all([
  open(fetch("level.bvh")),
  new GLTFLoader().loadAsync("../../../sample-assets/level.gltf"),
]);

const renderer = new THREE.WebGLRenderer({ antialias: true });
const camera = new THREE.PerspectiveCamera(60, 1, 0.05, 200);
const sun = new THREE.DirectionalLight(0xfff2dd, 2);
const body = new THREE.Mesh(
  new THREE.CapsuleGeometry(RADIUS, HEIGHT - 2 * RADIUS, 8, 16).translate(0, HEIGHT / 2, 0),
  new THREE.MeshStandardMaterial({ color: 0x2f6fde }),
);
const marker = new THREE.ArrowHelper(undefined, undefined, 0.6, 0xff2090, 0.2, 0.12);
const scene = new THREE.Scene().add(gltf.scene, body, marker, sun, new THREE.HemisphereLight(0xdde8ff, 0x8a7a66, 1.6));
scene.background = new THREE.Color(0x9cc2ee);
sun.position.set(2, 5, 3);
marker.visible = false;
body.position.fromArray(level.nodes.find(({ name }) => name === "Spawn")?.pose ?? new THREE.Matrix4().elements, 12);
document.body.append(renderer.domElement);

// All that the queries write to is made once.
const capsule = new Capsule({ x: 0, y: RADIUS, z: 0 }, { x: 0, y: HEIGHT - RADIUS, z: 0 }, RADIUS);
const mover = new Mover(capsule, { step: 0.25, snap: 0.3 });
const [lens, hit, pointer] = [new Sphere(0.15), new Hit(), new THREE.Raycaster()];
const [by, back, keys] = [new THREE.Vector3(), new THREE.Vector3(), new Set()];
const look = camera.rotation.set(-0.25, -0.55, 0, "YXZ");
let [rising, lag, lastTime, dragged] = [0, 0, performance.now(), 0];

/** @type {(id: string, text: string) => void} */
const say = (id, text) => document.getElementById(id)?.replaceChildren(text);
/** @type {(more: string, less: string) => number} */
const axis = (more, less) => Number(keys.has(more)) - Number(keys.has(less));

function walk() {
  rising = (mover.ground.found && keys.has("Space") ? JUMP : rising) - GRAVITY * TICK;
  by.set(axis("KeyD", "KeyA"), 0, axis("KeyS", "KeyW")).setLength(SPEED).applyAxisAngle(camera.up, look.y);
  const isGrounded = level.move(mover, body.position, by.setY(rising).multiplyScalar(TICK));
  if (isGrounded && rising < 0) rising = 0;
  for (let index = 0; index < mover.hits.count; index++) {
    if (mover.hits.at(index).normal.y < -0.5) rising = Math.min(rising, 0);
  }
}

/** The camera backs away from the head until a wall stops it. */
function follow() {
  camera.position.copy(body.position).addScaledVector(camera.up, HEIGHT - RADIUS);
  level.sweep(lens, camera.position, back.set(0.6, 0.4, 3.5).applyEuler(look), hit, 1);
  camera.position.addScaledVector(back, Math.min(hit.t, 1));
}

renderer.setAnimationLoop(() => {
  const now = performance.now();
  for (lag += Math.min((now - lastTime) / 1000, 0.5); lag >= TICK; lag -= TICK) walk();
  lastTime = now;
  follow();
  renderer.render(scene, camera);
  const place = body.position.toArray().map((value) => value.toFixed(1)).join(", ");
  say("standing", `At ${place}, ${mover.ground.found ? `on ${mover.ground.node?.name}` : "in the air"}`);
});

function resize() {
  renderer.setSize(innerWidth, innerHeight);
  camera.aspect = innerWidth / innerHeight;
  camera.updateProjectionMatrix();
}
resize();
addEventListener("resize", resize);
addEventListener("keydown", (event) => keys.add(event.code));
addEventListener("keyup", (event) => keys.delete(event.code));
addEventListener("blur", () => keys.clear());
addEventListener("pointerdown", () => (dragged = 0));
addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (buttons === 0) return;
  dragged += Math.hypot(movementX, movementY);
  look.set(THREE.MathUtils.clamp(look.x - movementY / 300, -1.4, 1), look.y - movementX / 300, 0);
});
addEventListener("click", ({ clientX, clientY }) => {
  if (dragged > 4) return;
  pointer.setFromCamera(new THREE.Vector2((2 * clientX) / innerWidth - 1, 1 - (2 * clientY) / innerHeight), camera);
  marker.visible = level.raycast(pointer.ray.origin, pointer.ray.direction, hit);
  marker.position.copy(hit.point);
  marker.setDirection(by.copy(hit.normal));
  say("picked", hit.found ? `Picked ${hit.node?.name} (${hit.material?.name}), ${hit.t.toFixed(1)} m away` : "");
});
