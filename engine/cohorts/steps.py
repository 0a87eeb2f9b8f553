"""The settings of a draw's steps, as a user gives them. `sampling/kernels/steps.py` has the steps themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from oncorigin.engine.errors import InputError, check_whole, refuse_given
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.io.output import PathLike

if TYPE_CHECKING:
    from oncorigin.engine.cohorts.base import Cohort

MIN_READS = 2


class StepOptions(TypedDict, total=False):
    """The fields of `Steps`, as keyword arguments."""

    targets: Assay | PathLike | None
    tumour_fraction: float | Sequence[float] | None
    depth: int | None
    min_reads: int | None
    blood: Cohort | PathLike | None
    blood_share: float


@dataclass(frozen=True)
class Steps:
    """What happens to a sample's variants in a draw, besides thinning and false calls.

    Parameters
    ----------
    targets
        Keep only the variants in a panel, `exome` or BED file.
    tumour_fraction, depth
        See each variant as plasma would show it where the tumour makes up this share of the DNA, at this many reads
        a position. With several fractions, each draw takes one at random.
    min_reads
        The fewest reads that show a variant; by default 2.
    blood
        A cohort of clonal haematopoiesis. A draw gets all of one donor's variants that lie in its assay or `targets`.
    blood_share
        The share of the draws that get a donor.
    """

    targets: Assay | PathLike | None = None
    tumour_fraction: float | Sequence[float] | None = None
    depth: int | None = None
    min_reads: int | None = None
    blood: Cohort | PathLike | None = None
    blood_share: float = 1.0

    def __post_init__(self) -> None:
        if (self.tumour_fraction is None) != (self.depth is None):
            raise InputError("--tumour-fraction and --depth go together: give both")
        if self.depth is None:
            refuse_given("draws with --tumour-fraction and --depth", min_reads=self.min_reads)
        else:
            check_whole("--min-reads", self.fewest_reads, 1, 1000)
            if check_whole("--depth", self.depth, 1, 10_000_000) < self.fewest_reads:
                raise InputError(f"a depth of {self.depth} never gives {self.fewest_reads} reads; lower --min-reads")
            if not self.tumour_fractions or not all(map(_is_share, self.tumour_fractions)):
                raise InputError(
                    f"a tumour fraction is a share above 0, such as 0.01 for 1%, not {self.tumour_fraction!r}"
                )
        if not _is_share(self.blood_share):
            raise InputError(f"blood_share must be above 0 and at most 1, not {self.blood_share!r}")

    def __bool__(self) -> bool:
        return any(setting is not None for setting in (self.targets, self.depth, self.blood))

    @property
    def fewest_reads(self) -> int:
        return MIN_READS if self.min_reads is None else self.min_reads

    @property
    def tumour_fractions(self) -> list[float]:
        return [] if self.tumour_fraction is None else np.array(self.tumour_fraction, object, ndmin=1).tolist()

    def rate_or_default(self, rate: float | None) -> float:
        """Where another step says what becomes of a sample, it need not be thinned."""
        if rate is None and not self:
            raise InputError("give --rate, such as 0.02, or another step: --targets, --tumour-fraction or --blood")
        return 1.0 if rate is None else rate


def _is_share(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= 1


NO_STEPS = Steps()
