"""The whole job on a simulated cohort, through the public calls."""

from pathlib import Path

import oncorigin
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.runtime import log
from oncorigin.reports.evaluation import add_evaluation
from oncorigin.reports.importance import add_importance
from oncorigin.reports.page import Page
from oncorigin.workflows.simulate import simulate_methylation, simulate_mutations


def demo(
    output: PathLike = "demo",
    *,
    methylation: bool = False,
    seed: int = 0,
    threads: int | None = None,
    force: bool = False,
) -> Path:
    """Simulate, ingest, train, evaluate, explain and predict, offline. Returns the report's path."""
    with Output(output, "demo", force).writing() as folder:
        log.info("Simulating a cohort and reading it; the first run also compiles the kernels")
        simulated = (simulate_methylation if methylation else simulate_mutations)(folder / "input", seed=seed)
        cohort = oncorigin.ingest(simulated.inputs, folder / "cohort", **simulated.options, threads=threads)
        model = oncorigin.train(cohort, folder / "model", seed=seed, threads=threads)
        log.info("Evaluating, explaining and predicting")
        measured = oncorigin.evaluate(model, cohort, threads=threads)
        explained = oncorigin.explain(model, cohort, threads=threads)
        reading = {} if methylation else {"reference": simulated.options["reference"]}
        oncorigin.predict(
            model, simulated.patient, folder / "patient.tsv", report=folder / "patients", threads=threads, **reading
        )
        page = Page(f"Demo on simulated {cohort.kind}", folder)
        page.text(
            "Every sample here is simulated, with signals planted to be found. The figures say nothing about "
            "real tumours."
        )
        page.links([("The page for one more simulated sample, a sparse one", "patients/patient.html")])
        add_evaluation(page, measured)
        add_importance(page, explained.layout, explained.importance, None)
        page.heading("What was planted")
        planted = [{"type": name, "features": ", ".join(features)} for name, features in simulated.planted.items()]
        page.table("planted", planted, "Compare these with the leading features above.")
        page.write()
    return Path(output) / "report.html"
