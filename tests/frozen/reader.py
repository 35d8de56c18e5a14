"""Reads a .bvh file as spec/ describes it, and replays frozen rays on the named targets.

It trusts its input and handles no checksum or compression: the standard library has neither XXH3 nor zstd.
"""

import math
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from surfaces import NONE, Surfaces, Vector, cross_product, f32, from_bits, unit

Wanted = Callable[[Vector, Vector], bool]


class Triangle(NamedTuple):
    corners: list[Vector]
    id: int
    flipped: bool
    sealed: bool = False


class Ray(NamedTuple):
    origin: Vector
    min: float
    direction: Vector
    max: float


class Hit(NamedTuple):
    t: float
    id: int
    second: float
    third: float
    front: bool
    rows: Sequence[Vector] = ()
    normal: Vector = ()


def record(layout: str, data: bytes, index: int) -> tuple[Any, ...]:
    return struct.unpack_from("<" + layout, data, index * struct.calcsize("<" + layout))


def gpu(arrays: list[bytes], wanted: Wanted, at: int = 0, stride: int = 48) -> Iterator[Triangle]:
    node = record("3fI3ff", arrays[0], at)
    first, count = node[3], int(node[7])
    if not wanted(node[0:3], node[4:7]):
        return
    if count == 0:
        yield from gpu(arrays, wanted, first, stride)
        yield from gpu(arrays, wanted, first + 1, stride)
    for index in range(first, first + count):
        words = struct.unpack_from("<3fI3fI3f", arrays[1], index * stride)
        yield Triangle([words[0:3], words[4:7], words[8:11]], words[3], words[7] == 1)


def gpu8(arrays: list[bytes], wanted: Wanted, at: int = 0) -> Iterator[Triangle]:
    node = record("3f2H2I2BHf48B", arrays[0], at)
    steps = [*struct.unpack("<2f", struct.pack("<4H", 0, node[3], 0, node[4])), node[10]]
    for lane in range(8):
        low, high = ([o + p * s for o, p, s in zip(node[0:3], node[side + lane :: 16], steps)] for side in (11, 19))
        leaves, nodes = (mask % (2 << lane) for mask in node[7:9])
        if leaves >> lane and wanted(low, high):
            yield from gpu8_quad(arrays[1], node[6] + leaves.bit_count() - 1)
        if nodes >> lane and wanted(low, high):
            yield from gpu8(arrays, wanted, node[5] + nodes.bit_count() - 1)


def gpu8_quad(quads: bytes, at: int) -> Iterator[Triangle]:
    quad = record("3f4B3fI3fI3fI", quads, at)
    a, b, c, d = quad[0:3], quad[7:10], quad[11:14], quad[15:18]
    for ring, flags, stored_id in [((a, b, c), quad[3], quad[10]), ((a, c, d), quad[4], quad[18])]:
        if stored_id != NONE:
            yield Triangle([ring[(k + (flags & 3)) % 3] for k in range(3)], stored_id, flags & 4 != 0)


def packed(arrays: list[bytes], wanted: Wanted, at: int = 0) -> Iterator[Triangle]:
    node = struct.unpack_from("<48B3II8H", arrays[0], at)
    grids = [(word & 0xFFFF, from_bits(word & 0xFFFF0000)) for word in node[48:51]]
    for lane, child in enumerate(node[52:]):
        low, high = ([o + p * s for (o, s), p in zip(grids, node[side + lane : 48 : 16])] for side in (0, 8))
        if child != 0xFFFF and wanted(low, high):
            half, rest = divmod(node[51] + child, 32)
            block = arrays[0][2 * half : 2 * half + 1040]
            yield from packed_leaf(block, rest >> 2) if rest & 3 == 1 else packed(arrays, wanted, 2 * half)


def packed_leaf(block: bytes, leaf: int) -> Iterator[Triangle]:
    first_id, ids = struct.unpack_from("<IH", block, 21)
    (width, at), bits = divmod(ids, 1024), int.from_bytes(block, "little")
    for slot in range(8 * leaf, 8 * leaf + 8):
        (word,) = struct.unpack_from("<H", block, 27 + 2 * slot)
        if word >> 15:
            corners: list[Vector] = [[coordinate(block, a, word >> 5 * k & 31) for a in range(3)] for k in range(3)]
            runs = ((bits >> 8 * at) % (2 << slot)).bit_count()
            field = (bits >> 8 * at - runs * width) % (1 << width)
            yield Triangle(corners, (first_id + (field >> 1) + slot) & NONE, field & 1 == 1)


