"""One run of ingest: reading the recognised inputs of each kind into a cohort, and noting what was read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.assays import PANEL, Assay, built_in_name, is_panel, resolve_assay
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import open_reference
from oncorigin.engine.ingest.collect import Collected
from oncorigin.engine.ingest.inputs import Input
from oncorigin.engine.ingest.mutations import Assembly
from oncorigin.engine.ingest.options import FOR_CALLS, FOR_METHYLATION, refuse_idle
from oncorigin.engine.ingest.recognition import ARRAYS, FORMATS, SEQUENCING, Recognised
from oncorigin.engine.ingest.studies import Study
from oncorigin.engine.io.naming import Found, name_samples
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.io.tables import Rows
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.readers.source import Source
from oncorigin.engine.variants.spectra.tables import parse_spectra


@dataclass
class Reading:
    sheet: Sheet
    genome: Genome | None  # what --build says
    given: Sequence[str]  # the options that differ from their defaults
    skip_bad_files: bool
    threads: int
    _formats: dict[str, str] = field(default_factory=dict)  # of each file
    _skipped: dict[str, str] = field(default_factory=dict)  # each file's fault
    _studies: dict[Path, Study] = field(default_factory=dict)  # of each file that is a study's
    _expected: list[str] = field(default_factory=list)

    def skip(self, name: str, error: InputError) -> None:
        if not self.skip_bad_files:
            raise error
        log.warning("Skipped %s", error)
        self._skipped[name] = str(error)

    def refuse_all_but(self, useful: Iterable[str], first: Recognised) -> None:
        refuse_idle(self.given, useful, f"{first.name} holds {first.kind}")

    def expect(self, studies: Sequence[Study], assay: Assay | PathLike | None, inputs: Sequence[Input]) -> None:
        """Note the samples that were sequenced even if no call names them. On a panel, no variant is a result.

        Those whose file the sheet names are left to that file: if it is not read, nothing is known of them.
        """
        self._studies = {path: study for study in studies for path in study.mutations}
        cells = self.sheet.column("assay") or dict.fromkeys(self.sheet.samples, "")
        on_panel = {
            cell: _is_panel(cell if cell and built_in_name(cell) != "unknown" else assay) for cell in {*cells.values()}
        }
        files = {one.data.resolve() for one in inputs if isinstance(one.data, Path)} if self.sheet.paths else set()
        unread = {sample for path, samples in self.sheet.paths.items() if path not in files for sample in samples}
        self._expected = [sample for sample, cell in cells.items() if on_panel[cell] and sample not in unread]
        self._expected += [sample for study in studies for sample in study.sequenced]

    def _noting(self, recognised: Iterable[Recognised]) -> Iterator[Recognised]:
        for one in recognised:
            self._formats[one.name] = FORMATS["cbioportal"] if one.path in self._studies else one.format
            yield one

    def _notes(self) -> dict[str, object]:
        formats = Counter(text for name, text in self._formats.items() if name not in self._skipped)
        skipped = [{"file": name, "cause": cause} for name, cause in self._skipped.items()]
        return {"formats": dict(formats.most_common())} | ({"skipped_files": skipped} if skipped else {})

    def _refuse_idle(self, useful: Iterable[str]) -> None:
        """Whether some options do anything is known only once every file has been seen."""
        refuse_idle(self.given, useful, f"the input is {name_some(dict.fromkeys(self._formats.values()))}")

    def calls(
        self,
        recognised: Iterable[Recognised],
        layout_for: Callable[[Genome, int], Layout],
        reference: PathLike | None,
        chain: PathLike | None,
        split_multi_base: bool,
    ) -> MutationCohort:
        useful = set(FOR_CALLS)

        def sources() -> Iterator[Source]:
            for one in self._noting(recognised):
                source = one.content
                assert isinstance(source, Source)
                if one.path in self._studies:
                    source.builds |= self._studies[one.path].builds
                useful.update(source.options)
                yield source

        with open_reference(reference) if reference else nullcontext() as sequence:
            if sequence and self.genome and sequence.genome != self.genome and not chain:
                raise InputError(
                    f"{reference}: its lengths are those of {sequence.genome.name}, but --build says {self.genome.name}"
                )
            lifter, calls = Chain(chain) if chain else None, Collected(split_multi_base, self.skip)
            calls.read(sources(), self.threads)
            self._refuse_idle(useful)
            expected = [] if self._skipped else self._expected  # a skipped file may have held their calls
            assembly = Assembly(calls, self.sheet, expected, self.genome, sequence, lifter, self.threads)
            return assembly.cohort(layout_for, self._notes())

    def spectra(self, recognised: Iterable[Recognised]) -> MutationCohort:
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
        notes = self._notes() | self.sheet.compare(names)
        return MutationCohort.from_spectra(
            self.sheet.table_for(sorted(names), {}), np.concatenate(counts)[order], notes
        )

    def methylation(
        self,
        recognised: Iterable[Recognised],
        probes: PathLike | tuple[str, ...] | None,
        manifest: PathLike | None,
        scale: str,
        min_depth: int,
        output: PathLike | None,
    ) -> Cohort:
        from oncorigin.engine.cohorts.methylation import MethylationCohort, ProbeLayout
        from oncorigin.engine.methylation.assemble import read_betas
        from oncorigin.engine.methylation.source import value_options

        options = value_options(probes, manifest, scale, min_depth, self.genome)
        sources = ((one.name, one.path, one.content) for one in self._noting(recognised) if callable(one.content))
        betas = read_betas(sources, self.sheet, options, self.skip, output)
        option_for = {ARRAYS: "values", SEQUENCING: "min_depth"}
        self._refuse_idle(FOR_METHYLATION | {option_for[kind] for kind in self._formats.values()})
        notes, layout = self._notes() | self.sheet.compare(betas.samples), ProbeLayout(betas.probes, betas.genes)
        return MethylationCohort.from_betas(self.sheet.table_for(betas.samples, {}), betas.values, layout, notes)


def _is_panel(assay: Assay | PathLike | None) -> bool:
    """A BED file can also be an exome's, on which a sample with no calls is more likely lost than clean."""
    if assay is None or not (isinstance(assay, Assay) or is_panel(assay)):
        return False
    try:
        return resolve_assay(assay, None).kind == PANEL
    except InputError:  # it is refused later, with its sample, if a sample that has calls declares it
        return False
