"""Whether the default model's trainer waits for its data."""

from collections.abc import Iterator
from itertools import repeat
from statistics import median

import oncorigin
from bench.cohorts import genomes, pcawg_sized
from bench.measure import Row, Setting, race
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split


def _measure(cohort: oncorigin.Cohort, name: str, target: str, setting: Setting) -> Row:
    trainer = TrainingJob(cohort, make_split(cohort, None, 0), DefaultRecipe(steps=setting.pick(20, 400))).trainer()
    trainer.setup.checks = 0  # validation would hide the stream's cost
    held, samples = repeat(next(trainer.feed.batches([(0, 1)]))), trainer.setup.steps * trainer.setup.batch_size
    trainer.fit(held)  # compiles
    waits: list[float] = []
    ours, theirs = race(
        setting.repeats, (samples, lambda: waits.append(trainer.fit().waiting)), (samples, lambda: trainer.fit(held))
    )
    note = f"waits for data {median(waits):.1%} of the time"
    return Row(
        f"{name}, on {trainer.devices[0].device_kind}", ours, "samples/s", "one batch in memory", theirs, target, note
    )


def run(setting: Setting) -> Iterator[Row]:
    yield _measure(*genomes(setting), "waits under 10%", setting)
    yield _measure(pcawg_sized(setting)[0], "your cohort" if setting.cohort else "PCAWG-sized", "", setting)
