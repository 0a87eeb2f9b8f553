"""One run of ingest: reading the recognised inputs of each kind into a cohort, and noting what was read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, name_some, refuse_given
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import known_build
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import Reference, open_reference
from oncorigin.engine.ingest.collect import Collected
from oncorigin.engine.ingest.gathering import Gathered
from oncorigin.engine.ingest.mutations import Assembly
from oncorigin.engine.ingest.recognition import ARRAYS, FORMATS, Recognised
from oncorigin.engine.ingest.request import FOR_CALLS, FOR_METHYLATION, FOR_SPECTRA, Request
from oncorigin.engine.ingest.studies import Study
from oncorigin.engine.io.naming import Found, name_samples
from oncorigin.engine.io.tables import Rows
from oncorigin.engine.runtime import log, thread_count
from oncorigin.engine.variants.readers.source import Source
from oncorigin.engine.variants.spectra.tables import parse_spectra


class Part(NamedTuple):
    cohort: Cohort
    files: dict[str, str]  # of each sample that a file names


class Reading:
    def __init__(self, request: Request, gathered: Gathered) -> None:
        self.request, self.gathered, self.sheet = request, gathered, gathered.sheet
        self.genome = known_build(request.build) if request.build else None
        self.threads = thread_count(request.threads)
        self._formats: dict[str, str] = {}  # of each file
        self._skipped: dict[str, str] = {}  # each file's fault
        self._useful = set[str]()  # the options that some input has used

    def skip(self, name: str, error: InputError) -> None:
        if not self.request.skip_bad_files:
            raise error
        log.warning("Skipped %s", error)
        self._skipped[name] = str(error)

    def refuse_idle(self) -> None:
        """Whether some options do anything is known only once every file has been seen."""
        self.request.refuse_idle(self._useful, f"the input is {name_some(dict.fromkeys(self._formats.values()))}")

    def _study_of(self, one: Recognised) -> Study | None:
        return self.gathered.studies.get(one.path) if self.gathered.studies and one.path else None

    def _noting(self, recognised: Iterable[Recognised]) -> Iterator[Recognised]:
        for one in recognised:
            self._formats[one.name] = FORMATS["cbioportal"] if self._study_of(one) else one.format
            yield one

    def _notes(self, files: Iterable[str]) -> dict[str, object]:
        formats = Counter(self._formats[name] for name in dict.fromkeys(files))
        skipped = [{"file": name, "cause": cause} for name, cause in self._skipped.items()]
        return {"formats": dict(formats.most_common())} | ({"skipped_files": skipped} if skipped else {})

    @contextmanager
    def genomes(self) -> Iterator[tuple[Reference | None, Chain | None]]:
        reference, chain = self.request.reference, self.request.chain
        with open_reference(reference) if reference else nullcontext() as sequence:
            if sequence and self.genome and sequence.genome != self.genome and not chain:
                raise InputError(
                    f"{reference}: its lengths are those of {sequence.genome.name}, but --build says {self.genome.name}"
                )
            yield sequence, Chain(chain) if chain else None

    def collect(self, recognised: Iterable[Recognised]) -> Collected:
        def sources() -> Iterator[Source]:
            for one in self._noting(recognised):
                source = one.content
                assert isinstance(source, Source)
                if study := self._study_of(one):
                    source.builds |= study.builds
                self._useful |= FOR_CALLS | source.options
                yield source

        calls = Collected(self.request.split_multi_base, self.skip)
        calls.read(sources(), self.threads)
        return calls

    def calls(
        self, calls: Collected, expected: Sequence[str], reference: Reference | None, chain: Chain | None
    ) -> Part:
        request = self.request
        expected = [] if self._skipped else expected  # a skipped file may have held their calls
        assembly = Assembly(calls, self.sheet, expected, self.genome, reference, chain, self.threads)
        layout_for = partial(Layout.standard, bin_size=request.bin_size, sex_bins=request.sex_bins, genes=request.genes)
        cohort = assembly.cohort(layout_for, self._notes(source.name for source in calls.furthest))
        return Part(self._declared(cohort), assembly.file_of)

    def spectra(self, recognised: Iterable[Recognised]) -> Part:
        self._useful |= FOR_SPECTRA
        found, counts = [], []
        for one in self._noting(recognised):
            assert isinstance(one.content, Rows)
            try:
                spectra = parse_spectra(one.content)
            except InputError as error:
                self.skip(one.name, error)
                continue
            found += [Found(one.name, one.path, name) for name in spectra.samples]
            counts.append(spectra.counts)
        if not found:
            raise InputError(f"{name_some(self._formats)}: has no samples")
        names = name_samples(found, self.sheet, can_merge=False)
        order = sorted(range(len(names)), key=names.__getitem__)
        files = {name: one.source for name, one in zip(names, found, strict=True)}
        notes = self._notes(files.values()) | self.sheet.compare(names)
        sheet = self.sheet.table_for(sorted(names), {})
        return Part(self._declared(MutationCohort.from_spectra(sheet, np.concatenate(counts)[order], notes)), files)

    def _declared(self, cohort: MutationCohort) -> MutationCohort:
        """With its assays, and in the blocks that were asked for."""
        request = self.request
        cohort = cohort.with_assays(request.assay)
        if request.blocks is not None:
            cohort = cohort.with_blocks(request.blocks, request.threads)
            for block, options in (("bins", ("bin_size", "sex_bins")), ("drivers", ("genes",))):
                if not cohort.layout.block(block):
                    refuse_given(f"the block `{block}`", **{name: True for name in options if request.gives(name)})
        return cohort

    def methylation(self, recognised: Iterable[Recognised]) -> Part:
        from oncorigin.engine.cohorts.methylation import MethylationCohort, ProbeLayout
        from oncorigin.engine.methylation.assemble import read_betas
        from oncorigin.engine.methylation.source import Blocks, value_options

        def sources() -> Iterator[tuple[str, Path | None, Blocks]]:
            for one in self._noting(recognised):
                assert callable(one.content)
                self._useful |= FOR_METHYLATION | {"values" if one.format == ARRAYS else "min_depth"}
                yield one.name, one.path, one.content

        request = self.request
        options = value_options(request.probes, request.manifest, request.values, request.min_depth, self.genome)
        betas = read_betas(sources(), self.sheet, options, self.skip, request.output)
        notes = self._notes(betas.files.values()) | self.sheet.compare(betas.samples)
        sheet, layout = self.sheet.table_for(betas.samples, {}), ProbeLayout(betas.probes, betas.genes)
        return Part(MethylationCohort.from_betas(sheet, betas.values, layout, notes), betas.files)

    def finished(self, parts: Sequence[Part]) -> list[Part]:
        """With copy number, once every sample is known."""
        options = self.gathered.options
        for role, column in (("cancer_type", options.label_column), ("donor", options.donor_column)):
            if column and not any(role in part.cohort.sheet.column_names for part in parts):
                raise InputError(f"neither the sheet nor the data has a column {column!r}")
        if self.request.copy_number is None:
            return list(parts)
        from oncorigin.engine.variants.copy_number import read_copy_number

        row_of = {name: at for at, name in enumerate(dict.fromkeys(n for part in parts for n in part.cohort.samples))}

        def with_copy_number(cohort: Cohort) -> Cohort:
            if not isinstance(cohort, MutationCohort):
                return cohort
            table = read_copy_number(self.request.copy_number, cohort.layout.genome, list(row_of))
            return cohort.with_copy_number(table.take([row_of[name] for name in cohort.samples]))

        return [part._replace(cohort=with_copy_number(part.cohort)) for part in parts]
