"""Describing a stored cohort or model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import name_some
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.storage.folders import read_manifest
from oncorigin.models.model import Model, is_ready_name


def info(path: PathLike) -> dict[str, Any]:
    """What a cohort, a model or a ready-trained model holds."""
    if is_ready_name(path) or read_manifest(path)["format"] == "oncorigin model":
        return Model.load(path).info()
    return Cohort.load(path).info()


def summary(described: dict[str, Any]) -> Iterator[str]:
    """The same as lines for a person to read."""
    samples = described["samples"]
    yield (
        f"{'Model' if 'recipe' in described else 'Cohort'} of {described['kind']}: {len(samples):,} "
        f"sample{'s' * (len(samples) != 1)}"
    )
    for unit, name in (("snvs", "SNVs"), ("probes", "probes")):
        if sizes := [sample[unit] for sample in samples if unit in sample]:
            yield f"  {name} a sample: median {np.median(sizes):,.0f}, from {min(sizes):,} to {max(sizes):,}"
            if empty := [sample["sample"] for sample in samples if not sample[unit]]:
                yield f"  samples with no {name}: {name_some(empty)}"
    for key, value in described.items():
        if key in ("kind", "samples", "reliability", "settings") or value in (None, [], {}):
            continue
        if (key, value) == ("channels", 6) and "recipe" not in described:
            value = "6, not 96, since the calls have no contexts and there was no --reference"
        if isinstance(value, dict):
            value = name_some((f"{name} {_text(one)}" for name, one in value.items()), 40)
        yield f"  {key.replace('_', ' ')}: {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, list):
        return name_some((one["file"] if isinstance(one, dict) else one for one in value), 12) or "none"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
