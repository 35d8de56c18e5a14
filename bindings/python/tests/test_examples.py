"""The examples run, and their results are right."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from conftest import SAMPLE
from PIL import Image

import bvhcook


def run(example: str, *outputs: Path) -> None:
    subprocess.run(
        [sys.executable, "-Werror", Path(__file__).parents[1] / "examples" / example, SAMPLE, *outputs], check=True
    )


def test_crates_rest_on_the_level(level: bvhcook.Level, tmp_path: Path) -> None:
    run("scatter.py", tmp_path / "crates.json", tmp_path / "map.png")
    crates = json.loads((tmp_path / "crates.json").read_text())
    centers, rotations = (np.array([crate[key] for crate in crates]) for key in ["translation", "rotation"])
    assert len(crates) == 150
    assert not level.overlaps(bvhcook.Box(centers, [0.299] * 3, rotations)).any()
    assert level.occluded(centers, (0, -1, 0), max=0.32).mean() > 0.95


def test_the_guard_sees_the_courtyard_and_not_behind_walls(level: bvhcook.Level, tmp_path: Path) -> None:
    run("guard.py", tmp_path / "map.png")
    pixels = np.asarray(Image.open(tmp_path / "map.png"))

    def is_seen(x: float, z: float) -> bool:
        column, row = (((x, z) - level.bounds[0, [0, 2]]) * 30).astype(int)
        return bool(pixels[row, column, 0] > 200)

    assert [is_seen(-3, 2), is_seen(-8.5, 2), is_seen(13, 7)] == [True, False, False]
