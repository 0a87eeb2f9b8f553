"""The sections of a cohort's page: what was read, burdens, profiles, dropped records, outliers and duplicates."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from oncorigin.engine.arrays import Flags, Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports.cohort import figures, outliers
from oncorigin.reports.figures import short
from oncorigin.reports.page import Page

_TITLE = "Check of the cohort"
_NO_TYPE = "no type"
_MOST_GROUPS = 42
_MOST_SINGLY = 12  # a cohort of this few samples shows each one's profile
_MOST_LISTED = 12  # of each kind of outlier; the file has all
_PROFILES: dict[str, tuple[str, str, Callable[[Mapping[str, Floats]], Figure]]] = {
    "spectrum": ("Spectra", "Oxidised DNA adds C>A, and formalin adds C>T.", figures.spectra),
    "probes": ("Beta values", "A whole array has a peak near 0 and one near 1.", figures.beta_histograms),
}


def is_cohort_page(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2000)
    return f"<title>{_TITLE}".encode() in start and b"oncorigin</title>" in start


class CohortPage:
    """`facts` are the lines of the cohort's summary, as pairs of a name and a text."""

    def __init__(self, cohort: Cohort, facts: Iterable[tuple[str, str]]) -> None:
        self.cohort, self.facts = cohort, facts
        modality = MODALITIES[cohort.kind]
        self.unit, self.overview = modality.unit, modality.overview(cohort)
        self.labels = cohort.column_or("cancer_type", cohort.column_or("tissue", _NO_TYPE))
        self.types = outliers.rows_by(self.labels)
        largest = sorted(self.types, key=lambda name: -len(self.types[name]))[:_MOST_GROUPS]
        self.shown = {name: rows for name, rows in self.types.items() if name in largest}
        peers = outliers.rows_by(self.labels + "\t" + np.array([assay.name for assay in cohort.assays], object))
        empty = np.flatnonzero(~modality.has_data(cohort)).tolist()
        self.odd_sizes = list(outliers.odd_sizes(cohort.sizes, peers, self.unit))
        self.odd_profiles = list(outliers.odd_profiles(self.overview, self.types))
        self.findings = [outliers.Finding(row, f"no {self.unit}", "", 0) for row in empty]
        self.findings += [*self.odd_sizes, *self.odd_profiles, *outliers.odd_losses(self.overview)]

    def write(self, folder: Path, file: str, backed: bool) -> None:
        """With `backed`, each table and figure leaves its numbers in a TSV file."""
        page = Page(f"{_TITLE} {self.cohort.path.resolve().name}" if self.cohort.path else _TITLE, folder, backed)
        for section in (self._summary, self._sizes, self._profiles, self._dropped, self._outliers, self._duplicates):
            section(page)
        page.write(file)

    def _among(self, findings: Iterable[outliers.Finding]) -> Flags:
        return np.isin(np.arange(len(self.cohort)), [finding.row for finding in findings])

    def _summary(self, page: Page) -> None:
        donors, pairs = self.cohort.donors, self.overview.duplicates
        strangers = set(pairs[donors[pairs[:, 0]] != donors[pairs[:, 1]]].ravel().tolist())
        counts = Counter(finding.kind for finding in self.findings)
        counts["a likely duplicate under another donor"] = len(strangers)
        notes = "; ".join(f"{count:,} with {kind}" for kind, count in counts.items() if count)
        if rows := {finding.row for finding in self.findings} | strangers:
            page.verdict(f"Worth a look: {len(rows):,} of {len(self.cohort):,} samples", f"{notes}.", doubt=True)
        elif max(map(len, self.types.values())) >= outliers.LEAST_PEERS:
            page.verdict("No sample stands out", "", doubt=False)
        records = [{"fact": name, "value": text} for name, text in self.facts]
        page.table("summary", records, "What was read.", {"fact": "", "value": ""})

    def _sizes(self, page: Page) -> None:
        sizes, unit = self.cohort.sizes, self.unit
        page.heading(f"{unit[0].upper()}{unit[1:]} a sample")
        if sizes.min() == sizes.max():
            page.text(f"Every sample has {sizes[0]:,} {unit}.")
            return
        records = [
            {"sample": sample, "type": label, unit: size}
            for sample, label, size in zip(self.cohort.samples, self.labels, sizes.tolist(), strict=True)
        ]
        caption = f"A dot a sample, red for an outlier, and a line at each type's median.{self._cut_note()}"
        odd = self._among(self.odd_sizes)
        page.figure("sizes", records, caption, lambda: figures.sizes_by_group(sizes, self.shown, odd, unit))

    def _cut_note(self) -> str:
        return f" The {_MOST_GROUPS} largest types are shown." * (len(self.shown) < len(self.types))

    def _profiles(self, page: Page) -> None:
        title, hint, draw = _PROFILES[self.overview.block]
        shares, sizes = self.overview.profiles, self.cohort.sizes
        if len(self.cohort) <= _MOST_SINGLY:
            caption = "Each sample."
            named = [
                (name, f"{size:,}", row) for name, size, row in zip(self.cohort.samples, sizes, shares, strict=True)
            ]
        else:
            caption = f"The mean of each type's samples, with their number.{self._cut_note()}"
            filled = {name: rows[shares[rows].any(axis=1)] for name, rows in self.shown.items()}
            named = [(name, f"{len(rows):,}", shares[rows].mean(axis=0)) for name, rows in filled.items() if len(rows)]
        if not named:
            return
        page.heading(title)
        records = [
            {"name": name, **dict(zip(self.overview.profile_names, row.tolist(), strict=True))}
            for name, _, row in named
        ]
        # Trailing spaces keep apart two names that are cut to the same.
        titles = {
            f"{short(name)} ({count}){' ' * at * (short(name) != name)}": row
            for at, (name, count, row) in enumerate(named)
        }
        page.figure("profiles", records, f"{caption} {hint}", lambda: draw(titles))
        self._map(page)

    def _map(self, page: Page) -> None:
        rows = np.flatnonzero(self.overview.telling)
        if len(rows) < max(outliers.LEAST_PEERS, len(self.cohort) / 10) or self.overview.points.shape[1] < 2:
            return
        places, explained = _principal_components(outliers.directions(self.overview.points[rows]))
        records = [
            {"sample": self.cohort.samples[row], "type": self.labels[row], "first": first, "second": second}
            for row, (first, second) in zip(rows.tolist(), places.tolist(), strict=True)
        ]
        caption = (
            f"Principal components of the {len(rows):,} samples with enough {self.unit}. A type that falls apart "
            "into clusters has subtypes, or batches."
        )
        groups, odd = outliers.rows_by(self.labels[rows]), self._among(self.odd_profiles)[rows]
        page.figure("components", records, caption, lambda: figures.scatter(places, explained, groups, odd))

    def _dropped(self, page: Page) -> None:
        if not self.overview.dropped:
            return
        records, rows = self.overview.records, []
        for reason, counts in self.overview.dropped.items():
            worst = int(counts.argmax())
            rows.append(
                {
                    "reason": reason,
                    "records": int(counts.sum()),
                    "% of all": float(100 * counts.sum() / records.sum()),
                    "samples": int(np.count_nonzero(counts)),
                    "most in": f"{self.cohort.samples[worst]} ({counts[worst]:,} of {records[worst]:,})",
                }
            )
        page.heading("Dropped records")
        page.table("dropped", rows, "The samples' records that were not counted, and why.")

    def _outliers(self, page: Page) -> None:
        page.heading("Outliers")
        page.text(
            f"An outlier lies over {outliers.FAR} robust standard deviations from the median of its type, which needs "
            f"{outliers.LEAST_PEERS} samples. An odd size is also {outliers.LEAST_FOLD} times off, among samples of "
            "one assay; likeness is the cosine to a type's mean profile. Many outliers are real, so none is removed."
            + " None was found."
            * (not self.findings)
        )
        for kind in dict.fromkeys(finding.kind for finding in self.findings):
            own = sorted((one for one in self.findings if one.kind == kind), key=lambda one: -one.weight)
            rows = [
                {"sample": self.cohort.samples[one.row], "type": self.labels[one.row], kind: one.text or "none"}
                for one in own
            ]
            page.table(
                kind.replace(" ", "_"), rows, f"{len(rows):,} in all, the most extreme first.", most=_MOST_LISTED
            )

    def _duplicates(self, page: Page) -> None:
        page.heading("Likely duplicates")
        samples, donors = self.cohort.samples, self.cohort.donors
        rows = [
            {
                "sample": samples[first],
                "is much like": samples[second],
                "same donor": bool(donors[first] == donors[second]),
                "types": " and ".join(dict.fromkeys([self.labels[first], self.labels[second]])),
            }
            for first, second in self.overview.duplicates.tolist()
        ]
        if not rows:
            page.text("None was found.")
            return
        caption = "Give two samples of one person one donor in the sheet, so that they stay on one side of a split."
        page.table("duplicates", sorted(rows, key=lambda row: bool(row["same donor"])), caption, most=4 * _MOST_LISTED)


def _principal_components(points: Floats) -> tuple[Floats, Floats]:
    """Each point on the first two components, and their shares of the variance."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ axes[:, :-3:-1], variances[:-3:-1].clip(0) / max(variances.sum(), 1e-12)
