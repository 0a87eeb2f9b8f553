"""Every command, cold and warm, and every Python call on cohorts of unusual shapes."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import oncorigin
from bench.augment import drain
from bench.call_files import Genome
from bench.cohorts import GENOME, random_places
from bench.measure import Setting, Table, cli, seconds
from oncorigin.engine.genome import CHROMOSOMES

_STEPS = 100


class Shape(NamedTuple):
    samples: int
    snvs: int
    types: int = 10
    bin_size: int = 1_000_000
    genes: tuple[int, int] | None = None  # how many, and how long


SHAPES = {
    "tiny: 30 x 100 SNVs": Shape(30, 100, 3),
    "usual: 500 x 5,000": Shape(500, 5000),
    "ten times: 5,000 x 5,000": Shape(5000, 5000),
    "panels: 50,000 x 10": Shape(50_000, 10),
    "hypermutators: 50 x 500,000": Shape(50, 500_000, 5),
    "100-kb bins": Shape(500, 5000, bin_size=100_000),
    "20,000 genes": Shape(500, 5000, genes=(20_000, 60_000)),
    "2,000 regions, 20 deep": Shape(500, 5000, genes=(2000, 30_000_000)),
    "200 types: 2,000 x 1,000": Shape(2000, 1000, 200),
}


def _write_inputs(folder: Path, shape: Shape) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    names, calls = (
        pl.Series([f"S{at:05}" for at in range(shape.samples)]),
        Genome(GENOME.lengths).calls(shape.samples * shape.snvs),
    )
    calls.with_columns(
        sample=names.gather(np.arange(len(calls)) % shape.samples), context="A" + pl.col("ref") + "G"
    ).write_parquet(folder / "calls.parquet")
    pl.DataFrame({"sample": names, "cancer_type": np.arange(shape.samples) % shape.types}).write_csv(
        folder / "sheet.csv"
    )
    options: dict[str, Any] = {"samples": folder / "sheet.csv", "build": "GRCh37", "bin_size": shape.bin_size}
    if shape.genes:
        places = zip(*random_places(np.random.default_rng(0), shape.genes[0]), strict=True)
        lines = (f"{CHROMOSOMES[on]}\t{at - 1}\t{min(at + shape.genes[1], GENOME.lengths[on])}\n" for on, at in places)
        (folder / "genes.bed").write_text("".join(lines))
        options["genes"] = folder / "genes.bed"
    return options


def _python_calls(folder: Path, shape: Shape, setting: Setting) -> dict[str, str]:
    options, cohort, model = _write_inputs(folder, shape), folder / "cohort", folder / "model"
    calls: dict[str, Callable[[], object]] = {
        "ingest": partial(oncorigin.ingest, folder / "calls.parquet", cohort, **options),
        "info": partial(oncorigin.info, cohort),
        "recount": partial(oncorigin.recount, cohort, bin_size=500_000),
        "features": partial(oncorigin.write_features, cohort, folder / "features.parquet"),
        "stream 50 copies": lambda: drain(oncorigin.Cohort.load(cohort), 0.1, 50, True, setting.threads),
        "write 5 copies": partial(oncorigin.write_augmented, cohort, folder / "shards", rate=0.1, copies=5),
        f"train {_STEPS} steps": partial(oncorigin.train, cohort, model, steps=_STEPS),
        "evaluate": partial(oncorigin.evaluate, model, cohort, folder / "results"),
        "predict": partial(oncorigin.predict, model, cohort, folder / "predictions.tsv"),
        "explain": partial(oncorigin.explain, model, cohort, folder / "explained"),
    }
    return {name: f"{seconds(call):.2f}" for name, call in calls.items()}


def _commands(folder: Path, setting: Setting) -> Iterator[dict[str, str]]:
    options, cohort, model = _write_inputs(folder, Shape(30, 100, 3)), folder / "cohort", folder / "model"
    out = "-o", folder / "out", "--force"
    commands: dict[str, tuple[Any, ...]] = {
        "--help": (),
        "ingest": (
            folder / "calls.parquet",
            "--samples",
            options["samples"],
            "--build",
            "GRCh37",
            "-o",
            cohort,
            "--force",
        ),
        "info": (cohort,),
        "recount": (cohort, *out),
        "features": (cohort, "-o", folder / "features.tsv", "--force"),
        "augment": (cohort, "--rate", 0.1, *out),
        "train": (cohort, "--steps", _STEPS, "-o", model, "--force"),
        "evaluate": (model, cohort, *out),
        "predict": (model, cohort),
        "explain": (model, cohort, *out),
        "tune": (cohort, "--calls", 4, "--epochs", 2, *out),
        "study": (cohort, "--min-samples", 5, "--rates", 1, *out),
        "demo": out,
    }
    for name, arguments in list(commands.items())[: setting.pick(3, None)]:
        empty = (
            {} if setting.quick else dict.fromkeys(("NUMBA_CACHE_DIR", "ONCORIGIN_CACHE"), str(folder / f"cache{name}"))
        )
        shutil.rmtree(folder / "out", ignore_errors=True)  # --force replaces only a result of the same kind
        cold, warm = (f"{seconds(partial(cli, name, *arguments, **empty)):.2f}" for _ in range(2))
        yield {"command": name, "cold": "" if setting.quick else cold, "warm": warm}


def run(setting: Setting) -> Iterator[Table]:
    folder, shapes = setting.scratch / "large", list(SHAPES.items())[: setting.pick(1, None)]
    yield Table(
        "Seconds for each command on a tiny cohort, with empty caches and then again.", list(_commands(folder, setting))
    )
    records = [{"cohort": name, **_python_calls(folder, shape, setting)} for name, shape in shapes]
    yield Table("Seconds for each Python call on simulated cohorts, reports and JAX's compilation included.", records)
