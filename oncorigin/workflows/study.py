"""The papers' experiments on a cohort, as one command."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.executor import open_executor
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.resume import resumable
from oncorigin.engine.io.tsv import write_records
from oncorigin.engine.runtime import log
from oncorigin.models.details import Json
from oncorigin.models.devices import choose_devices
from oncorigin.models.evaluation.evaluator import subgroups
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.training.splits import TEST, Split, make_split
from oncorigin.reports.page import Page
from oncorigin.reports.study import add_study, result_rows
from oncorigin.workflows.evaluate import check_rates
from oncorigin.workflows.protocols import PRESETS, PROTOCOLS, Protocol

_SPLITS = 3


def _splits(cohort: Cohort, columns: Sequence[str] | None, seed: int, min_samples: int) -> dict[str, Split]:
    """The named columns, else the sheet's `split1`, `split2`, ..., else three stratified shuffle splits."""
    columns = [] if columns is None else np.array(columns, ndmin=1).tolist()
    columns = columns or [name for name in cohort.sheet.column_names if re.fullmatch(r"(?i)split_?\d*", name)]
    given = {column: make_split(cohort, column, seed, min_samples) for column in columns}
    splits = given or {f"shuffle{at + 1}": make_split(cohort, None, seed + at, min_samples) for at in range(_SPLITS)}
    for name, split in splits.items():
        if not len(split.rows(TEST)):
            raise InputError(f"the split {name} has no test samples")
    return splits


def _duration(seconds: float) -> str:
    size, unit = next(
        (size, unit)
        for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes"))
        if seconds > 2 * size or size == 60
    )
    return f"{max(seconds / size, 2):,.0f} {unit}"


def _extent(protocol: Protocol) -> str:
    """How much of the paper's protocol was run."""
    preset = protocol.preset
    search = "a search of each network's settings" if preset.calls else "no search"
    end = ": not the paper's whole protocol." if preset.name == "quick" else "."
    return f"This is the {preset.name} preset, with {search}{protocol.shortcuts}{end}"


def study(
    cohort: Cohort | PathLike,
    output: PathLike,
    *,
    preset: str = "quick",
    splits: Sequence[str] | None = None,
    rates: Sequence[float] | None = None,
    min_samples: int = 30,
    calls: int | None = None,
    subgroup: str | None = None,
    outside: Cohort | PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
    threads: int | None = None,
    force: bool = False,
) -> list[Json]:
    """Write the report and return the rows of `results.tsv`. A stopped study resumes.

    The other arguments are the options of `oncorigin study`.
    """
    destination = Output(output, "study", force, (cohort, outside))
    cohort, seed, chosen = as_cohort(cohort), check_seed(seed), PRESETS[check_choice("the preset", preset, PRESETS)]
    chosen = chosen if calls is None else replace(chosen, calls=check_whole("calls", calls, 0, 10_000))
    other, levels = None if outside is None else as_cohort(outside), tuple(sorted(check_rates(rates, cohort.kind)))
    subgroups(cohort, cohort.indices(), subgroup)
    if other is not None and not set(map(str.casefold, other.labels)) & set(map(str.casefold, cohort.labels)) - {""}:
        raise InputError("no sample of the outside cohort has a type that the study's has")
    if other is not None and (other.kind != cohort.kind or not other.matching(cohort.layout).sizes.any()):
        raise InputError(f"the outside cohort has none of the {cohort.unit} that the study's has")
    if scheduler is None:  # else the device is the workers'
        choose_devices(device, threads)
    modality = MODALITIES[cohort.kind]
    protocol = PROTOCOLS[modality.paper](
        cohort, _splits(cohort, splits, seed, min_samples), chosen, levels, seed, device, subgroup, other
    )
    if chosen.calls:
        fits, seconds = protocol.estimate()
        log.info(
            "This study has %s fits: roughly %s on one worker. It resumes if stopped.", f"{fits:,}", _duration(seconds)
        )
    job = [cohort.fingerprint, asdict(chosen), seed, subgroup, other and other.fingerprint, levels, splits, min_samples]
    with resumable(output, job) as work, open_executor(scheduler, threads) as pool:
        done = protocol.run(pool, work)
        with destination.writing() as folder:
            write_records(folder / "results.tsv", rows := result_rows(done))
            page = Page(f"Study of {modality.title}", folder)
            add_study(page, done, protocol.featured, _extent(protocol))
            page.write()
    return rows
