"""Making rows of a cohort: whole, or as draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, Self, Unpack, overload

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.cohorts.covariates import FACTS
from oncorigin.engine.cohorts.samples import Samples, Selection
from oncorigin.engine.cohorts.steps import NO_STEPS, StepOptions, Steps
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.features.block import Block
from oncorigin.engine.sampling.batches import LAYOUTS, AnyBatch, Batch, Covariates, SparseBatch, VariantBatch
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import ENDLESS, Copies, Plan, RandomDraws, noise_to_ppm, rate_to_ppm
from oncorigin.engine.sampling.sampler import MutationSampler
from oncorigin.engine.sampling.stream import Draws, Stream
from oncorigin.engine.sampling.writers import (
    DenseWriter,
    Sampler,
    SparseWriter,
    VariantWriter,
    Writer,
    check_batch_bytes,
)

_BULK_BYTES = 8 << 20

type Blocks = str | Block | Iterable[str | Block]


class Features(Protocol):
    """The layout of either kind of cohort."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def width(self) -> int: ...

    @property
    def spans(self) -> dict[str, slice]: ...

    def sizes(self, rows: np.ndarray) -> Integers:
        """The SNVs or probes that each row holds."""

    def describe(self) -> dict[str, object]: ...

    def to_json(self) -> dict[str, object]: ...


class RowOptions(StepOptions, total=False):
    """The keyword arguments that `augment` and `stream` share."""

    seed: int
    batch_size: int | None
    samples: Selection
    noise: float
    noise_spectrum: NoiseSpectrum
    blocks: Blocks | None
    covariates: Sequence[str]
    max_variants: int | None
    threads: int | None


def check_seed(seed: int) -> int:
    return check_whole("the seed", seed, 0)


def listed_blocks(blocks: Blocks) -> list[str | Block]:
    if isinstance(blocks, str):
        return [name.strip() for name in blocks.split(",") if name.strip()]
    return [blocks] if isinstance(blocks, Block) else list(blocks)


