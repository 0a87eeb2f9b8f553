"""How often a ready model's calls were right on patients that it never saw."""

from typing import NamedTuple, TypedDict

from oncorigin.models.evaluation.metrics import share_interval


class Tally(NamedTuple):
    right: int
    calls: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share of calls that are right.

        >>> [round(end, 2) for end in Tally(right=18, calls=20).interval]
        [0.7, 0.97]
        """
        return share_interval(self.right / self.calls, self.calls) if self.calls else (0.0, 1.0)


class TrackRecord(TypedDict):
    """As a model's manifest stores it. Each `Tally` is a list of its two numbers."""

    patients: str  # who they were, as a phrase: "1,292 whole genomes from other centres"
    outside: bool  # False if they were held-out donors of the cohorts that the model was trained on
    samples: int
    calls: dict[str, list[int]]  # by the tissue that was called
    uncalled: dict[str, list[int]]  # by the most probable tissue, of the samples that got no call


def tally_of(record: TrackRecord, tissue: str | None = None, *, called: bool = True) -> Tally:
    """Of the calls of one tissue, or of all. With `called` false, of the best guesses that fell short of a call."""
    counts = record["calls"] if called else record["uncalled"]
    chosen = [pair for name, pair in counts.items() if tissue in (None, name)]
    return Tally(sum(right for right, _ in chosen), sum(calls for _, calls in chosen))
