"""Samples that are unlike the others of their type."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.models.modalities.overview import Overview

LEAST_PEERS = 5
FAR = 4  # robust standard deviations
LEAST_FOLD = 5
LEAST_DISTANCE = 0.3  # 1 - cosine
LEAST_EXCESS = 0.25  # in the share of records dropped


class Finding(NamedTuple):
    row: int
    kind: str
    text: str
    weight: float  # orders the findings of one kind


def rows_by(names: Texts) -> dict[str, Integers]:
    """Each name's rows, in order of name."""
    distinct, codes = np.unique(names, return_inverse=True)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(distinct.tolist(), rows, strict=True))


def directions(points: Floats) -> Floats:
    return points / np.linalg.norm(points, axis=-1, keepdims=True).clip(1e-12)


def _far(values: np.ndarray, least: float) -> Flags:
    """Far from the median, both for the spread of the values and in itself."""
    gaps = abs(values - np.median(values))
    return (gaps > max(FAR * 1.4826 * float(np.median(gaps)), least)) & (len(values) >= LEAST_PEERS)


def odd_sizes(sizes: Integers, peers: Mapping[str, Integers], unit: str) -> Iterator[Finding]:
    for everyone in peers.values():
        if not len(rows := everyone[sizes[everyone] > 0]):
            continue
        usual = float(np.median(sizes[rows]))
        for row in rows[_far(np.log(sizes[rows]), np.log(LEAST_FOLD))].tolist():
            fold = sizes[row] / usual
            text = f"{sizes[row]:,}, against a median of {usual:,.0f}"
            yield Finding(row, f"{'many' if fold > 1 else 'few'} {unit}", text, abs(np.log(fold)))


def odd_profiles(overview: Overview, types: Mapping[str, Integers]) -> Iterator[Finding]:
    """A sample is set against its type's mean direction. If another type fits it, its label may be wrong."""
    points = directions(overview.points)
    telling = {name: own for name, rows in types.items() if len(own := rows[overview.telling[rows]]) >= LEAST_PEERS}
    centres = np.array([directions(points[rows].mean(axis=0)) for rows in telling.values()])
    for at, rows in enumerate(telling.values()):
        likeness = points[rows] @ centres.T
        own = likeness[:, at]
        for odd in np.flatnonzero(_far(own, 0) & (own < min(np.median(own), 1 - LEAST_DISTANCE))).tolist():
            text, best = f"likeness {own[odd]:.2f}, against a median of {np.median(own):.2f}", likeness[odd].argmax()
            if likeness[odd, best] > own[odd] + LEAST_DISTANCE:
                text += f"; {likeness[odd, best]:.2f} to {list(telling)[best]}"
            yield Finding(int(rows[odd]), "an odd profile", text, -own[odd])


def odd_losses(overview: Overview) -> Iterator[Finding]:
    """Only among samples with enough records for a share to mean much."""
    rows = np.flatnonzero(overview.records >= 20)
    for reason, counts in overview.dropped.items() if len(rows) else ():
        shares = counts[rows] / overview.records[rows]
        for at in np.flatnonzero(_far(shares, LEAST_EXCESS) & (shares > np.median(shares))).tolist():
            text = f"{shares[at]:.0%} of its records as {reason}, against a median of {np.median(shares):.0%}"
            yield Finding(int(rows[at]), "many dropped records", text, shares[at])
