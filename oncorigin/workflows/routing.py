"""From what a user gives `predict` or `explain` to groups of samples, each with the model that reads it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Flags, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError, name_some, refuse_given
from oncorigin.engine.genome.assays import UNKNOWN
from oncorigin.engine.genome.builds import known_build
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.sheet.values import spell_age, spell_sex
from oncorigin.engine.runtime import log
from oncorigin.engine.storage.folders import is_stored
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model, as_model

AUTO = "auto"
type Options = Mapping[str, object]


class Group(NamedTuple):
    """Samples of one kind and build, and their model."""

    model: Model
    cohort: Cohort
    matched: Cohort  # the same samples, in the model's layout
    files: Texts  # each sample's, or the stored cohort's folder; "" for data in memory
    recognised: Flags  # whose assay was told from its variants, and not declared


def _build(holder: Cohort | Model) -> str:
    return str(holder.layout.describe().get("build") or "")


def _stored_cohort(inputs: object) -> Cohort | None:
    items = inputs if isinstance(inputs, list | tuple) else [inputs]
    stored = [
        item for item in items if isinstance(item, Cohort) or (isinstance(item, str | os.PathLike) and is_stored(item))
    ]
    if stored and len(items) > 1:
        raise InputError("give one stored cohort, or any number of files, but not both")
    return None if not stored else stored[0] if isinstance(stored[0], Cohort) else Cohort.load(stored[0])


def _with_options(cohort: Cohort, reading: Options) -> Cohort:
    """A stored cohort, with those options of `ingest` that need no file to be read again."""
    others = dict(reading)
    build, assay, copy_number = (others.pop(name, None) for name in ("build", "assay", "copy_number"))
    refuse_given("files; a stored cohort is already read", **others)
    if build and _build(cohort) not in (known_build(str(build)).name, ""):
        raise InputError(f"the cohort is on {_build(cohort)}, but --build says {build}")
    MODALITIES[cohort.kind].refuse_options(assay=assay, copy_number=copy_number)
    if copy_number is not None:
        from oncorigin.engine.variants.copy_number import read_copy_number

        cohort = cohort.with_copy_number(read_copy_number(copy_number, cohort.layout.genome, cohort.samples))
    return cohort if assay is None else cohort.with_assays(assay)  # type: ignore[attr-defined]


def _read_files(model: Model | None, inputs: object, reading: Options) -> list[tuple[Cohort, Texts]]:
    """A cohort for each kind of data and each build, with its samples' files. `model` is None for `auto`."""
    from oncorigin.engine.ingest.apart import ingest_apart

    model = model or Model.load("methylation")  # the only ready model that asks anything of the reader
    options = {**model.modality.reading_options(model.layout), **reading}
    parts = ingest_apart(inputs, **options)
    return [(cohort, np.array([files.get(name, "") for name in cohort.samples], object)) for cohort, files in parts]


def _spelled_facts(sex: str | None, age: float | str | None) -> dict[str, str]:
    """As a sheet would hold them. One that is given as unknown is left out."""
    facts = {}
    for name, given, spell in (("sex", sex, spell_sex), ("age", age, spell_age)):
        try:
            facts[name] = "" if given is None else spell(str(given).strip())
        except ValueError as error:
            raise InputError(f"--{name} is {given!r}, which is not {error}") from None
    return {name: value for name, value in facts.items() if value}


def _with_facts(cohort: Cohort, facts: Mapping[str, str]) -> Cohort:
    """`facts` fill the empty cells of the sheet's columns."""
    for name, value in facts.items():
        cells = cohort.column_or(name, value)
        if differing := [sample for sample, cell in zip(cohort.samples, cells, strict=True) if cell != value]:
            log.warning("The sheet's %s is used, and not --%s, for %s", name, name, name_some(differing, 3))
        cohort = cohort.with_columns(**{name: cells})
    return cohort


def _by_ready_model(cohort: Cohort, files: Texts) -> Iterator[tuple[Model, Cohort, Texts, Flags]]:
    undeclared = np.array([assay.name == UNKNOWN for assay in cohort.assays])
    cohort, names = MODALITIES[cohort.kind].ready_models(cohort, files)
    for name in sorted(set(names)):
        own = names == name
        yield as_model(name, cohort), cohort if own.all() else cohort.subset(own), files[own], undeclared[own]


def _refuse_idle(models: list[Model], **options: object) -> None:
    """Each option is named after a covariate, which one of the models must read."""
    read = {column.partition(":")[0] for model in models for column in model.details["covariate_columns"]}
    names = " or ".join(dict.fromkeys(f"`{model.name}`" if model.name else "this one" for model in models))
    for name in options.keys() - read:
        refuse_given(f"a model that reads it, and not for {names}", **{name: options[name]})


def route(
    model: Model | PathLike,
    inputs: object,
    reading: Options,
    sex: str | None = None,
    age: float | str | None = None,
    threads: int | None = None,
) -> list[Group]:
    """Read a stored cohort, or files with the options `reading`. With `auto`, each sample gets its own ready model.

    `sex` and `age` are for the samples whose sheet gives none.
    """
    named = None if model == AUTO and not is_stored(AUTO) else as_model(model)
    facts = _spelled_facts(sex, age)
    reading = {name: value for name, value in reading.items() if value is not None}
    if (stored := _stored_cohort(inputs)) is None:
        parts = _read_files(named, inputs, {**reading, "threads": threads})
    else:
        parts = [(_with_options(stored, reading), np.full(len(stored), str(stored.path or ""), object))]

    chosen = list[tuple[Model, Cohort, Texts, Flags]]()
    for cohort, files in parts:
        cohort = _with_facts(cohort, facts)
        if named is None:
            chosen += _by_ready_model(cohort, files)
        else:
            own = named if _build(cohort) == _build(named) else as_model(model, cohort)
            chosen.append((own, cohort, files, np.zeros(len(files), bool)))
    groups = []
    for own, cohort, files, recognised in chosen:
        own.check_kind(cohort)
        if stored is None or named is None:  # then the user never chose the cohort's bins and genes for this model
            matched = own.modality.counted_for(own.layout, cohort, threads)
        else:
            matched = own.matched(cohort, threads)
        groups.append(Group(own, cohort, matched, files, recognised))
    _refuse_idle([group.model for group in groups], age=age, copy_number=reading.get("copy_number"))
    return groups


def only_group(groups: Sequence[Group]) -> Group:
    """For a result that has one model's columns, such as a table of attributions."""
    needs = {f"{group.model.name} {_build(group.model)}".strip(): group.cohort.samples for group in groups}
    if len(needs) > 1:
        listed = "; ".join(f"{name_some(samples, 2)}: {model}" for model, samples in needs.items())
        raise InputError(f"the samples need different models or builds ({listed}); give one model's samples at a time")
    if len(groups) == 1:
        return groups[0]
    cohort = Cohort.union([group.matched for group in groups])
    order = np.argsort(np.array([sample for group in groups for sample in group.cohort.samples], object))
    files, recognised = (np.concatenate(each)[order] for each in zip(*(group[3:] for group in groups), strict=True))
    return Group(groups[0].model, cohort, cohort, files, recognised)
