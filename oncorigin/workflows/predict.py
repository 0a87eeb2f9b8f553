"""Naming the tissue of origin of new samples."""

from pathlib import Path
from typing import Any

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import known_build
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_records
from oncorigin.engine.sampling.plans import rate_to_ppm
from oncorigin.engine.storage.folders import is_stored
from oncorigin.models.devices import choose_devices
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.inference.priors import Prior, sample_weights
from oncorigin.models.model import Model, as_model


def _stored_cohort(inputs: Any) -> Cohort | None:
    items = inputs if isinstance(inputs, list | tuple) else [inputs]
    stored = [
        item
        for item in items
        if isinstance(item, Cohort) or ((isinstance(item, str) or hasattr(item, "__fspath__")) and is_stored(item))
    ]
    if stored and len(items) > 1:
        raise InputError("give one stored cohort, or any number of files, but not both")
    return None if not stored else stored[0] if isinstance(stored[0], Cohort) else Cohort.load(stored[0])


def _holds_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12) == b"sample\tcall\t"


def predict(
    model: Model | PathLike,
    inputs: Any = None,
    output: PathLike | None = None,
    *,
    rate: float | None = None,
    sex: str | None = None,
    prior: Prior | None = None,
    report: PathLike | None = None,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
    **reading: Any,
) -> Predictions:
    """Predict each sample of a cohort, or of anything that `ingest` takes, read with its options `reading`.

    `rate` is the share of each tumour's SNVs that its sample is known to hold. `output` is a TSV file to write,
    and `report` a folder for a page on each sample.
    """
    reads = model, inputs, prior, *reading.values()
    table_file, pages = (
        Output(output, "predict", force, reads, _holds_predictions),
        Output(report, "predict", force, reads),
    )
    loaded = as_model(model)
    if rate is not None and rate_to_ppm(rate) and not loaded.modality.rate_can_be_told:
        raise InputError(f"--rate does nothing for {loaded.kind}: a sample shows its own coverage")
    processor = choose_devices(device, threads)[0]
    cohort = stored = _stored_cohort(inputs)
    if cohort is None:
        from oncorigin.engine.ingest.ingest import ingest

        cohort = ingest(inputs, **{**loaded.modality.reading_options(loaded.layout), **reading}, threads=threads)
    elif given := [f"--{name.replace('_', '-')}" for name in reading if name != "build"]:
        raise InputError(f"{', '.join(given)}: only for files; a stored cohort is already read")
    build = cohort.layout.describe().get("build")
    if stored is not None and reading.get("build") and build not in (known_build(reading["build"]).name, None):
        raise InputError(f"the cohort is on {build}, but --build says {reading['build']}")
    if build != loaded.layout.describe().get("build"):
        loaded = as_model(model, cohort)
    loaded.check_kind(cohort)
    if stored is None:
        matched = loaded.modality.counted_for(loaded.layout, cohort, threads)
    else:
        matched = loaded.matched(cohort, threads)
    weights = sample_weights(loaded, cohort, sex, prior)
    predictions = Predictions.of(loaded, cohort, matched, rate, weights, processor, threads)
    if report is not None:
        from oncorigin.reports.patient import write_patient_pages

        with pages.writing() as folder:
            given_facts = {"rate": rate, "sex": sex, "prior": None if prior is None else "given"}
            write_patient_pages(folder, loaded, matched, predictions, given_facts, processor)
            if output is not None and Path(output).resolve().is_relative_to(home := Path(report).resolve()):
                table = folder / Path(output).resolve().relative_to(home)  # part of the folder, so --force replaces it
                if table.exists():
                    raise InputError(f"{output}: the report needs that name; choose another for the table")
                table.parent.mkdir(parents=True, exist_ok=True)
                write_records(table, predictions.records())
                return predictions
    if output is not None:
        with table_file.writing() as file:
            write_records(file, predictions.records())
    return predictions
