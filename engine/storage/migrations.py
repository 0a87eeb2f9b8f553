"""Bringing the manifest of an earlier format version up to date, in memory. The folder is never written to.

Tables need no migration: what an earlier version did not store is absent, and is read as unknown.
"""

from collections.abc import Callable
from typing import Any

type Manifest = dict[str, Any]


def _layout_from_version_1(layout: Manifest) -> Manifest:
    """Version 1 had one layout of mutations, whose settings are now those of three blocks."""
    if "genome" not in layout:  # the probes of methylation
        return layout
    blocks = {
        "Bins": {"size": layout["bin_size"], "sex_chromosomes": layout["sex_bins"]},
        "Spectrum": {"channels": layout["channels"]},
        "Drivers": {"regions": layout["regions"], "hotspots": layout["hotspots"]},
    }
    return {"genome": layout["genome"], "blocks": [{"class": name, "settings": own} for name, own in blocks.items()]}


def _from_version_1(manifest: Manifest) -> Manifest:
    if "model" in manifest:
        return {
            **manifest,
            "model": {**manifest["model"], "layout": _layout_from_version_1(manifest["model"]["layout"])},
        }
    return {**manifest, "layout": _layout_from_version_1(manifest["layout"])} if "layout" in manifest else manifest


_TO_THE_NEXT: dict[int, Callable[[Manifest], Manifest]] = {1: _from_version_1}
FORMAT_VERSION = len(_TO_THE_NEXT) + 1


def migrated(manifest: Manifest) -> Manifest:
    """The manifest as the present version would have it. Its `version` stays that of the folder."""
    for version in range(manifest["version"], FORMAT_VERSION):
        manifest = _TO_THE_NEXT[version](manifest)
    return manifest
