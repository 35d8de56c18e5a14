"""Scatters crates where they stand flat and clear, and draws them: scatter.py LEVEL.gltf CRATES.json MAP.png"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import bvhcook

COUNT, HALF_SIDE = 150, 0.3
HEIGHT = 2.0  # Above the ground floor, and below its ceilings.
PIXELS = 30  # In a metre.
DOWN = (0, -1, 0)

source, listing, picture = sys.argv[1:]
level = bvhcook.cook(source, targets=["soa"])
low, high = level.bounds
random = np.random.default_rng(1)

starts = random.uniform(low, high, (20 * COUNT, 3))
starts[:, 1] = HEIGHT
yaws = random.uniform(0, np.pi, len(starts))
rotations = np.outer(np.sin(yaws / 2), (0, 1, 0, 0)) + np.outer(np.cos(yaws / 2), (0, 0, 0, 1))

# Drop each crate that starts clear. From within a wall or a staircase, a ray meets the back of a face.
falling = bvhcook.Box(starts, [HALF_SIDE] * 3, rotations)
landings = level.sweep(falling, DOWN)
above = level.raycast(starts, level.up)
landed = landings.hit & ~level.overlaps(falling) & (above.front_face | ~above.hit)
centers, rotations = (starts + np.outer(np.where(landed, landings.t, 0), DOWN))[landed], rotations[landed]

# Keep those with something under each corner.
angles = yaws[landed, None] + np.pi * np.array([0.25, 0.75, 1.25, 1.75])
corners = centers[:, None] + np.sqrt(2) * HALF_SIDE * np.stack([np.cos(angles), 0 * angles, -np.sin(angles)], axis=-1)
is_steady = level.occluded(corners, DOWN, max=HALF_SIDE + 0.01).all(axis=1)

kept: list[int] = []
for index in np.flatnonzero(is_steady):
    if len(kept) < COUNT and (np.linalg.norm(centers[kept] - centers[index], axis=1) > 3 * HALF_SIDE).all():
        kept.append(int(index))

names = landings[landed].node_name
crates = [{"translation": centers[at].tolist(), "rotation": rotations[at].tolist(), "on": names[at]} for at in kept]
Path(listing).write_text(json.dumps(crates, indent=1))

# The plan: higher is lighter, and what the plane at HEIGHT cuts through is dark.
x, z = np.meshgrid(np.arange(low[0], high[0], 1 / PIXELS), np.arange(low[2], high[2], 1 / PIXELS))
floor = level.raycast(np.stack([x, np.full_like(x, HEIGHT), z], axis=-1), DOWN)
grey = np.where(floor.front_face, np.interp(floor.t, [0.5, HEIGHT], [255, 160]), 40)
image = Image.fromarray(grey.astype(np.uint8)).convert("RGB")
for outline in (corners[kept] - low)[..., [0, 2]] * PIXELS:
    ImageDraw.Draw(image).polygon(outline.ravel().tolist(), fill=(205, 125, 40), outline=(90, 50, 10))
image.save(picture)
print(f"{len(crates)} crates")
