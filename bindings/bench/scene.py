"""Writes what both races need of a glTF into a folder: scene.py LEVEL.glb FOLDER"""

import sys
from pathlib import Path
from typing import Any

import bvhcook
import numpy as np

RAYS, CAMERAS, PIXELS = 1 << 20, 4, 512
random = np.random.default_rng(1)


def unit(vectors: Any) -> Any:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def write_rays(name: str, origins: Any, directions: Any) -> None:
    origins, directions = (array.reshape(-1, 3) for array in np.broadcast_arrays(origins, directions))
    np.column_stack([origins, np.zeros(RAYS), directions, np.full(RAYS, np.inf)]).astype(np.float32).tofile(
        folder / name
    )


source, folder = sys.argv[1], Path(sys.argv[2])
level = bvhcook.cook(source, folder / "level.bvh", targets=["soa"])
triangles = level.overlap(bvhcook.Frustum([(0, 0, 0, 1)]))

# The peers get the placed triangles, with equal corners shared.
vertices, faces = np.unique(np.ascontiguousarray(triangles.corners).view("V12").ravel(), return_inverse=True)
vertices.tofile(folder / "vertices")
faces.astype(np.uint32).tofile(folder / "faces")

corners, (low, high) = triangles.corners.astype(np.float64), level.bounds
areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=-1)
chosen = random.choice(len(areas), RAYS, p=areas / areas.sum())
points = (random.dirichlet([1, 1, 1], RAYS)[..., None] * corners[chosen]).sum(axis=1)
normals = triangles.normal[chosen]

# Cosine-weighted bounces off random points of the surface.
lifted = points + 1e-4 * np.linalg.norm(high - low) * normals
write_rays("diffuse", lifted, unit(normals + unit(random.normal(size=(RAYS, 3)))))

# Cameras within the bounds, each aimed at such a point with a 60° view. Pixels go row by row, as a script makes them.
eyes = random.uniform(low, high, (CAMERAS, 1, 1, 3))
forward = unit(points[:CAMERAS, None, None] - eyes)
right = unit(np.cross(forward, (0, 1, 0)))
across = np.tan(np.radians(30)) * np.linspace(-1, 1, PIXELS)[:, None]
write_rays("camera", eyes, unit(forward + across * right + across[:, None] * np.cross(right, forward)))
