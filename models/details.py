"""What a model's manifest says about it, and how the details of earlier format versions become today's."""

import math
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

from oncorigin.models.evaluation.metrics import SizeRow, share_interval
from oncorigin.models.inference.track_record import TrackRecord

type Json = dict[str, Any]


class ModelDetails(TypedDict):
    kind: str  # the modality
    layout: Json
    types: list[str]
    tissues: list[str]  # of each type; "" where the training sheet gave none
    extra_outputs: list[str]  # the network's outputs after the types
    covariates: list[str]  # as `--covariates` names them
    covariate_columns: list[str]
    label_column: str  # of the sheet
    trained_on: list[int]  # samples of each type
    shape: Mapping[str, object]  # what the network is built from
    recipe: str
    settings: Json
    seed: int
    split: str | None  # the sheet's column, if it gave the split
    validation_accuracy: float
    calibration: Json
    limits: Json
    reliability: list[SizeRow]
    track_record: NotRequired[TrackRecord]  # of a ready model


def _with_interval(row: Json) -> Json:
    """Version 1 did not count the donors with a call. The calls' share of all donors is a cautious guess."""
    donors, precision = math.ceil(row["called"] * row["donors"]), row["call_precision"]
    low, high = (None, None) if precision is None else share_interval(precision, donors)
    counts = {"calls": round(row["called"] * row["draws"]), "called_donors": donors}
    return {**row, **counts, "call_precision_low": low, "call_precision_high": high}


def migrated(stored: Json) -> ModelDetails:
    """Fill in what format version 1 did not store."""
    if "domain" not in stored:
        return cast(ModelDetails, stored)
    details = dict(stored)
    details["limits"] = details.pop("domain")
    details["tissues"] = [""] * len(details["types"])
    details |= {"extra_outputs": [], "covariates": [], "covariate_columns": [], "label_column": "cancer_type"}
    details["reliability"] = [_with_interval(row) for row in details["reliability"]]
    return cast(ModelDetails, details)
