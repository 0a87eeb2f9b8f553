"""Damage the files of tests/cases at random and ingest them. Anything but an `InputError`, or a hang, is a fault.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(mktemp -d)" python scripts/fuzz.py vcf --minutes 10

With those settings a kernel that reads outside an array raises too. Each input that shows a new fault is saved.
"""

import argparse
import gzip
import logging
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import oncorigin

CASES = Path(__file__).resolve().parents[1] / "tests" / "cases"
# For each kind of parser: its files, and the options to try them with.
KINDS: dict[str, tuple[str, list[dict[str, object]]]] = {
    "vcf": (r".*\.vcf", [{}, {}, {"all_samples": True}, {"filters": "PASS,."}, {"split_multi_base": False}]),
    "tables": (
        r"annovar|cosmic|depmap|funcotator|maf|tso500|unknown|utf16|varscan|vep",
        [{}, {}, {"all_samples": True}, {"sample_column": "none"}],
    ),
    "spectra": (r"sbs|palimpsest|triplet|total|mean|index", [{}]),
    "arrays": (r"matrix|geo", [{}, {"values": "m"}]),
    "sequencing": (r"bedmethyl_", [{"manifest": CASES / "bedmethyl.manifest.tsv"}]),
}
SEPARATORS = [b"\t", b",", b";", b" ", b"\n", b"\r", b":", b'"']
TOKENS = [*SEPARATORS, b"", b"\0", b"\xff", b"\xc2\xb2", b"x" * 5000, b"9" * 30, b"A," * 80 + b"T", b":" * 2000]
TOKENS += rb"""NA . - 0 -1 1e999 inf nan 2147483647 50% # [ = | / ./. 0/99 1/2 C,T,<*> ACGT - N +A -AC chrM A[C>T]G
    TNC=AC TNC=[C>T] CSQ=|| VAF= AF=,1 SS= GT GT:HSS:MAP_HF AU:CU DP4 TIR:TAR IND= ZYG=a:b,c:d
    __UNKNOWN__ Total""".split()
HANG_SECONDS = 120  # of CPU; the first inputs compile the kernels


def damaged(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at, lines = rng.randint(0, len(data)), data.split(b"\n")
        match rng.randrange(10):
            case 0 | 1:
                data = data[:at] + rng.choice(TOKENS) + data[at + rng.randrange(3) :]
            case 2 | 3 | 4 | 5:  # one field of a line, more often a late line, since headers are long
                line = int(len(lines) * rng.random() ** 0.4)
                fields = re.split(rng.choice([rb"(\t)", rb"([\t,;:])"]), lines[line])
                fields[rng.randrange(0, len(fields), 2)] = rng.choice(TOKENS)
                data = b"\n".join([*lines[:line], b"".join(fields), *lines[line + 1 :]])
            case 6:
                data = data[:at] + data[at + rng.choice([5, 200, len(data)]) :]
            case 7:
                lines.insert(rng.randrange(len(lines)), rng.choice(lines))
                data = b"\n".join(lines)
            case 8:
                data = b"\n".join(lines[rng.randrange(len(lines)) :])
            case _:
                data = data.replace(rng.choice(SEPARATORS), rng.choice(SEPARATORS))
    return gzip.compress(data)[: rng.choice([None, at])] if rng.random() < 0.03 else data


def hang(*_: object) -> None:
    raise TimeoutError


def fuzz(kind: str, minutes: float, seed: int) -> int:
    """Returns the number of distinct faults."""
    pattern, options = KINDS[kind]
    seeds = [path.read_bytes() for path in sorted(CASES.iterdir()) if re.match(pattern, path.name)]
    rng, folder, end = random.Random(seed), Path(tempfile.mkdtemp()), time.monotonic() + 60 * minutes
    faults, runs, read = set(), 0, 0
    while time.monotonic() < end:
        data, chosen = damaged(rng.choice(seeds), rng), rng.choice(options)
        (path := folder / "input.txt").write_bytes(data)
        runs += 1
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        try:
            oncorigin.ingest(path, build="GRCh37", threads=1, **chosen)  # type: ignore[arg-type]
            read += 1
        except oncorigin.InputError:
            pass
        except Exception as error:
            frame = [one for one in traceback.extract_tb(error.__traceback__) if "oncorigin" in one.filename][-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in faults:
                faults.add(place)
                print(path.rename(folder / f"fault{len(faults)}.txt"), chosen, place, repr(error)[:200], flush=True)
    print(f"{kind}: {runs:,} inputs, {read:,} read, {len(faults)} faults")
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    logging.disable(logging.WARNING)
    warnings.simplefilter("error", RuntimeWarning)
    signal.signal(signal.SIGVTALRM, hang)
    sys.exit(fuzz(**vars(parser.parse_args())) > 0)
