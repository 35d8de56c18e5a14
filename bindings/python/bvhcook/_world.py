"""Many levels that answer as one."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import VECTOR, columns, instance, one
from ._level import Level, Path, no_part
from ._names import Part
from ._view import Layers, Skipped, View


def _matrix(pose: ArrayLike) -> list[list[float]]:
    return list(one("pose", columns("pose", pose), (4, 4)))


class PlacedLevel:
    """A level in a world, from `World.add` or `World.levels`."""

    def __init__(self, world: _native.World, id: int, level: Level) -> None:
        self._world, self._id = world, id
        self.level = level
        """The level itself, for its names."""
        self.index = world.index(id)
        """What a hit's `level` is. Levels count up from 0, and a removed one's number is used again."""

    @property
    def pose(self) -> NDArray[np.float64]:
        """The 4 × 4 matrix that places it. Assign a whole one to move it."""
        pose = np.array(self._world.pose(self._id)).T
        pose.flags.writeable = False
        return pose

    @pose.setter
    def pose(self, pose: ArrayLike) -> None:
        self._world.set_pose(self._id, _matrix(pose))

    def pose_part(self, part: str | Part, pose: ArrayLike | None) -> None:
        """Moves a part to a pose in the level's space, as `Part.pose` is. `None` puts it back."""
        self._world.pose_part(self._id, self.level._parts.find(part)[0], None if pose is None else _matrix(pose))

    def hide_part(self, part: str | Part, hidden: bool = True) -> None:
        """Hides a part from every query, or shows it again."""
        for index in self.level._parts.find(part):
            self._world.hide_part(self._id, index, hidden)

    def __repr__(self) -> str:
        return f"<PlacedLevel {self.index}: {self.level!r}>"


class World(View):
    """Levels, each at a pose, that are added, moved and removed between queries.

    An answer, or a view from `view`, keeps the world as it was at that moment.
    """

    def __init__(self, _world: _native.World | None = None) -> None:
        self._world = _world or _native.World()
        self._levels = {id: PlacedLevel(self._world, id, Level(level)) for id, level in self._world.levels()}
        super().__init__(self._world.view, partial(_find, self._levels))

    @property
    def levels(self) -> dict[int, PlacedLevel]:
        """The levels by their `index`, which is a hit's `level`."""
        return {placed.index: placed for placed in self._levels.values()}

    @property
    def origin(self) -> tuple[float, ...]:
        """The point that queries and answers are relative to. Poses are not. Keep it near the queries."""
        return tuple(self._world.origin())

    @origin.setter
    def origin(self, origin: ArrayLike) -> None:
        self._world.set_origin(one("origin", origin, VECTOR))

    def add(self, level: Level, pose: ArrayLike | None = None) -> PlacedLevel:
        """Puts a level in the world, as it was cooked or at a 4 × 4 matrix. The world shares its bytes."""
        id = self._world.add(instance("level", level, Level)._level, _matrix(np.eye(4) if pose is None else pose))
        self._levels[id] = PlacedLevel(self._world, id, level)
        return self._levels[id]

    def remove(self, placed: PlacedLevel) -> None:
        """Takes a level out."""
        self._world.remove(instance("placed", placed, PlacedLevel)._id)
        del self._levels[placed._id]

    def add_layer(self, name: str) -> int:
        """The mask of the layer with this name, which is added if no level has brought it."""
        return self._world.add_layer(name)

    def set_layers(self, placed: PlacedLevel, layers: Layers | None) -> None:
        """Puts all of a level in these layers, in place of its own. 0 hides it, and `None` gives it its own again."""
        mask = None if layers is None else self.layer_mask(layers)
        self._world.set_layers(instance("placed", placed, PlacedLevel)._id, mask)


def _find(levels: dict[int, PlacedLevel], item: object) -> list[Skipped]:
    if isinstance(item, PlacedLevel):
        return [(item._id, None)]
    found: list[Skipped] = [
        (id, index) for id, placed in levels.items() for index in placed.level._parts.matching(item)
    ]
    if not found:
        raise no_part(item)
    return found


def open_world(file: Path, *, target: str | None = None, lazy: bool = False) -> World:
    """Opens every level that a JSON file lists, as `open` does."""
    return World(_native.World.open(file, target, lazy))
