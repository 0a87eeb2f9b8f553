"""A trained model: its network, calibration and limits, and how it is stored."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_numpy
from oncorigin.engine.cohorts.base import Cohort, cohort_class, donor_in_name
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.storage import folders
from oncorigin.models.inference.domain import Domain

if TYPE_CHECKING:
    from oncorigin.models.inference.calibration import Calibration
    from oncorigin.models.networks.layers import Network

READY_FOLDER = Path(__file__).parent / "ready"
READY = {
    "exome": "exome-GRCh37",
    "exome-GRCh37": "exome-GRCh37",
    "exome-GRCh38": "exome-GRCh38",
    "spectrum": "spectrum",
}


def is_ready_name(name: object) -> bool:
    """A stored folder of the same name comes first."""
    return isinstance(name, str) and name in READY and not folders.is_stored(name)


class Model:
    """Make one with `oncorigin.train`, and use it with `oncorigin.predict`, `evaluate` and `explain`."""

    def __init__(self, details: Mapping[str, Any], tables: Mapping[str, pa.Table], path: Path | None = None) -> None:
        self.details, self.tables, self.path = details, tables, path
        self.kind: str = details["kind"]
        self.types: list[str] = details["types"]
        self.layout = cohort_class(self.kind).layout_class.from_json(details["layout"])
        self.domain = Domain(**details["domain"])

    @classmethod
    def load(cls, path: PathLike) -> Model:
        """Open a stored model, or a ready-trained one by its name: `exome` or `spectrum`."""
        stored = folders.Stored(READY_FOLDER / READY[str(path)] if is_ready_name(path) else path, "model")
        return cls(stored.manifest["model"], dict(stored), stored.path)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        self.write(Output(path, "train", force))

    def write(self, output: Output) -> None:
        folders.save(output, "model", {"model": self.details}, self.tables)

    def __repr__(self) -> str:
        return f"<Model of {len(self.types)} types: {self.kind}, {self.details['recipe']} recipe>"

    @cached_property
    def network(self) -> Network:
        from oncorigin.models.networks.layers import set_weights
        from oncorigin.models.networks.networks import build_network

        network = build_network(self.details["shape"])
        set_weights(network, folders.unpack_arrays(self.tables["weights"]))
        return network

    @cached_property
    def calibration(self) -> Calibration:
        from oncorigin.models.inference.calibration import Calibration

        return Calibration(**self.details["calibration"])

    @property
    def typical(self) -> np.ndarray:
        """(types, features): the training samples' mean beta, or their counts for each 1,000 SNVs."""
        return to_numpy(self.tables["typical"], "mean").astype(np.float32)

    def matched(self, cohort: Cohort, threads: int | None = None) -> Cohort:
        """The cohort in this model's layout, or an error that names the difference."""
        if cohort.kind != self.kind:
            raise InputError(f"the model reads {self.kind}, and the data is {cohort.kind}")
        return cohort.matching(self.layout, threads)

    def sets(self, probabilities: np.ndarray, sizes: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """The 90% conformal sets. A methylation sample's rate is plain from its number of probes."""
        return self.calibration.sets(probabilities, rate if self.kind == "mutations" else sizes / self.layout.width)

    def unlike_training(self, cohort: Cohort, matched: Cohort, threads: int | None = None) -> np.ndarray:
        """For each sample, why no draw of it can be called; "" if there is no such reason."""
        return self.domain.wrong_kind(cohort, matched, self.typical, threads)

    def has_seen(self, cohort: Cohort) -> np.ndarray:
        """Which samples of a matched cohort are from a donor that trained or validated the model, by any name."""
        known = self.tables["samples"]
        used = np.isin(known["part"].to_numpy(), ["train", "validation"])
        names = {name.casefold() for column in ("sample", "donor") for name in known[column].to_numpy()[used]}
        seen = np.array(
            [
                not names.isdisjoint(map(str.casefold, pair))
                for pair in zip(cohort.samples, cohort.donors, map(donor_in_name, cohort.samples), strict=True)
            ]
        )
        seen |= cohort.copies_of(known["signature"].to_numpy()[used])
        donors = set(cohort.donors[seen])
        return np.array([donor in donors for donor in cohort.donors])

    def reliability_at(self, size: int) -> dict[str, Any] | None:
        """How the model did on held-out draws of about this many SNVs or probes."""
        return next((row for row in self.details["reliability"] if row["from"] <= size <= row["to"]), None)

    def info(self) -> dict[str, Any]:
        """What `oncorigin info --json` prints."""
        shown = ("recipe", "settings", "seed", "split", "validation_accuracy", "reliability")
        return {
            "kind": self.kind,
            **self.layout.describe(),
            "features": self.layout.width,
            "cancer_types": dict(zip(self.types, self.details["trained_on"], strict=True)),
            **{name: self.details[name] for name in shown},
            "domain": asdict(self.domain),
            "samples": self.tables["samples"].select(["sample", "donor", "part"]).to_pylist(),
        }


def as_model(model: Model | PathLike, cohort: Cohort | None = None) -> Model:
    """`exome` stands for the weights on the cohort's own build."""
    if isinstance(model, Model):
        return model
    on_build = f"{model}-{cohort.layout.describe().get('build')}" if cohort else ""
    return Model.load(on_build if is_ready_name(model) and is_ready_name(on_build) else model)
