"""Reweighting a model's types by what else is known of the patient."""

import os
import re
from collections.abc import Mapping
from itertools import zip_longest

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError, check_choice, name_some
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.tables import read_rows
from oncorigin.engine.runtime import log
from oncorigin.models.model import Model

Prior = PathLike | Mapping[str, float]
_WEIGHT = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d*[.,]?\d+([eE][-+]?\d+)? ?%?")  # 1,250 could be either of two numbers
# The share of each type's patients who are female, by words in its name and by TCGA's codes.
_FEMALE_SHARES = {
    r"prost|testi[sc]|\b(prad|tgct|penis|penile|seminoma)\b": 0.0,
    r"ovar|\buter|cervi|endometri|vulva|vagin|fallopian|\b(ov|ucec|ucs|cesc)\b": 1.0,
    r"breast|\bbrca\b": 0.99,
}


def _read_prior(path: PathLike, types: list[str]) -> dict[str, float]:
    known = {name.casefold() for name in types}

    def type_column(cells: list[str]) -> list[int]:
        return [at for at, cell in enumerate(cells[:2]) if cell.casefold() in known and len(cells) > 1]

    with InputFile(path) as file:
        table = read_rows(file, type_column, "line with one of the model's types and its weight", headed=False)
    weights, column = dict[str, float](), type_column(table.header)[0]
    decimal_commas = any("," in row[1 - column] for row in table.rows)
    for at, row in enumerate(table.rows):
        name, cell = row[column], row[1 - column]
        if not _WEIGHT.fullmatch(cell):
            raise table.error(at, f"the weight of {name} is {cell!r}, not a plain number such as 0.25 or 1250")
        if decimal_commas and "." in cell:
            raise table.error(at, f"the weight of {name}, {cell!r}, is ambiguous among others with decimal commas")
        weight = float(cell.removesuffix("%").replace(",", ".")) / (100 if "%" in cell else 1)
        if weights.setdefault(name.casefold() if name.casefold() in known else name, weight) != weight:
            raise table.error(at, f"{name} has another weight further up")
    return weights


def _prior_shares(prior: Prior, types: list[str]) -> np.ndarray:
    if not isinstance(prior, str | os.PathLike | Mapping):
        raise InputError("a prior must be `uniform`, a file, or a dictionary of types and weights")
    if prior == "uniform":
        return np.ones(len(types))
    where, given = ("the prior", prior) if isinstance(prior, Mapping) else (prior, _read_prior(prior, types))
    weights = {name.casefold(): weight for name, weight in given.items()}
    if unknown := [name for name in given if name.casefold() not in {name.casefold() for name in types}]:
        raise InputError(f"{where}: the model has no type {name_some(unknown)}")
    if missing := [name for name in types if name.casefold() not in weights]:
        raise InputError(f"{where}: has no weight for {name_some(missing)}; give 0 to rule a type out")
    shares = np.array([weights[name.casefold()] for name in types], float)
    if not (shares >= 0).all() or not np.isfinite(shares).all():
        raise InputError(f"{where}: weights must be finite and not negative")
    return shares


def _sex_weights(model: Model, sex: str) -> Floats:
    is_female = check_choice("the sex", sex, ("female", "male", "f", "m"))[0] == "f"
    answers = zip_longest(model.types, model.answer_tissues, fillvalue="")
    names = [f"{name} {tissue}".lower().replace("_", " ") for name, tissue in answers]
    female = np.array(
        [next((share for words, share in _FEMALE_SHARES.items() if re.search(words, name)), 0.5) for name in names]
    )
    weights = female if is_female else 1 - female
    # A network that reads the sex has already weighed it, but only a zero is certain.
    return (weights > 0).astype(float) if "sex" in model.details["covariates"] else weights


def type_weights(model: Model, sex: str | None, prior: Prior | None) -> Floats:
    """What to multiply the probabilities by: a weight for each of `model.answer_tissues`.

    A prior replaces the types' shares in training. It leaves the share of a tissue without a type as it is.
    """
    weights, types = np.ones(len(model.answer_tissues)), len(model.types)
    if prior is not None:
        trained = np.array(model.details["settings"].get("answer_shares", model.details["trained_on"]), float)[:types]
        given = _prior_shares(prior, model.types)
        weights[:types] = given / (given.sum() or 1) * trained.sum() / np.where(trained > 0, trained, trained.mean())
    if sex is not None:
        bears_on = np.array(model.types)[(_sex_weights(model, "f") != _sex_weights(model, "m"))[:types]]
        log.info("Types that the sex bears on: %s", name_some(bears_on) or "none")
        weights *= _sex_weights(model, sex)
    if not weights[:types].any():
        raise InputError("the prior and the sex together rule out every type")
    return weights


def sample_weights(model: Model, cohort: Cohort, sex: str | None, prior: Prior | None) -> Floats:
    """`type_weights` for each sample, by the sheet's `sex`. `sex` is for samples whose sheet gives none."""
    given = cohort.column("sex") if "sex" in cohort.sheet.column_names else [""] * len(cohort)
    weights = {own: type_weights(model, own or sex, prior) for own in sorted(set(given))}
    return np.array([weights[own] for own in given])
