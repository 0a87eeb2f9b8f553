"""From collected variants to a cohort: names, builds, lifting, contexts and the tally."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_table
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, Genome
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.reference import Reference
from oncorigin.engine.ingest.build_evidence import build_of, check_positions, target_build
from oncorigin.engine.ingest.collect import Collected
from oncorigin.engine.io.naming import Found, name_samples
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.contexts import read_flanks
from oncorigin.engine.variants.indels import Indels
from oncorigin.engine.variants.readers.source import Source
from oncorigin.engine.variants.records import DUPLICATE, MISMATCH, NOT_LIFTED, REASONS, USED
from oncorigin.engine.variants.snvs import PLACE, Snvs

_STRAY_COUNT, _STRAY_SHARE = 3, 0.02  # of one sample's SNVs; on the wrong build, three in four disagree


@dataclass
class Assembly:
    calls: Collected
    sheet: Sheet
    expected: Sequence[str]  # samples that were sequenced, though no call may name them
    build: Genome | None
    reference: Reference | None
    chain: Chain | None
    threads: int

    def cohort(self, layout_for: Callable[[Genome, int], Layout], notes: dict[str, object]) -> MutationCohort:
        self._name_samples()
        builds = self._settle_builds()
        one_of_each = {genome: source for source, genome in reversed(builds.items())}
        target = target_build(one_of_each, self.reference, self.chain)
        indels = self._indels(builds, target)
        groups = [
            self._place(genome, builds, target, last=at == len(one_of_each)) for at, genome in enumerate(one_of_each, 1)
        ]
        snvs = groups[0]
        if list(one_of_each) != [target]:
            snvs = self._sorted([(group.owners, group.keys, group.origins) for group in groups])
        if self.reference and self.reference.genome == target:
            self._read_flanks(snvs)
        without_context = self.calls.with_snvs - self.calls.with_context
        bare = [source.name for source in builds if source in without_context]
        channels = 6 if bare and not self.reference else 96
        if channels == 6 and self.calls.with_context:
            log.warning("No contexts in %s and no --reference: the spectrum has 6 channels, not 96", name_some(bare, 2))
        used, nobody = self.tally[:-1], self.tally[-1]
        notes["records_of_no_sample"] = {REASONS[at]: int(nobody[at]) for at in np.flatnonzero(nobody)}
        notes |= self.sheet.compare(self.samples)
        if self.without_calls:
            count = len(self.without_calls)
            notes["samples_without_calls"] = count
            log.warning(
                "Sequenced but with no call, so kept with no variants (%s): %s",
                f"{count:,}",
                name_some(self.without_calls),
            )
        tally = to_table(**dict(zip(REASONS, used.T, strict=True)))
        sheet = self.sheet.table_for(self.samples, self._annotations())
        layout = layout_for(target, channels)
        return MutationCohort.from_snvs(sheet, snvs, layout, tally, notes, self.threads, indels=indels)

    def _has_variants(self, source: Source) -> bool:
        return bool(self.calls.furthest[source].max() >> 32)

    def _name_samples(self) -> None:
        """Map entries to samples. The index past the last sample gathers the records that have none."""
        read = {key: entry for key, entry in self.calls.entries.items() if key[0] in self.calls.furthest}
        named = {
            entry: Found(source.name, source.path, name) for (source, name), entry in read.items() if name is not None
        }
        names = name_samples(list(named.values()), self.sheet)
        if names and self.expected and self.sheet.name and not self.sheet.samples.keys() & names:
            self.sheet.compare(names)  # raises: the two spell their names differently
        self.without_calls = sorted(set(self.expected) - set(names))
        if not (names or self.without_calls) or not self.calls.furthest:
            raise InputError(f"{name_some(source.name for source in self.calls.furthest) or 'the input'}: no samples")
        self.samples = sorted({*names, *self.without_calls})
        index = {name: at for at, name in enumerate(self.samples)}
        self.sample_of = np.full(len(self.calls.entries), len(self.samples) + 1, np.int32)
        self.sample_of[list(read.values())] = len(self.samples)
        self.sample_of[list(named)] = [index[name] for name in names]
        self.file_of = {name: found.source for name, found in zip(names, named.values(), strict=True)}
        tally = np.zeros((len(self.samples) + 2, len(REASONS)), np.int64)
        for entries, counts in self.calls.tallies:
            np.add.at(tally, self.sample_of[entries], counts)
        self.tally = tally[:-1]

    def _annotations(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for role, cells in sorted(self.calls.annotations.items()):
            for entry, cell in sorted(cells):
                if (at := self.sample_of[entry]) >= len(self.samples):
                    continue
                name = self.samples[at]
                known = found.setdefault(role, {}).setdefault(name, cell)
                if known.casefold() != cell.casefold() and not self.sheet.cell(name, role):
                    advice = "; name the column of ids with --sample-column" if role == "sample_id" else ""
                    raise InputError(
                        f"{self.file_of[name]}: sample {name} has {role} {known!r} and also {cell!r}{advice}"
                    )
        found.pop("sample_id", None)  # COSMIC's names are not unique, and its ids only show where two samples share one
        return found

    def _settle_builds(self) -> dict[Source, Genome]:
        said = {source: build_of(source, self.build, self.reference, self.chain) for source in self.calls.furthest}
        builds = {source: genome for source, genome in said.items() if genome}
        for source, genome in said.items():
            if genome:
                check_positions(source, genome, self.calls.furthest[source])
            elif self._has_variants(source) or not builds:
                raise InputError(
                    f"{source.name}: does not say which build it is on; give --build GRCh37 or --build GRCh38"
                )
        return builds

    def _place(self, genome: Genome, builds: dict[Source, Genome], target: Genome, last: bool) -> Snvs:
        """The SNVs of the files on one build, moved to the cohort's build."""
        ours = np.array([builds.get(source) == genome for source, _ in self.calls.entries], bool)
        sample_of = np.where(ours, self.sample_of, len(self.samples)).clip(max=len(self.samples))
        pending, pieces = self.calls.pieces if last else list(self.calls.pieces), []
        while pending:
            entries, owners, keys, first = pending.pop()
            origins = np.arange(first, first + len(keys) * bool(self.calls.details), dtype=np.uint32)
            pieces.append((sample_of[entries].take(owners), keys, origins))
        pieces.reverse()  # back to the order of the files, which is often sorted already
        snvs = self._sorted(pieces)
        if genome != target and self.chain:
            if self.reference and self.reference.genome == genome:
                self._read_flanks(snvs)
            snvs.lift(self.chain)
            self._drop(snvs, NOT_LIFTED)
        return snvs

    def _indels(self, builds: dict[Source, Genome], target: Genome) -> pa.Table:
        """The indels of the files that were read well, on the cohort's build, each once."""
        if not self.calls.indels:
            return Indels.none().table({})
        indels, samples = Indels.join(self.calls.indels), len(self.samples)
        moves = np.array([builds.get(source) != target for source, _ in self.calls.entries])[indels.sample]
        indels.sample = self.sample_of[indels.sample]
        staying, moving = (indels.take(np.flatnonzero(rows & (indels.sample < samples))) for rows in (~moves, moves))
        lifted = moving.lifted(self.chain) if self.chain and len(moving) else moving
        self._lose(NOT_LIFTED, moving.records_of(samples) - lifted.records_of(samples))
        placed = Indels.join([staying, lifted])
        distinct = placed.distinct(self.calls.details)
        self._lose(DUPLICATE, placed.records_of(samples) - distinct.records_of(samples))
        return distinct.table(self.calls.details)

    def _sorted(self, pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Snvs:
        snvs = Snvs.gather(pieces, len(self.samples) + 1, self.calls.details)
        snvs.offsets = snvs.offsets[:-1]
        snvs.sort(self.threads)
        self._drop(snvs, DUPLICATE)
        return snvs

    def _drop(self, snvs: Snvs, reason: int) -> None:
        for cause, lost in zip((reason, DUPLICATE), snvs.drop(), strict=True):
            self._lose(cause, lost)

    def _lose(self, reason: int, records: np.ndarray) -> None:
        self.tally[:-1, reason] += records
        self.tally[:-1, USED] -= records

    def _read_flanks(self, snvs: Snvs) -> None:
        assert self.reference
        before = np.diff(snvs.offsets)
        read_flanks(self.reference, snvs, self.threads)
        example = ~int(snvs.keys.min(initial=0)) >> PLACE
        self._drop(snvs, MISMATCH)
        wrong = before - np.diff(snvs.offsets)
        beyond = wrong > np.maximum(_STRAY_COUNT, _STRAY_SHARE * before)
        if beyond.any() or wrong.sum() > max(1, before.sum() / 4):
            at, genome = int(np.argmax(wrong * beyond if beyond.any() else wrong)), self.reference.genome.name
            likely = next((name for name in BUILDS if name != genome and genome in BUILDS), "another genome")
            raise InputError(
                f"{self.file_of[self.samples[at]]}: REF disagrees with {self.reference.name} ({genome}) at "
                f"{wrong[at]:,} of the {before[at]:,} SNVs of sample {self.samples[at]}; the calls are likely on "
                f"{likely} (one place of disagreement: {CHROMOSOMES[example >> 32]}:{example & 0xFFFFFFFF})"
            )
