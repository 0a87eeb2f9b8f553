"""Naming the tissue of origin of new samples."""

from pathlib import Path

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_records
from oncorigin.engine.sampling.plans import rate_to_ppm
from oncorigin.models.devices import choose_devices
from oncorigin.models.inference.joining import join_predictions
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.inference.priors import Prior, sample_weights
from oncorigin.models.model import Model
from oncorigin.workflows.routing import route


def _holds_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12) == b"sample\tcall\t"


def predict(
    model: Model | PathLike,
    inputs: object = None,
    output: PathLike | None = None,
    *,
    rate: float | None = None,
    sex: str | None = None,
    age: float | str | None = None,
    prior: Prior | None = None,
    report: PathLike | None = None,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
    **reading: object,
) -> Predictions:
    """Name the tissue of origin of each sample.

    Parameters
    ----------
    model
        A model, its folder, a ready model's name, or `auto` for the ready model that fits each sample.
    inputs, reading
        A cohort, or anything that `ingest` takes, with its options, such as `samples`, `assay` and `copy_number`.
    output, report
        A TSV file to write, and a folder for a page on each sample.
    rate
        The share of each tumour's SNVs that its sample is known to hold.
    sex, age
        For the samples whose sheet gives none: `female` or `male`, and years.
    prior
        `uniform`, or a weight for each type as a file or a dictionary, in place of the types' shares in training.

    >>> predict(model, cohort).tissue_calls[1]
    'sim-colon'
    """
    reads = model, inputs, prior, *reading.values()
    table_file = Output(output, "predict", force, reads, _holds_predictions)
    pages = Output(report, "predict", force, reads)
    if rate is not None:
        rate_to_ppm(rate)
    processor = choose_devices(device, threads)[0]
    groups = route(model, inputs, reading, sex, age, threads)
    rates = [rate if group.model.modality.rate_can_be_told else None for group in groups]
    if rate is not None and rate not in rates:
        raise InputError(f"--rate does nothing for {groups[0].model.kind}: a sample shows its own coverage")

    answers = []
    for (own, cohort, matched, _, _), told in zip(groups, rates, strict=True):
        weights = sample_weights(own, cohort, None, prior)
        answers.append(Predictions.of(own, cohort, matched, told, weights, processor, threads))
    predictions = join_predictions(answers)

    if report is not None:
        from oncorigin.reports.patient.pages import Run, write_patient_pages

        each = zip(groups, answers, rates, strict=True)
        runs = [Run(*group, answer, told, prior is not None) for group, answer, told in each]
        with pages.writing() as folder:
            write_patient_pages(folder, runs, processor)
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
