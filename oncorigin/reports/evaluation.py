"""The sections that show a model's metrics."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from oncorigin import plots
from oncorigin.models.details import Json
from oncorigin.models.evaluation.results import flat
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports import figures
from oncorigin.reports.by_type import add_curves, add_f1_and_confusion, add_type_table, setting_name, setting_of
from oncorigin.reports.page import Page, percent

if TYPE_CHECKING:
    from oncorigin.models.evaluation.embeddings import Embeddings

_MOST_CONFUSIONS = 8


def calls_right(row: Json, prefix: str = "") -> str | None:
    """The share of calls that were right, never without its count and its interval."""
    if (share := row[f"{prefix}call_precision"]) is None:
        return None
    low, high, count = (row[prefix + key] for key in ("call_precision_low", "call_precision_high", "calls"))
    return f"{round(share * count):,} of {count:,} ({low:.2f} to {high:.2f})"


def _add_overview(page: Page, name: str, results: Sequence[Json], caption: str, first: Mapping[str, str] = {}) -> None:
    columns = {**first, "setting": "plasma" if "depth" in results[0] else "kept"}
    if any(row["rate_known"] for row in results):
        columns["rate_known"] = "rate told"
    columns |= {"accuracy": "accuracy", "interval": "95% interval", "top2": "top 2", "top3": "top 3"}
    columns |= {"macro_f1": "macro F1", "ece": "ECE", "called": "called", "calls_right": "calls right"}
    columns |= {"set_coverage": "90% set holds it", "set_size": "set size"}
    rows = [
        flat(row)
        | {
            "setting": setting_name(row),
            "interval": f"{row['accuracy_low']:.2f} to {row['accuracy_high']:.2f}",
            "calls_right": calls_right(row),
        }
        for row in results
    ]
    page.table(name, rows, caption, columns)


def add_subgroups(page: Page, measured: Json, name: str = "") -> None:
    if not (groups := sorted(measured["subgroups"], key=lambda row: row["subgroup"])):
        return
    page.heading(f"Subgroups by {measured['subgroup_column']}")
    _add_overview(
        page, f"{name}subgroups", groups, "Each subgroup apart.", {"subgroup": "subgroup", "donors": "donors"}
    )
    richest = setting_of(plots.richest(measured))
    for at, row in enumerate(row for row in groups if setting_of(row) == richest and not row["rate_known"]):
        add_type_table(
            page, f"{name}subgroup_{at + 1}_types", row, f"Subgroup {row['subgroup']}, at {setting_name(row)}."
        )


def _introduction(measured: Json) -> str:
    sentences = [
        f"The {measured['recipe']} recipe's model, scored by {measured['level']} on {measured['samples']:,} samples "
        "from donors that it has not seen."
    ]
    if measured.get("targets"):
        sentences.append(f"They are cut to the targets of {measured['targets']}.")
    if measured["plasma_grid"]:
        sentences.append("The plasma is simulated from their calls and allele fractions; none of it is real plasma.")
    if any(result["rate"] < 1 for result in measured["results"]):
        sentences.append("Lower rates are these samples thinned at random, not plasma.")
    if measured["noise"]:
        sentences.append(f"False calls, simulated, make up {percent(measured['noise'])} of each draw.")
    if measured.get("blood_donors"):
        sentences.append(f"Each draw has the variants of one of {measured['blood_donors']:,} blood donors added.")
    sentences.append(
        f"Accuracy scores every draw's top answer, called or not. A call needs a probability of {measured['call_at']}."
    )
    return " ".join(sentences)


def _add_tissues(page: Page, results: Sequence[Json], richest: Json, name: str) -> None:
    page.heading("By tissue")
    rows = [
        {
            **setting_of(row),
            "setting": setting_name(row),
            **{key: value for key, value in flat(row).items() if key.startswith("tissue_")},
            "interval": f"{row['tissue_accuracy_low']:.2f} to {row['tissue_accuracy_high']:.2f}",
            "calls_right": calls_right(row, "tissue_"),
        }
        for row in results
    ]
    columns = {
        "setting": "setting",
        "tissue_donors": "donors",
        "tissue_accuracy": "accuracy",
        "interval": "95% interval",
    }
    columns |= {"tissue_macro_recall": "mean of tissues", "tissue_called": "called", "calls_right": "calls right"}
    caption = "A tissue's probability is the sum of its types'. Every sample whose tissue the model knows counts."
    page.table(f"{name}tissue_results", rows, caption, columns)
    columns = {"tissue": "tissue", "donors": "donors", "sensitivity": "sensitivity", "ppv": "PPV", "f1": "F1"}
    page.table(f"{name}tissues", richest["per_tissue"], f"At {setting_name(richest)}.", columns)


def _add_trust(page: Page, measured: Json, name: str) -> None:
    page.heading("Can the probabilities be trusted?")
    shown = plots.calibrated_results(measured)
    bins = [setting_of(result) | row for result in shown for row in result["calibration"]]
    caption = f"Stated against real accuracy{', rate told' * shown[0]['rate_known']}, in bins of at least 10 draws."
    page.figure(f"{name}calibration", bins, caption, lambda: plots.calibration(measured))
    columns = {"from": f"{MODALITIES[measured['kind']].unit} from", "to": "to", "donors": "donors"}
    columns |= {"accuracy": "accuracy", "called": "called", "calls_right": "calls right"}
    rows = [row | {"calls_right": calls_right(row)} for row in measured["by_size"]]
    page.table(f"{name}by_size", rows, f"All draws pooled, rate not told: ECE {measured['pooled_ece']:.3f}.", columns)


def add_evaluation(page: Page, measured: Json, name: str = "") -> None:
    """`name` starts the names of the TSV files, where one page has several evaluations."""
    results = sorted(measured["results"], key=lambda row: list(setting_of(row).values()))
    hidden, richest = [result for result in results if not result["rate_known"]], plots.richest(measured)
    page.text(_introduction(measured))
    page.heading("Accuracy")
    caption = "Intervals count donors, not draws. ECE is the expected calibration error."
    _add_overview(page, f"{name}results", results, caption)
    if measured["plasma_grid"]:
        caption = "Simulated plasma at each tumour fraction and depth, from up to three draws of each sample."
        page.figure(f"{name}plasma_grid", measured["plasma_grid"], caption, lambda: plots.plasma(measured))
    elif len(hidden) > 1:
        caption = "Accuracy as the samples are thinned."
        page.figure(f"{name}by_rate", list(map(flat, results)), caption, lambda: plots.accuracy(measured))
    present = {row["type"] for row in richest["per_type"] if row["draws"]}
    if present != {row["tissue"] for row in richest["per_tissue"]}:
        _add_tissues(page, hidden, richest, name)
    page.heading(f"By {measured['level']}")
    add_type_table(page, f"{name}types", richest, f"At {setting_name(richest)}.")
    add_curves(page, f"{name}curves", richest, f"ROC and precision-recall curves, at {setting_name(richest)}.")
    add_f1_and_confusion(page, name, measured["types"], hidden[-_MOST_CONFUSIONS:], MODALITIES[measured["kind"]].unit)
    _add_trust(page, measured, name)
    add_subgroups(page, measured, name)
    if strange := [row | {"setting": setting_name(row)} for row in measured["unknown_types"] if not row["rate_known"]]:
        page.heading("Types that the model does not know")
        columns = {"type": "type", "samples": "samples", "setting": "setting", "called": "called"}
        caption = f"These are not in the figures by {measured['level']}. Every call of them is wrong."
        page.table(f"{name}unknown_types", strange, caption, columns)


def add_map(page: Page, embeddings: Embeddings) -> None:
    from oncorigin.models.evaluation.maps import neighbour_map

    page.heading("The samples as the model sees them")
    places = neighbour_map(embeddings.values)
    rows = zip(embeddings.samples, embeddings.labels, places.tolist(), strict=True)
    records = [{"sample": sample, "label": label, "x": x, "y": y} for sample, label, (x, y) in rows]
    caption = (
        f"A t-SNE map of {len(places):,} whole samples in the network's last hidden layer, coloured by their true "
        "label. Neighbours are alike to the model; distances between clusters mean little."
    )
    page.figure("map", records, caption, lambda: figures.labelled_map(places, embeddings.labels))
