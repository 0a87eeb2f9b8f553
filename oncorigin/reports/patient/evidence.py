"""The middle of a page: what speaks for and against the most probable tissue."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import name_some
from oncorigin.models.explain.carriers import Carriers, Frequency
from oncorigin.models.explain.tissues import TissueAttribution
from oncorigin.models.explain.variants import GeneVariants, Variant
from oncorigin.models.model import Model
from oncorigin.reports.patient.words import percent

_MOST_FOR, _MOST_AGAINST, _MOST_OTHERS, _MOST_COPY_NUMBERS, _MOST_NAMED = 6, 4, 5, 3, 6
_LEAST_WEIGHT = 0.005  # of probability
_FEWEST_TESTED = 20  # for a percentage
_BLOCK_TITLES = {
    **dict.fromkeys(("spectrum", "classes", "mutation_types", "pentanucleotides"), "Pattern of base changes"),
    **dict.fromkeys(("bins", "gene_bins"), "Spread along the genome"),
    **dict.fromkeys(("coding", "consequences", "hotspots", "drivers"), "Other variants in genes"),
    "indels": "Insertions and deletions",
    "doublets": "Changes of two adjacent bases",
    "allele_fractions": "Allele fractions",
    "probes": "All other probes",
}


THIS_CHANGE, IN_GENE = "Tumours with this change", "With any in this gene"


class Figure(NamedTuple):
    text: str
    tested: int = 0  # the donors behind a frequency


class Finding(NamedTuple):
    name: str
    weight: float  # what it adds to the tissue's probability
    note: str = ""
    figures: Mapping[str, tuple[Figure, ...]] = {}  # by heading: in this tissue, and in the others


@dataclass
class Evidence:
    subject: str  # what is listed: "Variants", "Base changes" or "Probes"
    supporting: list[Finding]
    opposing: list[Finding]
    slight: str = ""  # the variants that are in neither list
    others: list[Finding] = field(default_factory=list)  # all the rest, by block and by fact

    @property
    def findings(self) -> list[Finding]:
        return [*self.supporting, *self.opposing, *self.others]

    @property
    def headings(self) -> list[str]:
        return sorted({heading for finding in self.findings for heading in finding.figures})

    @property
    def tested(self) -> list[str]:
        """How many donors the frequencies are of, in this tissue and in the others. It differs by gene."""
        pairs = [pair for finding in self.findings for pair in finding.figures.values()]
        counts = [[figure.tested for figure in side] for side in zip(*pairs, strict=True)]
        ranges = [" to ".join(f"{end:,}" for end in sorted({min(side), max(side)})) for side in counts]
        return ranges if any(map(any, counts)) else []


def _leading(weights: Floats) -> tuple[list[int], list[int]]:
    """The places of the weightiest findings for, and against."""
    order = np.argsort(-weights, kind="stable").tolist()
    supporting = [at for at in order[:_MOST_FOR] if weights[at] >= _LEAST_WEIGHT]
    return supporting, [at for at in order[::-1][:_MOST_AGAINST] if weights[at] <= -_LEAST_WEIGHT]


def _frequency(frequency: Frequency) -> Figure:
    carriers, tested = frequency
    return Figure(percent(carriers / tested) if tested >= _FEWEST_TESTED else f"{carriers} of {tested}", tested)


def reads_of(variant: Variant) -> str:
    return "" if np.isnan(variant.allele_fraction) else f"{percent(variant.allele_fraction)} of reads"


class Witness:
    """Gives the evidence in each sample of one cohort, which is in the model's layout."""

    def __init__(self, model: Model, matched: Cohort) -> None:
        self._model, self._spans = model, matched.layout.spans
        self._carriers = Carriers(model.tables)
        self.variants = model.modality.gene_variants(matched)
        self.typical = cache(self._typical)

    def _typical(self, tissue: str) -> tuple[Floats, Floats]:
        """The mean row of the training samples of this tissue, and of the others; NaN where there is none."""
        rows, is_own = self._model.typical, np.array(self._model.tissues) == tissue
        weights = ~np.isnan(rows) * np.array(self._model.details["trained_on"])[:, None]
        with np.errstate(invalid="ignore"):
            own, rest = (np.nansum((weights * rows)[part], 0) / weights[part].sum(0) for part in (is_own, ~is_own))
        return own, rest

    def evidence(self, found: TissueAttribution) -> Evidence:
        left = found.values.copy()  # what no line of the page accounts for yet
        evidence = self._of_variants(self.variants, found, left) if self.variants else self._of_columns(found, left)
        titles = _BLOCK_TITLES | ({} if self.variants else {"spectrum": "All other base changes"})
        totals = defaultdict[str, float](float)
        for block, span in self._spans.items():
            totals[titles.get(block, block)] += left[span].sum()
        others = [*(Finding(title, weight) for title, weight in totals.items()), *self._facts(found)]
        others.sort(key=lambda finding: -abs(finding.weight))
        evidence.others = [finding for finding in others[:_MOST_OTHERS] if abs(finding.weight) >= _LEAST_WEIGHT]
        return evidence

    def _of_variants(self, variants: GeneVariants, found: TissueAttribution, left: Floats) -> Evidence:
        shares = variants.shares(found.sample, found.row, found.values)
        rows, which = np.unique(shares.variant, return_inverse=True)
        weights = np.bincount(which, shares.share, len(rows))
        supporting, opposing = _leading(weights)
        listed = np.isin(which, [*supporting, *opposing])
        np.subtract.at(left, shares.column[listed], shares.share[listed])

        def finding(at: int) -> Finding:
            return self._of_variant(variants.describe(rows[at]), weights[at], found.tissue)

        rest = [at for at in np.argsort(-np.abs(weights), kind="stable") if at not in (*supporting, *opposing)]
        slight = name_some([variants.describe(rows[at]).name for at in rest[:_MOST_NAMED]], _MOST_NAMED)
        slight += f" and {len(rest) - _MOST_NAMED:,} more" * (len(rest) > _MOST_NAMED)
        return Evidence("Variants", list(map(finding, supporting)), list(map(finding, opposing)), slight)

    def _of_variant(self, variant: Variant, weight: float, tissue: str) -> Finding:
        note = ", ".join(filter(None, (variant.consequence, reads_of(variant))))
        figures = {
            heading: tuple(map(_frequency, frequencies))
            for heading, subject in ((THIS_CHANGE, variant.hotspot), (IN_GENE, variant.gene))
            if subject and (frequencies := self._carriers.frequencies(*subject, tissue))
        }
        return Finding(variant.name, weight, note, figures)

    def _of_columns(self, found: TissueAttribution, left: Floats) -> Evidence:
        """For a model that reads no gene: single probes, or else channels of the spectrum."""
        is_betas = "probes" in self._spans
        span = self._spans.get("probes") or self._spans.get("spectrum") or slice(0, 0)
        labels = self._model.columns.labels[span]
        rows = np.stack([row[span] for row in (found.row, *self.typical(found.tissue))]).astype(float)
        if not is_betas:
            rows /= rows.sum(axis=1, keepdims=True).clip(1e-9)

        def finding(at: int) -> Finding:
            own, *typical = ("" if np.isnan(one) else f"{one:.2f}" if is_betas else percent(one) for one in rows[:, at])
            note, heading = (f"beta {own}", "Mean beta") if is_betas else (f"{own} of SNVs", "Mean share of SNVs")
            return Finding(labels[at], found.values[span][at], note, {heading: tuple(map(Figure, typical))})

        supporting, opposing = _leading(found.values[span])
        left[span][[*supporting, *opposing]] = 0
        subject = "Probes" if is_betas else "Base changes"
        return Evidence(subject, list(map(finding, supporting)), list(map(finding, opposing)))

    def _facts(self, found: TissueAttribution) -> Iterator[Finding]:
        """Each covariate; of the copy numbers, the weightiest singly and the rest together."""
        names, start = self._model.details["covariate_columns"], self._model.layout.width
        copies = []
        for at in np.flatnonzero(found.values[start:]):
            name, value, weight = names[at], found.row[start + at], found.values[start + at]
            if name.startswith("copy_number:"):
                copies.append(Finding(f"{'Gain' if value > 0 else 'Loss'} of {name.partition(':')[2]}", weight))
            else:
                note = ("female" if value else "male") if name == "sex" else f"{value:g}"
                yield Finding(name[:1].upper() + name[1:], weight, note)
        copies.sort(key=lambda finding: -abs(finding.weight))
        yield from copies[:_MOST_COPY_NUMBERS]
        yield Finding("Other gains and losses", sum(finding.weight for finding in copies[_MOST_COPY_NUMBERS:]))
