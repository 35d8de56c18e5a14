"""Checks the arguments of a query, and lays them out as rows without copying them."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]
#: Each argument by name, with the shape of one query's value.
Arguments: TypeAlias = Mapping[str, tuple[ArrayLike, Shape]]

NUMBER: Shape = ()
VECTOR: Shape = (3,)

_Kind = TypeVar("_Kind")


def instance(name: str, value: object, kind: type[_Kind]) -> _Kind:
    """An argument that must be of one of the package's classes."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a bvhcook.{kind.__name__}, not {type(value).__name__}")
    return value


def floats(name: str, value: ArrayLike, item: Shape) -> NDArray[Any]:
    """An array of `float32` or `float64` whose last axes are `item`."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be real numbers, not {array.dtype}")
    if array.shape[max(array.ndim - len(item), 0) :] != item:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape (..., {', '.join(map(str, item))})")
    return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)


def one(name: str, value: ArrayLike, item: Shape) -> Any:
    """A value that all the queries share, as Python's own floats."""
    array = floats(name, value, item)
    if array.shape != item:
        raise ValueError(f"{name} has shape {array.shape}, but must have shape {item}")
    return array.tolist()


def size(name: str, value: ArrayLike, item: Shape = NUMBER) -> NDArray[Any]:
    """As `floats`, of lengths."""
    array = floats(name, value, item)
    if (array < 0).any():
        raise ValueError(f"{name} has a negative size: {np.nanmin(array)}")
    return array


def columns(name: str, pose: ArrayLike) -> NDArray[Any]:
    """Matrices that act on column vectors, transposed as the loader takes them."""
    matrix = floats(name, pose, (4, 4))
    if not np.allclose(matrix[..., 3, :], (0, 0, 0, 1), atol=1e-6):
        raise ValueError(f"the last row of {name} is not 0, 0, 0, 1: its translation goes in the last column")
    return matrix.swapaxes(-1, -2)


def broadcast(arguments: Arguments) -> tuple[Shape, list[Rows]]:
    """The shape of the queries, and a matrix for each argument with a row for each query."""
    arrays = {name: (floats(name, value, item), item) for name, (value, item) in arguments.items()}
    try:
        shape = np.broadcast_shapes(*(array.shape[: array.ndim - len(item)] for array, item in arrays.values()))
    except ValueError:
        given = ", ".join(f"{name} {array.shape}" for name, (array, item) in arrays.items() if array.shape != item)
        raise ValueError(f"these do not broadcast to the same number of queries: {given}") from None
    count = math.prod(shape)
    return shape, [
        np.broadcast_to(array, shape + item).reshape(count, math.prod(item)) for array, item in arrays.values()
    ]
