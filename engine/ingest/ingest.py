"""From the user's files to a cohort."""

from collections.abc import Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain as join
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.blocks.bins import DEFAULT_BIN_SIZE
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import known_build
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import open_reference
from oncorigin.engine.ingest.assemble import Assembly
from oncorigin.engine.ingest.collect import Collected
from oncorigin.engine.ingest.inputs import CALLS, SPECTRA, Recognised, list_inputs, recognise_all
from oncorigin.engine.io.naming import Found, name_samples
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.sheet import Sheet, read_sheet
from oncorigin.engine.runtime import log, thread_count
from oncorigin.engine.variants.readers.source import ReadOptions
from oncorigin.engine.variants.spectra.tables import parse_spectra


def ingest(
    inputs: Any = None,
    output: PathLike | None = None,
    *,
    samples: Any = None,
    build: str | None = None,
    reference: PathLike | None = None,
    chain: PathLike | None = None,
    tumour_column: str | None = None,
    all_samples: bool = False,
    sample_column: str | None = None,
    label_column: str | None = None,
    donor_column: str | None = None,
    split_multi_base: bool = True,
    bin_size: int = DEFAULT_BIN_SIZE,
    sex_bins: bool = False,
    genes: PathLike | None = None,
    probes: PathLike | None = None,
    manifest: PathLike | None = None,
    values: str = "beta",
    min_depth: int = 1,
    skip_bad_files: bool = False,
    threads: int | None = None,
    force: bool = False,
) -> Cohort:
    """Make a cohort from mutation calls, spectra or methylation values, and store it if `output` is given.

    `inputs` is a file, a folder, a polars or pyarrow table, or a list of them; `samples` is a sheet, as a
    file or a table. The other arguments are the options of `oncorigin ingest`.
    """
    other_files = [samples, genes, probes, manifest, reference, chain]
    destination = Output(output, "ingest", force, (inputs, other_files))
    if tumour_column and all_samples:
        raise InputError("give --tumour-column or --all-samples, not both")
    threads, genome = thread_count(threads), known_build(build) if build else None
    sheet = read_sheet(samples, label_column, donor_column)
    in_calls = {"cancer_type": label_column, "donor": donor_column}
    in_calls = {role: None if role in sheet.columns else column for role, column in in_calls.items()}
    options = ReadOptions(tumour_column, all_samples, sample_column, in_calls["cancer_type"], in_calls["donor"])
    notes: dict[str, Any] = {}

    def skip(name: str, error: InputError) -> None:
        if not skip_bad_files:
            raise error
        log.warning("Skipped %s", error)
        notes.setdefault("skipped_files", []).append({"file": name, "cause": str(error)})

    listed = list_inputs(inputs, sheet, other_files)
    destination = replace(destination, reads=(list(listed), other_files))
    with closing(recognise_all(listed, options, sheet, skip)) as stream:
        if not (first := next(stream, None)):
            raise InputError("none of the input files could be read")
        recognised = join([first], stream)
        if sample_column and first[0] != CALLS:
            raise InputError(f"{first[1]}: --sample-column is for tables of calls; here, name that column `sample`")
        cohort: Cohort
        if first[0] == CALLS:
            with open_reference(reference) if reference else nullcontext() as sequence:
                if sequence and genome and sequence.genome != genome and not chain:
                    raise InputError(
                        f"{reference}: its lengths are those of {sequence.genome.name}, but --build says {genome.name}"
                    )
                lifter = Chain(chain) if chain else None
                calls = Collected(split_multi_base, skip)
                calls.read((source for *_, source in recognised), threads)
                assembly = Assembly(calls, sheet, genome, sequence, lifter, threads)
                cohort = assembly.cohort(
                    partial(Layout.standard, bin_size=bin_size, sex_bins=sex_bins, genes=genes), notes
                )
        elif first[0] == SPECTRA:
            cohort = _spectrum_cohort(recognised, sheet, notes)
        else:
            from oncorigin.engine.methylation.assemble import assemble
            from oncorigin.engine.methylation.source import value_options

            settings = value_options(probes, manifest, values, min_depth, genome)
            cohort = assemble(recognised, sheet, settings, skip, notes, output)
    for role, column in in_calls.items():
        if column and role not in cohort.sheet.column_names:
            raise InputError(f"neither the sheet nor the data has a column {column!r}")
    return cohort.stored_at(destination)


def _spectrum_cohort(recognised: Iterable[Recognised], sheet: Sheet, notes: dict[str, Any]) -> MutationCohort:
    found, counts = [], []
    for _, source, path, rows in recognised:
        spectra = parse_spectra(rows)
        found += [Found(source, path, name) for name in spectra.samples]
        counts.append(spectra.counts)
    if not found:
        raise InputError(f"{source}: has no samples")
    names = name_samples(found, sheet, can_merge=False)
    order = sorted(range(len(names)), key=names.__getitem__)
    notes.update(sheet.compare(names))
    return MutationCohort.from_spectra(sheet.table_for(sorted(names), {}), np.concatenate(counts)[order], notes)
