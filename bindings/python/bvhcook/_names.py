"""What a level keeps of its glTF besides triangles."""

from dataclasses import dataclass
from typing import Any

from ._arrays import Floats


@dataclass(frozen=True, eq=False)
class Node:
    """A node of the glTF, with or without geometry."""

    index: int
    name: str | None
    parent: int | None
    """The index of the node above it."""
    extras: Any
    """Its `extras`, or `None`."""
    pose: Floats | None
    """The matrix from its space to the level's, whose last column is its position. A file of format 1.0 has none."""


@dataclass(frozen=True, eq=False)
class Material:
    """A material of the glTF."""

    index: int
    name: str | None
    double_sided: bool
    extras: Any
    """Its `extras`, or `None`."""


@dataclass(frozen=True, eq=False)
class Part:
    """A node that was cooked with `separate`, so that a query can skip it or move it."""

    index: int
    name: str | None
    node: int
    instance: int
    """Which of its node's GPU instances it is; 0 for a plain node."""
    pose: Floats
    """The matrix from its node's space to the level's, as cooked."""
