// The vertex shader reads everything from textures, so that it knows its triangle and no vertex is repeated.

/** The texels in a row of a table. A constant power of two spares each read a division. */
export const ROW = 4096;

const COMMON = `#version 300 es
precision highp float;
precision highp int;
precision highp usampler2D;
uniform int mode;
uniform usampler2D colours;
const int NODE = 0, MATERIAL = 1, LAYER = 2, SLOPE = 3, COST = 4;

uvec4 read(usampler2D table, uint index) {
  return texelFetch(table, ivec2(index % ${ROW}u, index / ${ROW}u), 0);
}

vec3 colour_of(uint index) {
  return vec3((read(colours, index).xxx >> uvec3(0, 8, 16)) & 255u) / 255.0;
}
`;

export const VERTEX = `${COMMON}
uniform usampler2D vertices, triangles, surfaces, instances, order;
uniform uint first_instance;
uniform vec3 eye;
uniform mat3 axes;
// The scale of x and y, and their shift.
uniform vec4 lens;
uniform float near;
out vec3 from_eye, weights;
flat out vec3 class_colour;
flat out uvec2 identity;

void main() {
  uint chosen = read(order, first_instance + uint(gl_InstanceID)).x, instance = chosen / 2u;
  // A mirrored instance's corners are taken backward.
  uint triangle = uint(gl_VertexID) / 3u, corner = uint(gl_VertexID) * (1u + chosen % 2u) % 3u;
  uvec4 corners = read(triangles, triangle), owner = read(instances, 4u * instance + 3u);
  vec4 stored = vec4(uintBitsToFloat(read(vertices, corners[corner]).xyz), 1);
  for (uint row = 0u; row < 3u; row++) {
    from_eye[row] = dot(uintBitsToFloat(read(instances, 4u * instance + row)), stored) - eye[row];
  }
  vec3 seen = from_eye * axes;
  gl_Position = vec4(seen.xy * lens.xy - lens.zw * seen.z, -seen.z - 2.0 * near, -seen.z);

  uvec2 surface = read(surfaces, corners.w >> 8).xy;
  uint node = owner.x == ~0u ? surface.x : owner.x;
  class_colour = colour_of(mode == NODE ? node : mode == MATERIAL ? surface.y : mode == LAYER ? owner.y : corners.w & 255u);
  weights = vec3(equal(uvec3(corner), uvec3(0, 1, 2)));
  identity = uvec2(instance + 1u, triangle);
}`;

const FRAGMENT = `${COMMON}
// The height above the eye from which nothing is drawn.
uniform float cut;
in vec3 from_eye, weights;
flat in vec3 class_colour;
flat in uvec2 identity;
`;

export const SHADE = `${FRAGMENT}
uniform bool wireframe, marks_backs;
uniform vec3 back;
out vec4 pixel;

void main() {
  vec3 normal = normalize(cross(normalize(dFdx(from_eye)), normalize(dFdy(from_eye))));
  vec3 to_edge = weights / fwidth(weights);
  if (from_eye.y > cut) discard;
  float rise = gl_FrontFacing ? normal.y : -normal.y;
  vec3 colour = mode == SLOPE ? colour_of(uint(ceil(degrees(acos(clamp(rise, -1.0, 1.0)))))) : class_colour;
  if (marks_backs && !gl_FrontFacing) {
    colour = back * (fract((gl_FragCoord.x + gl_FragCoord.y) / 12.0) < 0.5 ? 1.0 : 0.75);
  }
  float sun = dot(normal, normalize(vec3(0.45, 0.8, 0.25))), lamp = -dot(normal, normalize(from_eye));
  colour *= sqrt(0.36 + 0.3 * sun + 0.36 * lamp);
  if (wireframe) colour *= mix(0.3, 1.0, smoothstep(0.0, 1.2, min(to_edge.x, min(to_edge.y, to_edge.z))));
  pixel = vec4(colour, 1);
}`;

export const PICK = `${FRAGMENT}
out uvec4 pixel;

void main() {
  if (from_eye.y > cut) discard;
  pixel = uvec4(identity, floatBitsToUint(weights.yz));
}`;
