"""How often the default recipe calls a tissue that was left out of its training. This ships no model."""

import polars as pl

import oncorigin
from bench.results import markdown
from oncorigin.models.inference.limits import CALL_AT
from oncorigin.models.inference.prediction import UNCERTAIN
from scripts.ready.data import SPLIT, Data

# For each cohort: into how many groups its tissues are dealt, how many of those are left out in turn, and the steps.
_TRIALS = {"spectra": (3, 3, 2000), "methylation": (3, 1, 1000)}
_CALLED = {
    "called": pl.col("tissue_call") != UNCERTAIN,
    "without the guards": pl.col("tissue_p").fill_null(0) >= CALL_AT,
}


def _without(data: Data, name: str, left_out: list[str], steps: int) -> pl.DataFrame:
    """The shares called: of all samples of each tissue that is left out, and of the others' held-out donors."""
    table, sheet = data.table(name), data.sheet(name)
    known = sheet.filter(~pl.col("tissue").is_in(left_out))
    cohort = oncorigin.ingest(table.join(known, on="sample", how="semi"), samples=known)
    answers = oncorigin.predict(oncorigin.train(cohort, split=SPLIT, steps=steps), table).to_polars()
    answers = answers.join(sheet.select("sample", SPLIT, truth="tissue"), on="sample")
    answers = answers.filter(pl.col(SPLIT) != "test") if data.draft else answers
    is_strange = pl.col("truth").is_in(left_out)
    of_known = answers.filter(~is_strange, pl.col(SPLIT) == data.scored_part).select(
        **{f"known tissues: {key}": called.mean() for key, called in _CALLED.items()}
    )
    strange = (
        answers.filter(is_strange).group_by("truth").agg(**{key: called.mean() for key, called in _CALLED.items()})
    )
    return strange.join(of_known, how="cross")


def measure(data: Data) -> dict[str, str]:
    """A section of docs/models.md."""
    rows = []
    for name, (dealt, fits, steps) in _TRIALS.items():
        tissues = sorted(set(data.sheet(f"cohorts/{name}")["tissue"]))
        groups = [tissues[at::dealt] for at in range(fits)]
        shares = pl.concat(_without(data, f"cohorts/{name}", group, steps) for group in groups).sort(
            "called", descending=True
        )
        worst = ", ".join(
            f"{tissue} {called:.2f}" for tissue, called in shares.select("truth", "called").head(3).rows()
        )
        head = {
            "cohort": f"`{name}`",
            "left out": f"{len(shares)} tissues, up to {len(groups[0])} at a time",
            "steps": f"{steps:,}",
        }
        rows.append(head | shares.drop("truth").mean().row(0, named=True) | {"most called": worst})
    return {"unknown tissues": markdown(rows)}
