"""What queries answer. Whatever takes a look-up, such as a normal or a node, is found when it is first asked for."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _native, _records
from ._arrays import Floats, Rows, Shape

_Scalar = TypeVar("_Scalar", bound=np.generic)


class _Field(Generic[_Scalar]):
    """A property that gives one field of an array of records."""

    def __init__(self, name: str, doc: str, of: str = "_records") -> None:
        self.__doc__, self._name, self._of = doc, name, of

    @overload
    def __get__(self, answers: None, owner: type) -> Self: ...
    @overload
    def __get__(self, answers: object, owner: type) -> NDArray[_Scalar]: ...
    def __get__(self, answers: object, owner: type) -> Any:
        return self if answers is None else getattr(answers, self._of)[self._name][()]


def _source(name: str, doc: str) -> _Field[np.int32]:
    return _Field(name, doc, of="_sources")


def _attribute(name: str, doc: str) -> _Field[np.float32]:
    return _Field(name, f"{doc} It is NaN unless it was cooked with `attributes`.", of="_attributes")


class Triangles:
    """Triangles that queries found. Each attribute is an array with an entry for each, and they index as it does.

    Where `hit` is false, an index is -1, a name is `None`, a distance is infinite, and any other float is NaN.
    """

    hit = _Field[np.bool_]("hit", "Whether the query found anything.")
    node = _source("node", "The glTF node's index.")
    instance = _source("instance", "Which of the node's GPU instances it is; 0 for a plain node.")
    primitive = _source("primitive", "The primitive's index in its mesh.")
    triangle = _source("triangle", "The triangle's number in its primitive: for a cook of arrays, its row of `faces`.")
    material = _source("material", "The material's index in the glTF, or -1.")
    part = _source("part", "The index of its separate part, or -1.")
    level = _source("level", "In a world, the `index` of its level; otherwise -1.")
    layers = _Field[np.uint32]("layers", "The mask of its layers.", of="_sources")

    def __init__(self, view: _native.View, records: NDArray[np.void], query: NDArray[np.intp] | None = None) -> None:
        self._view, self._records, self._query = view, records, query

    @property
    def shape(self) -> Shape:
        """The shape of `hit`."""
        return self._records.shape

    @property
    def query(self) -> NDArray[np.intp]:
        """Which query each one answers, counted as if the queries were a flat array."""
        if self._query is None:
            self._query = np.arange(self._records.size).reshape(self.shape)
        return self._query[()]

    @cached_property
    def id(self) -> NDArray[np.int64]:
        """The triangle's number among all those of its level."""
        return np.where(self.hit, self._records["reference"][..., 0].astype(np.int64), -1)[()]

    @cached_property
    def corners(self) -> Floats:
        """The triangle's three corners, in glTF's order."""
        corners = np.empty(self.shape, _records.CORNERS)
        _native.corners(self._view, self._references, corners.reshape(-1))
        return corners["corners"]

    @cached_property
    def normal(self) -> Floats:
        """The unit normal of the triangle's front."""
        return self._normals(None)

    @cached_property
    def node_name(self) -> NDArray[np.object_]:
        """The glTF node's name, or `None`."""
        return self._texts("node", lambda texts: texts[0])

    @cached_property
    def material_name(self) -> NDArray[np.object_]:
        """The material's name, or `None`."""
        return self._texts("material", lambda texts: texts[1])

    @cached_property
    def mesh_extras(self) -> NDArray[np.object_]:
        """The `extras` of the node's mesh, or `None`."""
        return self._texts("node", lambda texts: json.loads(texts[2] or "null"))

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self._view, np.asarray(self._records[index]), np.asarray(self.query[index]))

    def __bool__(self) -> bool:
        """Whether any was found."""
        return bool(self.hit.any())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of shape {self.shape}: {np.count_nonzero(self.hit)} found>"

    @property
    def _references(self) -> Rows:
        return self._records["reference"].reshape(-1, 4)

    @cached_property
    def _sources(self) -> NDArray[np.void]:
        sources = np.empty(self.shape, _records.SOURCE)
        _native.sources(self._view, self._references, sources.reshape(-1))
        return sources

    def _normals(self, sides: Rows | None) -> Floats:
        normals = np.empty(self.shape, _records.NORMAL)
        _native.normals(self._view, self._references, sides, normals.reshape(-1))
        return normals["normal"]

    def _texts(self, kind: str, choose: Callable[[list[str | None]], object]) -> NDArray[np.object_]:
        """Looks up one triangle for each node, or for each material."""
        keys = self._sources["level"].astype(np.int64) * 2**32 + self._sources[kind]
        _, firsts, inverse = np.unique(np.ravel(keys), return_index=True, return_inverse=True)
        values = np.fromiter(map(choose, _native.texts(self._view, self._references[firsts])), object)
        return values[inverse].reshape(self.shape)[()]


