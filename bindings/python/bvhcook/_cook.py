"""Cooks a glTF, or arrays of triangles."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import NUMBER, VECTOR, Rows, floats, one
from ._level import Level, Path, open
from ._world import World, open_world


@runtime_checkable
class _Mesh(Protocol):
    @property
    def vertices(self) -> Any: ...
    @property
    def faces(self) -> Any: ...


Source: TypeAlias = Path | tuple[ArrayLike, ArrayLike] | _Mesh
_Words: TypeAlias = str | Sequence[str]


class CookWarning(UserWarning):
    """The cooked geometry may not be what was meant."""


class CookOptions(TypedDict, total=False):
    """The command's options, with `_` for `-`. `bvhcook cook --help` says what each does."""

    config: Path
    force: bool
    targets: _Words
    quality: Literal["fast", "default", "best"]
    max_leaf: int
    instances: Literal["auto", "flatten", "keep"]
    axes: Literal["gltf", "blender", "unity", "unreal"]
    scale: float
    origin: ArrayLike | Literal["auto"]
    compress: bool
    threads: int
    asset_root: Path
    scene: int | str
    include: _Words
    exclude: _Words
    collision: Literal["godot", "unreal", "gltf"]
    layer: _Words
    material_layer: _Words
    separate: _Words
    allow_unmatched: bool
    alpha: bool
    alpha_blend: _Words
    attributes: _Words
    max_triangles: int
    max_placed_triangles: int
    max_decoded_bytes: int
    max_memory: int


@dataclass
class _Job:
    json: str
    config: Path | None
    output: Path | None
    force: bool
    cells: float | None


def cook(source: Source, output: Path | None = None, **options: Unpack[CookOptions]) -> Level:
    """Cooks a level, and returns it open.

    Args:
        source: A `.gltf` or `.glb` file, `(vertices, faces)`, or a mesh with those attributes, as `trimesh` has.
        output: The file to write. Without one, the level is only in memory.
        options: Those of the command, such as `targets=["soa"]` or `layer=["fences=Fence*"]`.

    Raises:
        ValueError: An option is wrong.
        LevelError: The source is malformed, or past a limit.
        OSError: A file could not be read or written.
    """
    level = _cook(source, output, None, options)
    return Level(level) if level else open(output or "")


def cook_cells(source: Source, output: Path, size: float, **options: Unpack[CookOptions]) -> World:
    """As `cook`, into a world: `output` is a `.json` list, with a file beside it for each occupied cube of `size`."""
    _cook(source, output, one("size", size, NUMBER), options)
    return open_world(output)


def _cook(source: Source, output: Path | None, cells: float | None, options: Mapping[str, Any]) -> _native.Level | None:
    if unknown := options.keys() - CookOptions.__annotations__.keys():
        raise TypeError(f"there is no option {unknown.pop()!r}, only {', '.join(CookOptions.__annotations__)}")
    if not isinstance(output, str | os.PathLike | None):
        raise TypeError(f"output must be a path, not {type(output).__name__}; arrays go in one pair, (vertices, faces)")
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    config, force = given.pop("config", None), given.pop("force", False)
    job = _Job(json.dumps(given, default=_plain), config, output, force, cells)
    if isinstance(source, str | os.PathLike):
        notes, level = _native.cook_file(source, job)
    else:
        vertices, faces = _triangles(source)
        notes, level = _native.cook_triangles(floats("vertices", vertices, VECTOR).reshape(-1, 3), _faces(faces), job)
    for warning in notes:
        warnings.warn(warning, CookWarning, stacklevel=3)
    return level


def _triangles(source: object) -> tuple[Any, Any]:
    match source:
        case _Mesh(vertices=vertices, faces=faces) | (vertices, faces):
            return vertices, faces
    raise TypeError(f"source must be a path, (vertices, faces) or a mesh with both, not {type(source).__name__}")


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else os.fspath(value)


def _faces(faces: ArrayLike) -> Rows:
    array = np.asarray(faces)
    if array.dtype.kind not in "iu":
        raise TypeError(f"faces must be integers, not {array.dtype}")
    if array.shape[-1:] != VECTOR:
        raise ValueError(f"faces has shape {array.shape}, but must have shape (..., 3)")
    indices = array.astype(np.uint32)
    if (wrapped := indices != array).any():
        raise ValueError(f"faces has the index {array[wrapped][0]}, which no vertex has")
    return indices.reshape(-1, 3)
