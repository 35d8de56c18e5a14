"""Draws where a guard can see someone who stands or crouches: guard.py LEVEL.gltf MAP.png"""

import sys

import numpy as np
from PIL import Image, ImageDraw

import bvhcook

EYE, FACING, FIELD_OF_VIEW = np.array([-7.5, 1.7, 2.0]), np.array([1.0, 0.0, 0.0]), np.radians(150)
STANDING, CROUCHING = 1.6, 0.6
PIXELS = 30  # In a metre.

source, picture = sys.argv[1:]
level = bvhcook.cook(source, targets=["soa"])
low, high = level.bounds

# The ground under each pixel. From within a wall, a ray meets the back of a face.
x, z = np.meshgrid(np.arange(low[0], high[0], 1 / PIXELS), np.arange(low[2], high[2], 1 / PIXELS))
starts = np.stack([x, np.full_like(x, EYE[1]), z], axis=-1)
ground = level.raycast(starts, -level.up)
is_open = ground.front_face & ~level.inside(starts).hit

# Two lines of sight for each pixel: the arrays broadcast to (2, rows, columns, 3).
sights = ground.point + np.outer([STANDING, CROUCHING], level.up)[:, None, None] - EYE
is_ahead = sights @ FACING > np.cos(FIELD_OF_VIEW / 2) * np.linalg.norm(sights, axis=-1)
sees_standing, sees_crouching = is_open & is_ahead & ~level.occluded(EYE, sights, max=1)

colours = np.full(starts.shape, 40, np.uint8)
colours[is_open] = (170, 178, 188)
colours[sees_standing] = (245, 205, 90)
colours[sees_crouching] = (225, 85, 60)
image = Image.fromarray(colours)
ImageDraw.Draw(image).circle(((EYE - low)[[0, 2]] * PIXELS).tolist(), 0.3 * PIXELS, fill=(30, 70, 200))
image.save(picture)
print(f"The guard sees {sees_standing.sum() / is_open.sum():.0%} of the ground floor")
