"""Each query gives what `bvhcook query` gives, which reaches the loader by another way."""

import json
import subprocess
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import SAMPLE

import bvhcook

COUNT = 300
RANDOM = np.random.default_rng(1)
POINTS = RANDOM.uniform((-16, 0, -9), (18, 3, 9), (COUNT, 3)).astype(np.float32)
VECTORS = RANDOM.normal(size=(COUNT, 3)).astype(np.float32)
SIZES = RANDOM.uniform(0.1, 0.6, (COUNT, 3)).astype(np.float32)
TURNS = RANDOM.normal(size=(COUNT, 4)).astype(np.float32)
CORNERS = RANDOM.integers(-4, 5, (12, 3)) / 8
KINDS = ["sphere", "capsule", "cylinder", "box"]


def rows(**fields: Any) -> list[dict[str, Any]]:
    return [dict(zip(fields, values)) for values in zip(*(np.asarray(value).tolist() for value in fields.values()))]


def shapes(kind: str, at: Any = POINTS) -> tuple[bvhcook.Convex, list[dict[str, Any]]]:
    """Shapes, and the same as the command reads them."""
    if kind == "hull":
        return bvhcook.Hull(CORNERS, 0.125), [{kind: {"points": CORNERS.tolist(), "radius": 0.125}}] * COUNT
    fields = {
        "sphere": {"center": at, "radius": SIZES[:, 0]},
        "box": {"center": at, "half_extents": SIZES, "rotation": TURNS},
    }.get(kind, {"a": at, "b": at + VECTORS / 2, "radius": SIZES[:, 0]})
    return getattr(bvhcook, kind.title())(**fields), [{kind: row} for row in rows(**fields)]


