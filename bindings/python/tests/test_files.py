"""Cooking, opening, checking, and the command."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from conftest import SAMPLE

import bvhcook

TRIANGLE = ([(0, 0, 0), (0, 0, 1), (1, 0, 0)], [(0, 1, 2)])


def command(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bvhcook", *words], text=True, capture_output=True, check=False)


def test_a_cook_has_the_bytes_of_the_commands(tmp_path: Path) -> None:
    (tmp_path / "rules.toml").write_text('axes = "blender"\nquality = "best"')
    options: dict[str, Any] = {
        "quality": "fast",
        "max_leaf": 2,
        "exclude": ["Bench*"],
        "origin": np.array([1, 2, 3]),
    }
    level = bvhcook.cook(SAMPLE, tmp_path / "ours.bvh", config=tmp_path / "rules.toml", targets="q16", **options)
    flags = ["--quality=fast", "--max-leaf=2", "--exclude=Bench*", "--origin=1,2,3", "--axes=blender", "--targets=q16"]
    assert "Wrote" in command(SAMPLE, "-o", tmp_path / "theirs.bvh", *flags).stdout
    assert (tmp_path / "ours.bvh").read_bytes() == (tmp_path / "theirs.bvh").read_bytes()
    assert (level.up.tolist(), level.record["options"]["max_leaf"]) == ([0, 0, 1], 2)


def test_every_option_of_the_command_is_typed() -> None:
    flags = set(re.findall(r"^ +(?:-., )?--([a-z-]+)", command("cook", "--help").stdout, re.MULTILINE))
    only_commands = {"output", "out-dir", "depfile", "depfile-style", "watch", "quiet", "help", "cells"}
    assert flags - only_commands == {name.replace("_", "-") for name in bvhcook.CookOptions.__annotations__}


def test_the_commands_statuses() -> None:
    assert command("--version").stdout.startswith(f"bvhcook {bvhcook.__version__} ")
    assert [command(*words).returncode for words in [("inspect", SAMPLE), ("inspct",), ("missing.glb",)]] == [1, 2, 3]


def test_a_mesh_cooks_in_memory() -> None:
    level = bvhcook.cook(SimpleNamespace(vertices=TRIANGLE[0], faces=TRIANGLE[1]), scale=2)
    assert (level.triangle_count, level.area, level.bounds.tolist()) == (1, 2, [[0, 0, 0], [2, 0, 2]])


def test_a_meshs_extras(tmp_path: Path) -> None:
    document = json.loads(SAMPLE.read_text())
    floor = next(node for node in document["nodes"] if node["name"] == "Floor")
    document["meshes"][floor["mesh"]]["extras"] = {"sound": "stone"}
    (tmp_path / "level.gltf").write_text(json.dumps(document))
    shutil.copy(SAMPLE.with_suffix(".bin"), tmp_path)
    hits = bvhcook.cook(tmp_path / "level.gltf", targets="soa").raycast((0, 1, 4), [(0, -1, 0), (0, 0, 0)])
    assert hits.mesh_extras.tolist() == [{"sound": "stone"}, None]


def test_names(cooked: Path) -> None:
    level = bvhcook.open(b"\0".join([b"", cooked.read_bytes()])[1:], target="q16")
    assert (level.target, level.layer_names) == ("q16", ["default", "fence"])
    assert isinstance(next(node for node in level.nodes if node.name == "Spawn").extras, dict)
    assert "Lamp" in [material.name for material in level.materials]
    assert np.allclose(level.parts[0].pose[:3, 3], (9.25, 0, 5.4))


@pytest.mark.parametrize(
    ("error", "message", "source", "options"),
    [
        (FileNotFoundError, "missing.glb", "missing.glb", {}),
        (bvhcook.LevelError, "conftest.py", Path(__file__).with_name("conftest.py"), {}),
        (TypeError, "no option 'target'", SAMPLE, {"target": "soa"}),
        (ValueError, "option quality: .*`great`", SAMPLE, {"quality": "great"}),
        (ValueError, "option max_leaf: .*-1", SAMPLE, {"max_leaf": -1}),
        (MemoryError, "memory", SAMPLE, {"max_memory": 1000}),
        (ValueError, "do not apply to arrays", TRIANGLE, {"exclude": "Sky"}),
        (bvhcook.LevelError, "3", (TRIANGLE[0], [(0, 1, 3)]), {}),
        (ValueError, "index 4294967298", (TRIANGLE[0], [(0, 1, 2**32 + 2)]), {}),
        (ValueError, r"faces has shape \(1, 4\)", (TRIANGLE[0], [(0, 1, 2, 0)]), {}),
        (TypeError, "source must be a path.*not bytes", b"glTF", {}),
        (TypeError, r"output must be a path.*\(vertices, faces\)", TRIANGLE[0], {"output": TRIANGLE[1]}),
        (TypeError, "faces must be integers", (TRIANGLE[0], TRIANGLE[0] + [(0.5, 0, 0)]), {}),
    ],
)
def test_a_cook_that_fails(error: type[Exception], message: str, source: Any, options: Any) -> None:
    with pytest.raises(error, match=message):
        bvhcook.cook(source, **options)


def test_cells_need_a_size(tmp_path: Path) -> None:
    size: Any = None
    with pytest.raises(TypeError, match="size must be"):
        bvhcook.cook_cells(TRIANGLE, tmp_path / "world.json", size)
    assert not list(tmp_path.iterdir())


def test_doubles_keep_their_precision_for_the_origin() -> None:
    vertices = np.array([[0, 0, 0], [0, 0, 0.3], [0.3, 0, 0]]) + np.array([5e6, 0, 5e6])
    level = bvhcook.cook((vertices, [[0, 1, 2]]), origin=(5e6, 0, 5e6))
    assert np.allclose(level.bounds, [[0.0, 0.0, 0.0], [0.3, 0.0, 0.3]])


def test_a_cook_warns_and_spares_other_files(tmp_path: Path) -> None:
    with pytest.warns(bvhcook.CookWarning, match="origin"):
        bvhcook.cook(SAMPLE, targets="soa", origin=(4e6, 0, 0))
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    with pytest.raises(ValueError, match="force"):
        bvhcook.cook(TRIANGLE, notes)
    assert notes.read_text() == "mine"
    assert bvhcook.cook(TRIANGLE, notes, force=True).triangle_count == 1


def test_a_file_that_does_not_open(cooked: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"missing\.bvh"):
        bvhcook.open("missing.bvh")
    with pytest.raises(bvhcook.LevelError, match=r"level\.bvh.*no target \"gpu\""):
        bvhcook.open(cooked, target="gpu")
    for length in [0, 1000]:
        with pytest.raises(bvhcook.LevelError):
            bvhcook.open(cooked.read_bytes()[:length])


def test_validate(cooked: Path, tmp_path: Path) -> None:
    assert bvhcook.validate(cooked, source=SAMPLE)
    (tmp_path / "rules.toml").write_text('targets = "gpu"')
    assert not bvhcook.validate(cooked, config=tmp_path / "rules.toml")

    empty = tmp_path / "empty.bvh"
    bvhcook.cook((np.empty((0, 3)), np.empty((0, 3), int)), empty)
    report = bvhcook.validate(empty, strict=True)
    assert (report.passed, report.errors, [found.code for found in report.findings]) == (False, 0, ["empty-level"])
    assert bvhcook.validate(empty, strict=True, allow="empty-level")
    with pytest.raises(ValueError, match="bad-checksum"):
        bvhcook.validate(empty, allow=["bad-checksum"])

    empty.write_bytes(cooked.read_bytes()[:-100])
    assert [(found.severity, found.code) for found in bvhcook.validate(empty).findings] == [("error", "wrong-length")]
