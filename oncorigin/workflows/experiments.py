"""One experiment of a study: it fits and scores one model, and is kept once finished."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.executor import open_executor
from oncorigin.engine.io.resume import job_key, remembered
from oncorigin.models.details import Json
from oncorigin.models.devices import choose_devices
from oncorigin.models.evaluation.evaluator import Evaluator
from oncorigin.models.explain.importance import Explanation
from oncorigin.models.model import Model
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.search import search
from oncorigin.models.training.splits import TEST
from oncorigin.workflows.evaluate import unseen_rows


@dataclass(frozen=True)
class Experiment:
    name: str
    split: str
    job: TrainingJob
    rates: tuple[float, ...]  # to score at
    calls: int = 0
    explains: bool = False
    subgroup: str | None = None
    outside: Cohort | None = None

    def _model(self, folder: Path) -> Model:
        if not self.calls:
            return self.job.model()
        with open_executor(None, 1) as pool:
            return search(self.job, folder, pool, self.calls)

    def _run(self, folder: Path) -> Json:
        job, model, device = self.job, self._model(folder), choose_devices(self.job.device)[0]
        evaluator = Evaluator(model, job.cohort, job.split.rows(TEST), seed=job.seed, device=device, threads=1)
        done: Json = {"experiment": self.name, "split": self.split, "copies": getattr(job.recipe, "copies", None)}
        done |= {
            "validation_accuracy": model.details["validation_accuracy"],
            **evaluator.measure(self.rates, self.subgroup),
        }
        if self.outside is not None:
            rows = unseen_rows(model, self.outside, model.matched(self.outside, 1), None)
            done["outside"] = replace(evaluator, cohort=self.outside, rows=rows).measure(self.rates)
        if self.explains:
            rate = getattr(job.recipe, "rate", 1.0)
            found = Explanation.of(model, evaluator.matched, evaluator.rows, rate, -1, job.seed, device, 1)
            means = found.importance
            done["importance"] = {
                "rate": rate,
                "types": means.types,
                "raw": means.raw.tolist(),
                "scaled": means.scaled.tolist(),
            }
            done["columns"] = asdict(found.layout)
        return done

    def result(self, folder: Path) -> Json:
        name = f"{self.name}-{job_key([self.job.key, self.rates])}"
        return remembered(folder / f"{name}.json", lambda: self._run(folder / name))
