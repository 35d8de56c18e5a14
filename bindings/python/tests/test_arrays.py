"""Any array of numbers is taken, and a wrong one is named."""

import multiprocessing
import sys
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import bvhcook

RANDOM = np.random.default_rng(2)
# Small integers, which every type holds exactly. There are enough for several threads.
ORIGINS = RANDOM.integers((-15, 1, -8), (17, 4, 8), (10_000, 3))
DIRECTIONS = RANDOM.integers(-9, 10, (10_000, 3))
P, DOWN = (0, 1, 4), (0, -1, 0)


def unaligned(array: Any) -> Any:
    records = np.zeros(len(array), [("before", "u1"), ("vector", "f4", 3)])
    records["vector"] = array
    return records["vector"]


@pytest.mark.parametrize(
    "form",
    [
        *(lambda array, kind=kind: array.astype(kind) for kind in ["f2", "f8", ">f4", ">f8", np.longdouble, "i1"]),
        lambda array: np.asfortranarray(array, np.float32),
        lambda array: array[::-1, ::-1].astype(np.float64, order="C")[::-1, ::-1],
        lambda array: np.repeat(array.astype(np.float32), 2, axis=1)[:, ::2],
        lambda array: array.reshape(50, 200, 3),
        lambda array: array.tolist(),
        unaligned,
    ],
)
def test_types_and_strides(level: bvhcook.Level, form: Callable[[Any], Any]) -> None:
    expected = level.raycast(ORIGINS.astype(np.float32), DIRECTIONS.astype(np.float32))
    hits = level.raycast(form(ORIGINS), form(DIRECTIONS))
    assert 0.5 < expected.hit.mean() < 1
    assert hits.shape == np.shape(form(ORIGINS))[:-1]
    assert np.array_equal(hits.t.ravel(), expected.t)
    assert np.array_equal(hits.normal.reshape(-1, 3), expected.normal, equal_nan=True)
    assert np.array_equal(hits.node_name.ravel(), expected.node_name)


def test_against_brute_force() -> None:
    vertices, origins, directions = RANDOM.normal(size=(3, 300, 3)).astype(np.float32).astype(np.float64)
    faces = RANDOM.permutation(300).reshape(-1, 3)
    a, b, c = vertices[faces].swapaxes(0, 1)
    system = np.stack(np.broadcast_arrays(-directions[:, None], b - a, c - a), axis=-1)
    t, u, v = np.linalg.solve(system, (origins[:, None] - a)[..., None])[..., 0].transpose(2, 0, 1)
    t = np.where((t >= 0) & (u >= 0) & (v >= 0) & (u + v <= 1), t, np.inf)

    hits = bvhcook.cook((vertices, faces)).raycast(origins, directions)
    assert np.array_equal(hits.triangle, np.where(np.isinf(t).all(axis=1), -1, t.argmin(axis=1)))
    assert np.allclose(hits.t, t.min(axis=1), atol=1e-5)
    hits = hits[hits.hit]
    assert np.array_equal(hits.corners, vertices[faces[hits.triangle]])
    assert np.allclose(hits.point, origins[hits.query] + hits.t[:, None] * directions[hits.query], atol=1e-5)


def test_one_query_none_and_a_miss(level: bvhcook.Level) -> None:
    hit: Any = level.raycast(P, DOWN)
    assert hit and (hit.t, hit.normal.tolist(), hit.node_name) == (1, [0, 1, 0], level.nodes[int(hit.node)].name)
    miss: Any = level.raycast(P, (np.nan, 0, 0))
    assert not miss and (miss.t, miss.id, miss.node, miss.node_name) == (np.inf, -1, -1, None)
    assert np.isnan([miss.point, miss.normal]).all()
    nothing = np.empty((0, 3))
    assert level.raycast(nothing, DOWN).node_name.shape == (0,)
    assert level.contacts(bvhcook.Sphere(nothing, 1)).face_normal.shape == (0, 3)
    assert level.move(bvhcook.Sphere((0, 0, 0), 0.5), P, DOWN).grounded
    assert [each.t for each in level.raycast(P, [DOWN, (0, -2, 0)])] == [1, 0.5]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, r"origins has shape \(5, 2\).*\(\.\.\., 3\)", lambda it: it.raycast(np.ones((5, 2)), DOWN)),
        (ValueError, r"directions has shape \(\)", lambda it: it.raycast(P, 1)),
        (ValueError, r"origins \(5, 3\), directions \(4, 3\)", lambda it: it.occluded([P] * 5, [DOWN] * 4)),
        (ValueError, "points is not an array", lambda it: it.closest([P, (1, 2)])),
        (ValueError, r"max has shape \(2,\)", lambda it: it.closest(P, max=[1, 2])),
        (TypeError, "origins must be real numbers, not complex", lambda it: it.raycast([1j, 0, 0], DOWN)),
        (TypeError, "Convex.*not Frustum", lambda it: it.sweep(bvhcook.Frustum([(0, 1, 0, 0)]), DOWN)),
        (ValueError, "radius has a negative size: -1", lambda it: bvhcook.Sphere(P, [1, -1])),
        (ValueError, "rotation is all zeros", lambda it: bvhcook.Box(P, P, (0, 0, 0, 0))),
        (ValueError, "point 1 of the hull is not finite", lambda it: bvhcook.Hull([P, (0, np.inf, 0)])),
        (ValueError, "step has a negative", lambda it: it.move(bvhcook.Sphere(P, 1), P, P, step=-1)),
        (ValueError, "no layer 'water'.*fence", lambda it: it.view(layers=["water"])),
        (ValueError, "no part 'Gate'", lambda it: it.view(skip="Gate")),
        (TypeError, "Part, not Node", lambda it: it.view(skip=[it.nodes[0]])),
        (TypeError, "other must be a bvhcook.View, not tuple", lambda it: it.touches_mesh((P, P), np.eye(4))),
        (TypeError, "placed must be a bvhcook.PlacedLevel, not Level", lambda it: bvhcook.World().remove(it)),
        (ValueError, "cull is 'both'", lambda it: it.view(cull="both")),
        (ValueError, "last row of pose", lambda it: it.posed("Door", it.parts[0].pose.T)),
    ],
)
def test_mistakes(level: bvhcook.Level, error: type[Exception], message: str, call: Callable[[Any], object]) -> None:
    with pytest.raises(error, match=message):
        call(level)


def test_other_threads_run_during_a_query(level: bvhcook.Level) -> None:
    origins, directions = ORIGINS.astype(np.float32), DIRECTIONS.astype(np.float32)
    has_run = threading.Event()
    asked: list[object] = []

    def query() -> None:
        while not has_run.is_set() and len(asked) < 500:
            asked.append(level.raycast(origins, directions).shape)

    # No thread is then interrupted, so this one goes on only when the other lets go of the lock.
    interval, thread = sys.getswitchinterval(), threading.Thread(target=query)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        has_run.set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(asked) < 500


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
def test_threads_do_not_change_answers_or_hang_a_forked_child(level: bvhcook.Level) -> None:
    bvhcook.set_threads(1)
    expected = level.raycast(ORIGINS, DIRECTIONS).t
    bvhcook.set_threads(None)

    def differs() -> bool:
        return not np.array_equal(level.raycast(ORIGINS, DIRECTIONS).t, expected)

    assert not differs()
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(int(differs())), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
