"""Whole jobs as commands, beside another release. `RELEASE_PYTHON` names the Python in which that is installed."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from bench.call_files import Genome
from bench.cohorts import DATA, GENOME
from bench.measure import Row, Setting, execute, race


def _command(python: str, folder: Path, arguments: Sequence[object]) -> None:
    """Each release runs in a folder of its own, where it cannot import this checkout by accident."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    execute(python, "-m", "oncorigin", *arguments, cwd=folder, PYTHONPATH="", ONCORIGIN_CACHE=str(folder / "cache"))


def run(setting: Setting) -> Iterator[Row]:
    if not (other := os.environ.get("RELEASE_PYTHON")) or not DATA.exists():
        yield Row("needs RELEASE_PYTHON and the public cohorts", [], "", "the first release")
        return
    folders = [setting.scratch / "large" / name for name in ("ours", "theirs")]
    ours, theirs = (partial(_command, *pair) for pair in zip((sys.executable, other), folders, strict=True))
    for folder, command in zip(folders, (ours, theirs), strict=True):
        folder.mkdir(parents=True)
        for name in ("genomes", "spectra", "methylation"):
            table = DATA / "cohorts" / f"{name}.parquet"
            command(["ingest", table, "--samples", table.with_suffix(".samples.tsv"), "--build", "GRCh37", "-o", name])
        command(["train", "genomes", "--split", "split1", "--steps", 50, "-o", "model"])
    vcfs = list(Genome(GENOME.lengths).vcfs(setting.scratch / "large" / "calls", [3000] * setting.pick(5, 100)))
    rows = ["augment", "genomes", "--rate", 0.02, "--copies", setting.pick(50, 3732), "-o", "out"]
    jobs: dict[str, tuple[list[object], list[object]]] = {  # what both are given, and what only this release is
        "2 M rows at 2%, sparse Parquet": (rows, ["--sparse"]),
        "2 M rows at 2%, dense Arrow": (rows, ["--format", "arrow"]),
        "predict one VCF": (["predict", "model", vcfs[0]], []),
        f"{len(vcfs)} patient pages": (["predict", "model", vcfs[0].parent, "--report", "out"], []),
        "evaluate, 100 draws": (["evaluate", "model", "genomes", "--split", "split1", "--draws", 100, "-o", "out"], []),
    }
    for name in setting.pick([], ["genomes", "spectra", "methylation"]):
        jobs[f"train on {name}"] = ["train", name, "--split", "split1", "-o", "out"], []
    for case, (both, new) in jobs.items():
        entries = (60, partial(ours, both + new)), (60, partial(theirs, both))
        race(1, *entries)  # fills the caches
        mine, earlier = race(setting.repeats, *entries)
        yield Row(case, mine, "runs/min", "the first release", earlier)
