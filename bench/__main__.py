"""`python -m bench [NAME...]`: run the benchmarks, and write one table and a chart."""

import argparse
import logging
import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from bench import results
from bench.measure import Setting
from oncorigin import InputError
from oncorigin.engine.io.output import Output
from oncorigin.engine.runtime import thread_count

NAMES = (
    "augment",
    "steps",
    "release",
    "ingest",
    "train",
    "explain",
    "predict",
    "methylation",
    "feed",
    "scale",
    "breadth",
    "accuracy",
    "fine_tuning",
    "evidence",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description="Time oncorigin beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--quick", action="store_true", help="small inputs, once each: a check, not a measurement")
    parser.add_argument("--cohort", type=Path, help="run augment on this stored cohort")
    parser.add_argument("--threads", type=int, help="by default every core")
    parser.add_argument("-o", "--output", help="a folder for results.md and ratios.svg; by default bench-results")
    parser.add_argument("--force", action="store_true", help="replace earlier results in --output")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")
    logging.getLogger("oncorigin").setLevel(logging.ERROR)
    threads = thread_count(options.threads)
    for name in ("ONCORIGIN_THREADS", "PJRT_NPROC", "OMP_NUM_THREADS"):
        os.environ[name] = str(threads)
    with Output(options.output or "bench-results", "bench", options.force or not options.output).writing() as folder:
        found: list[results.Entry] = []
        with tempfile.TemporaryDirectory() as scratch:
            setting = Setting(options.quick, threads, Path(scratch), options.cohort)
            for name in options.names or (["augment"] if options.cohort else NAMES):
                for entry in import_module(f"bench.{name}").run(setting):
                    found.append((name, entry))
                    print(results.as_text(name, entry), flush=True)
                shutil.rmtree(Path(scratch) / "large", ignore_errors=True)
        results.write(folder, found, setting)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
