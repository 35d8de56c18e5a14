"""Reads cut-outs and attributes as spec/surfaces.md describes them, for reader.py."""

import math
import struct
from array import array
from collections.abc import Mapping, Sequence

NONE = 0xFFFFFFFF
Vector = Sequence[float]


def f32(value: float) -> float:
    return array("f", [value])[0]


def from_bits(bits: int) -> float:
    return array("f", struct.pack("=I", bits))[0]


def along(first: float, to_second: float, to_third: float, weights: Vector) -> float:
    return f32(f32(first + f32(weights[0] * to_second)) + f32(weights[1] * to_third))


def blend(corners: Sequence[Vector], weights: Vector) -> list[float]:
    return [along(a, f32(b - a), f32(c - a), weights) for a, b, c in zip(*corners)]


def unit(vector: Vector) -> list[float]:
    return [part / math.hypot(*vector) for part in vector]


def cross_product(a: Vector, b: Vector) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def times(rows: Sequence[Vector], vector: Vector) -> list[float]:
    return [sum(a * b for a, b in zip(row, vector)) for row in rows]


def wrapped(at: float, size: int, mode: int) -> int:
    whole = math.floor(at)
    return [whole % size, min(max(whole, 0), size - 1), min(whole % (2 * size), (-1 - whole) % (2 * size))][mode]


class Surfaces:
    def __init__(self, sections: Mapping[str, bytes]) -> None:
        self.sections = sections

    def words(self, name: str) -> Sequence[int]:
        return memoryview(self.sections.get(name, b"")).cast("I")

    def record(self, spans: str, triangle_id: int) -> int | None:
        words = self.words(spans)
        if not words:
            return None
        bucket = min(triangle_id >> words[0], words[1] - 1)
        row = max(row for row in range(words[2 + bucket], words[3 + bucket] + 1) if words[4 * row] <= triangle_id)
        first_id, period, count, first_record = words[4 * row : 4 * row + 4]
        offset = (triangle_id - first_id) % period
        return first_record + offset if offset < count else None

    def texel(self, texture: int, x: float, y: float) -> int:
        width, height, first, wrap_x, wrap_y, bits = struct.unpack_from("<3I2BH", self.sections["textures"], 16 * texture)
        bit = (wrapped(y, height, wrap_y) * width + wrapped(x, width, wrap_x)) * bits
        return int(self.words("texels")[first + bit // 32] >> bit % 32) % (1 << int(bits))

    def is_hole(self, triangle_id: int, weights: Vector) -> bool:
        number = self.record("cutout-spans", triangle_id)
        if number is None:
            return False
        x0, x1, x2, texture, y0, y1, y2, fade = struct.unpack_from("<3fI3fI", self.sections["cutouts"], 32 * number)
        if texture >= NONE - 1:
            return bool(texture != NONE)
        texel = self.texel(texture, along(x0, x1, x2, weights), along(y0, y1, y2, weights))
        if fade == NONE:
            return texel == 0
        first, to_second, to_third = struct.unpack_from("<3f", self.sections["cutout-fades"], 16 * fade)
        return f32(texel * along(first, to_second, to_third, weights)) < 255

    def corners(self, name: str, components: int, triangle_id: int) -> list[list[float]] | None:
        words, number = self.words(name), self.record("attribute-spans", triangle_id)
        if not words or number is None:
            return None
        start, back_bits = divmod(words[number // 16], 8)
        head, described = words[start] | words[start + 1] << 32, words[start + 2 : start + 2 + components]
        if not head >> 48 + number % 16 & 1:
            return None
        bits = int.from_bytes(self.sections[name][4 * (start + 2 + components) :][:1024], "little")

        def take(width: int) -> int:
            nonlocal bits
            bits, field = divmod(bits, 1 << width)
            return field

        indices, seen = [], 0
        for corner in range(48):
            seen += head >> corner & 1
            indices.append(seen - 1 - (0 if head >> corner & 1 else take(back_bits)))
        values = [
            [f32(from_bits(word & ~1023) + take(word & 31) * 2.0 ** ((word >> 5 & 31) - 16)) for word in described]
            for _ in range(seen)
        ]
        return [values[index] for index in indices[3 * (number % 16) :][:3]]

    def normal(self, triangle_id: int, weights: Vector, rows: Sequence[Vector]) -> list[float] | None:
        """`rows` are those of the placement's matrix."""
        corners, frame = self.corners("normals", 2, triangle_id), self.record("frame-spans", triangle_id)
        cofactors = [cross_product(rows[(axis + 1) % 3], rows[(axis + 2) % 3]) for axis in range(3)]
        sign = math.copysign(1, times(cofactors, rows[0])[0])
        moved = []
        for x, y in corners or []:
            z = 1 - abs(x) - abs(y)
            normal = [x + math.copysign(min(z, 0), -x), y + math.copysign(min(z, 0), -y), z]
            if frame is not None:
                turn = struct.unpack_from("<12f", self.sections["frames"], 48 * frame)
                normal = times([turn[0:3], turn[4:7], turn[8:11]], normal)
            moved.append(unit([sign * part for part in times(cofactors, normal)]))
        return unit(blend(moved, weights)) if moved else None

    def others(self, triangle_id: int, weights: Vector) -> list[float]:
        """Both UVs, the colour and the base colour."""
        uv0, uv1, color, (x, y, texture) = (
            blend(self.corners(name, len(absent), triangle_id) or [absent] * 3, weights)
            for name, absent in [("uv0", [0, 0]), ("uv1", [0, 0]), ("colors", [1] * 4), ("base-colors", [0] * 3)]
        )
        roots = self.texel(int(texture), x, y).to_bytes(4, "little")[:3]
        return [*uv0, *uv1, *color, *((root / 255) ** 2 * channel for root, channel in zip(roots, color))]