def coordinate(block: bytes, axis: int, vertex: int) -> float:
    base, fields = divmod(int.from_bytes(block[7 * axis : 7 * axis + 7], "little"), 1 << 24)
    shift, length, form, at = fields & 31, (fields >> 5 & 31) + 1, fields >> 10 & 15, fields >> 14
    nibble = block[at - 1 - vertex // 2] >> (0 if vertex % 2 else 4) & 15
    top, rows, index = ([], form - 8, nibble) if form > 8 else ([nibble] * (form % 2), form // 2, vertex)
    word = bytes(top + [block[at + row * length + index] for row in range(rows)]).ljust(4, b"\0")
    return from_bits((base + (int.from_bytes(word, "big") >> shift)) & NONE)


def q16(arrays: list[bytes], wanted: Wanted, at: int = 0) -> Iterator[Triangle]:
    nodes, triangles, vertices, blocks = arrays
    node = record("6HI", nodes, at)
    link, count = divmod(node[6], 16)
    if not wanted(node[0:3], node[3:6]):
        return
    if count == 0:
        yield from q16(arrays, wanted, at + 1)
        yield from q16(arrays, wanted, at + link)
    for index in range(link, link + count):
        bits, stored_id = record("2I", triangles, index)
        (base,) = record("I", blocks, index // 256)
        corners: list[Vector] = [record("3f", vertices, base + (bits >> 10 * k & 1023)) for k in range(3)]
        yield Triangle(corners, stored_id, bits >> 30 & 1 == 1)


def soa(arrays: list[bytes], wanted: Wanted, at: int = 0) -> Iterator[Triangle]:
    node = struct.unpack_from("<48H8I", arrays[0], 4 * at)
    for lane, child in enumerate(node[48:]):
        if child != 0xFFFFFFFD and wanted(node[lane:48:16], node[lane + 8 : 48 : 16]):
            yield from soa_leaf(arrays[0], child >> 2) if child & 3 == 1 else soa(arrays, wanted, child >> 2)


def soa_leaf(tree: bytes, at: int) -> Iterator[Triangle]:
    head = struct.unpack_from("<3I", tree, 4 * at)
    v, n = (head[0] >> 24 & 7) + 1, (head[1] >> 24 & 7) + 1
    body = struct.unpack_from(f"<{3 * v}f{n}I", tree, 4 * (at + 3))
    for i in range(n):
        corners: list[Vector] = [body[word >> 3 * i & 7 : 3 * v : v] for word in head]
        yield Triangle(corners, body[3 * v + i], head[2] >> 24 + i & 1 == 1)


LAYOUTS: dict[str, tuple[Callable[[list[bytes], Wanted], Iterator[Triangle]], dict[str, int]]] = {
    "gpu": (gpu, {"nodes": 32, "triangles": 48}),
    "gpu-bake": (partial(gpu, stride=288), {"nodes": 32, "triangles": 288}),
    "gpu8": (gpu8, {"nodes": 80, "quads": 64}),
    "packed": (packed, {"tree": 16}),
    "q16": (q16, {"nodes": 16, "triangles": 8, "vertices": 12, "blocks": 4}),
    "soa": (soa, {"tree": 128}),
}


def may_meet(ray: Ray, points: Sequence[Vector], pad: float) -> bool:
    """Whether the ray meets the padded box around the points."""
    near, far = ray.min, ray.max
    for values, origin, direction in zip(zip(*points), ray.origin, ray.direction):
        low, high = min(values) - pad - origin, max(values) + pad - origin
        if direction != 0:
            enter, leave = sorted([low / direction, high / direction])
            near, far = max(near, enter), min(far, leave)
        elif not low <= 0 <= high:
            return False
    return near <= far


def corners_of(low: Vector, high: Vector) -> list[Vector]:
    return list(product(*zip(low, high)))


def pad_for(ray: Ray, points: Sequence[Vector]) -> float:
    return max(abs(p - o) / 2**17 + (abs(p) + abs(o)) / 2**20 for point in points for p, o in zip(point, ray.origin))


def pass_edge(p: Vector, q: Vector) -> tuple[float, float, float]:
    """How near the ray comes to a sheared edge, how far along the edge, and at what depth."""
    e = [f32(end - start) for start, end in zip(p, q)]
    squared = e[0] * e[0] + e[1] * e[1]
    along = min(max(f32(-(p[0] * e[0] + p[1] * e[1]) / squared), 0.0), 1.0) + 0.0 if squared else 0.0
    x, y, z = (f32(start + f32(along * step)) for start, step in zip(p, e))
    return max(abs(x), abs(y)), along, sorted([p[2], q[2], z])[1]


def near_miss(ray: Ray, corners: Sequence[Vector], advance: float, t: float) -> tuple[float, float, float] | None:
    """Its t and barycentrics, for a ray that passes outside the sheared corners and meets their plane at `t`."""
    edges = [pass_edge(corners[(k + 1) % 3], corners[(k + 2) % 3]) for k in range(3)]
    k = min(range(3), key=lambda index: edges[index][0])
    distance, along, depth = edges[k]
    reach = max(abs(part) for corner in corners for part in corner)
    width = f32(f32(f32(max(map(abs, ray.origin)) / 2) + reach) / 2**20)
    edge_t = f32(depth / advance)
    if distance >= width or min(t, edge_t) < ray.min or abs(f32(t * advance)) > 2 * max(abs(p[2]) for p in corners):
        return None
    weights = {k: 0.0, (k + 1) % 3: f32(1 - along), (k + 2) % 3: along}
    t = max(t, edge_t)
    return f32(t + f32(abs(t) / 2**22)) + 0.0, weights[1], weights[2]


def cross(ray: Ray, triangle: Triangle) -> Hit | None:
    d = ray.direction
    kz = max(range(3), key=lambda axis: abs(d[axis]))
    kx, ky = (kz + 1) % 3, (kz + 2) % 3
    sx, sy = f32(d[kx] / d[kz]), f32(d[ky] / d[kz])
    moved = [[f32(p - o) for p, o in zip(corner, ray.origin)] for corner in triangle.corners]
    a, b, c = [(f32(p[kx] - f32(p[kz] * sx)), f32(p[ky] - f32(p[kz] * sy)), p[kz]) for p in moved]
    u, v, w = [p[0] * q[1] - p[1] * q[0] for p, q in [(b, c), (c, a), (a, b)]]
    area = u + v + w
    if area == 0:
        return None
    facing = area * d[kz]
    t = f32((u * a[2] + v * b[2] + w * c[2]) / facing) + 0.0
    second, third = f32(abs(v / area)), f32(abs(w / area))
    if min(u, v, w) < 0 < max(u, v, w):
        near = near_miss(ray, [a, b, c], d[kz], t) if triangle.sealed else None
        if near is None:
            return None
        t, second, third = near
    if not (math.isfinite(t) and ray.min <= t <= ray.max):
        return None
    return Hit(t, triangle.id, second, third, (facing < 0) != triangle.flipped)


def front_normal(triangle: Triangle) -> Vector:
    first, second = ([b - a for a, b in zip(triangle.corners[0], corner)] for corner in triangle.corners[1:])
    return cross_product(second, first) if triangle.flipped else cross_product(first, second)


class Level:
    def __init__(self, data: bytes, target: str) -> None:
        magic, major, _, count, size = record("8s2HIQ", data, 0)
        if (magic, major, size) != (b"\x89BVH\r\n\x1a\n", 1, len(data)):
            raise ValueError("not a whole level of version 1")
        self.walk, self.strides = LAYOUTS[target]
        self.sections: dict[str, bytes] = {}
        # Sorted, so that a target's own section replaces a shared one.
        for entry in sorted(record("32s16s4Q4I", data[24:], index) for index in range(count)):
            owner, name = (field.rstrip(b"\0").decode() for field in entry[:2])
            offset, stored, codec = entry[2], entry[3], entry[8]
            if owner in ("", target):
                if codec != 0:
                    raise ValueError(f"section {name} is compressed")
                self.sections[name] = data[offset : offset + stored]
        self.surfaces = Surfaces(self.sections)

    def top_node(self, index: int) -> Sequence[Any]:
        """The fields of a record of `top`, also for one that is stored short."""
        full = len(self.sections["top"]) // 256
        if index < full:
            return record("48f16I", self.sections["top"], index)
        short = record("48B8I8H6f", self.sections["short-top"], index - full)
        planes = [f32(short[64 + at // 16] + plane * short[67 + at // 16]) for at, plane in enumerate(short[:48])]
        return [*planes, *short[48:64]]

    def placement(self, index: int) -> Sequence[Any]:
        """The same for `placements`. A short one's `to_piece` is left as zeros."""
        full = len(self.sections["placements"]) // 160
        if index < full:
            return record("4I33f3I", self.sections["placements"], index)
        short = record("12f12hI2H", self.sections["short-placements"], index - full)
        units = [f32(2.0 ** (math.frexp(high)[1] - 40)) if abs(high) >= 2**-126 else 0.0 for high in short[:12]]
        low = [f32(steps * unit) for steps, unit in zip(short[12:24], units)]
        first_id, piece, layers = short[24:]
        return [piece >> 1, first_id, layers, NONE, *short[:12], *low, *[0.0] * 9, 1 + 2 * (piece & 1)]

    def placements(self, ray: Ray, layers: int, at: int = 0) -> Iterator[Sequence[Any]]:
        node = self.top_node(at)
        for lane, child in enumerate(node[48:56]):
            box = [node[lane:48:16], node[lane + 8 : 48 : 16]]
            if not (node[56 + lane] & layers and may_meet(ray, box, pad_for(ray, box))):
                continue
            if child & 3 == 3:
                yield self.placement(child >> 2)
            else:
                yield from self.placements(ray, layers, child >> 2)

    def triangles(self, ray: Ray, placement: Sequence[Any]) -> Iterator[Triangle]:
        """The placed triangles in the leaves that the ray may meet."""
        piece = record("3fI3fI3fI3fI8I", self.sections["pieces"], placement[0])
        arrays = [
            self.sections[name][first * stride : (first + count) * stride]
            for (name, stride), first, count in zip(self.strides.items(), piece[16::2], piece[17::2])
        ]
        matrix = [high + low for high, low in zip(placement[4:16], placement[16:28])]
        rows, flags = [matrix[0:4], matrix[4:8], matrix[8:12]], placement[37]

        def place(p: Vector) -> Vector:
            return [f32(m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + m[3]) for m in rows] if flags & 1 else p

        pad = pad_for(ray, [place(corner) for corner in corners_of(piece[0:3], piece[4:7])])

        def wanted(*planes: Vector) -> bool:
            low, high = ([o + p * s for o, p, s in zip(piece[8:11], side, piece[12:15])] for side in planes)
            return may_meet(ray, [place(corner) for corner in corners_of(low, high)], pad)

        for corners, stored_id, flipped, _ in self.walk(arrays, wanted):
            placed = [place(corner) for corner in corners]
            yield Triangle(placed, placement[1] + stored_id, flipped != bool(flags & 2), bool(piece[15] & 1))

    def raycast(self, ray: Ray, layers: int, cull: int, skipped: int) -> Hit | None:
        """`cull` is 0 for neither side, 1 for backs and 2 for fronts."""
        seen = (placement for placement in self.placements(ray, layers) if skipped == NONE or placement[3] != skipped)
        hits = [
            hit._replace(rows=[placement[4:7], placement[8:11], placement[12:15]], normal=front_normal(triangle))
            for placement in seen
            for triangle in self.triangles(ray, placement)
            if (hit := cross(ray, triangle)) and cull != 1 + hit.front
        ]
        return min((hit for hit in hits if not self.surfaces.is_hole(hit.id, hit[2:4])), default=None)

    def source(self, triangle_id: int) -> list[int]:
        """The node, instance, primitive, triangle and material."""
        runs = [run for run in struct.iter_unpack("<6I", self.sections["runs"]) if run[0] <= triangle_id]
        first_id, per_instance, _, node, first, count = runs[-1]
        instance, rest = divmod(triangle_id - first_id, per_instance)
        primitives = [record("3I", self.sections["primitives"], first + index) for index in range(count)]
        before, index, material = [primitive for primitive in primitives if primitive[0] <= rest][-1]
        return [node, instance, index, rest - before, material]


def replay(level: Level, question: list[int]) -> tuple[list[int], list[float]]:
    """The words that follow a question on its line of the answers, and then any attributes."""
    floats = struct.unpack("<8f", struct.pack("<8I", *question[:8]))
    hit = level.raycast(Ray(floats[0:3], floats[3], floats[4:7], floats[7]), *question[8:])
    if hit is None:
        return [], []
    bits = struct.unpack("<3I", struct.pack("<3f", hit.t, hit.second, hit.third))
    attributes = []
    if "normals" in level.sections:
        normal = level.surfaces.normal(hit.id, hit[2:4], hit.rows) or unit(hit.normal)
        attributes = normal + level.surfaces.others(hit.id, hit[2:4])
    return [hit.id, *bits, int(hit.front), *level.source(hit.id)], attributes


def main(level_path: str, answers_path: str, *targets: str) -> None:
    lines = [[int(word, 16) for word in line.split()] for line in Path(answers_path).read_text().splitlines()]
    for target in targets:
        level = Level(Path(level_path).read_bytes(), target)
        for number, words in enumerate(lines, 1):
            answer, attributes = replay(level, words[:11])
            errors = [abs(value - from_bits(word)) for value, word in zip(attributes, words[21:], strict=True)]
            if answer != words[11:21] or max(errors, default=0) > 1e-5:
                sys.exit(f"{answers_path}:{number}: {target} answers {answer} {attributes}, not {words[11:]}")
        print(f"{level_path}: {target} gives all {len(lines)} answers")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit("usage: reader.py LEVEL.bvh ANSWERS.txt TARGET...")
    main(*sys.argv[1:])
