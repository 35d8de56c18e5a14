"""The shapes that queries take. Any field may be an array, to make a shape for each query."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import NUMBER, VECTOR, Arguments, Shape, floats, one, size

_UNTURNED = (0.0, 0.0, 0.0, 1.0)


def _rotation(rotation: ArrayLike) -> tuple[ArrayLike, Shape]:
    quaternions = floats("rotation", rotation, (4,))
    if not quaternions.any(axis=-1).all():
        raise ValueError(f"rotation is all zeros; no rotation is {_UNTURNED}")
    return quaternions, (4,)


class Region:
    """What an overlap looks in: a `Convex` shape, or a `Frustum`."""

    def __init__(self, kind: str | _native.Hull, **fields: tuple[ArrayLike, Shape]) -> None:
        self._kind = kind
        self._fields: Arguments = {name: (floats(name, value, item), item) for name, (value, item) in fields.items()}

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={np.asarray(value)}" for name, (value, _) in self._fields.items())
        return f"{type(self).__name__}({fields})"


class Convex(Region):
    """A solid shape."""


class Sphere(Convex):
    """The points within `radius` of `center`."""

    def __init__(self, center: ArrayLike, radius: ArrayLike) -> None:
        super().__init__("sphere", center=(center, VECTOR), radius=(size("radius", radius), NUMBER))


class Capsule(Convex):
    """The points within `radius` of the segment from `a` to `b`."""

    def __init__(self, a: ArrayLike, b: ArrayLike, radius: ArrayLike) -> None:
        super().__init__("capsule", a=(a, VECTOR), b=(b, VECTOR), radius=(size("radius", radius), NUMBER))


class Cylinder(Convex):
    """A cylinder whose flat ends have their middles at `a` and `b`."""

    def __init__(self, a: ArrayLike, b: ArrayLike, radius: ArrayLike) -> None:
        super().__init__("cylinder", a=(a, VECTOR), b=(b, VECTOR), radius=(size("radius", radius), NUMBER))


class Box(Convex):
    """A box, turned by a quaternion `(x, y, z, w)`."""

    def __init__(self, center: ArrayLike, half_extents: ArrayLike, rotation: ArrayLike = _UNTURNED) -> None:
        half_extents = size("half_extents", half_extents, VECTOR)
        super().__init__(
            "box", center=(center, VECTOR), half_extents=(half_extents, VECTOR), rotation=_rotation(rotation)
        )


class Hull(Convex):
    """The points within `radius` of the convex hull of `points`. Make it once, and place it with `posed`."""

    def __init__(self, points: ArrayLike, radius: float = 0.0) -> None:
        hull = _native.Hull(floats("points", points, VECTOR).reshape(-1, 3), one("radius", radius, NUMBER))
        super().__init__(hull, translation=((0, 0, 0), VECTOR), rotation=_rotation(_UNTURNED))

    def posed(self, translation: ArrayLike, rotation: ArrayLike = _UNTURNED) -> Self:
        """The hull turned by a quaternion `(x, y, z, w)` about the origin of its points, and then moved."""
        posed = copy.copy(self)
        Region.__init__(posed, self._kind, translation=(translation, VECTOR), rotation=_rotation(rotation))
        return posed


class Frustum(Region):
    """The points where `ax + by + cz + d ≥ 0` for every plane `(a, b, c, d)`. `planes` has shape `(..., count, 4)`."""

    def __init__(self, planes: ArrayLike) -> None:
        planes = np.atleast_2d(floats("planes", planes, (4,))).astype(np.float32)
        super().__init__("frustum", planes=(planes, planes.shape[-2:]))
