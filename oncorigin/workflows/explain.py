"""Explaining a model's answers on a cohort."""

import numpy as np

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.engine.export.features import write_wide_parquet
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_matrix
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.plans import rate_to_ppm
from oncorigin.models.devices import choose_devices
from oncorigin.models.explain.importance import Explanation
from oncorigin.models.model import Model
from oncorigin.models.training.splits import held_out_rows
from oncorigin.workflows.routing import only_group, route

_THINNED_OF_A_TYPE = 300  # only their mean is shown


def _some_of_each_type(rows: np.ndarray, types: list[str], seed: int) -> np.ndarray:
    rng, of_type = np.random.default_rng(seed), np.array(types)
    groups = (rng.permutation(rows[of_type == name])[:_THINNED_OF_A_TYPE] for name in sorted(set(types)))
    return np.sort(np.concatenate(list(groups)))


def explain(
    model: Model | PathLike,
    cohort: object = None,
    output: PathLike | None = None,
    *,
    split: str | None = None,
    target: str | None = None,
    rate: float | None = None,
    sex: str | None = None,
    age: float | str | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
    **reading: object,
) -> Explanation:
    """Integrated gradients of each sample's most probable type, or of `target`.

    `model`, `cohort`, `sex`, `age` and `reading` are as in `predict`, so files and `auto` will do.
    With `output`, they are written with a report that sets them beside those of the samples thinned to `rate`.
    """
    destination = Output(output, "explain", force, (model, cohort, *reading.values()))
    processor = choose_devices(device, threads)[0]
    model, cohort, matched, _, _ = only_group(route(model, cohort, reading, sex, age, threads))
    rate = model.modality.sparse_rate if rate is None else rate
    rate_to_ppm(rate)
    chosen = -1 if target is None else model.types.index(check_choice("the type to explain", target, model.types))
    rows = held_out_rows(cohort, split) if split else np.arange(len(cohort))
    if not len(rows := rows[model.modality.has_data(matched)[rows]]):
        raise InputError(f"no sample has any {model.modality.unit} to explain")
    if reasons := [reason for reason in model.unlike_training(cohort, matched, threads)[rows] if reason]:
        log.warning("%d of the samples are unlike the training data; in one, %s", len(reasons), reasons[0])
    full = Explanation.of(model, matched, rows, 1.0, chosen, seed, processor, threads)
    log.info("Largest completeness error: %.4f of probability", full.attributions.error.max())
    if output is None:
        return full
    from oncorigin.reports.importance import add_completeness, add_importance
    from oncorigin.reports.page import Page

    some = _some_of_each_type(rows, full.explained, seed)
    sparse = (
        Explanation.of(model, matched, some, rate, chosen, seed, processor, threads).importance if rate < 1 else None
    )
    with destination.writing() as folder:
        names, keys = full.layout.names, {"sample": full.samples}
        write_wide_parquet(folder / "attributions.parquet", keys, names, full.attributions.values)
        for name, means in (("by_type", full.importance.raw), ("by_type_scaled", full.importance.scaled)):
            write_matrix(folder / f"{name}.tsv", {"type": full.importance.types}, names, means)
        page = Page("What the model goes by", folder)
        add_importance(page, full.layout, full.importance, sparse)
        add_completeness(page, full)
        page.write()
    return full
