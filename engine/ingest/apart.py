"""Reading inputs that cannot share one cohort, such as a patient's VCF and array, or calls on both builds."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain as join

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, Genome
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import Reference
from oncorigin.engine.ingest.build_evidence import build_of
from oncorigin.engine.ingest.collect import Collected
from oncorigin.engine.ingest.gathering import Gathered
from oncorigin.engine.ingest.inputs import Input
from oncorigin.engine.ingest.reading import Part, Reading
from oncorigin.engine.ingest.recognition import CALLS, SPECTRA, Recognised, recognise_all
from oncorigin.engine.ingest.request import Request
from oncorigin.engine.variants.readers.source import Source


def ingest_apart(inputs: object = None, **options: object) -> list[Part]:
    """As `ingest`, but with a cohort in memory for each kind of data and each build, and each sample's file.

    Calls with and without contexts are kept apart too, so that one file never costs another its 96 channels. An option
    is refused only if it does nothing for any part.

    >>> call = {"chrom": ["1"], "pos": [5], "ref": ["C"], "alt": ["T"]}
    >>> tables = [call | {"sample": [name], "build": [build]} for name, build in (("a", "hg19"), ("b", "hg38"))]
    >>> [(part.cohort.samples, part.cohort.layout.genome.name) for part in ingest_apart(tables)]
    [(['a'], 'GRCh37'), (['b'], 'GRCh38')]
    """
    request = Request(inputs, **options)  # type: ignore[arg-type]
    gathered = Gathered.of(request)
    # A sheet without a name reports no missing samples: that is done once, for all the parts.
    reading = Reading(request, replace(gathered, sheet=replace(gathered.sheet, name="")))
    parts, calls, pending = [], None, gathered.inputs
    with reading.genomes() as (reference, chain):
        while pending:
            with closing(recognise_all(pending, gathered.options, gathered.sheet, reading.skip)) as stream:
                if not (first := next(stream, None)):
                    break
                pending = []
                same = _of_kind(first.kind, join([first], stream), pending)
                if first.kind == CALLS:
                    calls = reading.collect(same)
                else:
                    parts.append(reading.spectra(same) if first.kind == SPECTRA else reading.methylation(same))
        groups = _groups(calls, reading, reference, chain) if calls else []
        if not (parts or groups):
            raise InputError("none of the input files could be read")
        reading.refuse_idle()
        for at, (sources, own_reference) in enumerate(groups, 1):
            assert calls
            named = {name for part in parts for name in part.files}
            expected = [name for name in gathered.expected if name not in named and at == len(groups)]
            parts.append(reading.calls(calls.only(sources), expected, own_reference, chain))
    names = [name for part in parts for name in part.files]
    if names and not gathered.sheet.samples.keys() & names:
        gathered.sheet.compare(names)  # raises if there is a sheet: the two spell their names differently
    gathered.sheet.compare(sorted({name for part in parts for name in part.cohort.samples}))
    return reading.finished(parts)


def _of_kind(kind: str, recognised: Iterable[Recognised], others: list[Input]) -> Iterator[Recognised]:
    for one in recognised:
        if one.kind == kind:
            yield one
        else:
            assert one.input
            others.append(one.input)


def _groups(
    calls: Collected, reading: Reading, reference: Reference | None, chain: Chain | None
) -> list[tuple[list[Source], Reference | None]]:
    """The files that can share a cohort, with the reference if it is on their build."""
    builds = {source: build_of(source, reading.genome, reference, chain) for source in calls.furthest}
    if chain or not any(builds.values()) or (reference and reference.genome not in builds.values()):
        return [(list(builds), reference)] if builds else []  # one cohort, or the error that says why not
    usual = next(
        genome
        for genome in (reading.genome, *BUILDS.values(), *builds.values())
        if genome and genome in builds.values()
    )
    holders = [name for names in reading.sheet.paths.values() for name in names]
    can_part = len(holders) == len(set(holders))  # the files of one merged sample stay together
    groups: dict[tuple[Genome, bool], list[Source]] = {}
    for source, genome in builds.items():
        genome = genome or usual
        has_reference = reference is not None and reference.genome == genome
        is_bare = can_part and not has_reference and source not in calls.with_context
        groups.setdefault((genome, is_bare), []).append(source)
    for key, sources in list(groups.items()):  # files that name no build, and have no variant, cannot stand alone
        if not any(builds[source] for source in sources):
            groups[key[0], not key[1]] += groups.pop(key)
    return [
        (own, reference if reference and reference.genome == genome else None) for (genome, _), own in groups.items()
    ]
