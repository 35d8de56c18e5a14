"""The queries, and the filters that narrow them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _records
from ._answers import Closest, Contacts, Hits, Manifolds, Moved, SweepHits, Triangles
from ._arrays import NUMBER, VECTOR, Floats, Rows, Shape, broadcast, columns, instance, one, size
from ._names import Part
from ._shapes import Convex, Region

Cull: TypeAlias = Literal["none", "back", "front", "material"]
#: Names, or a mask.
Layers: TypeAlias = str | Iterable[str] | int
#: The id of a level in a world, if it is in one, and the index of a part, or `None` for all of it.
Skipped: TypeAlias = tuple[int | None, int | None]

_Listed = TypeVar("_Listed", bound=Triangles)


class _Placed(Protocol):
    @property
    def _id(self) -> int: ...


def set_threads(count: int | None) -> None:
    """Sets how many threads share a query's arrays, a cook or a check. `None`, the default, is one for each core."""
    if count is not None and not 0 < count < 2**16:
        raise ValueError(f"count is {count}, but must be from 1 to 65535, or None")
    _native.set_threads(count or 0)


@dataclass(frozen=True)
class Filter:
    layers: int = 0xFFFF_FFFF
    cull: Cull = "none"
    alpha: bool = True
    skipped: tuple[Skipped, ...] = ()
    posed: tuple[int, list[list[float]]] | None = None

    def apply(self, view: _native.View) -> _native.View:
        parts = [part for level, part in self.skipped if level is None and part is not None]
        ignored = [(level, part) for level, part in self.skipped if level is not None]
        return view.filtered(self.layers, get_args(Cull).index(self.cull), self.alpha, parts, ignored, self.posed)


