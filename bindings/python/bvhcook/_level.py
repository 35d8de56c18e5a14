"""An open level."""

import json
import os
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Floats, columns, one
from ._names import Material, Node, Part
from ._view import Skipped, View

Path: TypeAlias = str | os.PathLike[str]


class Level(View):
    """A cooked level, from `open` or `cook`. Any number of threads may query it at once."""

    def __init__(self, level: _native.Level) -> None:
        # The view holds none of this object's methods: in a cycle, a file would stay mapped until a collection.
        self._level, self._parts = level, Parts(level)
        super().__init__(level.view, self._parts.skipped)

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node of the glTF, in its order, which is that of a hit's `node`."""
        return [
            Node(index, name, parent, json.loads(extras or "null"), None if pose is None else _matrix(pose))
            for index, (name, parent, extras, pose) in enumerate(self._level.nodes())
        ]

    @cached_property
    def materials(self) -> list[Material]:
        """Every material of the glTF, in its order."""
        return [
            Material(index, name, double_sided, json.loads(extras or "null"))
            for index, (name, double_sided, extras) in enumerate(self._level.materials())
        ]

    @property
    def parts(self) -> list[Part]:
        """The separate parts."""
        return self._parts.all

    @cached_property
    def record(self) -> dict[str, Any]:
        """The version, options and sources of its cook."""
        return dict(json.loads(self._level.record()))

    def posed(self, part: str | Part, pose: ArrayLike) -> View:
        """A view of one part alone, at a 4 × 4 matrix in place of its `pose`: a door as it swings."""
        matrix = one("pose", columns("pose", pose), (4, 4))
        return self._under(replace(self._filter, posed=(self._parts.find(part)[0], matrix)))


class Parts:
    """Finds a level's parts."""

    def __init__(self, level: _native.Level) -> None:
        self._level = level

    @cached_property
    def all(self) -> list[Part]:
        return [
            Part(index, name, node, instance, _matrix(pose))
            for index, (name, node, instance, pose) in enumerate(self._level.parts())
        ]

    @cached_property
    def by_name(self) -> dict[str | None, list[int]]:
        """Names need not be unique, and each instance of a node is a part."""
        names: dict[str | None, list[int]] = {}
        for part in self.all:
            names.setdefault(part.name, []).append(part.index)
        return names

    def matching(self, part: object) -> list[int]:
        """Another level's `Part` matches none: its index would mean some other part here."""
        if isinstance(part, Part):
            return [part.index] if part in self.all[part.index : part.index + 1] else []
        return self.by_name.get(part, []) if isinstance(part, str) else []

    def find(self, part: object) -> list[int]:
        if not (found := self.matching(part)):
            raise no_part(part)
        return found

    def skipped(self, part: object) -> list[Skipped]:
        return [(None, index) for index in self.find(part)]


def _matrix(by_columns: ArrayLike) -> Floats:
    return np.array(by_columns, np.float32).T


def no_part(part: object) -> Exception:
    if isinstance(part, Part):
        return ValueError(f"the part {part.name!r} is another level's")
    if not isinstance(part, str):
        return TypeError(f"expected a part's name or a bvhcook.Part, not {type(part).__name__}")
    return ValueError(f"there is no part {part!r}; cooking with `separate` makes one")


def open(file: Path | bytes | bytearray | memoryview, *, target: str | None = None, lazy: bool = False) -> Level:
    """Opens a cooked level: a file, which is mapped, or its bytes, which are copied.

    Args:
        file: A file may be replaced while it is open, as a cook does, but must not be changed in place.
        target: The target to query, in place of the file's quickest.
        lazy: Skips the checksums, so that opening takes the same time for any size of level.

    Raises:
        OSError: The file could not be read.
        LevelError: It is not a whole level, or lacks the target.
    """
    if isinstance(file, bytes | bytearray | memoryview):
        return Level(_native.Level.from_bytes(memoryview(file).cast("B"), target, lazy))
    return Level(_native.Level.open(file, target, lazy))
