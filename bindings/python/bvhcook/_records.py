"""The records that queries write. `src/records.rs` has the same fields."""

from typing import Any

import numpy as np

_FOUND: list[Any] = [
    ("reference", "u4", 4),
    ("measure", "f4"),
    ("barycentric", "f4", 2),
    ("hit", "?"),
    ("front_face", "?"),
    ("padding", "u2"),
]

FOUND = np.dtype(_FOUND)
PLACE = np.dtype([*_FOUND, ("point", "f4", 3), ("normal", "f4", 3)])
MANIFOLD = np.dtype(
    [*_FOUND, ("normal", "f4", 3), ("count", "i4"), ("points", "f4", (4, 3)), ("depths", "f4", 4), ("ids", "u4", 4)]
)
MOVED = np.dtype([("ground", PLACE), ("position", "f4", 3), ("count", "u4")])
PAIR = np.dtype([("own", FOUND), ("other", FOUND)])
NORMAL = np.dtype([("normal", "f4", 3)])
CORNERS = np.dtype([("corners", "f4", (3, 3))])
ATTRIBUTES = np.dtype(
    [("shading_normal", "f4", 3), ("uv0", "f4", 2), ("uv1", "f4", 2), ("color", "f4", 4), ("base_color", "f4", 3)]
)
_INDICES = ("level", "node", "instance", "primitive", "triangle", "material", "part")
SOURCE = np.dtype([*((name, "i4") for name in _INDICES), ("layers", "u4")])
