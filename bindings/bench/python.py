"""Races a million rays from Python against Rust, Open3D and embreex: python.py FOLDER TRACE_RAYS [ROUNDS]"""

import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import bvhcook
import numpy as np

# Neither has types.
open3d, embree, meshes = map(import_module, ["open3d", "embreex.rtcore_scene", "embreex.mesh_construction"])

folder, program, rounds = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 5
vertices = np.fromfile(folder / "vertices", np.float32).reshape(-1, 3)
faces = np.fromfile(folder / "faces", np.uint32).reshape(-1, 3)
level, tensors, plain = bvhcook.open(folder / "level.bvh"), open3d.t.geometry.RaycastingScene(), embree.EmbreeScene()
tensors.add_triangles(vertices, faces)
meshes.TriangleMesh(plain, vertices, faces.astype(np.int32))


def race(name: str, threads: int) -> None:
    rays = np.fromfile(folder / name, np.float32).reshape(-1, 8)
    origins, directions = rays[:, :3].copy(), rays[:, 4:7].copy()
    joined = open3d.core.Tensor(np.hstack([origins, directions]))
    bvhcook.set_threads(threads)

    def with_normals() -> Any:
        hits = level.raycast(origins, directions)
        return hits.t, hits.normal, hits.id

    def embreex() -> Any:
        slices = np.array_split(origins, 16), np.array_split(directions, 16)
        return list(pool.map(lambda *arrays: plain.run(*arrays, query="DISTANCE"), *slices))

    sides: dict[str, Callable[[], Any]] = {
        "ours": lambda: level.raycast(origins, directions).t,
        "with normals": with_normals,
        "open3d": lambda: tensors.cast_rays(joined, nthreads=threads)["t_hit"].numpy(),
        "embreex": embreex,
    }
    best = dict.fromkeys([*sides, "rust"], np.inf)
    command = [program, str(folder / "level.bvh"), str(folder / name)]
    with (
        ThreadPoolExecutor(threads) as pool,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust,
    ):
        assert rust.stdin and rust.stdout
        answers = {}
        for _ in range(rounds):
            for side, trace in sides.items():
                started = time.perf_counter()
                answer = trace()
                best[side], answers[side] = min(best[side], time.perf_counter() - started), answer
            print(threads, file=rust.stdin, flush=True)
            best["rust"] = min(best["rust"], float(rust.stdout.readline()))

    for theirs in [answers["open3d"], np.concatenate(answers["embreex"])]:
        agreed = np.isclose(np.minimum(answers["ours"], 1e30), np.minimum(theirs, 1e30), rtol=1e-3, atol=1e-3).mean()
        assert agreed > 0.999, f"only {agreed:.2%} of the answers agree"
    peer = min(best["open3d"], best["embreex"])
    times = ", ".join(f"{side} {1000 * seconds:.1f}" for side, seconds in best.items())
    print(
        f"{name}, {threads} threads: {best['ours'] / best['rust']:.2f} of Rust's time, {peer / best['ours']:.2f} times the"
        f" peer's speed, {peer / best['with normals']:.2f} with normals ({times} ms)",
        flush=True,
    )


for name in ["diffuse", "camera"]:
    for threads in [1, 2]:
        race(name, threads)
