"""Every command and Python call, cold and warm, on cohorts of three sizes and of unusual shapes."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import oncorigin
from bench.augment import drain
from bench.call_files import Genome
from bench.cohorts import GENOME, random_places, split_column
from bench.measure import Setting, Table, cli, execute, seconds
from bench.methylation import simulate_arrays
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.runtime import thread_count

_STEPS = 100


class Shape(NamedTuple):
    samples: int
    snvs: int
    types: int = 10
    bin_size: int = 1_000_000
    genes: tuple[int, int] | None = None  # how many, and how long
    probes: int = 0  # in place of SNVs


SIZES = {"tiny": Shape(30, 100, 3), "usual": Shape(500, 5000), "ten times": Shape(5000, 5000)}
SHAPES = {
    **{f"{name}: {shape.samples:,} x {shape.snvs:,} SNVs": shape for name, shape in SIZES.items()},
    "panels: 50,000 x 10": Shape(50_000, 10),
    "hypermutators: 50 x 500,000": Shape(50, 500_000, 5),
    "100-kb bins": Shape(500, 5000, bin_size=100_000),
    "20,000 genes": Shape(500, 5000, genes=(20_000, 60_000)),
    "2,000 regions, 20 deep": Shape(500, 5000, genes=(2000, 30_000_000)),
    "200 types: 2,000 x 1,000": Shape(2000, 1000, 200),
    "methylation: 500 x 27,000": Shape(500, 0, probes=27_000),
}
_COLD = """
import json, sys
from pathlib import Path
from bench.breadth import SIZES, python_calls
print(json.dumps(python_calls(Path(sys.argv[1]), SIZES["tiny"])))
"""


def _write_inputs(folder: Path, shape: Shape) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if shape.probes:
        return {"samples": simulate_arrays(folder / "input.parquet", shape.samples, shape.probes)}
    names, numbers = pl.Series([f"S{at:05}" for at in range(shape.samples)]), np.arange(shape.samples)
    calls = Genome(GENOME.lengths).calls(shape.samples * shape.snvs)
    owners = names.gather(np.arange(len(calls)) % shape.samples)
    calls.with_columns(sample=owners, context="A" + pl.col("ref") + "G").write_parquet(folder / "input.parquet")
    parts = split_column(shape.samples, shape.types)
    pl.DataFrame({"sample": names, "cancer_type": numbers % shape.types, "split": parts}).write_csv(
        folder / "sheet.csv"
    )
    options: dict[str, Any] = {"samples": folder / "sheet.csv", "build": "GRCh37", "bin_size": shape.bin_size}
    if shape.genes:
        places = zip(*random_places(np.random.default_rng(0), shape.genes[0]), strict=True)
        lines = (f"{CHROMOSOMES[on]}\t{at - 1}\t{min(at + shape.genes[1], GENOME.lengths[on])}\n" for on, at in places)
        (folder / "genes.bed").write_text("".join(lines))
        options["genes"] = folder / "genes.bed"
    return options


def _empty_caches(folder: Path) -> dict[str, str]:
    shutil.rmtree(folder, ignore_errors=True)
    return dict.fromkeys(("NUMBA_CACHE_DIR", "ONCORIGIN_CACHE"), str(folder))


def python_calls(folder: Path, shape: Shape) -> dict[str, str]:
    options, cohort, model = _write_inputs(folder, shape), folder / "cohort", folder / "model"
    calls: dict[str, Callable[[], object]] = {
        "ingest": lambda: oncorigin.ingest(folder / "input.parquet", cohort, **options),
        "info": lambda: oncorigin.info(cohort),
        "recount": lambda: oncorigin.recount(cohort, bin_size=500_000),
        "features": lambda: oncorigin.write_features(cohort, folder / "features.parquet"),
        "stream 50 copies": lambda: drain(oncorigin.Cohort.load(cohort), 0.1, 50, True, thread_count()),
        "write 5 copies": lambda: oncorigin.write_augmented(cohort, folder / "shards", rate=0.1, copies=5),
        "train": lambda: oncorigin.train(cohort, model, steps=_STEPS),
        "evaluate": lambda: oncorigin.evaluate(model, cohort, folder / "results"),
        "predict": lambda: oncorigin.predict(model, cohort, folder / "predictions.tsv"),
        "explain": lambda: oncorigin.explain(model, cohort, folder / "explained"),
    }
    if shape.probes:
        del calls["recount"]
    return {name: f"{seconds(call):.2f}" for name, call in calls.items()}


def _commands(folder: Path, shape: Shape) -> Mapping[str, tuple[Any, ...]]:
    sheet, cohort, model = _write_inputs(folder, shape)["samples"], folder / "cohort", folder / "model"

    def to(name: str) -> tuple[Any, ...]:
        return "-o", folder / name, "--force"

    commands = {
        "ingest": (folder / "input.parquet", "--samples", sheet, "--build", "GRCh37", *to("cohort")),
        "info": (cohort,),
        "recount": (cohort, *to("recounted")),
        "features": (cohort, *to("features.tsv")),
        "augment": (cohort, "--rate", 0.1, *to("shards")),
        "train": (cohort, "--steps", _STEPS, *to("model")),
        "evaluate": (model, cohort, *to("results")),
        "predict": (model, cohort),
        "explain": (model, cohort, *to("explained")),
        "tune": (cohort, "--calls", 4, "--epochs", 2, *to("tuned")),
        "study": (cohort, "--min-samples", 5, "--rates", 1, "--splits", "split", *to("study")),
    }
    return commands | ({"demo": to("demo"), "--help": ()} if shape == SIZES["tiny"] else {})


def _time_commands(folder: Path, setting: Setting) -> list[dict[str, str]]:
    """The tiny cohort's commands run twice with the same caches, which are empty at first."""
    records: dict[str, dict[str, str]] = {}
    for size, shape in list(SIZES.items())[: setting.pick(1, None)]:
        for name, arguments in list(_commands(folder, shape).items())[: setting.pick(3, None)]:
            record, caches = records.setdefault(name, {"command": name}), {}
            if size == "tiny" and not setting.quick:
                caches = _empty_caches(folder / "caches")
                record["tiny, cold"] = f"{seconds(partial(cli, name, *arguments, **caches)):.2f}"
            record[size] = f"{seconds(partial(cli, name, *arguments, **caches)):.2f}"
    return list(records.values())


def run(setting: Setting) -> Iterator[Table]:
    folder, records = setting.scratch / "large", []
    if not setting.quick:
        cold = execute(sys.executable, "-c", _COLD, folder, **_empty_caches(setting.scratch / "caches"))
        records.append({"cohort": "tiny, cold", **json.loads(cold)})
        python_calls(folder, SIZES["tiny"])  # loads the libraries and kernels
    for name, shape in list(SHAPES.items())[: setting.pick(1, None)]:
        records.append({"cohort": name, **python_calls(folder, shape)})
    yield Table("Seconds for each Python call.", records)
    yield Table("Seconds for each command.", _time_commands(folder, setting))
