"""From the user's files to a cohort."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain as join

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, check_choice, refuse_given
from oncorigin.engine.features.blocks.bins import DEFAULT_BIN_SIZE
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.genome.builds import known_build
from oncorigin.engine.ingest import options as idle
from oncorigin.engine.ingest.inputs import as_list, list_inputs
from oncorigin.engine.ingest.reading import Reading
from oncorigin.engine.ingest.recognition import CALLS, FORMATS, SPECTRA, recognise_all
from oncorigin.engine.ingest.studies import open_study, studies_sheet
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.sheet import read_sheet
from oncorigin.engine.runtime import log, thread_count
from oncorigin.engine.variants.readers.source import ReadOptions


def ingest(
    inputs: object = None,
    output: PathLike | None = None,
    *,
    samples: object = None,
    build: str | None = None,
    reference: PathLike | None = None,
    chain: PathLike | None = None,
    format: str | None = None,
    filters: str | Iterable[str] | None = None,
    tumour_column: str | None = None,
    all_samples: bool = False,
    sample_column: str | None = None,
    label_column: str | None = None,
    donor_column: str | None = None,
    split_multi_base: bool = True,
    assay: Assay | PathLike | None = None,
    copy_number: object = None,
    blocks: Blocks | None = None,
    bin_size: int = DEFAULT_BIN_SIZE,
    sex_bins: bool = False,
    genes: PathLike | None = None,
    probes: PathLike | tuple[str, ...] | None = None,
    manifest: PathLike | None = None,
    values: str = "beta",
    min_depth: int = 1,
    skip_bad_files: bool = False,
    threads: int | None = None,
    force: bool = False,
) -> Cohort:
    """Make a cohort from mutation calls, spectra or methylation values, and store it if `output` is given.

    Parameters
    ----------
    inputs
        A file, a folder, a cBioPortal study, a polars or pyarrow table, or a list of them.
    samples
        A sample sheet, as a file or a table.
    format, filters
        The format, where it is not recognised; and the FILTER values to keep, in place of the caller's own.
    assay, copy_number
        The assay of the samples whose sheet gives none; and a matrix of arms or genes, or a SEG file.
    blocks
        The blocks of features: names, or objects of `oncorigin.blocks`. By default bins, spectrum and drivers.

    The other arguments are the options of `oncorigin ingest`. One that would do nothing for the input is refused.

    >>> calls = {"sample": ["a", "a"], "chrom": ["12", "17"], "pos": [25398284, 7577121], "ref": ["C", "G"]}
    >>> made = ingest(calls | {"alt": ["T", "-"]}, build="GRCh37", assay="IMPACT410")
    >>> made.samples, made.variants()["class"].to_list()
    (['a'], ['snv', 'deletion'])
    """
    given = idle.given_options(
        reference=reference, chain=chain, filters=filters, tumour_column=tumour_column, all_samples=all_samples,
        sample_column=sample_column, split_multi_base=split_multi_base, assay=assay, copy_number=copy_number,
        blocks=blocks, bin_size=None if bin_size == DEFAULT_BIN_SIZE else bin_size, sex_bins=sex_bins, genes=genes,
        probes=None if isinstance(probes, tuple) else probes,  # a tuple is a model's own, not the user's
        manifest=manifest, values=values, min_depth=min_depth,
    )  # fmt: skip
    if tumour_column and all_samples:
        raise InputError("give --tumour-column or --all-samples, not both")
    format, filters = format and check_choice("--format", format, FORMATS), idle.filter_values(filters)
    if filters and not {"pass", "."} & {value.lower() for value in filters}:
        log.warning("--filters does not list PASS, so the calls that passed are left out")
    items, other_files = (
        as_list(inputs),
        [samples, genes, probes, manifest, reference, chain, assay, *as_list(copy_number)],
    )
    destination = Output(output, "ingest", force, (items, other_files))

    studies = {
        at: study for at, item in enumerate(items) if format in (None, "cbioportal") and (study := open_study(item))
    }
    if format == "cbioportal" and len(studies) < max(len(items), 1):
        raise InputError(
            "--format cbioportal needs study folders, each with its mutations and its meta or clinical files"
        )
    items = [one for at, item in enumerate(items) for one in (studies[at].mutations if at in studies else [item])]
    if samples is None:
        sheet = studies_sheet(list(studies.values()), label_column, donor_column)
    else:
        sheet = read_sheet(samples, label_column, donor_column)
    other_files += set(sheet.column("assay").values())
    listed = list_inputs(items, sheet, other_files)
    destination = replace(destination, reads=(destination.reads, [one.data for one in listed], other_files))

    in_calls = {"cancer_type": label_column, "donor": donor_column}
    in_calls = {role: column for role, column in in_calls.items() if column and role not in sheet.columns}
    columns = tumour_column, all_samples, sample_column, in_calls.get("cancer_type"), in_calls.get("donor")
    options = ReadOptions(*columns, filters, None if studies else format)
    reading = Reading(sheet, known_build(build) if build else None, given, skip_bad_files, thread_count(threads))
    with closing(recognise_all(listed, options, sheet, reading.skip)) as stream:
        if not (first := next(stream, None)):
            raise InputError("none of the input files could be read")
        recognised = join([first], stream)
        cohort: Cohort
        if first.kind == CALLS:
            reading.refuse_all_but(idle.FOR_CALLS | idle.FOR_SOME_CALLS, first)
            layout = partial(Layout.standard, bin_size=bin_size, sex_bins=sex_bins, genes=genes)
            reading.expect(list(studies.values()), assay, listed)
            cohort = reading.calls(recognised, layout, reference, chain, split_multi_base)
        elif first.kind == SPECTRA:
            reading.refuse_all_but(idle.FOR_SPECTRA, first)
            cohort = reading.spectra(recognised)
        else:
            reading.refuse_all_but(idle.FOR_METHYLATION | idle.FOR_SOME_METHYLATION, first)
            cohort = reading.methylation(recognised, probes, manifest, values, min_depth, output)
    for role, column in in_calls.items():
        if role not in cohort.sheet.column_names:
            raise InputError(f"neither the sheet nor the data has a column {column!r}")
    if isinstance(cohort, MutationCohort):
        cohort = _with_more(cohort.with_assays(assay), copy_number, blocks, given, threads)
    return cohort.stored_at(destination)


def _with_more(
    cohort: MutationCohort, copy_number: object, blocks: Blocks | None, given: Sequence[str], threads: int | None
) -> MutationCohort:
    if copy_number is not None:
        from oncorigin.engine.variants.copy_number import read_copy_number

        cohort = cohort.with_copy_number(read_copy_number(copy_number, cohort.layout.genome, cohort.samples))
    if blocks is not None:
        cohort = cohort.with_blocks(blocks, threads)
        for block, options in (("bins", ("bin_size", "sex_bins")), ("drivers", ("genes",))):
            if not cohort.layout.block(block):
                refuse_given(f"the block `{block}`", **{name: True for name in options if name in given})
    return cohort
