"""Checks a cooked file."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from . import _native
from ._level import Path


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a file."""

    code: str
    """Its kind, such as "crack"."""
    severity: Literal["error", "warning"]
    place: dict[str, Any]
    """Where it is, by such keys as "node" and "position"."""
    message: str
    remedy: str


@dataclass(frozen=True)
class Report:
    """What is wrong with a file. It is true if the file has passed."""

    passed: bool
    errors: int
    warnings: int
    findings: list[Finding]
    """The first twenty of each kind, errors first."""

    def __bool__(self) -> bool:
        return self.passed


@dataclass
class _Asked:
    source: Path | None
    asset_root: Path | None
    config: Path | None
    budget: Path | None
    gaps: bool
    allow: list[str]


def validate(
    file: Path,
    *,
    source: Path | None = None,
    asset_root: Path | None = None,
    config: Path | None = None,
    budget: Path | None = None,
    gaps: bool = False,
    strict: bool = False,
    allow: str | Iterable[str] = (),
) -> Report:
    """Checks that a cooked file is whole and sound. What is wrong with it is a finding, and not an exception.

    Args:
        file: A level, or a world's list.
        source: It must be a cook of this glTF as it is now.
        asset_root: A folder in which the source's buffers may lie, besides its own.
        config: It must have been cooked with the options in this TOML file.
        budget: It must keep the limits in this TOML file.
        gaps: Also looks for cracks, holes and flipped faces.
        strict: A warning fails it too.
        allow: The codes of the warnings to leave out.
    """
    asked = _Asked(source, asset_root, config, budget, gaps, [allow] if isinstance(allow, str) else list(allow))
    passed, text = _native.validate(file, asked, strict)
    report = json.loads(text)
    return Report(passed, report["errors"], report["warnings"], [Finding(**found) for found in report["findings"]])
