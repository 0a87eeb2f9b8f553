"""From the user's files to a cohort."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain as join

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.blocks.bins import DEFAULT_BIN_SIZE
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.ingest.gathering import Gathered
from oncorigin.engine.ingest.reading import Reading
from oncorigin.engine.ingest.recognition import CALLS, METHYLATION, SPECTRA, Recognised, recognise_all
from oncorigin.engine.ingest.request import (
    FOR_CALLS,
    FOR_METHYLATION,
    FOR_SOME_CALLS,
    FOR_SOME_METHYLATION,
    FOR_SPECTRA,
    Request,
)
from oncorigin.engine.io.output import PathLike

_CAN_USE = {
    CALLS: FOR_CALLS | FOR_SOME_CALLS,
    SPECTRA: FOR_SPECTRA,
    METHYLATION: FOR_METHYLATION | FOR_SOME_METHYLATION,
}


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
    request = Request(**locals())
    gathered = Gathered.of(request)
    reading = Reading(request, gathered)
    with closing(recognise_all(gathered.inputs, gathered.options, gathered.sheet, reading.skip)) as stream:
        if not (first := next(stream, None)):
            raise InputError("none of the input files could be read")
        request.refuse_idle(_CAN_USE[first.kind], f"{first.name} holds {first.kind}")
        recognised = _all_like(first, stream)
        if first.kind == CALLS:
            with reading.genomes() as genomes:
                part = reading.calls(reading.collect(recognised), gathered.expected, *genomes)
        else:
            part = reading.spectra(recognised) if first.kind == SPECTRA else reading.methylation(recognised)
    reading.refuse_idle()
    return reading.finished([part])[0].cohort.stored_at(gathered.destination)


def _all_like(first: Recognised, others: Iterable[Recognised]) -> Iterator[Recognised]:
    for one in join([first], others):
        if one.kind != first.kind:
            raise InputError(f"{one.name} holds {one.kind}, and {first.name} {first.kind}: a cohort has one kind")
        yield one
