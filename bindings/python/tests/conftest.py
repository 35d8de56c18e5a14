from pathlib import Path

import pytest

import bvhcook

ROOT = Path(__file__).parents[3]
SAMPLE = ROOT / "sample-assets/level.gltf"


@pytest.fixture(scope="session")
def cooked(tmp_path_factory: pytest.TempPathFactory) -> Path:
    file = tmp_path_factory.mktemp("cooked") / "level.bvh"
    bvhcook.cook(SAMPLE, file, targets=["soa", "q16"], separate="Door", layer=["fence=Fence"])
    return file


@pytest.fixture
def level(cooked: Path) -> bvhcook.Level:
    return bvhcook.open(cooked)