class View:
    """Answers queries. A `Level` or a `World` is a view of all its geometry, and `view` makes narrower ones.

    Points and vectors have 3 numbers on their last axis, of any real type. The axes before it broadcast against
    those of the other arguments, and are the shape of the answer. A query with a NaN or a zero direction misses.
    """

    def __init__(
        self, whole: Callable[[], _native.View], find: Callable[[Any], list[Skipped]], filter: Filter | None = None
    ) -> None:
        self._get, self._find, self._filter = whole, find, filter or Filter()

    def view(
        self,
        *,
        layers: Layers | None = None,
        cull: Cull | None = None,
        alpha: bool | None = None,
        skip: str | Iterable[str | Part | _Placed] | None = None,
    ) -> "View":
        """The same geometry under a filter. What is not given stays as it is here.

        Args:
            layers: It sees only what is in one of these layers.
            cull: The side of the triangles that it ignores. "material" is the backs, unless they are double-sided.
            alpha: With `False`, rays hit cut-outs as if they had no holes, as shapes always do.
            skip: Separate parts to leave out, and in a world also placed levels.
        """
        filter = self._filter
        if layers is not None:
            filter = replace(filter, layers=self.layer_mask(layers))
        if cull is not None:
            if cull not in get_args(Cull):
                raise ValueError(f"cull is {cull!r}, but must be one of {get_args(Cull)}")
            filter = replace(filter, cull=cull)
        if alpha is not None:
            filter = replace(filter, alpha=bool(alpha))
        if skip is not None:
            items = skip if isinstance(skip, Iterable) and not isinstance(skip, str) else [skip]
            filter = replace(filter, skipped=tuple(found for item in items for found in self._find(item)))
        return self._under(filter)

    def layer_mask(self, layers: Layers) -> int:
        """The mask of the layers with these names."""
        if isinstance(layers, int | np.integer):
            return int(layers) & 0xFFFF_FFFF
        known, names = self.layer_names, {layers} if isinstance(layers, str) else set(layers)
        if missing := names.difference(known):
            raise ValueError(f"there is no layer {missing.pop()!r}, only {known}")
        return sum(1 << known.index(name) for name in names)

    @property
    def layer_names(self) -> list[str]:
        """The layers, in the order of their bits. The first is "default"."""
        return self._get().layer_names()

    @property
    def target(self) -> str:
        """The name of the target that answers."""
        return self._get().target()

    @property
    def up(self) -> Floats:
        """The unit direction that is up in the source, as it was cooked."""
        return np.array(self._get().up(), np.float32)

    @property
    def triangle_count(self) -> int:
        """How many triangles there are, whatever the filter."""
        return self._get().totals()[0]

    @property
    def area(self) -> float:
        """Their area."""
        return self._get().totals()[1]

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner of the box around them."""
        return np.array(self._get().totals()[2], np.float32)

    def raycast(
        self, origins: ArrayLike, directions: ArrayLike, *, min: ArrayLike = 0.0, max: ArrayLike = math.inf
    ) -> Hits:
        """The nearest hit of each ray with `min ≤ t ≤ max`. `t` is in lengths of the direction."""
        view, (shape, rays) = self._get(), _rays(origins, directions, min, max)
        answers = np.empty(shape, _records.FOUND)
        _native.raycast(view, rays, answers.reshape(-1))
        return Hits(view, answers)

    def occluded(
        self, origins: ArrayLike, directions: ArrayLike, *, min: ArrayLike = 0.0, max: ArrayLike = math.inf
    ) -> NDArray[np.bool_]:
        """Whether each ray hits anything. For lines of sight from `a` to `b`, ask `occluded(a, b - a, max=1)`."""
        shape, rays = _rays(origins, directions, min, max)
        answers = np.empty(shape, np.bool_)
        _native.occluded(self._get(), rays, answers.reshape(-1))
        return answers[()]

    def all_hits(
        self, origins: ArrayLike, directions: ArrayLike, *, min: ArrayLike = 0.0, max: ArrayLike = math.inf
    ) -> Hits:
        """Every surface that each ray crosses, in order, as one list. Its `query` tells whose each hit is."""
        shape, rays = _rays(origins, directions, min, max)
        return self._list(Hits, _records.FOUND, shape, _native.all_hits, rays)

    def closest(self, points: ArrayLike, *, max: float = math.inf) -> Closest:
        """The nearest point of the level to each point, if it is no further than `max`."""
        view, (shape, [rows]) = self._get(), broadcast({"points": (points, VECTOR)})
        answers = np.empty(shape, _records.PLACE)
        _native.closest(view, rows, one("max", max, NUMBER), answers.reshape(-1))
        return Closest(view, answers)

    def inside(self, points: ArrayLike) -> Triangles:
        """For each point, a triangle of the innermost closed mesh that it is in. `hit` tells whether there is one."""
        view, (shape, [rows]) = self._get(), broadcast({"points": (points, VECTOR)})
        answers = np.empty(shape, _records.FOUND)
        _native.inside(view, rows, answers.reshape(-1))
        return Triangles(view, answers)

    def overlaps(self, regions: Region) -> NDArray[np.bool_]:
        """Whether any triangle touches each region."""
        shape, shapes, _ = _shapes(Region, regions)
        answers = np.empty(shape, np.bool_)
        _native.overlaps(self._get(), shapes, answers.reshape(-1))
        return answers[()]

    def overlap(self, regions: Region, *, per_node: bool = False) -> Triangles:
        """The triangles that touch each region, as one list; with `per_node`, only one for each glTF node."""
        shape, shapes, _ = _shapes(Region, regions)
        return self._list(Triangles, _records.FOUND, shape, _native.overlap, shapes, per_node)

    def sweep(self, shapes: Convex, directions: ArrayLike, *, max: ArrayLike = math.inf) -> SweepHits:
        """The first triangle that each shape moves into, within `max` lengths of its direction."""
        view = self._get()
        shape, packed, [along, most] = _shapes(Convex, shapes, directions=(directions, VECTOR), max=(max, NUMBER))
        answers = np.empty(shape, _records.PLACE)
        _native.sweep(view, packed, along, most, answers.reshape(-1))
        return SweepHits(view, answers)

    def contacts(self, shapes: Convex) -> Contacts:
        """A contact for each surface that each shape touches, deepest first, as one list."""
        shape, packed, _ = _shapes(Convex, shapes)
        return self._list(Contacts, _records.PLACE, shape, _native.contacts, packed)

    def manifolds(self, shapes: Convex, *, margin: ArrayLike = 0.0) -> Manifolds:
        """A manifold for each surface within `margin` of each shape, deepest first, as one list."""
        shape, packed, [margins] = _shapes(Convex, shapes, margin=(size("margin", margin), NUMBER))
        return self._list(Manifolds, _records.MANIFOLD, shape, _native.manifolds, packed, margins)

    def move(
        self,
        shapes: Convex,
        positions: ArrayLike,
        by: ArrayLike,
        *,
        up: ArrayLike | None = None,
        skin: float | None = None,
        max_slope: float = 45.0,
        step: float = 0.0,
        snap: float = 0.0,
    ) -> Moved:
        """Moves each character as far as it can go of `by`, sliding along what it meets.

        Args:
            shapes: Their coordinates are relative to `positions`.
            positions: Where the characters are.
            by: Where they try to go from there. Gravity and jumps go in here.
            up: The direction against gravity. The default is the level's own.
            skin: The gap that each keeps. The default is 1% of its least half-width.
            max_slope: The steepest ground, in degrees.
            step: The highest step that each climbs.
            snap: The furthest that each follows the ground down.
        """
        view, direction = self._get(), one("up", self.up if up is None else up, VECTOR)
        if not any(direction):
            raise ValueError("up is all zeros; leave it out for the level's own")
        if not 0 <= max_slope <= 90:
            raise ValueError(f"max_slope is {max_slope}, but must be from 0 to 90 degrees")
        skin = None if skin is None else _length("skin", skin)
        mover = (direction, skin, max_slope, _length("step", step), _length("snap", snap))
        shape, packed, [starts, moves] = _shapes(Convex, shapes, positions=(positions, VECTOR), by=(by, VECTOR))
        answers = np.empty(shape, _records.MOVED)
        hits = np.frombuffer(
            _native.move_shapes(view, packed, (starts, moves), mover, answers.reshape(-1)), _records.PLACE
        )
        return Moved(
            answers["position"], SweepHits(view, answers["ground"]), SweepHits(view, hits, _owners(answers["count"]))
        )

    def touches_mesh(self, other: "View", poses: ArrayLike) -> NDArray[np.bool_]:
        """Whether any triangle of `other` touches one here, when it is placed by each 4 × 4 matrix."""
        shape, [rows] = broadcast({"poses": (columns("poses", poses), (4, 4))})
        answers = np.empty(shape, np.bool_)
        _native.touches_mesh(self._get(), instance("other", other, View)._get(), rows, answers.reshape(-1))
        return answers[()]

    def mesh_pairs(self, other: "View", poses: ArrayLike) -> tuple[Triangles, Triangles]:
        """The pairs of triangles that touch under each pose, as two lists: those here, and those of `other`."""
        views = self._get(), instance("other", other, View)._get()
        shape, [rows] = broadcast({"poses": (columns("poses", poses), (4, 4))})
        counts = np.empty(math.prod(shape), np.uint32)
        pairs, query = np.frombuffer(_native.mesh_pairs(*views, rows, counts), _records.PAIR), _owners(counts)
        return Triangles(views[0], pairs["own"], query), Triangles(views[1], pairs["other"], query)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.triangle_count:,} triangles>"

    def _under(self, filter: Filter) -> "View":
        view = filter.apply(self._get())
        return View(lambda: view, self._find, filter)

    def _list(
        self,
        kind: type[_Listed],
        record: np.dtype[Any],
        shape: Shape,
        ask: Callable[..., bytearray],
        *arguments: object,
    ) -> _Listed:
        view, counts = self._get(), np.empty(math.prod(shape), np.uint32)
        records = np.frombuffer(ask(view, *arguments, counts), record)
        return kind(view, records, _owners(counts))


def _owners(counts: NDArray[Any]) -> NDArray[np.intp]:
    return np.repeat(np.arange(counts.size), counts.reshape(-1).astype(np.intp))


def _length(name: str, value: float) -> float:
    return float(one(name, size(name, value), NUMBER))


def _rays(origins: ArrayLike, directions: ArrayLike, min: ArrayLike, max: ArrayLike) -> tuple[Shape, tuple[Rows, ...]]:
    shape, rows = broadcast(
        {"origins": (origins, VECTOR), "directions": (directions, VECTOR), "min": (min, NUMBER), "max": (max, NUMBER)}
    )
    return shape, tuple(rows)


def _shapes(
    kind: type[Region], shapes: Region, **others: tuple[ArrayLike, Shape]
) -> tuple[Shape, tuple[str | _native.Hull, list[Rows]], list[Rows]]:
    """The shape of the queries, the shapes' fields, and the other arguments."""
    if not isinstance(shapes, kind):
        raise TypeError(f"expected a bvhcook.{kind.__name__}, such as a Sphere or a Box, not {type(shapes).__name__}")
    (shape, rows), count = broadcast({**shapes._fields, **others}), len(shapes._fields)
    return shape, (shapes._kind, rows[:count]), rows[count:]