class _Places(Triangles):
    barycentric = _Field[np.float32]("barycentric", "The weights of the triangle's second and third corners.")
    front_face = _Field[np.bool_]("front_face", "Whether the query is on the side of the triangle's front.")
    shading_normal = _attribute("shading_normal", "The interpolated unit normal of the front.")
    uv0 = _attribute("uv0", "The first texture coordinates.")
    uv1 = _attribute("uv1", "The second texture coordinates.")
    color = _attribute("color", "The vertex colour, linear and with alpha.")
    base_color = _attribute("base_color", "The tint of a bounce, linear.")

    @cached_property
    def _attributes(self) -> NDArray[np.void]:
        attributes, weights = np.empty(self.shape, _records.ATTRIBUTES), self.barycentric.reshape(-1, 2)
        _native.attributes(self._view, self._references, weights, attributes.reshape(-1))
        return attributes


class Hits(_Places):
    """Where rays meet triangles."""

    t = _Field[np.float32]("measure", "How far along the ray, in lengths of its direction.")

    @cached_property
    def point(self) -> Floats:
        """Where it is, from the triangle's corners."""
        first, weights = self.corners[..., 0, :], self.barycentric[..., None]
        point: Floats = first + (weights * (self.corners[..., 1:, :] - first[..., None, :])).sum(axis=-2)
        return point


class Closest(_Places):
    """The nearest points of a level."""

    distance = _Field[np.float32]("measure", "How far it is.")
    point = _Field[np.float32]("point", "Where it is.")


class _Touches(Triangles):
    @cached_property
    def normal(self) -> Floats:
        """The unit direction that pushes the shape out."""
        return self._records["normal"]

    @cached_property
    def face_normal(self) -> Floats:
        """The triangle's own unit normal, on the side of `normal`. The two differ at an edge or a corner."""
        return self._normals(self.normal.reshape(-1, 3))


class SweepHits(_Touches, _Places):
    """Where moving shapes are stopped."""

    t = _Field[np.float32]("measure", "How far the shape gets, in lengths of the direction.")
    point = _Field[np.float32]("point", "The point of the triangle that it touches.")


class Contacts(_Touches, _Places):
    """Where shapes touch surfaces, or are in them."""

    depth = _Field[np.float32]("measure", "How far to move the shape along `normal` to free it from this surface.")
    point = _Field[np.float32]("point", "A point of the triangle.")


class Manifolds(_Touches):
    """For each surface that a shape touches, up to four points that span the contact, deepest first."""

    front_face = _Field[np.bool_]("front_face", "Whether the shape's centre is on the side of the triangle's front.")
    count = _Field[np.int32]("count", "How many of the four points there are. The rest are NaN.")
    points = _Field[np.float32]("points", "The points, on the level.")
    depths = _Field[np.float32]("depths", "Their depths: negative for one within the margin that does not touch.")
    point_ids = _Field[np.uint32]("ids", "Their ids, which stay the same while the same features touch.")


@dataclass(frozen=True, eq=False)
class Moved:
    """Where characters end up."""

    position: Floats
    """The new positions. Keep them as they are: each has been checked in this very rounding."""
    ground: SweepHits
    """The ground within two skins below each."""
    hits: SweepHits
    """All that they ran into, in order. `hits.query` tells whose each is."""

    @property
    def grounded(self) -> NDArray[np.bool_]:
        """Whether each stands on the ground."""
        return self.ground.hit
