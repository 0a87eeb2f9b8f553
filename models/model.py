"""A trained model: its network, calibration and limits, and how it is stored."""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_numpy
from oncorigin.engine.cohorts.base import Cohort, cohort_class
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.storage import folders
from oncorigin.models.covariates import aligned_covariates
from oncorigin.models.details import ModelDetails, migrated
from oncorigin.models.evaluation.metrics import SizeRow
from oncorigin.models.explain.columns import Columns
from oncorigin.models.guards.kinds import tissue_of_output
from oncorigin.models.inference.limits import Limits
from oncorigin.models.inference.ready import READY_FOLDER, is_ready_name, on_build, ready_folder
from oncorigin.models.inference.track_record import TrackRecord
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.seen import has_seen

if TYPE_CHECKING:
    import polars as pl

    from oncorigin.models.devices import Device
    from oncorigin.models.inference.calibration import Calibration
    from oncorigin.models.inference.scoring import Scorer
    from oncorigin.models.networks.base import Network
    from oncorigin.models.networks.own import Constructor


class Model:
    """Make one with `oncorigin.train`, and use it with `oncorigin.predict`, `evaluate` and `explain`."""

    def __init__(
        self,
        details: ModelDetails,
        tables: Mapping[str, pa.Table],
        path: Path | None = None,
        constructor: Constructor | None = None,
    ) -> None:
        self.details, self.tables, self.path, self.constructor = details, tables, path, constructor
        self.kind = details["kind"]
        self.modality = MODALITIES[self.kind]
        self.types = details["types"]
        self.layout = cohort_class(self.kind).layout_class.from_json(details["layout"])
        self.limits = Limits(**details["limits"])

    @classmethod
    def load(cls, path: PathLike, network: Constructor | None = None) -> Model:
        """Open a stored model, or a ready-trained one by its name.

        Parameters
        ----------
        path
            The model's folder, or a name such as `exome` or `spectrum`.
        network
            For a model with a network of your own, the same constructor that `train` got. A model stores weights,
            never code.

        >>> len(Model.load("spectrum").types)
        24
        """
        stored = folders.Stored(ready_folder(str(path)) if is_ready_name(path) else path, "model")
        details = migrated(stored.manifest["model"])
        if is_ready_name(path):
            details["layout"] = on_build(details["layout"], str(path))
        model = cls(details, dict(stored), stored.path, network)
        if network is not None:
            _ = model.network  # a wrong constructor is refused at once
        return model

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Store the model in a new folder. `force` replaces an earlier model there."""
        self.write(Output(path, "train", force))

    def write(self, output: Output) -> None:
        folders.save(output, "model", {"model": self.details}, self.tables)

    def __repr__(self) -> str:
        return f"<Model of {len(self.types)} types: {self.kind}, {self.details['recipe']} recipe>"

    @cached_property
    def network(self) -> Network:
        """The trained network, set for prediction. Your own module is its `module`."""
        from oncorigin.models.networks.weights import set_weights

        network = self._untrained(self.details["shape"])
        set_weights(network, folders.unpack_arrays(self.tables["weights"]))
        network.eval()
        if "trial" in self.tables:
            stored = to_numpy(self.tables["trial"], "scores")
            if not np.allclose(self.trial_scores(network), stored, rtol=1e-3, atol=1e-3, equal_nan=True):
                raise InputError(f"{self.path}: the network is not the one that was trained: it gives other answers")
        return network

    def trial_scores(self, network: Network) -> np.ndarray:
        """Its answers to some made-up rows. They show a change in a user's code that the weights' shapes do not."""
        from oncorigin.models.inference.scoring import log_probabilities

        typical = np.pad(self.typical[:4], ((0, 0), (0, len(self.details["covariate_columns"]))), constant_values=1)
        return log_probabilities(network, np.vstack([typical, typical / 100]), np.zeros(2 * len(typical)))

    def _untrained(self, shape: Mapping[str, object]) -> Network:
        from oncorigin.models.networks.adapted import ADAPTED, AdaptedNetwork, AdaptedShape
        from oncorigin.models.networks.catalogue import build_network
        from oncorigin.models.networks.own import OWN, OwnShape, build_own_network

        if shape["network"] == ADAPTED:
            adapted = cast(AdaptedShape, shape)
            return AdaptedNetwork(self._untrained(adapted["base"]), adapted)
        if shape["network"] != OWN:
            if self.constructor:
                raise InputError(f"{self.path}: has one of oncorigin's networks, so it takes no `network`")
            return build_network(shape)
        if not self.constructor:
            raise InputError(
                f"{self.path}: has a network of its trainer's own, whose code is not stored; "
                "open it in Python with `oncorigin.Model.load(path, network=...)`"
            )
        return build_own_network(self.constructor, cast(OwnShape, shape), self.details["seed"])

    def scorer(self, matched: Cohort, device: Device | None = None) -> Scorer:
        """For draws of a cohort that is in this model's layout."""
        from oncorigin.models.inference.scoring import Scorer

        covariates = aligned_covariates(matched, self.details["covariates"], self.details["covariate_columns"])
        return Scorer(self.network, self.layout, len(self.types), covariates, device)

    @property
    def tissues(self) -> list[str]:
        """The tissue of each type; the type itself where the training sheet gave none."""
        return [tissue or name for tissue, name in zip(self.details["tissues"], self.types, strict=True)]

    @property
    def answer_tissues(self) -> list[str]:
        """`tissues`, and then those that the model knows only as tissues, with no type."""
        return [*self.tissues, *filter(None, map(tissue_of_output, self.details["extra_outputs"]))]

    @property
    def name(self) -> str:
        """A ready model's name without the build, or the name of the model's folder; "" if it is not stored."""
        if self.path is None:
            return ""
        return self.path.name.partition("-")[0] if self.path.parent == READY_FOLDER else self.path.resolve().name

    @property
    def track_record(self) -> TrackRecord | None:
        """How a ready model's calls fared on patients that it never saw. `track_record.tally_of` sums it up."""
        return self.details.get("track_record")

    @cached_property
    def columns(self) -> Columns:
        """What attributions are shown on."""
        return self.modality.columns(self.layout).with_covariates(self.details["covariate_columns"])

    @property
    def history(self) -> pl.DataFrame:
        """A row for each training `step`: its `loss`, and where checked `validation_loss` and `validation_accuracy`."""
        import polars as pl

        if "history" not in self.tables:
            raise InputError("the model was stored without its history")
        return pl.DataFrame(self.tables["history"]).fill_nan(None)

    @cached_property
    def calibration(self) -> Calibration:
        from oncorigin.models.inference.calibration import Calibration

        return Calibration(**self.details["calibration"])

    @property
    def typical(self) -> np.ndarray:
        """(types, features): the training samples' mean beta, or their counts for each 1,000 SNVs."""
        return to_numpy(self.tables["typical"], "mean").astype(np.float32)

    def check_kind(self, cohort: Cohort) -> None:
        if cohort.kind != self.kind:
            raise InputError(f"the model reads {self.kind}, and the data is {cohort.kind}")

    def matched(self, cohort: Cohort, threads: int | None = None) -> Cohort:
        """The cohort in this model's layout, or an error that names the difference."""
        self.check_kind(cohort)
        return cohort.matching(self.layout, threads)

    def sets(self, probabilities: np.ndarray, sizes: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """The 90% conformal sets."""
        return self.calibration.sets(probabilities, self.modality.rates_for_sets(self.layout, sizes, rate))

    def unlike_training(self, cohort: Cohort, matched: Cohort, threads: int | None = None) -> np.ndarray:
        """For each sample, why no draw of it can be called; "" if there is no such reason."""
        return self.modality.unlike_training(self.limits, cohort, matched, self.typical, threads)

    def has_seen(self, cohort: Cohort) -> np.ndarray:
        """Which samples of a matched cohort are from a donor that trained or validated the model, by any name."""
        return has_seen(self.tables, cohort)

    def reliability_at(self, size: int) -> SizeRow | None:
        """How the model did on held-out draws of about this many SNVs or probes."""
        return next((row for row in self.details["reliability"] if row["from"] <= size <= row["to"]), None)

    def info(self) -> dict[str, Any]:
        """What `oncorigin info --json` prints."""
        details: Mapping[str, object] = self.details
        shown = ("recipe", "covariates", "settings", "seed", "split", "validation_accuracy", "reliability")
        return {
            "kind": self.kind,
            **self.layout.describe(),
            "features": self.layout.width,
            "cancer_types": dict(zip(self.types, self.details["trained_on"], strict=True)),
            **{name: details[name] for name in shown},
            "domain": asdict(self.limits),
            "samples": self.tables["samples"].select(["sample", "donor", "part"]).to_pylist(),
        }


def as_model(model: Model | PathLike, cohort: Cohort | None = None) -> Model:
    """A ready model's name stands for its weights on the cohort's own build."""
    if isinstance(model, Model):
        return model
    with_build = f"{model}-{cohort.layout.describe().get('build')}" if cohort else ""
    return Model.load(with_build if is_ready_name(model) and is_ready_name(with_build) else model)
