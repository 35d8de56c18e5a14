"""The frozen files give their recorded answers, to the bit. `tests/frozen/README.md` names the columns."""

from itertools import groupby
from typing import Literal

import numpy as np
import pytest
from conftest import ROOT

import bvhcook

CULLS: list[Literal["none", "back", "front"]] = ["none", "back", "front"]
NONE = 0xFFFF_FFFF


@pytest.mark.parametrize(
    ("file", "targets", "answers"),
    [
        ("v1/level.bvh", ["soa", "q16", "gpu"], "v1/level.txt"),
        ("v1/level-compressed.bvh", ["soa", "q16", "gpu"], "v1/level.txt"),
        ("v1/bake.bvh", ["gpu-bake", "q16"], "v1/bake.txt"),
        ("v1.1/gpu8.bvh", ["gpu8"], "v1.1/gpu8.txt"),
        ("v1.1/packed.bvh", ["packed"], "v1.1/gpu8.txt"),
        ("v1.1/short.bvh", ["packed"], "v1.1/short.txt"),
        ("v1.1/surfaces.bvh", ["packed"], "v1.1/surfaces.txt"),
    ],
)
def test_answers(file: str, targets: list[str], answers: str) -> None:
    lines = [
        [int(word, 16) for word in line.split()] for line in (ROOT / "tests/frozen" / answers).read_text().splitlines()
    ]
    assert any(len(line) > 11 for line in lines)
    for target in targets:
        level = bvhcook.open(ROOT / "tests/frozen" / file, target=target)
        assert level.target == target
        for (layers, cull, skipped), group in groupby(lines, lambda line: line[8:11]):
            expected = list(group)
            rays = np.array([line[:8] for line in expected], np.uint32).view(np.float32)
            view = level.view(layers=layers, cull=CULLS[cull], skip=[] if skipped == NONE else [level.parts[skipped]])
            hits = view.raycast(rays[:, :3], rays[:, 4:7], min=rays[:, 3], max=rays[:, 7])
            bits = [hits.t.view(np.uint32), hits.barycentric.view(np.uint32)]
            source = [hits.node, hits.instance, hits.primitive, hits.triangle, hits.material]
            words = np.column_stack([hits.id, *bits, hits.front_face, *source]) & NONE
            if "surfaces" in file:
                attributes = np.hstack([hits.shading_normal, hits.uv0, hits.uv1, hits.color, hits.base_color])
                words = np.hstack([words, np.where(np.isnan(attributes), 0, attributes.view(np.uint32))])
            assert [row.tolist() if hit else [] for row, hit in zip(words, hits.hit)] == [
                line[11:] for line in expected
            ]
            assert (view.occluded(rays[:, :3], rays[:, 4:7], min=rays[:, 3], max=rays[:, 7]) == hits.hit).all()
