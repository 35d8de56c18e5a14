"""Worlds answer as their levels do."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import SAMPLE

import bvhcook

DOWN = (0, -1, 0)


def translation(*by: float) -> Any:
    pose = np.eye(4)
    pose[:3, 3] = by
    return pose


def test_cells_answer_as_one_file(level: bvhcook.Level, tmp_path: Path) -> None:
    bvhcook.cook_cells(SAMPLE, tmp_path / "cells/world.json", 12, targets="soa")
    world, random = bvhcook.open_world(tmp_path / "cells/world.json"), np.random.default_rng(3)
    origins, directions = random.uniform(level.bounds[0], level.bounds[1], (2000, 3)), random.normal(size=(2000, 3))
    hits, expected = world.raycast(origins, directions), level.raycast(origins, directions)
    assert set(hits.level) - {-1} <= world.levels.keys() and len(set(hits.level)) > 4
    assert np.array_equal(hits.t, expected.t)
    assert np.mean(hits.node_name == expected.node_name) > 0.99
    assert bvhcook.validate(tmp_path / "cells/world.json", source=SAMPLE)

    next((tmp_path / "cells").glob("*.bvh")).unlink()
    with pytest.raises(FileNotFoundError, match=r"world\.json.*levels\["):
        bvhcook.open_world(tmp_path / "cells/world.json")


def test_edits(level: bvhcook.Level) -> None:
    world = bvhcook.World()
    near, far = world.add(level), world.add(level, translation(1e7, 0.25, 0))
    world.origin = (1e7, 0, 0)
    before = world.raycast((0, 1, 4), DOWN)
    assert (float(before.t), int(before.level)) == (0.75, far.index)
    assert not world.view(skip=[far]).raycast((0, 1, 4), DOWN)

    near.pose = translation(1e7, 0.5, 0)
    assert np.array_equal(near.pose, translation(1e7, 0.5, 0))
    assert world.raycast((0, 1, 4), DOWN).level == near.index
    world.set_layers(near, world.add_layer("ghosts"))
    assert world.view(layers="default").raycast((0, 1, 4), DOWN).level == far.index

    world.remove(far)
    assert before.node_name == level.raycast((0, 1, 4), DOWN).node_name
    assert world.levels == {near.index: near}
    with pytest.raises(ValueError, match="no such level"):
        far.pose = np.eye(4)
    with pytest.raises(ValueError, match="flat"):
        world.add(level, np.diag([1, 0, 1, 1]))


def test_parts(level: bvhcook.Level) -> None:
    world = bvhcook.World()
    placed, door = world.add(level), level.parts[0]

    def sees_door(view: bvhcook.View, height: float = 1) -> bool:
        return bool(view.raycast((8.25, height, 5.9), (1, 0, 0)).part == door.index)

    assert sees_door(world) and not sees_door(world.view(skip="Door")) and not sees_door(world.view(skip=[door]))
    placed.hide_part("Door")
    assert not sees_door(world)
    placed.hide_part(door, False)
    placed.pose_part("Door", translation(0, 20, 0) @ door.pose)
    assert sees_door(world, 21) and not sees_door(world)


def test_a_part_is_not_taken_for_another_levels(level: bvhcook.Level) -> None:
    fence, world = bvhcook.cook(SAMPLE, targets="soa", separate="Fence").parts[0], bvhcook.World()
    placed = world.add(level)
    assert fence.index == level.parts[0].index
    mistakes: list[Callable[[], object]] = [
        lambda: level.view(skip=[fence]),
        lambda: level.posed(fence, np.eye(4)),
        lambda: world.view(skip=[fence]),
        lambda: placed.hide_part(fence),
        lambda: placed.pose_part(fence, np.eye(4)),
    ]
    for mistake in mistakes:
        with pytest.raises(ValueError, match="'Fence' is another level's"):
            mistake()