class Drawing(Samples, ABC):
    """The part of a cohort that makes rows."""

    layout: Features

    @abstractmethod
    def with_blocks(self, blocks: Blocks, threads: int | None = None) -> Self:
        """The same samples, counted in these blocks."""

    @abstractmethod
    def covariates(self, names: Iterable[str], allow_absent: bool = False) -> Covariates: ...

    @abstractmethod
    def _sampler(
        self, seed: int, noise_spectrum: NoiseSpectrum | None, steps: Steps, threads: int | None
    ) -> Sampler: ...

    def blocks_in_doubt(self) -> list[str]:
        """The blocks, beyond the usual ones, that some sample cannot fill."""
        return []

    def counts_and_facts(self, blocks: Blocks | None, threads: int | None = None) -> tuple[Self, list[str]]:
        """The cohort in those of `blocks` that count variants, and the names of those that are facts of a sample."""
        wanted = [] if blocks is None else listed_blocks(blocks)
        facts = [item.lower() for item in wanted if isinstance(item, str) and item.lower() in FACTS]
        counted = [item for item in wanted if not (isinstance(item, str) and item.lower() in FACTS)]
        if blocks is not None and not counted:
            raise InputError("the blocks must include one that counts variants, such as spectrum")
        return self.with_blocks(counted, threads) if counted else self, facts

    def draws(
        self,
        plan: Plan,
        seed: int = 0,
        batch_size: int | None = None,
        threads: int | None = None,
        noise_spectrum: NoiseSpectrum = "flat",
        *,
        steps: Steps = NO_STEPS,
        covariates: Sequence[str] = (),
        layout: str = "dense",
        max_variants: int | None = None,
    ) -> Draws[Any]:
        """The batches of any plan; by default of a few megabytes each. A covariate that the cohort lacks is NaN."""
        layout = check_choice("the layout", layout, LAYOUTS)
        sampler = self._sampler(check_seed(seed), noise_spectrum if plan.extremes[2] else None, steps, threads)
        size = max(_BULK_BYTES // (4 * sampler.width), 1) if batch_size is None else batch_size
        size = min(check_whole("the batch size", size), max(plan.rows, 1))
        if max_variants is not None and layout != "variants":
            raise InputError('max_variants is only for layout="variants"')
        writer: Writer[AnyBatch]
        if layout == "dense":
            writer = DenseWriter(sampler, sampler.dtype_for(plan))
            check_batch_bytes(size, size * sampler.width * writer.dtype.itemsize)
        elif not isinstance(sampler, MutationSampler):
            raise InputError(f"the {layout} layout is for mutations; a hidden probe is not a zero")
        elif layout == "sparse":
            writer = SparseWriter(sampler)
        else:
            writer = VariantWriter(sampler, None if max_variants is None else check_whole("max_variants", max_variants))
        return Draws(writer, plan, self.layout, size, self.covariates(covariates, allow_absent=True), threads)

    def features(
        self, samples: Selection = None, *, blocks: Blocks | None = None, threads: int | None = None
    ) -> np.ndarray:
        """The full data as a matrix: a row a sample, a column for each of `feature_names`, or of `blocks`."""
        chosen, cohort = self.indices(samples), self if blocks is None else self.with_blocks(blocks, threads)
        if not len(chosen):
            return np.zeros((0, cohort.layout.width), np.uint32)
        return next(iter(cohort.draws(Copies(chosen), 0, len(chosen), threads))).counts

    def whole_batches(
        self, samples: Selection = None, batch_size: int | None = None, threads: int | None = None
    ) -> Iterable[Batch]:
        """Each sample once and as it is: the batches of `augment` at a rate of 1."""
        return self.draws(Copies(self.indices(samples)), 0, batch_size, threads)

    def _draws_with(self, plan: Plan, steps: Steps, layout: str, options: RowOptions) -> Draws[Any]:
        cohort, facts = self.counts_and_facts(options.get("blocks"), options.get("threads"))
        asked = [*facts, *map(str, listed_blocks(options.get("covariates", ())))]
        names = cohort.covariates([*asked, *(f"known:{name}" for name in cohort.blocks_in_doubt())]).names
        return cohort.draws(
            plan,
            options.get("seed", 0),
            options.get("batch_size", 512),
            options.get("threads"),
            options.get("noise_spectrum", "flat"),
            steps=steps,
            covariates=names,
            layout=layout,
            max_variants=options.get("max_variants"),
        )

    @overload
    def augment(
        self,
        rate: float | None = ...,
        copies: int = ...,
        *,
        shuffle: bool = ...,
        layout: Literal["dense"] = ...,
        **options: Unpack[RowOptions],
    ) -> Draws[Batch]: ...

    @overload
    def augment(
        self,
        rate: float | None = ...,
        copies: int = ...,
        *,
        shuffle: bool = ...,
        layout: Literal["sparse"],
        **options: Unpack[RowOptions],
    ) -> Draws[SparseBatch]: ...

    @overload
    def augment(
        self,
        rate: float | None = ...,
        copies: int = ...,
        *,
        shuffle: bool = ...,
        layout: Literal["variants"],
        **options: Unpack[RowOptions],
    ) -> Draws[VariantBatch]: ...

    def augment(
        self,
        rate: float | None = None,
        copies: int = 1,
        *,
        shuffle: bool = False,
        layout: str = "dense",
        **options: Unpack[RowOptions],
    ) -> Draws[Batch] | Draws[SparseBatch] | Draws[VariantBatch]:
        """A fixed set of draws of each sample, as a sequence of batches.

        A draw depends only on the seed, the sample's name, its settings and the copy's number.

        Parameters
        ----------
        rate
            The share of each sample's variants or probes to keep. With another step it defaults to 1.
        copies
            Draws of each sample.
        shuffle
            Mix the rows; otherwise a sample's copies come together.
        layout
            `dense` gives a `Batch` with counts of shape (rows, features), `sparse` a `SparseBatch`, and `variants` a
            `VariantBatch`. All three hold the same draws.
        seed, batch_size, threads
            By default 0, 512 and every core.
        samples
            Names, positions or a mask; by default all.
        noise, noise_spectrum
            The share of each row's SNVs that are false calls at random positions, and their spectrum: `flat`, `blood`,
            a file or 96 weights.
        targets, tumour_fraction, depth, min_reads, blood, blood_share
            The other steps of a draw; see `Steps`.
        blocks
            Count in these blocks, not the cohort's own.
        covariates
            Facts to give beside the counts; see `Cohort.covariates`.
        max_variants
            The length of every list of variants. A longer draw keeps a uniform choice of that many.

        >>> draws = cohort.augment(rate=0.1, copies=5, batch_size=256)
        >>> draws.rows == 5 * len(cohort), draws[0].counts.shape == (256, len(cohort.feature_names))
        (True, True)
        """
        chosen, steps = self.indices(options.get("samples")), _steps_among(options)
        copies = check_whole("copies", copies, 1, ENDLESS // max(len(chosen), 1))
        order = check_seed(options.get("seed", 0)) if shuffle else None
        rate_ppm, noise_ppm = rate_to_ppm(steps.rate_or_default(rate)), noise_to_ppm(options.get("noise", 0.0))
        return self._draws_with(Copies(chosen, rate_ppm, copies, noise_ppm, order), steps, layout, options)

    def stream(
        self,
        rates: Sequence[float] | None = None,
        *,
        layout: str = "dense",
        start: int = 0,
        shard: tuple[int, int] = (0, 1),
        **options: Unpack[RowOptions],
    ) -> Stream:
        """Endless shuffled batches of new draws. The other arguments are those of `augment`.

        Parameters
        ----------
        rates
            Each row takes one at random. By default they are log-uniform from 1% to 100%, and 1 with `tumour_fraction`.
        start
            The `position` of an earlier stream with the same arguments, to go on from there.
        shard
            This host's index and the number of hosts. No two hosts get the same draw.

        >>> first = cohort.stream([0.1, 0.5], batch_size=64)
        >>> _ = next(first)
        >>> resumed = cohort.stream([0.1, 0.5], batch_size=64, start=first.position)
        >>> bool((next(resumed).counts == next(first).counts).all())
        True
        """
        steps = _steps_among(options)
        usual = [1.0] if steps.depth else np.geomspace(0.01, 1, 256)
        picks = np.array(usual if rates is None else rates, ndmin=1).tolist()
        groups, seed = [self.indices(options.get("samples"))], check_seed(options.get("seed", 0))
        plan = RandomDraws(groups, picks, [options.get("noise", 0.0)], seed)
        return Stream(self._draws_with(plan, steps, layout, options), start, shard)


def _steps_among(options: RowOptions) -> Steps:
    if unknown := options.keys() - RowOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in options.items() if name in StepOptions.__optional_keys__}
    return Steps(**given)  # type: ignore[arg-type]
