"""Scoring a ready model's predictions by tissue, and writing the results into its card."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from bench.results import markdown
from oncorigin.models.inference.prediction import UNCERTAIN, Predictions
from oncorigin.models.inference.track_record import TrackRecord

_RIGHT = (pl.col("tissue") == pl.col("truth")).fill_null(False)  # a refusal counts as wrong
_CALLED = pl.col("tissue_call") != UNCERTAIN


class Card(NamedTuple):
    sections: dict[str, str]  # each replaces the text after `<!-- its name -->` in docs/models.md
    track_record: TrackRecord


@dataclass(frozen=True)
class Scores:
    """A row for each sample: `tissue` and `tissue_call` as predicted, and the `truth`."""

    frame: pl.DataFrame

    @classmethod
    def of(cls, predictions: Predictions, sheet: pl.DataFrame) -> Scores:
        """Every sample of `sheet` that has a tissue is scored. One without a prediction counts as refused."""
        truth = sheet.select("sample", truth="tissue").drop_nulls()
        answers = predictions.to_polars().select("sample", "tissue", "tissue_call")
        return cls(
            truth.join(answers, on="sample", how="left").with_columns(pl.col("tissue_call").fill_null(UNCERTAIN))
        )

    @classmethod
    def pooled(cls, *parts: Scores) -> Scores:
        return cls(pl.concat(part.frame for part in parts))

    def summary(self) -> dict[str, str | float | None]:
        """`macro` is the mean over the true tissues of the share of each that comes first."""
        top, called, precision = self.frame.select(
            a=_RIGHT.mean(), b=_CALLED.mean(), c=_RIGHT.filter(_CALLED).mean()
        ).row(0)
        macro = self.frame.group_by("truth").agg(_RIGHT.mean()).select(pl.mean("tissue")).item()
        return {
            "samples": f"{len(self.frame):,}",
            "top-1": top,
            "macro": macro,
            "called": called,
            "calls right": precision,
        }

    def recalls(self) -> dict[str, str]:
        counts = self.frame.group_by("truth").agg(_RIGHT.sum(), pl.len()).sort("truth")
        return {tissue: f"{right / samples:.2f} of {samples:,}" for tissue, right, samples in counts.rows()}

    def track_record(self, patients: str, *, outside: bool) -> TrackRecord:
        def tallies(chosen: pl.Expr) -> dict[str, list[int]]:
            counts = (
                self.frame.filter(chosen).drop_nulls("tissue").group_by("tissue").agg(right=_RIGHT.sum(), all=pl.len())
            )
            return {tissue: [right, samples] for tissue, right, samples in sorted(counts.rows())}

        return TrackRecord(
            patients=patients,
            outside=outside,
            samples=len(self.frame),
            calls=tallies(_CALLED),
            uncalled=tallies(~_CALLED),
        )


def summary_table(tests: Mapping[str, Scores]) -> str:
    return markdown([{"test set": name, **scores.summary()} for name, scores in tests.items()])


def recall_table(tests: Mapping[str, Scores]) -> str:
    """For each tissue and test set, the share of its samples for which it comes first."""
    recalls = {name: scores.recalls() for name, scores in tests.items()}
    tissues = sorted({tissue for own in recalls.values() for tissue in own})
    return markdown(
        [{"tissue": tissue} | {name: own.get(tissue) for name, own in recalls.items()} for tissue in tissues]
    )


def share_called(predictions: Predictions) -> float:
    return float(predictions.tissue_called.mean())


def write_sections(page: Path, sections: Mapping[str, str]) -> None:
    text = page.read_text("utf-8")
    for name, section in sections.items():
        found = re.search(rf"<!-- {re.escape(name)} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if not found:
            raise ValueError(f"{page} has no section <!-- {name} -->")
        text = f"{text[: found.start(1)]}{section}\n{text[found.end(1) :]}"
    page.write_text(text, "utf-8")
