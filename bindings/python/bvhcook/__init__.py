"""Cooks glTF levels into BVH files, and answers ray and collision queries over NumPy arrays.

>>> bvhcook.cook("level.glb", "level.bvh", targets=["soa"])
>>> level = bvhcook.open("level.bvh")
>>> hits = level.raycast(origins, directions)
>>> hits.point[hits.hit]
"""

from ._answers import Closest, Contacts, Hits, Manifolds, Moved, SweepHits, Triangles
from ._cook import CookOptions, CookWarning, cook, cook_cells
from ._level import Level, open
from ._names import Material, Node, Part
from ._native import VERSION, LevelError
from ._shapes import Box, Capsule, Convex, Cylinder, Frustum, Hull, Region, Sphere
from ._validate import Finding, Report, validate
from ._view import View, set_threads
from ._world import PlacedLevel, World, open_world

__version__ = VERSION

__all__ = [
    "Box",
    "Capsule",
    "Closest",
    "Contacts",
    "Convex",
    "CookOptions",
    "CookWarning",
    "Cylinder",
    "Finding",
    "Frustum",
    "Hits",
    "Hull",
    "Level",
    "LevelError",
    "Manifolds",
    "Material",
    "Moved",
    "Node",
    "Part",
    "PlacedLevel",
    "Region",
    "Report",
    "Sphere",
    "SweepHits",
    "Triangles",
    "View",
    "World",
    "cook",
    "cook_cells",
    "open",
    "open_world",
    "set_threads",
    "validate",
]