def ask(file: Path, query: str, bodies: Iterable[object], **filter: object) -> list[Any]:
    text = "".join(json.dumps({query: body, **filter}) + "\n" for body in bodies)
    output = subprocess.run(["bvhcook", "query", file], input=text, text=True, capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def agree(found: bvhcook.Triangles, expected: list[Any], rough: str = "") -> None:
    assert found.hit.tolist() == [hit.get("hit", True) for hit in expected]
    found, expected = found[found.hit], [hit for hit in expected if hit.get("hit", True)]
    assert len(expected) > 5
    for key in expected[0].keys() - {"hit", "inside", "points"}:
        ours = getattr(found, {"node": "node_name", "node_index": "node", "material": "material_name"}.get(key, key))
        theirs = np.array([hit[key] for hit in expected], ours.dtype)
        assert np.allclose(ours, theirs, atol=1e-4) if key in rough.split() else (ours == theirs).all(), key


def agree_as_lists(found: bvhcook.Triangles, expected: list[Any], key: str = "hits", rough: str = "") -> None:
    assert found.query.tolist() == [index for index, answer in enumerate(expected) for _ in answer[key]]
    agree(found, [hit for answer in expected for hit in answer[key]], rough)


def test_rays(level: bvhcook.Level, cooked: Path) -> None:
    rays = rows(origin=POINTS, direction=VECTORS, min=SIZES[:, 0], max=20 * SIZES[:, 1])
    limits = {"min": SIZES[:, 0], "max": 20 * SIZES[:, 1]}
    agree(level.raycast(POINTS, VECTORS, **limits), ask(cooked, "ray", rays), rough="point")
    agree_as_lists(level.all_hits(POINTS, VECTORS, **limits), ask(cooked, "all_hits", rays), rough="point")
    assert level.occluded(POINTS, VECTORS, **limits).tolist() == [it["hit"] for it in ask(cooked, "occluded", rays)]


def test_points(level: bvhcook.Level, cooked: Path) -> None:
    agree(level.closest(POINTS, max=0.5), ask(cooked, "closest", rows(point=POINTS, max=[0.5] * COUNT)))
    agree(level.inside(POINTS), [{"hit": it["inside"], **it} for it in ask(cooked, "inside", rows(point=POINTS))])


@pytest.mark.parametrize("kind", KINDS)
def test_shapes(level: bvhcook.Level, cooked: Path, kind: str) -> None:
    ours, theirs = shapes(kind)
    sweeps = rows(shape=theirs, direction=VECTORS, max=5 * SIZES[:, 1])
    agree(level.sweep(ours, VECTORS, max=5 * SIZES[:, 1]), ask(cooked, "sweep", sweeps))
    agree_as_lists(level.contacts(ours), ask(cooked, "contacts", theirs))
    overlaps = ask(cooked, "overlap", theirs)
    agree_as_lists(level.overlap(ours), overlaps)
    assert level.overlaps(ours).tolist() == [bool(it["hits"]) for it in overlaps]
    nodes = [node for it in overlaps for node in sorted({hit["node_index"] for hit in it["hits"]})]
    assert level.overlap(ours, per_node=True).node.tolist() == nodes

    manifolds = level.manifolds(ours, margin=0.125)
    expected = ask(cooked, "manifolds", rows(shape=theirs, margin=[0.125] * COUNT))
    agree_as_lists(manifolds, expected, "manifolds")
    points = [point for answer in expected for manifold in answer["manifolds"] for point in manifold["points"]]
    is_used = np.arange(4) < manifolds.count[:, None]
    for key, values in [("point", manifolds.points), ("depth", manifolds.depths), ("id", manifolds.point_ids)]:
        assert (values[is_used] == np.array([point[key] for point in points], values.dtype)).all()


def test_a_posed_hull_of_a_boxs_corners_is_that_box(level: bvhcook.Level) -> None:
    hull = bvhcook.Hull(SIZES[0] * list(product([-1, 1], repeat=3))).posed(POINTS, TURNS)
    box = bvhcook.Box(POINTS, SIZES[0], TURNS)
    is_clear = ~level.overlaps(box)
    assert np.array_equal(level.overlaps(hull), ~is_clear)
    assert np.allclose(level.sweep(hull, VECTORS).t[is_clear], level.sweep(box, VECTORS).t[is_clear], atol=1e-4)


@pytest.mark.parametrize("kind", [*KINDS, "hull"])
def test_moves(level: bvhcook.Level, cooked: Path, kind: str) -> None:
    ours, theirs = shapes(kind, 0 * POINTS)
    settings: dict[str, Any] = {"up": [0, 1, 0.125], "skin": 0.02, "max_slope": 30, "step": 0.25, "snap": 0.5}
    moves = [{**row, **settings} for row in rows(shape=theirs, position=POINTS, by=VECTORS)]
    moved, expected = level.move(ours, POINTS, VECTORS, **settings), ask(cooked, "move", moves)
    assert (moved.position == np.array([it["position"] for it in expected], np.float32)).all()
    assert moved.grounded.tolist() == [it["grounded"] for it in expected]
    agree(moved.ground, [it["ground"] or {"hit": False} for it in expected])
    agree_as_lists(moved.hits, expected)


def test_frustums(level: bvhcook.Level, cooked: Path) -> None:
    normals = np.broadcast_to(np.vstack([np.eye(3), -np.ones(3)]), (COUNT, 4, 3))
    planes = np.dstack([normals, 0.25 - normals @ POINTS[..., None]]).astype(np.float32)
    expected = ask(cooked, "overlap", [{"frustum": row} for row in rows(planes=planes)])
    agree_as_lists(level.overlap(bvhcook.Frustum(planes)), expected)


def test_filters(level: bvhcook.Level, cooked: Path) -> None:
    door = level.parts[0]
    origins = np.vstack([POINTS, door.pose[:3, 3] + (-1, 1, 0.5)])
    directions = np.vstack([VECTORS, (1, 0, 0)])
    assert level.raycast(origins, directions)[-1].part == door.index
    filters: list[Any] = [
        {"layers": ["default"], "cull": "back", "skip": ["Door"]},
        {"cull": "front"},
        {"cull": "material"},
    ]
    for filter in filters:
        expected = ask(cooked, "ray", rows(origin=origins, direction=directions), **filter)
        agree(level.view(**filter).view().raycast(origins, directions), expected, rough="point")
    fence = level.view(layers="fence").closest(POINTS)
    assert set(fence.layers) == {level.layer_mask("fence")}

    raised = door.pose.copy()
    raised[1, 3] += 10
    hits = level.posed("Door", raised).raycast(origins[-1] + [(0, 0, 0), (0, 10, 0)], (1, 0, 0))
    assert hits.node_name.tolist() == [None, "Door"]


def test_surfaces(tmp_path: Path) -> None:
    file = tmp_path / "level.bvh"
    level = bvhcook.cook(SAMPLE, file, targets="soa", alpha=True, attributes=["normal", "uv0", "color", "base-color"])
    origins, up = POINTS * (0.03, 0, 0.05) + np.array([1.9, 2, 3.2]), np.tile([0, 1, 0], (COUNT, 1))
    origins = origins.astype(np.float32)
    holed, solid = (level.view(alpha=alpha).raycast(origins, up, max=1) for alpha in [True, False])
    rays = rows(origin=origins, direction=up, max=[1] * COUNT)
    agree(holed, ask(file, "ray", rays), rough="point")
    agree(solid, ask(file, "ray", rays, alpha=False), rough="point")
    assert holed.hit.sum() < solid.hit.sum() and np.isfinite(solid.uv0[solid.hit]).all() and np.isnan(solid.uv1).all()
    assert next(material for material in level.materials if material.name == "Vine").extras
    spawn = next(node for node in level.nodes if node.name == "Spawn")
    assert spawn.pose is not None and spawn.pose[:3, 3].tolist() == [0, 0, 4]


def test_meshes(level: bvhcook.Level) -> None:
    spike = bvhcook.cook(([(0, -0.01, 0), (0, 0.5, 0), (0.01, 0.5, 0)], [(0, 1, 2)]))
    poses = np.tile(np.eye(4), (2, 1, 1))
    poses[:, :3, 3] = [(0.1, 1, 4.3), (0.1, 0, 4.3)]
    assert level.touches_mesh(spike, poses).tolist() == [False, True]
    own, other = level.mesh_pairs(spike, poses)
    assert (own.query.tolist(), other.id.tolist()) == ([1], [0])
    assert own.id[0] == level.raycast((0.1, 1, 4.3), (0, -1, 0)).id
